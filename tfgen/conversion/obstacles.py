"""What keeps a job from being converted."""

from collections.abc import Iterator
from typing import Any

from tfgen.conversion.rules import NAME_TOO_LONG, NOT_CONVERTIBLE
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Finding
from tfgen.phrases import described, quoted
from tfgen.workloads.kinds import ReplicaLayout, replica_layout, replica_specs
from tfgen.workloads.naming import name_limit

# Where, what is wrong, and a fix if the rule's own will not do.
Fault = tuple[FieldPath, str, str | None]

DECIDING_ROLES = {"chief", "master", "worker"}
GENERATED_SUFFIX = "xxxxx"
_LONGEST_VARIABLE = 128 * 1024
# Any other field would be lost.
_OWN_FIELDS = {
    "TFJob": {"successPolicy", "enableDynamicWorker"},
    "PyTorchJob": {"nprocPerNode", "elasticPolicy"},
    "JAXJob": set(),
}
_ROLE_FIELDS = {"replicas", "restartPolicy", "template"}
_POLICY_FIELDS = {
    "activeDeadlineSeconds",
    "backoffLimit",
    "cleanPodPolicy",
    "managedBy",
    "schedulingPolicy",
    "suspend",
    "ttlSecondsAfterFinished",
}


def is_convertible(document: Document) -> bool:
    return document.kind in _OWN_FIELDS


def layout_of(job: Document) -> ReplicaLayout:
    layout = replica_layout(job.kind)
    assert layout is not None
    return layout


def roles_path(job: Document) -> FieldPath:
    return "spec", layout_of(job).field


def replicas(role: Any) -> Any:
    return 1 if dig(role, "replicas") is None else role["replicas"]


def running_roles(job: Document) -> dict[str, Object]:
    return {key: role for key, role in replica_specs(job.data).items() if replicas(role)}


def obstacles(job: Document) -> list[Finding]:
    faults = list(_faults(job)) or _too_many_pods(job)
    return [NOT_CONVERTIBLE.at(job.locate(path), message, fix) for path, message, fix in faults]


def _too_many_pods(job: Document) -> list[Fault]:
    name = dig(job.data, "metadata", "name") or GENERATED_SUFFIX
    counts = {key: replicas(role) for key, role in running_roles(job).items()}
    size = sum(n * len(f'"{name}-{key}-0-{n}.{name}:2222",') for key, n in counts.items())
    if size <= _LONGEST_VARIABLE or job.kind != "TFJob":
        return []
    message = f"TF_CONFIG for {sum(counts.values()):,} pods passes Linux's 128 KiB for a variable"
    return [(roles_path(job), message, "Use fewer pods, or a shorter name.")]


def _faults(job: Document) -> Iterator[Fault]:
    place = roles_path(job)
    roles = dig(job.data, *place)
    if job.api_version != "kubeflow.org/v1" or not isinstance(roles, dict):
        fix = "Run `tfgen migrate` on it first." if job.kind == "TFJob" else "Update it by hand."
        yield ("apiVersion",), f"only a whole kubeflow.org/v1 {job.kind} can be converted", fix
        return
    if not isinstance(dig(job.data, "metadata", _name_field(job)), str):
        yield ("metadata", "name"), "the job has no name that is text", "Give it one."
    known: dict[FieldPath, set[str]] = {(*place, key): _ROLE_FIELDS for key in roles}
    known[("spec",)] = {layout_of(job).field, "runPolicy", *_OWN_FIELDS[job.kind]}
    known["spec", "runPolicy"] = _POLICY_FIELDS
    for path, fields in known.items():
        found = dig(job.data, *path)
        for key in sorted(found.keys() - fields) if isinstance(found, dict) else ():
            yield (*path, key), f"{quoted(key)} is not a {job.kind} field, and would be lost", None
    for key, role in roles.items():
        if not isinstance(replicas(role), int):
            message = f"the count is {described(replicas(role))}, but each pod must be told it"
            yield (*place, key, "replicas"), message, f"Write a number, or keep the {job.kind}."
    if not DECIDING_ROLES & {key.lower() for key in running_roles(job)}:
        yield place, "the job has no chief, master or worker to decide its success", "Add one."


def _name_field(job: Document) -> str:
    return "name" if dig(job.data, "metadata", "name") else "generateName"


def name_faults(job: Document, converted: list[Object]) -> Iterator[Finding]:
    field = _name_field(job)
    written = job.data["metadata"][field]
    limit = name_limit(converted[-1], converted) - (field != "name") * len(GENERATED_SUFFIX)
    if len(written) > limit:
        message = (
            f"the name {quoted(written)} has {len(written)} characters, and a "
            f"{converted[-1]['kind']} with these roles allows {limit}"
        )
        yield NAME_TOO_LONG.at(job.locate(("metadata", field)), message)
