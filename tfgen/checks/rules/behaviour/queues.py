"""Queues, gangs, and marks that work only on the job or only on its pods."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import QUEUE_LABEL
from tfgen.checks.rules.behaviour.references import objects_used_by
from tfgen.checks.schema.training_operator import MULTIKUEUE
from tfgen.checks.views import Job, Manifest, Neighbours
from tfgen.documents import dig
from tfgen.findings import Rename
from tfgen.phrases import listed, quoted
from tfgen.workloads.objects import OUTPUT_NAMES
from tfgen.workloads.steps import is_step

_KUEUE_LABELS = (QUEUE_LABEL, "kueue.x-k8s.io/priority-class")
_VOLCANO_MARKS = ("scheduling.volcano.sh/queue-name", "volcano.sh/queue-name")
_POD_MARKS = (
    "sidecar.istio.io/inject",
    "linkerd.io/inject",
    "azure.workload.identity/use",
    "gke-gcsfuse/volumes",
    "iam.amazonaws.com/role",
    "cluster-autoscaler.kubernetes.io/safe-to-evict",
    "karpenter.sh/do-not-disrupt",
    "k8s.v1.cni.cncf.io/networks",
    "vault.hashicorp.com/agent-inject",
)


def _marks(owners: list[Field], keys: tuple[str, ...]) -> list[Field]:
    """The labels and annotations with these keys, in each `metadata`."""
    maps = [owner[kind] for owner in owners for kind in ("labels", "annotations")]
    return [each[key] for each in maps if each for key in each.present(*keys)]


def _all_metadata(job: Job) -> list[Field]:
    return [job["metadata"], *(role.pod.metadata for role in job.roles)]


@rule(
    "kueue-label-misplaced",
    "warning",
    on="Job",
    mentions=("kueue",),
    reason="Kueue reads the labels of the job itself. Without one, the job bypasses the queue.",
    fix="Move it to the job's `metadata.labels`.",
)
def kueue_label_misplaced(job: Job) -> Faults:
    for mark in _marks(_all_metadata(job), _KUEUE_LABELS):
        if not job.labels[mark.key].is_set:
            yield mark.fault(f"Kueue does not read `{mark.key}` here", at_key=True)


@rule(
    "managed-without-queue",
    "warning",
    on="Job",
    mentions=("kueue",),
    reason="The operator leaves a job that MultiKueue manages alone, and Kueue takes only "
    "queued jobs.",
    fix=f"Add the label `{QUEUE_LABEL}`, or remove `managedBy`.",
)
def managed_without_queue(job: Job) -> Faults:
    manager = job.run_policy["managedBy"]
    is_labelled = manager and _marks(_all_metadata(job), (QUEUE_LABEL,))
    if manager.value == MULTIKUEUE and not is_labelled:
        yield manager.fault("the job is left to MultiKueue, but names no queue")


@rule(
    "kueue-role-case",
    "warning",
    on="TFJob",
    mentions=("kueue",),
    reason="The operator reads a role in any letter case. Kueue does not, and neither counts nor "
    "places the pods of a role that is spelt otherwise.",
    fix="Spell the role as `Chief`, `Master`, `Worker`, `PS` or `Evaluator`.",
)
def kueue_role_case(job: Job) -> Faults:
    for role in job.roles if job.labels[QUEUE_LABEL].is_set and not job.is_converted else ():
        if role.key != role.name:
            message = f"Kueue does not see the role {quoted(role.key)}"
            fault = role.fault(message, f"Write {quoted(role.name)}.", at_key=True)
            yield fault.fixed_by([Rename(role.key, role.name)])


@rule(
    "kueue-overrides-suspend",
    "warning",
    on="Job",
    mentions=("kueue",),
    reason="Kueue suspends a queued job itself, and resumes it as soon as the queue has room.",
    fix="Remove `suspend`. To hold the job, set `spec.active: false` on its Workload.",
)
def kueue_overrides_suspend(job: Job) -> Faults:
    if job.labels[QUEUE_LABEL].is_set and (suspend := job.run_policy["suspend"]):
        yield suspend.fault("`suspend` does not hold a job that is in a Kueue queue")


def _are_all_queued(neighbours: Neighbours) -> bool:
    jobs = [job for job in neighbours.jobs if not job.is_template]
    return bool(jobs) and all(dig(job.raw, "metadata", "labels", QUEUE_LABEL) for job in jobs)


@rule(
    "step-bypasses-queue",
    "warning",
    on="Manifest",
    reason="A step without the queue's label starts at once, on resources that Kueue has promised "
    "to others.",
    fix=f"Give the step its job's label `{QUEUE_LABEL}`, as `scheduling.kueue` does.",
)
def step_bypasses_queue(step: Manifest) -> Faults:
    is_outside = is_step(step.raw) and not step.labels[QUEUE_LABEL].is_set
    if is_outside and step.neighbours.once(_are_all_queued):
        yield step["metadata"]["name"].fault("the job is in a Kueue queue, and this step is not")


@rule(
    "kueue-starts-held-step",
    "warning",
    on="Manifest",
    mentions=("kueue",),
    reason="An `after` step with a `when`, or of a sweep, is suspended until tfgen starts it. "
    "Kueue resumes every Job in its queue, so the step would run whatever the outputs are.",
    fix="Run the job with `tfgen submit` or as a pipeline, which create the step when it is due.",
)
def kueue_starts_held_step(step: Manifest) -> Faults:
    if is_step(step.raw) and step.labels[QUEUE_LABEL].is_set and step["spec"]["suspend"]:
        yield step["spec"]["suspend"].fault("Kueue starts this step without waiting for tfgen")


@rule(
    "multikueue-copies-only-job",
    "warning",
    on="Job",
    mentions=("kueue",),
    reason="MultiKueue copies the job to a worker cluster and its status back, and nothing else.",
    fix="Create what the job needs on every worker cluster, and write results to a bucket.",
)
def multikueue_copies_only_job(job: Job) -> Faults:
    manager = job.run_policy["managedBy"]
    if manager.value != MULTIKUEUE:
        return
    if needed := [f"the {kind} {quoted(name)}" for kind, name in objects_used_by(job)]:
        yield manager.fault(f"MultiKueue does not copy {' or '.join(needed)} with the job")
    if job.annotations[OUTPUT_NAMES].is_set:
        yield manager.fault("the job's outputs stay in a pod of the worker cluster")


@rule(
    "gang-ignores-limit",
    "warning",
    on="OperatorJob",
    mentions=("schedulingPolicy",),
    reason="For a container with any request, the operator adds up only requests for the "
    "PodGroup's `minResources`, so the gang is admitted without its devices.",
    fix="Repeat the limit under `requests`.",
)
def gang_ignores_limit(job: Job) -> Faults:
    gang = job.run_policy["schedulingPolicy"]
    if not gang.is_set or gang["minResources"] or job.is_converted:
        return
    for role in job.active_roles:
        for resources in (container["resources"] for container in role.pod.containers):
            for limit in resources["limits"] if resources["requests"] else ():
                if "/" in limit.key and not resources["requests"][limit.key].is_set:
                    yield limit.fault(f"the gang does not count {quoted(limit.key)}", at_key=True)


@rule(
    "volcano-queue-ignored",
    "warning",
    on="OperatorJob",
    mentions=("volcano",),
    reason="The operator makes the PodGroup itself, and takes its queue only from the run policy.",
    fix="Set `spec.runPolicy.schedulingPolicy.queue` instead.",
)
def volcano_queue_ignored(job: Job) -> Faults:
    for mark in _marks(_all_metadata(job), _VOLCANO_MARKS):
        if mark.value != job.run_policy["schedulingPolicy"]["queue"].value:
            yield mark.fault(f"the operator does not read `{mark.key}`", at_key=True)


@rule(
    "gang-too-large",
    "error",
    on="ReplicaJob",
    mentions=("schedulingPolicy",),
    reason="A gang scheduler starts no pod until `minAvailable` of them can run.",
    fix="Lower `minAvailable`, or remove it to mean all of the job's pods.",
)
def gang_too_large(job: Job) -> Faults:
    least = job.run_policy["schedulingPolicy"]["minAvailable"]
    if least and least.value > job.pod_count:
        yield least.fault(f"`minAvailable` is {least.value}, and the job has only {job.pod_count}")


@rule(
    "mixed-schedulers",
    "warning",
    on="ReplicaJob",
    mentions=("schedulerName",),
    reason="A gang is scheduled together only if one scheduler sees all of its pods.",
    fix="Give every role the same `schedulerName`.",
)
def mixed_schedulers(job: Job) -> Faults:
    fields = [role.pod["schedulerName"] for role in job.active_roles]
    names = sorted({field.text or "default-scheduler" for field in fields})
    if len(names) > 1:
        field = next(field for field in fields if field)
        yield field.fault(f"the roles use different schedulers: {listed(names, 'and')}")


@rule(
    "pod-mark-on-job",
    "warning",
    on="Job",
    mentions=_POD_MARKS,
    reason="No controller copies a job's labels or annotations to its pods, where "
    "injectors and autoscalers look for them.",
    fix="Move it to each role's `template.metadata`.",
)
def pod_mark_on_job(job: Job) -> Faults:
    for mark in _marks([job["metadata"]], _POD_MARKS):
        if not any(role.pod.marked(mark.key).is_set for role in job.roles):
            yield mark.fault(
                f"{quoted(mark.key)} has no effect on the {job.kind} itself", at_key=True
            )
