"""A document while it is being changed."""

import copy
import json
from typing import Any

from tfgen.documents import Document, dig
from tfgen.findings import FieldPath, Finding, Location, Rule


class Draft:
    """Changes a copy of a document's data, and remembers where each field came from.

    `part` gives a view of one object in it, such as a List's item; paths are relative to the view.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self.findings: list[Finding] = []
        self._whole = copy.deepcopy(document.data)
        self._origins: dict[FieldPath, FieldPath] = {}
        self.path: FieldPath = ()

    def part(self, *path: str | int) -> "Draft":
        view = copy.copy(self)
        view.path = (*self.path, *path)
        return view

    def get(self, *path: str | int) -> Any:
        return dig(self._whole, *self.path, *path)

    def as_typed(self, *path: str | int) -> str:
        """A number or a boolean as it was written, such as `1.10` or `no`."""
        typed = dig(self.document.as_typed(), *self.origin((*self.path, *path)))
        return str(typed) if isinstance(typed, str) else json.dumps(self.get(*path))

    def has(self, key: str) -> bool:
        return key in self.fields()

    def fields(self, *path: str | int) -> list[str]:
        """The map's fields. Empty if the value is not a map."""
        return list(value) if isinstance(value := self.get(*path), dict) else []

    def children(self, *path: str | int) -> list["Draft"]:
        """The maps in the list or map at `path`."""
        value = self.get(*path)
        steps = range(len(value)) if isinstance(value, list) else self.fields(*path)
        return [self.part(*path, step) for step in steps if isinstance(value[step], dict)]

    @property
    def name(self) -> str | int:
        """The key or index of this view."""
        return self.path[-1]

    def set(self, key: str, value: Any, before: str | None = None) -> None:
        mapping = self.get()
        is_new = key not in mapping
        mapping[key] = value
        if is_new and before in mapping:
            names = list(mapping)
            for name in names[names.index(before) : -1]:
                mapping[name] = mapping.pop(name)

    def remove(self, key: str) -> None:
        del self.get()[key]

    def move(self, key: str, to: "Draft", new_key: str, before: str | None = None) -> None:
        to.set(new_key, self.get(key), before)
        self._record((*self.path, key), (*to.path, new_key))
        self.remove(key)

    def rename(self, key: str, new_key: str) -> None:
        self.move(key, self, new_key, before=key)

    def index_by(self, key: str, names: dict[int, str]) -> None:
        """Turns the list at `key` into a map of the named items."""
        items = self.get(key)
        self.set(key, {name: items[index] for index, name in names.items()})
        for index, name in names.items():
            self._record((*self.path, key, index), (*self.path, key, name))

    def report(self, rule: Rule, key: str | None, message: str, fix: str | None = None) -> None:
        """A finding at `key`, or at this view, in the original text."""
        path = self.path if key is None else (*self.path, key)
        self.findings.append(rule.at(self._locate(path, True), message, fix))

    def origin(self, path: FieldPath) -> FieldPath:
        """The path that a field of the whole document had at the start."""
        for length in range(len(path), 0, -1):
            if path[:length] in self._origins:
                return (*self._origins[path[:length]], *path[length:])
        return path

    @property
    def moved(self) -> frozenset[FieldPath]:
        """The old paths of the fields that now stand in another map."""
        return frozenset(
            old
            for new, old in self._origins.items()
            if self.origin(new[:-1]) != old[:-1] and dig(self._whole, *new) is not None
        )

    @property
    def is_changed(self) -> bool:
        return bool(self._whole != self.document.data)

    def original(self) -> Document:
        """This view as it was at the start."""
        return self.document.part(*self.path) if self.path else self.document

    def result(self) -> Document:
        """The whole document as it now is; its findings point into the original."""
        if not self.is_changed:
            return self.document
        return Document(self._whole, self._locate, self.document.faults)

    def _locate(self, path: FieldPath, key: bool) -> Location:
        return self.document.locate(self.origin(path), key)

    def _record(self, old: FieldPath, new: FieldPath) -> None:
        origin = self.origin(old)
        for path in [path for path in self._origins if path[: len(old)] == old]:
            self._origins[(*new, *path[len(old) :])] = self._origins.pop(path)
        self._origins[new] = origin
