"""Spot nodes, GPU types, and what GKE does its own way."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import wanted_labels
from tfgen.checks.views import Container, Job, Manifest, Neighbours, Pod, Role
from tfgen.documents import dig
from tfgen.phrases import listed, quoted

_GPU = "nvidia.com/gpu"
_GKE_LABELS = {
    "nvidia.com/mig-": "cloud.google.com/gke-gpu-partition-size",
    "nvidia.com/gpu.shared": "cloud.google.com/gke-gpu-sharing-strategy",
}
_GKE_GPUS = (
    *(f"nvidia-tesla-{model}" for model in ("t4", "p4", "p100", "v100", "a100")),
    *("nvidia-l4", "nvidia-a100-80gb", "nvidia-h100-80gb", "nvidia-h100-mega-80gb"),
    *("nvidia-h200-141gb", "nvidia-b200"),
)


def _spot_label(role: Role) -> Field | None:
    """Every cloud's label has the word as its value, or ends in it and is `true`."""
    for key, value in wanted_labels(role.pod):
        is_flag = value.text == "true" and key.endswith(("-spot", "-preemptible"))
        if is_flag or value.text.lower() == "spot":
            return value
    return None


@rule(
    "spot-without-retries",
    "warning",
    on="ReplicaJob",
    mentions=("spot", "preemptible"),
    reason="Spot nodes are taken away at any time, and under `Never` a lost pod fails the job.",
    fix="Set `run.retries` in a job file, or `restartPolicy: OnFailure` and a `backoffLimit`.",
)
def spot_without_retries(job: Job) -> Faults:
    for role in job.active_roles:
        if role.restart_policy == "Never" and (label := _spot_label(role)) is not None:
            fix = "Set `run.retries`, and use `--api jobset` or `tfgen submit --wait`."
            message = "the job runs on spot nodes, and fails when it first loses one"
            needs_more = job.kind == "TFJob" and not job.is_converted
            yield label.fault(message, fix if needs_more else None)
            return


@rule(
    "eviction-fails-job",
    "warning",
    on="TFJob",
    mentions=("spot", "preemptible"),
    reason="The operator counts a running pod that is being deleted as failed, whatever its "
    "restart policy. Spot handlers, drains and preemption all delete running pods.",
    fix="Use `--api jobset`, which survives an eviction, or `tfgen submit --wait`, which starts "
    "the job again.",
)
def eviction_fails_job(job: Job) -> Faults:
    # A step of `tfgen pipeline` starts its job again.
    is_restarted = any(label.key == "tfgen.dev/pipeline-run" for label in job.labels)
    for role in () if job.is_converted or is_restarted else job.active_roles:
        is_spared = role.name == "Worker" and job["spec"]["enableDynamicWorker"]
        may_retry = role.restart_policy != "Never" and not is_spared
        if may_retry and (label := _spot_label(role)) is not None:
            yield label.fault("one eviction from a spot node fails a TFJob, whatever its retries")
            return


def _names_gke(manifest: Manifest) -> bool:
    return bool(dig(manifest.raw, "metadata", "annotations", "tfgen.dev/platform") == "gke")


def _are_all_on_gke(neighbours: Neighbours) -> bool:
    jobs = [job for job in neighbours.jobs if not job.is_template]
    return bool(jobs) and all(map(_names_gke, jobs))


def _is_on_gke(pod: Pod) -> bool:
    """A step or a TensorBoard names no platform, and runs where the jobs beside it do."""
    is_named = _names_gke(pod.manifest) or pod.manifest.neighbours.once(_are_all_on_gke)
    return is_named or any(each.key.startswith("cloud.google.com/") for each in pod["nodeSelector"])


@rule(
    "gke-gpu-resource",
    "warning",
    on="Container",
    needs=("resources",),
    mentions=("nvidia.com/",),
    reason="GKE's device plugin offers MIG partitions and shared GPUs as `nvidia.com/gpu`, so a "
    "pod that asks for another name stays Pending.",
    fix="Ask for `nvidia.com/gpu`, and choose the kind by a node label.",
)
def gke_gpu_resource(container: Container) -> Faults:
    for name, amount in container.amounts.items():
        for prefix, label in _GKE_LABELS.items():
            if name.startswith(prefix) and _is_on_gke(container.pod):
                selector = f"{label}: {name.removeprefix(prefix) or 'time-sharing'}"
                fix = f"Ask for `{_GPU}` with the selector `{selector}`, or set `platform: gke`."
                yield amount.fault(f"GKE does not offer {quoted(name)}", fix, at_key=True)


@rule(
    "autopilot-gpu-toleration",
    "warning",
    on="PodSpec",
    needs=("tolerations",),
    reason="GKE Autopilot refuses a pod that tolerates the GPU taint and asks for no GPU. Pods "
    "that share a `single-node` volume with GPU pods are such pods.",
    fix="On Autopilot, remove the toleration, or use a `shared` volume. On GKE Standard, ignore "
    "this rule.",
)
def autopilot_gpu_toleration(pod: Pod) -> Faults:
    names = [name for container in pod.all_containers for name in container.amounts]
    if _is_on_gke(pod) and not any(name.startswith("nvidia.com/") for name in names):
        for toleration in pod["tolerations"]:
            if toleration["key"].text == _GPU:
                yield toleration.fault("Autopilot refuses a GPU toleration on a pod with no GPU")


@rule(
    "unknown-gpu-type",
    "warning",
    on="PodSpec",
    needs=("nodeSelector", "affinity"),
    reason="Each cloud spells a GPU's type in its own way: `nvidia-tesla-a100` on GKE and `a100` "
    "on EKS. With another spelling the pod stays Pending.",
    fix="Write the type as the cloud's node label has it.",
)
def unknown_gpu_type(pod: Pod) -> Faults:
    if pod.manifest.neighbours.of_kind("Node"):
        return  # `unknown-node-label` knows the real labels
    for key, value in wanted_labels(pod):
        if key == "cloud.google.com/gke-accelerator" and value.text not in _GKE_GPUS:
            words = {*re.split(r"[-_.]", value.text.lower())} - {"nvidia", "tesla"}
            meant = [each for each in _GKE_GPUS if words <= {*each.split("-")}]
            # Any other name of GKE's form may be a newer GPU.
            if meant or not re.fullmatch(r"nvidia-[a-z0-9-]+", value.text):
                fix = f"Use {listed(meant or _GKE_GPUS)}."
                yield value.fault(f"GKE has no GPU type {quoted(value.text)}", fix)
        elif key.endswith("/instance-gpu-name"):
            name = value.text.lower().removeprefix("nvidia-").removeprefix("tesla-")
            if name != value.text:
                yield value.fault(f"EKS has no GPU type {quoted(value.text)}", f"Use `{name}`.")
