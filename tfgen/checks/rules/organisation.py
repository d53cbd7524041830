"""What an organisation asks of its jobs, under `policy` in `.tfgen.yaml`."""

import re

from tfgen.checks.amounts import amount_of
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import QUEUE_LABEL
from tfgen.checks.views import Container, Job, Manifest, Pod
from tfgen.phrases import counted, listed, quoted
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.steps import is_step

_GPU = re.compile(r".+/gpu(\.shared)?|nvidia\.com/mig-.+|gpu\.intel\.com/(i915|xe)")
_VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"
_IMAGE = re.compile(r"(?P<name>[^@]*?)(:(?P<tag>[^:/@]*))?(?P<digest>@.*)?")
# The containers whose image a job file need not name, and how to name one.
_DEFAULT_IMAGES = {
    "tensorboard": " In a job file, set `tensorboard.image`.",
    "tfgen-clone": " In a job file, set `podTemplate.spec.initContainers` to "
    "`[{name: tfgen-clone, image: IMAGE}]`.",
}


def _in_full(name: str) -> str:
    """As a container runtime reads it: `python` is `docker.io/library/python`."""
    host, slash, _ = name.partition("/")
    if not (slash and ("." in host or ":" in host or host == "localhost")):
        name = f"docker.io/{name}"
    return re.sub(r"^(?:index\.)?docker\.io/(?=[^/]+$)", "docker.io/library/", name)


def _is_from(image: str, source: str) -> bool:
    """Only whole parts match, so `example.com` does not allow `example.com.evil.io`."""
    pattern = re.escape(source.rstrip("/*")) + r"($|[/@]|:[^/]*$)"
    short = _in_full(image).removeprefix("docker.io/")
    return any(re.match(pattern, each) for each in (_in_full(image), short, image))


@rule(
    "policy-image",
    "error",
    on="Container",
    reason="`policy.images` in `.tfgen.yaml` says where images may come from, and which tags they "
    "may not have.",
    fix="Use an image that the policy allows.",
)
def policy_image(container: Container) -> Faults:
    images = container.pod.manifest.neighbours.demands.get("images")
    if not (images and (image := container["image"]).text):
        return
    if (allowed := images.get("allow")) and not any(_is_from(image.text, a) for a in allowed):
        message = f"the policy does not allow the image {quoted(image.text)}"
        where = _DEFAULT_IMAGES.get(container["name"].text, "")
        yield image.fault(message, f"Use an image from {listed(allowed)}.{where}")
    parts = _IMAGE.fullmatch(image.text)
    if parts and not parts["digest"] and (parts["tag"] or "latest") in images.get("forbidTags", ()):
        has = f"has the tag {quoted(parts['tag'])}" if parts["tag"] else "has no tag, so `latest`"
        message = f"the image {quoted(image.text)} {has}, which the policy forbids"
        yield image.fault(message, "Give it a version or a digest.")


def _is_whole_job(manifest: Manifest) -> bool:
    """A step has its job's labels and queue, so its faults would only repeat the job's."""
    return manifest.kind in KINDS and not is_step(manifest.document.data)


# A TrainJob is judged as the JobSet that it becomes, which has its runtime's labels too.
_ANY_JOB = ("Job", "batch.v1.Job")


@rule(
    "policy-label",
    "error",
    on=_ANY_JOB,
    reason="`policy.requireLabels` in `.tfgen.yaml` lists the labels that every job must have.",
    fix="Add it under `metadata.labels`, or for many jobs under `labels` in an overlay.",
)
def policy_label(job: Manifest) -> Faults:
    for key in job.neighbours.demands.get("requireLabels", ()) if _is_whole_job(job) else ():
        if not (job.labels[key].is_unknown or job.labels[key]):
            message = f"the job has no label {quoted(key)}, which the policy requires"
            yield job.labels[key].fault(message)


def _has_volcano_queue(job: Manifest) -> bool:
    """The operator and Trainer pass a queue to their PodGroup. Other pods name their own."""
    if KINDS[job.kind].replicas:
        return bool(job["spec"]["runPolicy"]["schedulingPolicy"]["queue"])
    if job.kind == "TrainJob":
        return bool(job.annotations[_VOLCANO_QUEUE])
    return all(pod.metadata["annotations"][_VOLCANO_QUEUE] for pod, _ in _pod_counts(job))


@rule(
    "policy-queue",
    "error",
    on=_ANY_JOB,
    reason="With `policy.requireQueue` in `.tfgen.yaml`, every job must go through a queue.",
    fix=f"Set `scheduling.kueue` or `scheduling.volcano` in a job file. In a manifest, add the "
    f"label `{QUEUE_LABEL}`.",
)
def policy_queue(job: Manifest) -> Faults:
    if not (job.neighbours.demands.get("requireQueue") and _is_whole_job(job)):
        return
    if not (job.labels[QUEUE_LABEL] or _has_volcano_queue(job)):
        yield job.labels[QUEUE_LABEL].fault("the job names no queue, and the policy requires one")


def _gpu_fields(container: Container) -> list[Field]:
    return [amount for name, amount in container.amounts.items() if _GPU.fullmatch(name)]


def _gpus_of(pod: Pod) -> int:
    """Init containers run one at a time, before the others."""
    counts = [
        (each.is_init, int(sum(amount_of(field) or 0 for field in _gpu_fields(each))))
        for each in pod.all_containers
    ]
    return max([sum(n for is_init, n in counts if not is_init), *(n for _, n in counts)])


def _pod_counts(job: Manifest) -> list[tuple[Pod, int]]:
    """Each kind of pod, and the most of them that can run at once."""
    if not isinstance(job, Job):
        spec, count = job["spec"], job["spec"]["parallelism"].value
        count = min(1 if count is None else count, spec["completions"].value or 2**31)
        return [(Pod(spec["template"]["spec"].value, spec["template"], "spec"), count)]
    elastic = job["spec"]["elasticPolicy"]["maxReplicas"].value or 0
    return [
        (role.pod, max(role.replicas, elastic if role.name == "Worker" else 0))
        for role in job.roles
    ]


@rule(
    "policy-gpus",
    "error",
    on=_ANY_JOB,
    reason="`policy.maxGpusPerJob` in `.tfgen.yaml` limits the GPUs of all of a job's pods.",
    fix="Use fewer pods, or fewer GPUs in each.",
)
def policy_gpus(job: Manifest) -> Faults:
    if (most := job.neighbours.demands.get("maxGpusPerJob")) is None:
        return
    shares = [(pod, count * _gpus_of(pod)) for pod, count in _pod_counts(job)]
    if (total := sum(share for _, share in shares)) > most:
        pod, _ = max(shares, key=lambda share: share[1])
        field = next(field for each in pod.all_containers for field in _gpu_fields(each))
        yield field.fault(f"the job asks for {counted(total, 'GPU')}, and the policy allows {most}")
