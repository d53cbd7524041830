"""Tells which TFJob API a manifest was written for.

The version alone does not: `v1beta1` names two unrelated APIs, `v1` has two layouts, and people
edit `apiVersion` by hand.
"""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from tfgen.documents import dig
from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import REWRITTEN, UNKNOWN_API
from tfgen.phrases import described, did_you_mean, quoted

CURRENT = "kubeflow.org/v1"
LIST_VERSIONS = ("mlkube.io/v1beta1", "tensorflow.org/v1alpha1", "kubeflow.org/v1alpha1")
MAP_VERSIONS = ("kubeflow.org/v1alpha2", "kubeflow.org/v1beta1", "kubeflow.org/v1beta2")
ROLE_FIELDS = ("tfReplicaSpecs", "replicaSpecs", "replica_specs")
# Fields that stood directly in `spec`, and their names in `runPolicy`.
FLAT_POLICIES = {
    "cleanPodPolicy": "cleanPodPolicy",
    "cleanupPodPolicy": "cleanPodPolicy",
    "ttlSecondsAfterFinished": "ttlSecondsAfterFinished",
    "ttlSecondsAfterFinishing": "ttlSecondsAfterFinished",
    "activeDeadlineSeconds": "activeDeadlineSeconds",
    "backoffLimit": "backoffLimit",
    "schedulingPolicy": "schedulingPolicy",
    "suspend": "suspend",
    "managedBy": "managedBy",
}
OLD_FIELDS = (*ROLE_FIELDS, *FLAT_POLICIES, "schedulerName", "terminationPolicy")
_KNOWN_VERSIONS = (*LIST_VERSIONS, *MAP_VERSIONS, CURRENT)
_KUBEFLOW_GROUPS = {version.partition("/")[0] for version in _KNOWN_VERSIONS}
# Flat fields that no flat API had: they are misplaced, not old.
_NEVER_FLAT = {"schedulingPolicy", "suspend", "managedBy"}


class Dialect(Enum):
    ROLE_LIST = auto()  # up to v1alpha1
    ROLE_MAP = auto()  # v1alpha2 to v1beta2
    FLAT_V1 = auto()
    V1 = auto()

    @property
    def predates_v1(self) -> bool:
        return self in (Dialect.ROLE_LIST, Dialect.ROLE_MAP)


def is_tfjob(value: Any) -> bool:
    kind = dig(value, "kind")
    return isinstance(kind, str) and kind.lower() == "tfjob"


def repair_case(parent: Draft, names: Iterable[str]) -> None:
    """Old operators read field names in any letter case, and today's schema does not."""
    by_lower_case = {name.lower(): name for name in names}
    for written in parent.fields():
        name = by_lower_case.get(written.lower(), written)
        if not parent.has(name):
            parent.report(REWRITTEN, written, f"renamed {quoted(written)} to {quoted(name)}")
            parent.rename(written, name)


def dialect_of(job: Draft) -> Dialect | None:
    """None, with a finding, if the job is not Kubeflow's. Repairs the case of what it goes by."""
    version = job.get("apiVersion")
    if version not in _KNOWN_VERSIONS:
        _refuse(job, version)
        return None
    repair_case(job.part("spec"), OLD_FIELDS)
    roles = [job.get("spec", field) for field in ROLE_FIELDS]
    if any(isinstance(each, list) for each in roles):
        return Dialect.ROLE_LIST
    if version in LIST_VERSIONS and not any(roles):
        return Dialect.ROLE_LIST
    if version != CURRENT:
        return Dialect.ROLE_MAP
    fields = set(job.fields("spec"))
    is_flat = fields & (FLAT_POLICIES.keys() - _NEVER_FLAT) and "runPolicy" not in fields
    return Dialect.FLAT_V1 if is_flat else Dialect.V1


def _refuse(job: Draft, version: Any) -> None:
    fix = f"Set `apiVersion` to the version that the job was written for, such as `{CURRENT}`."
    if not isinstance(version, str):
        job.report(UNKNOWN_API, "apiVersion", f"`apiVersion` is {described(version)}", fix)
        return
    group, slash, _ = version.partition("/")
    if slash and group.lower() not in _KUBEFLOW_GROUPS:
        message = f"{quoted(version)} is not Kubeflow's TFJob: the group {quoted(group)} belongs "
        job.report(UNKNOWN_API, "apiVersion", message + "to another operator")
    else:
        hint = did_you_mean(version, _KNOWN_VERSIONS)
        message = f"no TFJob API was published as {quoted(version)}{hint}"
        job.report(UNKNOWN_API, "apiVersion", message, fix)
