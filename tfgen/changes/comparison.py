"""Pairs old objects with new ones, and says what becomes of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tfgen.changes.differences import Difference, differences
from tfgen.changes.fields import FieldChange, field_changes
from tfgen.changes.immutable import is_refused
from tfgen.documents import Object, dig
from tfgen.render.hashes import HASH, plain_name
from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.objects import LAST_APPLIED, annotation
from tfgen.workloads.steps import is_step

Action = Literal["create", "update", "retrain", "no-effect", "refused", "delete"]
_Key = tuple[str, str, str]

_KUSTOMIZE_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")
# The code's ConfigMap and a TrainJob's runtime have a hash that no annotation records.
_OWN_HASH = re.compile(r"-[0-9a-f]{8}$")
# kubectl's record repeats the whole object, a Secret's values included.
_DERIVED_ANNOTATIONS = (HASH, "tfgen.dev/config-hash", LAST_APPLIED)
# The edits that a controller acts on whether or not the job has ended.
_LIVE_FIELDS = ("suspend", "ttlSecondsAfterFinished")


@dataclass(frozen=True)
class Change:
    """What becomes of one object. `name` has no hash, and `note` says what follows from it."""

    action: Action
    kind: str
    namespace: str | None
    name: str
    fields: list[FieldChange] = field(default_factory=list)
    note: str = ""


class _Side:
    """The old objects or the new ones."""

    def __init__(self, objects: Sequence[Object]) -> None:
        self.by_key = {_key(each): each for each in objects}

    def runtime_of(self, job: Object) -> Object | None:
        reference = dig(job, "spec", "runtimeRef")
        kind = dig(reference, "kind") or "ClusterTrainingRuntime"
        namespace = _key(job)[1] if kind == "TrainingRuntime" else ""
        group = job["apiVersion"].partition("/")[0]
        return self.by_key.get((f"{group}/{kind}", namespace, str(dig(reference, "name"))))


def compare(old_objects: Sequence[Object], new_objects: Sequence[Object]) -> list[Change]:
    """In the order of the new objects, and then those that are gone."""
    old_side, new_side = _Side(old_objects), _Side(new_objects)
    changes: list[Change] = []
    for old, new in _pairs(old_side.by_key, new_side.by_key):
        if old and new:
            runtimes = old_side.runtime_of(old), new_side.runtime_of(new)
            changes += filter(None, [_edited(old, new, *runtimes)])
        elif new:
            changes.append(_change("create", new, note="trains" if _trains(new) else ""))
        elif old:
            changes.append(_removed(old))
    return changes


def _pairs(
    old: dict[_Key, Object], new: dict[_Key, Object]
) -> Iterator[tuple[Object | None, Object | None]]:
    """Pairs objects by name or, failing that, by name without the hash."""
    gone = {key: each for key, each in old.items() if key not in new}
    by_lineage = {_lineage(each): key for key, each in gone.items()}
    for key, each in new.items():
        if key in old:
            yield old[key], each
        elif (former := by_lineage.pop(_lineage(each), None)) is not None:
            yield gone.pop(former), each
        else:
            yield None, each
    yield from ((each, None) for each in gone.values())


def _key(data: Object) -> _Key:
    metadata, group = data.get("metadata"), data["apiVersion"].rpartition("/")[0]
    name = dig(metadata, "name") or dig(metadata, "generateName") or ""
    return f"{group}/{data['kind']}", str(dig(metadata, "namespace") or ""), str(name)


def _lineage(data: Object) -> _Key:
    """What identifies an object across versions: not its hash, nor a job's kind."""
    kind, namespace, _ = _key(data)
    return "job" if _trains(data) else kind, namespace, _unhashed_name(data)


def _unhashed_name(data: Object) -> str:
    name = _KUSTOMIZE_HASH.sub("", plain_name(data))
    return _OWN_HASH.sub("", name) if data["kind"] in ("ConfigMap", "TrainingRuntime") else name


def _trains(data: Object) -> bool:
    return is_job(data) and data["kind"] != "Job"


def _change(
    action: Action, data: Object, fields: Sequence[FieldChange] = (), note: str = ""
) -> Change:
    namespace = _key(data)[1] or None
    return Change(action, data["kind"], namespace, _unhashed_name(data), list(fields), note)


def _removed(old: Object) -> Change:
    if is_claim(old) and annotation(old, "helm.sh/resource-policy") == "keep":
        return _change("no-effect", old, note="no longer listed, but it stays with its data")
    return _change("delete", old, note="and the data on it" if is_claim(old) else "")


def _edited(
    old: Object, new: Object, old_runtime: Object | None, new_runtime: Object | None
) -> Change | None:
    if old["kind"] != new["kind"]:
        fields = [FieldChange("kind", old["kind"], new["kind"])]
        return _change("retrain", new, fields, "deletes the running job")
    is_renamed = _key(old) != _key(new) or not dig(new, "metadata", "name")
    found = list(differences(_compared(old), _compared(new)))
    if old_runtime and new_runtime and is_renamed:
        found = [each for each in found if each.path != ("spec", "runtimeRef", "name")]
    judged = [(each, not is_renamed and is_refused(each, old, new)) for each in found]
    fields = field_changes(judged, old, new)
    if old_runtime and new_runtime:
        inner = list(differences(old_runtime.get("spec"), new_runtime.get("spec"), ("spec",)))
        named = field_changes([(each, False) for each in inner], old_runtime, new_runtime)
        fields += [each for each in named if each not in fields]
        found += inner
    if not fields and _key(old) != _key(new):
        fields = [FieldChange("name", _key(old)[2], _key(new)[2])]
    if not fields:
        return None
    action, note = _renamed(new) if is_renamed else _in_place(new, found, fields)
    return _change(action, new, fields, note)


def _renamed(new: Object) -> tuple[Action, str]:
    if not dig(new, "metadata", "name"):
        return "create", "it has only `generateName`, so the old one stays"
    if _trains(new):
        return "retrain", "deletes the running job"
    return "update", "runs the step again" if is_step(new) else "under a new name"


def _in_place(
    new: Object, found: Sequence[Difference], fields: Sequence[FieldChange]
) -> tuple[Action, str]:
    if any(each.immutable for each in fields):
        if is_claim(new):
            return "refused", "immutable; give the volume a new name, and copy the data"
        is_hashable = _trains(new) or is_step(new)
        remedy = "set `run.naming: hash`, or " if is_hashable else "rename it, or "
        return "refused", f"immutable; {remedy}delete it first"
    is_for_pods = any(d.path[0] == "spec" and d.path[-1] not in _LIVE_FIELDS for d in found)
    if _trains(new) and is_for_pods:
        return "no-effect", "a finished job ignores the edit; `run.naming: hash` trains again"
    if new["kind"] == "PersistentVolumeClaim" and any(d.path[-1] == "storage" for d in found):
        return "update", "if its storage class allows expansion"
    return "update", ""


def _compared(data: Object) -> Object:
    """The object without its name and hash, and without what the server writes."""
    annotations = dig(data, "metadata", "annotations")
    if isinstance(annotations, dict):
        annotations = {k: v for k, v in annotations.items() if k not in _DERIVED_ANNOTATIONS}
    kept = {key: dig(data, "metadata", key) for key in ("labels", "ownerReferences", "finalizers")}
    others = {key: value for key, value in data.items() if key not in ("metadata", "status")}
    return others | {"metadata": kept | {"annotations": annotations}}
