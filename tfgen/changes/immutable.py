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
    "TrainingRuntime": _RUNTIME,
    "ClusterTrainingRuntime": _RUNTIME,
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
_CONTENT = ("data", "binaryData", "stringData", "immutable")


def is_refused(difference: Difference, old: Object) -> bool:
    """Whether the server would refuse this edit of the object. A claim is taken to be bound."""
    kind, path = old["kind"], difference.path
    if is_operator_job(old):
        return _is_refused_by_operator(difference)
    if kind in ("ConfigMap", "Secret") and old.get("immutable") and path[0] in _CONTENT:
        return True
    if kind == "PersistentVolumeClaim" and path == ("spec", "resources", "requests", "storage"):
        return (parse_quantity(difference.new) or 0) < (parse_quantity(difference.old) or 0)
    if path[0] == "spec" and dig(list(path), 1) in _MUTABLE.get(kind, ()):
        return False
    if dig(old, "spec", "suspend") and _in_pod(path) in _PLACEMENT.get(kind, ()):
        return False
    return any(f"{'.'.join(path)}.".startswith(f"{field}.") for field in _FROZEN.get(kind, ()))


def _is_refused_by_operator(difference: Difference) -> bool:
    if difference.path == ("spec", "runPolicy", "schedulingPolicy", "queue"):
        # The rule compares two values, so a queue may be added or removed.
        return None not in (difference.old, difference.new)
    return difference.path == ("spec", "runPolicy", "managedBy")


def _in_pod(path: tuple[str, ...]) -> str | None:
    """The field of the pod template that the path leads into."""
    rest = path[6:] if path[1:2] == ("replicatedJobs",) else path[2:]
    if path[1:2] == ("runtimePatches",):
        return path[1]
    return next((step for step in rest if step not in ("spec", "affinity")), None)
