"""What differs between the kinds of job, in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfgen.launcher.basics import Manifest, annotation, lookup

OPERATOR_LABEL = "training.kubeflow.org/"
JOBSET_LABEL = "jobset.sigs.k8s.io/"
INDEX_LABEL = "batch.kubernetes.io/job-completion-index"
DECIDING_ROLE = "tfgen.dev/deciding-role"


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str
    provider: str
    # The condition that means success. Failure is `Failed` for every kind.
    success: str
    # The pods' label that holds the job's name, and further labels of the pod that has the result.
    name_label: str
    deciding_labels: Callable[[Manifest], dict[str, str]]
    # The part of the spec that has `activeDeadlineSeconds`.
    timed_part: Callable[[Manifest], Any]
    # The path under `status` to the counts by role.
    counts: tuple[str, ...]


def _master_pod(job: Manifest) -> dict[str, str]:
    return {OPERATOR_LABEL + "job-role": "master"}


def _rank_zero_pod(job: Manifest) -> dict[str, str]:
    roles = [role.lower() for role in lookup(job, "spec", "pytorchReplicaSpecs") or {}]
    role = "master" if "master" in roles else "worker"
    return {OPERATOR_LABEL + "replica-type": role, OPERATOR_LABEL + "replica-index": "0"}


def _first_job_pod(job: Manifest) -> dict[str, str]:
    return {INDEX_LABEL: "0"} if lookup(job, "spec", "completionMode") == "Indexed" else {}


def _first_jobset_pod(job: Manifest) -> dict[str, str]:
    roles = [
        annotation(job, DECIDING_ROLE),
        *(lookup(job, "spec", "successPolicy", "targetReplicatedJobs") or []),
        *(each.get("name") for each in lookup(job, "spec", "replicatedJobs") or []),
        "node",
    ]
    return {JOBSET_LABEL + "replicatedjob-name": next(filter(None, roles)), INDEX_LABEL: "0"}


def _deciding_job_spec(job: Manifest) -> Any:
    """Only in a converted TFJob does one Job's deadline stand for the whole JobSet's."""
    roles = {each.get("name"): each for each in lookup(job, "spec", "replicatedJobs") or []}
    return lookup(roles, annotation(job, DECIDING_ROLE), "template", "spec")


KINDS = {
    "TFJob": Kind(
        "kubeflow.org/v1",
        "tfjobs",
        provider="the Kubeflow Training Operator 1.x",
        success="Succeeded",
        name_label=OPERATOR_LABEL + "job-name",
        deciding_labels=_master_pod,
        timed_part=lambda job: lookup(job, "spec", "runPolicy"),
        counts=("replicaStatuses",),
    ),
    "PyTorchJob": Kind(
        "kubeflow.org/v1",
        "pytorchjobs",
        provider="the Kubeflow Training Operator 1.x",
        success="Succeeded",
        name_label=OPERATOR_LABEL + "job-name",
        deciding_labels=_rank_zero_pod,
        timed_part=lambda job: lookup(job, "spec", "runPolicy"),
        counts=("replicaStatuses",),
    ),
    "Job": Kind(
        "batch/v1",
        "jobs",
        provider="Kubernetes",
        success="Complete",
        name_label="batch.kubernetes.io/job-name",
        deciding_labels=_first_job_pod,
        timed_part=lambda job: job.get("spec"),
        counts=(),
    ),
    "JobSet": Kind(
        "jobset.x-k8s.io/v1alpha2",
        "jobsets",
        provider="JobSet",
        success="Completed",
        name_label=JOBSET_LABEL + "jobset-name",
        deciding_labels=_first_jobset_pod,
        timed_part=_deciding_job_spec,
        counts=("replicatedJobsStatus",),
    ),
    "TrainJob": Kind(
        "trainer.kubeflow.org/v1alpha1",
        "trainjobs",
        provider="Kubeflow Trainer 2",
        success="Complete",
        name_label=JOBSET_LABEL + "jobset-name",
        deciding_labels=_first_jobset_pod,
        timed_part=lambda job: job.get("spec"),
        counts=("jobsStatus",),
    ),
}


def is_job(manifest: Manifest) -> bool:
    kind = KINDS.get(manifest["kind"])
    return kind is not None and kind.api_version == manifest["apiVersion"]


def is_claim(manifest: Manifest) -> bool:
    return manifest["kind"] in ("PersistentVolumeClaim", "PersistentVolume")


def is_prepare_step(manifest: Manifest) -> bool:
    label = lookup(manifest, "metadata", "labels", "tfgen.dev/prepare-step")
    return manifest["kind"] == "Job" and label is not None


def progress(job: Manifest) -> str:
    """For example `Running; chief 1 active; worker 3 active, 1 failed`."""
    counts = lookup(job, "status", *KINDS[job["kind"]].counts) or {}
    if isinstance(counts, list):
        counts = {role["name"]: role for role in counts}
    elif job["kind"] == "Job":
        counts = {"pods": counts}
    conditions = lookup(job, "status", "conditions") or []
    parts = [each["type"] for each in conditions if each.get("status") == "True"][-1:]
    for role, count in sorted(counts.items()):
        states = [state for state in ("active", "succeeded", "failed") if lookup(count, state)]
        if states:
            parts.append(f"{role.lower()} " + ", ".join(f"{count[s]} {s}" for s in states))
    return "; ".join(parts) or "waiting for its controller"
