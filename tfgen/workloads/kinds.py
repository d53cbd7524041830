"""What differs between the kinds of job, in one table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tfgen.workloads.objects import Object, annotation, dig

OPERATOR_LABEL = "training.kubeflow.org/"
JOBSET_LABEL = "jobset.sigs.k8s.io/"
INDEX_LABEL = "batch.kubernetes.io/job-completion-index"
DECIDING_ROLE = "tfgen.dev/deciding-role"


class ReplicaLayout(NamedTuple):
    """How a kind of the training operator or the MPI operator lists its pods."""

    # The field of `spec` that maps each role to its replicas and pod template.
    field: str
    roles: tuple[str, ...]
    # The container that the controller looks for; None where it takes the first.
    container: str | None
    port_name: str | None
    port: int | None
    default_restart_policy: str = "Never"


class Kind(NamedTuple):
    api_version: str
    plural: str
    provider: str
    # The condition that means success. Failure is `Failed` for every kind.
    success: str
    # The pods' label that holds the job's name, and further labels of the pod that has the result.
    name_label: str
    deciding_labels: Callable[[Object], dict[str, str]]
    # The part of the spec that has `activeDeadlineSeconds`.
    timed_part: Callable[[Object], Any]
    replicas: ReplicaLayout | None = None
    # The same kind, as another controller serves it.
    other_api_versions: tuple[str, ...] = ()


def _master_pod(job: Object) -> dict[str, str]:
    return {OPERATOR_LABEL + "job-role": "master"}


def _rank_zero_pod(job: Object) -> dict[str, str]:
    role = "master" if "master" in map(str.lower, replica_specs(job)) else "worker"
    return {OPERATOR_LABEL + "replica-type": role, OPERATOR_LABEL + "replica-index": "0"}


def _launcher_pod(job: Object) -> dict[str, str]:
    key = "replica-type" if job["apiVersion"] == "kubeflow.org/v1" else "job-role"
    return {OPERATOR_LABEL + key: "launcher"}


def _first_job_pod(job: Object) -> dict[str, str]:
    return {INDEX_LABEL: "0"} if dig(job, "spec", "completionMode") == "Indexed" else {}


def _first_jobset_pod(job: Object) -> dict[str, str]:
    roles = [
        annotation(job, DECIDING_ROLE),
        *(dig(job, "spec", "successPolicy", "targetReplicatedJobs") or []),
        *(each.get("name") for each in dig(job, "spec", "replicatedJobs") or []),
        "node",
    ]
    return {JOBSET_LABEL + "replicatedjob-name": next(filter(None, roles)), INDEX_LABEL: "0"}


def _deciding_job_spec(job: Object) -> Any:
    """Only in a converted TFJob does one Job's deadline stand for the whole JobSet's."""
    roles = {each.get("name"): each for each in dig(job, "spec", "replicatedJobs") or []}
    return dig(roles, annotation(job, DECIDING_ROLE), "template", "spec")


def _operator_kind(
    plural: str,
    replicas: ReplicaLayout,
    deciding_labels: Callable[[Object], dict[str, str]] = _rank_zero_pod,
) -> Kind:
    return Kind(
        "kubeflow.org/v1",
        plural,
        provider="the Kubeflow Training Operator 1.x",
        success="Succeeded",
        name_label=OPERATOR_LABEL + "job-name",
        deciding_labels=deciding_labels,
        timed_part=lambda job: dig(job, "spec", "runPolicy"),
        replicas=replicas,
    )


_TF_ROLES = ("Chief", "Master", "Worker", "PS", "Evaluator")
_MASTER_AND_WORKER = ("Master", "Worker")

KINDS = {
    "TFJob": _operator_kind(
        "tfjobs",
        ReplicaLayout("tfReplicaSpecs", _TF_ROLES, "tensorflow", "tfjob-port", 2222),
        _master_pod,
    ),
    "PyTorchJob": _operator_kind(
        "pytorchjobs",
        ReplicaLayout(
            "pytorchReplicaSpecs",
            _MASTER_AND_WORKER,
            "pytorch",
            "pytorchjob-port",
            23456,
            "OnFailure",
        ),
    ),
    "JAXJob": _operator_kind(
        "jaxjobs", ReplicaLayout("jaxReplicaSpecs", ("Worker",), "jax", "jaxjob-port", 6666)
    ),
    "XGBoostJob": _operator_kind(
        "xgboostjobs",
        ReplicaLayout("xgbReplicaSpecs", _MASTER_AND_WORKER, "xgboost", "xgboostjob-port", 9999),
    ),
    "PaddleJob": _operator_kind(
        "paddlejobs",
        ReplicaLayout(
            "paddleReplicaSpecs", _MASTER_AND_WORKER, "paddle", "master", 36543, "OnFailure"
        ),
    ),
    "MPIJob": _operator_kind(
        "mpijobs",
        ReplicaLayout("mpiReplicaSpecs", ("Launcher", "Worker"), None, None, None),
        _launcher_pod,
    )._replace(other_api_versions=("kubeflow.org/v2beta1",)),
    "Job": Kind(
        "batch/v1",
        "jobs",
        provider="Kubernetes",
        success="Complete",
        name_label="batch.kubernetes.io/job-name",
        deciding_labels=_first_job_pod,
        timed_part=lambda job: job.get("spec"),
    ),
    "JobSet": Kind(
        "jobset.x-k8s.io/v1alpha2",
        "jobsets",
        provider="JobSet",
        success="Completed",
        name_label=JOBSET_LABEL + "jobset-name",
        deciding_labels=_first_jobset_pod,
        timed_part=_deciding_job_spec,
    ),
    "TrainJob": Kind(
        "trainer.kubeflow.org/v1alpha1",
        "trainjobs",
        provider="Kubeflow Trainer 2",
        success="Complete",
        name_label=JOBSET_LABEL + "jobset-name",
        deciding_labels=_first_jobset_pod,
        timed_part=lambda job: job.get("spec"),
    ),
}
_OPERATOR_KINDS = {name.lower() for name, kind in KINDS.items() if kind.replicas}
_OPERATOR_GROUPS = ("", "kubeflow.org", "tensorflow.org", "mlkube.io")


def is_job(manifest: Object) -> bool:
    kind = KINDS.get(manifest["kind"])
    versions = (kind.api_version, *kind.other_api_versions) if kind else ()
    return manifest["apiVersion"] in versions


def is_operator_job(manifest: Any) -> bool:
    """A kind with a map of roles, in any version or letter case, but not another vendor's."""
    kind, version = dig(manifest, "kind"), dig(manifest, "apiVersion")
    group = version.partition("/")[0] if isinstance(version, str) else ""
    return isinstance(kind, str) and kind.lower() in _OPERATOR_KINDS and group in _OPERATOR_GROUPS


def replica_layout(kind: object) -> ReplicaLayout | None:
    """None for a kind that has no map of roles, such as a JobSet or a ConfigMap."""
    return KINDS[kind].replicas if isinstance(kind, str) and kind in KINDS else None


def replica_specs(job: Object) -> dict[str, Any]:
    """The job's own map from role to replica spec; empty if it has none."""
    layout = replica_layout(job.get("kind"))
    specs = layout and dig(job, "spec", layout.field)
    return specs if isinstance(specs, dict) else {}


def is_claim(manifest: Object) -> bool:
    return manifest["kind"] in ("PersistentVolumeClaim", "PersistentVolume")


def is_prepare_step(manifest: Object) -> bool:
    label = dig(manifest, "metadata", "labels", "tfgen.dev/prepare-step")
    return manifest["kind"] == "Job" and label is not None
