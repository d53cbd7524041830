"""The edits that the API server and the controllers' webhooks refuse."""

from tfgen.changes.differences import Difference
from tfgen.checks.schema.formats import parse_quantity
from tfgen.documents import Object, dig
from tfgen.workloads.kinds import is_operator_job

_JOBSET_POLICIES = [
    "failurePolicy",
    "network",
    "startupPolicy",
    "successPolicy",
    "volumeClaimPolicies",
]
_RUNTIME = [f"spec.template.spec.{field}" for field in _JOBSET_POLICIES]
# By kind, the fields that cannot change, with all that is below them.
_FROZEN = {
    "PersistentVolumeClaim": ["spec"],
    "PersistentVolume": ["spec"],
    "Job": ["spec"],
    "JobSet": [f"spec.{field}" for field in (*_JOBSET_POLICIES, "replicatedJobs", "managedBy")],
    "TrainJob": ["spec"],
    "Deployment": ["spec.selector"],
    "Secret": ["type"],
    "RoleBinding": ["roleRef"],
    "ClusterRoleBinding": ["roleRef"],
}
# The fields of a frozen `spec` that may change all the same.
_MUTABLE = {
    "PersistentVolumeClaim": ["resources", "volumeAttributesClassName"],
    "PersistentVolume": [
        *("accessModes", "capacity", "claimRef", "mountOptions"),
        *("persistentVolumeReclaimPolicy", "storageClassName", "volumeAttributesClassName"),
    ],
    "Job": [
        *("activeDeadlineSeconds", "backoffLimit", "maxFailedIndexes", "parallelism"),
        *("podReplacementPolicy", "suspend", "ttlSecondsAfterFinished"),
    ],
    "TrainJob": ["suspend"],
}
# Where a suspended job's pods will run may still be chosen.
_PLACEMENT = {
    "Job": ["metadata", "nodeSelector", "tolerations", "schedulingGates", "nodeAffinity"],
    "JobSet": ["metadata", "nodeSelector", "tolerations", "schedulingGates"],
    "TrainJob": ["runtimePatches"],
}
# A CRD's rule compares two values, so these fields may still be added or removed.
_FROZEN_ONCE_SET = {
    "JobSet": ["spec.failurePolicy", "spec.volumeClaimPolicies"],
    "TrainJob": ["spec.activeDeadlineSeconds", "spec.initializer", "spec.trainer"],
    "TrainingRuntime": _RUNTIME,
    "ClusterTrainingRuntime": _RUNTIME,
}
_QUEUE = "spec.runPolicy.schedulingPolicy.queue"
_CONTENT = ("data", "binaryData", "stringData", "immutable")


def is_refused(difference: Difference, old: Object, new: Object) -> bool:
    """Whether the server would refuse this edit of the object. A claim is taken to be bound."""
    kind, path = old["kind"], difference.path
    for field in [_QUEUE] if is_operator_job(old) else _FROZEN_ONCE_SET.get(kind, ()):
        if _is_within(path, field):
            return all(dig(each, *field.split(".")) is not None for each in (old, new))
    if is_operator_job(old):
        return path == ("spec", "runPolicy", "managedBy")
    if kind in ("ConfigMap", "Secret") and old.get("immutable") and path[0] in _CONTENT:
        return True
    if kind == "PersistentVolumeClaim" and path == ("spec", "resources", "requests", "storage"):
        return (parse_quantity(difference.new) or 0) < (parse_quantity(difference.old) or 0)
    if path[0] == "spec" and dig(list(path), 1) in _MUTABLE.get(kind, ()):
        return False
    if dig(old, "spec", "suspend") and _in_pod(path) in _PLACEMENT.get(kind, ()):
        return False
    return any(_is_within(path, field) for field in _FROZEN.get(kind, ()))


def _is_within(path: tuple[str, ...], field: str) -> bool:
    return f"{'.'.join(path)}.".startswith(f"{field}.")


def _in_pod(path: tuple[str, ...]) -> str | None:
    """The field of the pod template that the path leads into."""
    rest = path[6:] if path[1:2] == ("replicatedJobs",) else path[2:]
    if path[1:2] == ("runtimePatches",):
        return path[1]
    return next((step for step in rest if step not in ("spec", "affinity")), None)
