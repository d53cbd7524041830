"""Pod template fragments: the one that turns a template into another, and what several share."""

from typing import Any

from tfgen.documents import Object

# The lists that `podTemplate` merges item by item, of those that a generated pod can have.
_MERGE_KEYS = {
    "containers": "name",
    "initContainers": "name",
    "env": "name",
    "volumes": "name",
    "imagePullSecrets": "name",
    "volumeMounts": "mountPath",
}
_REPLACED_WHOLE = ("env", "volumes")
_EXTENDED = ("tolerations", "envFrom", "requiredDuringSchedulingIgnoredDuringExecution")


def patch_between(base: Object, wanted: Object) -> Object:
    patch: Object = {}
    for field in {**wanted, **base}:
        old, new = base.get(field), wanted.get(field)
        if old == new:
            continue
        if isinstance(old, dict):
            patch[field] = patch_between(old, new or {})
        elif isinstance(old, list) and field in _MERGE_KEYS:
            patch[field] = _list_patch(field, old, new or [])
        elif isinstance(old, list) and new and field in _EXTENDED:
            patch[field] = [item for item in new if item not in old]
        else:
            patch[field] = new
            continue
        if not patch[field]:
            del patch[field]
    return patch


def shared_part(patches: list[Object]) -> Object:
    first, shared = patches[0], {}
    for field in [field for field in first if all(field in each for each in patches)]:
        values = [each[field] for each in patches]
        if all(value == first[field] for value in values):
            shared[field] = first[field]
        elif field == "containers":
            shared |= _unless_empty(field, _shared_containers(values))
        elif field in (*_MERGE_KEYS, "tolerations") and all(values):
            items = [item for item in first[field] if all(item in value for value in values)]
            shared |= _unless_empty(field, items)
        elif all(isinstance(value, dict) for value in values):
            shared |= _unless_empty(field, shared_part(values))
    return shared


def _list_patch(field: str, old: list[Object], new: list[Object]) -> list[Object]:
    key = _MERGE_KEYS[field]
    before = {item[key]: item for item in old}
    patch = []
    for item in new:
        base = before.pop(item.get(key), None)
        if base is None or (field in _REPLACED_WHOLE and base != item):
            patch.append(item)
        elif change := patch_between(base, item):
            patch.append({key: item[key]} | change)
    return patch + [{key: name, "$patch": "delete"} for name in before]


def _shared_containers(lists: list[list[Object]]) -> list[Object]:
    shared = []
    for container in lists[0]:
        same = [each for other in lists for each in other if each["name"] == container["name"]]
        if len(same) == len(lists) and len(part := shared_part(same)) > 1:
            shared.append(part)
    return shared


def _unless_empty(field: str, value: Any) -> Object:
    return {field: value} if value else {}
