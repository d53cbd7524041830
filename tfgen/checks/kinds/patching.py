"""Builds one object from the fields of several, and remembers where each field was written."""

from typing import Any

from tfgen.checks.fields import UNKNOWN, Field, Place
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Location

# The lists that a strategic merge patch joins, each with the field that tells items apart.
_MERGE_KEYS: dict[str | int, str] = {
    **dict.fromkeys(("replicatedJobs", "containers", "initContainers", "volumes"), "name"),
    **dict.fromkeys(("env", "imagePullSecrets", "schedulingGates"), "name"),
    "volumeMounts": "mountPath",
}
# Trainer refuses a patch that adds an item to these.
_CLOSED_LISTS = ("replicatedJobs", "containers", "initContainers")


class Patched:
    """Starts with the given fields. Whatever has no origin of its own is located at `root`."""

    def __init__(self, root: Field, **fields: Any) -> None:
        self._data: Object = fields
        self._origins: dict[FieldPath, Place] = {(): root.place}

    def document(self) -> Document:
        def locate(path: FieldPath, key: bool) -> Location:
            depth = max(n for n in range(len(path) + 1) if path[:n] in self._origins)
            document, start = self._origins[path[:depth]]
            return document.locate((*start, *path[depth:]), key)

        return Document(self._data, locate)

    def put(self, path: FieldPath, field: Field, value: object = None) -> None:
        """Replaces what is at `path` with the field, or with a `value` worked out from it."""
        value = field.raw if value is None else value
        parent = dig(self._data, *path[:-1])
        if value is None or not isinstance(parent, dict | list):
            return
        if isinstance(parent, list) and path[-1] == len(parent):
            parent.append(None)
        parent[path[-1]] = _copy(value)
        kept = {old: place for old, place in self._origins.items() if old[: len(path)] != path}
        self._origins = kept | {path: field.place}

    def merge(self, path: FieldPath, field: Field) -> None:
        """Applies the field as a strategic merge patch."""
        old = dig(self._data, *path)
        if isinstance(old, dict) and isinstance(field.raw, dict):
            for child in field:
                self.merge((*path, child.key), child)
        elif isinstance(field.raw, list) and (isinstance(old, list) or path[-1] in _CLOSED_LISTS):
            self._merge_list(path, field)
        elif old is not UNKNOWN or path[-1] == "resources":
            self.put(path, field)

    def upsert(self, path: FieldPath, field: Field) -> None:
        """Each variable replaces its namesake whole, or is added. Its `valueFrom` wins."""
        if field.is_unknown or not field or dig(self._data, *path) is UNKNOWN:
            self.merge(path, field)
            return
        if dig(self._data, *path) is None:
            self.put(path, field, [])
        for item in field:
            variable = item.value | {"value": None} if item["valueFrom"].is_set else item.value
            self.put((*path, self._index(path, item)), item, variable)

    def _merge_list(self, path: FieldPath, field: Field) -> None:
        if path[-1] not in _MERGE_KEYS:
            self.put(path, field)
            return
        for item in field:
            target = (*path, self._index(path, item))
            if dig(self._data, *target) is not None or path[-1] not in _CLOSED_LISTS:
                self.merge(target, item)

    def _index(self, path: FieldPath, item: Field) -> int:
        """Of the item's namesake, or else of the end of the list."""
        items, key = dig(self._data, *path), _MERGE_KEYS[path[-1]]
        names = [dig(each, key) for each in items] if isinstance(items, list) else []
        return names.index(item[key].value) if item[key].value in names else len(names)


def _copy(value: Any) -> Any:
    """Unlike `deepcopy`, this keeps UNKNOWN the same object."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value
