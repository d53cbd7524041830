"""A value together with its place in a document, which is what rules read."""

import copy
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tfgen.documents import Document, dig
from tfgen.findings import Edit, FieldPath

# Stands for a value that is there but cannot be judged: a placeholder, or a reported fault.
UNKNOWN: Any = object()

View = TypeVar("View", bound="Field")
_blank = object.__new__

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Python 3.11's own takes a lock, which costs more than most of what it caches here."""

        def __init__(self, compute):
            self._compute = compute

        def __get__(self, view, owner=None):
            if view is None:
                return self
            value = view.__dict__[self._compute.__name__] = self._compute(view)
            return value


class Undecided(Exception):
    """A rule read an unknown value. The engine ends that rule, so that no fault cascades."""


class Fault(NamedTuple):
    """What a rule yields. Without a `fix`, the rule's own is used."""

    document: Document
    path: FieldPath
    message: str
    fix: str | None = None
    at_key: bool = False
    edits: tuple[Edit, ...] = ()

    def fixed_by(self, edits: Iterable[Edit]) -> "Fault":
        """The fault with edits for `validate --fix`. Give them only if no others could be right."""
        return self._replace(edits=tuple(edits))


class Place(NamedTuple):
    """Where a fault goes, for rules whose subject is not a Field."""

    document: Document
    path: FieldPath = ()

    def fault(self, message: str, fix: str | None = None, *, at_key: bool = False) -> Fault:
        return Fault(self.document, self.path, message, fix, at_key)


class Field:
    """Any field, set or not. A null counts as not set, as it does for the API server.

    Rules make some 700 of these for each job, so the busiest methods call no others.
    """

    __slots__ = ("key", "parent", "raw")

    def __init__(self, raw: Any, parent: "Field | None", key: Any) -> None:
        self.raw = raw
        self.parent = parent
        self.key = key

    @property
    def value(self) -> Any:
        if self.raw is UNKNOWN:
            raise Undecided
        return self.raw

    @property
    def text(self) -> str:
        """The value if it is text, else the empty text."""
        raw = self.raw
        if raw is UNKNOWN:
            raise Undecided
        return raw if isinstance(raw, str) else ""

    @property
    def is_set(self) -> bool:
        """True also for an unknown value."""
        return self.raw is not None

    @property
    def is_unknown(self) -> bool:
        return self.raw is UNKNOWN

    def __bool__(self) -> bool:
        """Whether it is set to something other than an empty value, zero or false."""
        if self.raw is UNKNOWN:
            raise Undecided
        return bool(self.raw)

    def __getitem__(self, key: str) -> "Field":
        raw = self.raw
        if raw is UNKNOWN:
            raise Undecided
        field = _blank(Field)
        field.raw = raw.get(key) if isinstance(raw, dict) else None
        field.parent = self
        field.key = key
        return field

    def __iter__(self) -> Iterator["Field"]:
        return iter(() if self.raw is None else self.children(Field))

    def children(self, view: type[View]) -> list[View]:
        """The items of a list, or the entries of a map, less nulls."""
        raw = self.raw
        if raw is UNKNOWN:
            raise Undecided
        found = []
        if isinstance(raw, (dict, list)):
            for key, item in raw.items() if isinstance(raw, dict) else enumerate(raw):
                if item is not None:
                    field = _blank(view)
                    field.raw, field.parent, field.key = item, self, key
                    found.append(field)
        return found

    def present(self, *keys: str) -> list[str]:
        """Those of the keys that are set in this map."""
        value = self.value or {}
        return [key for key in keys if value.get(key) is not None]

    def enclosing(self, view: type[View]) -> View | None:
        """The nearest field of this class, from this one upwards."""
        field: Field | None = self
        while field is not None and not isinstance(field, view):
            field = field.parent
        return field

    @property
    def path(self) -> FieldPath:
        return () if self.parent is None else (*self.parent.path, self.key)

    @property
    def place(self) -> Place:
        root = self.enclosing(Root)
        assert root is not None
        return Place(root.document, self.path)

    def fault(self, message: str, fix: str | None = None, *, at_key: bool = False) -> Fault:
        """A fault of this field; if it is not set, the nearest field above it is shown."""
        return self.place.fault(message, fix, at_key=at_key)


class Root(Field):
    """The top of a document."""

    def __init__(self, document: Document) -> None:
        super().__init__(document.data, None, None)
        self.document = document


def masked(data: Any, unknown: list[FieldPath], removed: list[FieldPath]) -> Any:
    """A copy without the `removed` fields, and with UNKNOWN at each of the other paths or, where
    one does not exist, at its first missing step."""
    if not (unknown or removed):
        return data
    top = [copy.deepcopy(data)]
    for path in removed:
        dig(top, 0, *path[:-1]).pop(path[-1], None)
    for path in unknown:
        parent: Any = top
        key: str | int = 0
        for step in path:
            child = dig(parent, key)
            has_item = isinstance(child, list) and isinstance(step, int) and step < len(child)
            if not (isinstance(child, dict) or has_item):
                break
            parent, key = child, step
        parent[key] = UNKNOWN
    return top[0]
