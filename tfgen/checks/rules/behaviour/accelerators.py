"""GPUs and TPUs."""

import re

from tfgen import tpu
from tfgen.checks.amounts import amount_of, gpu_count, has_device
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import EXCLUSIVE, QUEUE_LABEL
from tfgen.checks.views import Container, Job, Role
from tfgen.phrases import counted, did_you_mean, listed, quoted

_GPUS = ("nvidia.com/gpu", "amd.com/gpu")
_TPU = "google.com/tpu"
_ACCELERATOR_LABEL = "cloud.google.com/gke-tpu-accelerator"
_TOPOLOGY_LABEL = "cloud.google.com/gke-tpu-topology"
_GPU_IMAGE = re.compile(r"[-:_](gpu|cuda[\d.]*)([-:_@]|$)|^nvcr\.io/nvidia/tensorflow|nvidia/cuda")
_CPU_IMAGE = re.compile(r"[-:_]cpu([-:_@.]|$)")
_STOCK_TENSORFLOW = re.compile(
    r"(?P<name>(.*/)?tensorflow/tensorflow)(:(?P<version>[\d.]+|latest|nightly)(-py3|-jupyter)*)?"
)
_MISSPELT_GPU = re.compile(r"nvidia([.-]?(com|io|org))?/gpus?|gpu/nvidia|.*k8s\.io/gpu", re.I)
_RETIRED = {
    "cloud-tpus.google.com/": "Ask for `google.com/tpu` on a TPU slice (`tpu` in a job file).",
    "alpha.kubernetes.io/nvidia-gpu": "Use `nvidia.com/gpu`.",
}


@rule(
    "retired-resource",
    "error",
    on="Container",
    mentions=("gpu", "tpu"),
    reason="No node offers `cloud-tpus.google.com/*` or `alpha.kubernetes.io/nvidia-gpu` any more, "
    "so the pod stays Pending.",
    fix="Use `google.com/tpu` or `nvidia.com/gpu`.",
)
def retired_resource(container: Container) -> Faults:
    for name, amount in container.amounts.items():
        for prefix, fix in _RETIRED.items():
            if name.startswith(prefix) and (amount.is_unknown or amount_of(amount)):
                yield amount.fault(f"the resource {quoted(name)} is retired", fix, at_key=True)


@rule(
    "misspelt-gpu",
    "warning",
    on="Container",
    mentions=("gpu",),
    reason="Any name with a domain is admitted as a resource; the pod then waits for a node "
    "with it.",
    fix="Write `nvidia.com/gpu`.",
)
def misspelt_gpu(container: Container) -> Faults:
    for name, amount in container.amounts.items():
        if name not in _GPUS and _MISSPELT_GPU.fullmatch(name):
            yield amount.fault(f"no device plugin offers {quoted(name)}", at_key=True)


@rule(
    "gpu-image-without-gpu",
    "warning",
    on="Job",
    mentions=("gpu", "cuda", "nvcr.io"),
    reason="A pod that asks for no GPU may land on a node without one, and train on the CPU.",
    fix="Add `nvidia.com/gpu` to `resources.limits` (`gpu: 1` in a job file), or use a CPU image.",
)
def gpu_image_without_gpu(job: Job) -> Faults:
    trainers = [role.trainer for role in job.active_roles if role.trainer is not None]
    images = [each["image"] for each in trainers if _GPU_IMAGE.search(each["image"].text)]
    if images and not any(map(has_device, trainers)):
        yield images[0].fault(
            f"{quoted(images[0].text)} is built for GPUs, and no pod asks for one"
        )


@rule(
    "cpu-image-with-gpu",
    "warning",
    on="Job.role",
    mentions=("gpu",),
    reason="An image without CUDA's libraries trains on the CPU, while its pod holds the GPU.",
    fix="Use the image's GPU build, or ask for no `nvidia.com/gpu`.",
)
def cpu_image_with_gpu(role: Role) -> Faults:
    trainer = role.trainer
    if trainer is None or not gpu_count(trainer):
        return
    image = trainer["image"]
    # pip can bring CUDA along, as `tensorflow[and-cuda]` does.
    if _GPU_IMAGE.search(image.text) or "cuda" in str([w.raw for w in trainer.words]):
        return
    message = f"the pod asks for a GPU, and {quoted(image.text)} is built for CPUs"
    if stock := _STOCK_TENSORFLOW.fullmatch(image.text):
        yield image.fault(message, f"Use `{stock['name']}:{stock['version'] or 'latest'}-gpu`.")
    elif _CPU_IMAGE.search(image.text.rpartition("/")[2]):
        yield image.fault(message)


@rule(
    "small-shared-memory",
    "warning",
    on="Job.role",
    mentions=("gpu",),
    reason="NCCL passes data between a pod's GPUs through /dev/shm, which holds 64 MB by default.",
    fix="Mount an `emptyDir` volume with `medium: Memory` at `/dev/shm`.",
)
def small_shared_memory(role: Role) -> Faults:
    if role.trainer is None:
        return
    for name, count in role.trainer.amounts.items():
        if name in _GPUS and amount_of(count) > 1 and not role.pod["hostIPC"]:
            yield from _shared_memory_faults(role.trainer, count)


