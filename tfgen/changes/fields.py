"""Gives each difference the short name that a job file's author knows, such as `args.epochs`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tfgen.changes.differences import ONLY_CONTAINER, Difference
from tfgen.documents import Object, dig
from tfgen.findings import format_path
from tfgen.jobfile.frameworks import MASTER_IS_WORKER
from tfgen.workloads.kinds import replica_specs

_COUNTS = (("replicas",), ("parallelism",), ("completions",))
_CODE_VOLUMES = ("tfgen-code", "tfgen-runtime")
_HIDDEN = "(hidden)"


@dataclass(frozen=True)
class FieldChange:
    """One field's old and new value; None where it is not set."""

    path: str
    old: Any
    new: Any
    immutable: bool = False


def field_changes(
    found: Iterable[tuple[Difference, bool]], old: Object, new: Object
) -> list[FieldChange]:
    """Takes each difference and whether it is refused. What all roles share is named once."""
    by_change: dict[str, dict[str | None, FieldChange]] = defaultdict(dict)
    for difference, is_immutable in found:
        role, path = _split(difference.path)
        values = [difference.old, difference.new]
        if role and path in _COUNTS:
            values = [_pod_count(job, n) for job, n in zip((old, new), values, strict=True)]
        if role and path in ((), *_COUNTS):
            path, role = ("roles", str(role)), None
        if old["kind"] == "Secret" and path[0] in ("data", "stringData"):
            values = [None if value is None else _HIDDEN for value in values]
        change = FieldChange(format_path(path), values[0], values[1], is_immutable)
        by_change[repr(change)][role] = change
    everyone = _roles(old) & _roles(new)
    changes = []
    for by_role in by_change.values():
        if None in by_role or by_role.keys() >= everyone:
            changes.append(next(iter(by_role.values())))
        else:
            changes += [
                FieldChange(f"roles.{role}.{each.path}", each.old, each.new, each.immutable)
                for role, each in by_role.items()
            ]
    return sorted(changes, key=lambda change: not change.immutable)


def _split(path: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """The role that a path leads into, if any, and the rest in short."""
    role = None
    path = _after(path, "spec", "template", "spec")  # a runtime's JobSet, or a Job's pod
    path = _after(_after(path, "spec"), "runPolicy")
    if len(path) > 1 and (path[0].endswith("ReplicaSpecs") or path[0] == "replicatedJobs"):
        role, path = path[1].lower(), path[2:]
    for prefix in [("template", "spec")] * 2 + [("containers", ONLY_CONTAINER)]:
        path = _after(path, *prefix)
    if path[:1] == ("template",):
        path = ("podTemplate", *path[1:])
    if path[:1] == ("env",) and path[2:] == ("value",):
        path = path[:2]
    if path[2:] == ("configMap", "name") and path[1] in _CODE_VOLUMES:
        path = ("code",)
    return role, tuple(step for step in path if step != ONLY_CONTAINER)


def _after(path: tuple[str, ...], *prefix: str) -> tuple[str, ...]:
    return path[len(prefix) :] if path[: len(prefix)] == prefix != path else path


def _roles(data: Object) -> set[str]:
    jobset = dig(data, "spec", "template", "spec") or data.get("spec")
    listed = dig(jobset, "replicatedJobs")
    names = [dig(each, "name") for each in listed] if isinstance(listed, list) else []
    return {str(name).lower() for name in (*replica_specs(data), *names)}


def _pod_count(job: Object, replicas: Any) -> Any:
    """A job file counts a PyTorchJob's Master among its workers."""
    is_one_short = dig(job, "metadata", "annotations", MASTER_IS_WORKER) and replica_specs(job)
    return replicas + 1 if is_one_short and isinstance(replicas, int) else replicas