def _shared_memory_faults(trainer: Container, gpus: Field) -> Faults:
    mounts = {
        each["mountPath"].text.rstrip("/"): each["name"].text for each in trainer["volumeMounts"]
    }
    if "/dev/shm" not in mounts:
        yield gpus.fault("several GPUs share the default 64 MB of `/dev/shm`")
    for volume in trainer.pod["volumes"]:
        scratch = volume["emptyDir"]
        if (
            volume["name"].text == mounts.get("/dev/shm")
            and scratch.is_set
            and not scratch["medium"]
        ):
            yield scratch.fault("`/dev/shm` is on the node's disk", "Set `medium: Memory`.")


def _tpu_chips(role: Role) -> Field | None:
    return None if role.trainer is None else role.trainer.amounts.get(_TPU)


def _slice_of(role: Role) -> tuple[str, str]:
    selector = role.pod["nodeSelector"]
    return selector[_ACCELERATOR_LABEL].text, selector[_TOPOLOGY_LABEL].text


@rule(
    "tpu-without-slice",
    "warning",
    on="Job.role",
    mentions=("tpu",),
    reason="GKE places a TPU pod by two node labels: the kind of chip and the slice's topology.",
    fix=f"Set `{_ACCELERATOR_LABEL}` and `{_TOPOLOGY_LABEL}` in `nodeSelector`.",
)
def tpu_without_slice(role: Role) -> Faults:
    chips, selector = _tpu_chips(role), role.pod["nodeSelector"]
    if chips is None or role.pod["affinity"]["nodeAffinity"]:
        return
    accelerator, topology = _slice_of(role)
    if not (accelerator and topology) and not selector["cloud.google.com/compute-class"]:
        yield chips.fault("the pod asks for TPU chips, and does not select a slice", at_key=True)
    elif accelerator and accelerator not in tpu.ACCELERATORS and "-v3-" not in accelerator:
        yield selector[_ACCELERATOR_LABEL].fault(
            f"unknown TPU {quoted(accelerator)}{did_you_mean(accelerator, tpu.ACCELERATORS)}",
            f"Use {listed(tpu.ACCELERATORS)}.",
        )


@rule(
    "tpu-slice-mismatch",
    "error",
    on="Job.role",
    mentions=("tpu",),
    reason="A TPU slice starts only with one pod on each of its hosts, each taking all of that "
    "host's chips.",
    fix="Make the replicas and the chips fit the topology.",
)
def tpu_slice_mismatch(role: Role) -> Faults:
    if (chips := _tpu_chips(role)) is None:
        return
    accelerator, topology = _slice_of(role)
    if accelerator not in tpu.ACCELERATORS or not topology:
        return
    hosts = {each.chips_per_host: each.hosts for each in tpu.layouts(accelerator, topology)}
    needed = hosts.get(int(amount_of(chips)))
    if not hosts:
        yield role.pod["nodeSelector"][_TOPOLOGY_LABEL].fault(
            f"there is no {quoted(topology)} slice of {quoted(accelerator)}",
            f"Use a topology such as {listed(tpu.ACCELERATORS[accelerator]['topologies'])}.",
        )
    elif needed is None:
        message = f"a host of a {quoted(topology)} slice does not have {chips.value} chips"
        yield chips.fault(message, f"Set `{_TPU}` to {listed(hosts)}.")
    elif (pods := _pods_on_slice(role)) % needed:
        message = f"a {quoted(topology)} slice has {needed} hosts, for {counted(pods, 'pod')}"
        yield role.count_field.fault(message, f"Run {needed} replicas, or change the topology.")


def _pods_on_slice(role: Role) -> int:
    users = [other for other in role.job.roles if _tpu_chips(other) is not None]
    return sum(other.replicas for other in users if _slice_of(other) == _slice_of(role))


@rule(
    "tpu-slice-can-split",
    "warning",
    on="Job.role",
    mentions=("tpu",),
    reason="The scheduler places pods one by one, so two waiting jobs can each get some hosts of "
    "one slice, and then neither starts.",
    fix="Add a pod anti-affinity to other jobs on `cloud.google.com/gke-nodepool`, as `tpu` in a "
    "job file does, or put the job in a queue or a gang.",
)
def tpu_slice_can_split(role: Role) -> Faults:
    if (chips := _tpu_chips(role)) is None or role.pod["affinity"]["podAntiAffinity"]:
        return
    job = role.job
    is_queued = job.run_policy["schedulingPolicy"] or job.labels[QUEUE_LABEL]
    is_exclusive = job.annotations[EXCLUSIVE]
    whole = any(
        hosts == role.replicas and chips_per_host == amount_of(chips)
        for hosts, chips_per_host in tpu.layouts(*_slice_of(role))
    )
    if whole and role.replicas > 1 and not (is_queued or is_exclusive):
        yield chips.fault("another job can take part of this TPU slice", at_key=True)


@rule(
    "several-tpu-slices",
    "warning",
    on="Job.role",
    mentions=("tpu",),
    reason="A role with more replicas than its slice has hosts takes several slices, which are not "
    "connected.",
    fix="Run one replica for each host, or choose a larger topology.",
)
def several_tpu_slices(role: Role) -> Faults:
    if (chips := _tpu_chips(role)) is None:
        return
    for hosts, chips_per_host in tpu.layouts(*_slice_of(role)):
        slices, rest = divmod(role.pods_per_job, hosts)
        if chips_per_host == amount_of(chips) and slices > 1 and not rest:
            size = counted(hosts, "host")
            message = f"{role.pods_per_job} replicas take {slices} slices of {size}"
            yield role.count_field.fault(message)
