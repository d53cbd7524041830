"""A value that knows where each of its fields came from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tfgen.documents.source import Source
from tfgen.findings import FieldPath, Finding, Location
from tfgen.workloads.objects import Object as Object
from tfgen.workloads.objects import dig as dig

# Takes a field's path, and whether its key is meant rather than its value.
Locator = Callable[[FieldPath, bool], Location]


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Everything in the value but its maps and lists."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


class Document:
    """One YAML document, or anything made from one.

    `data` is what kubectl would read. `faults` are those that did not stop the reading, such as
    duplicate keys; whoever consumes the document reports them.
    """

    def __init__(
        self,
        data: Any,
        locator: Locator,
        faults: Sequence[Finding] = (),
        source: Source | None = None,
    ) -> None:
        self.data = data
        self.faults = faults
        self.source = source
        self._locator = locator

    @classmethod
    def of(cls, data: Any, name: str) -> "Document":
        """A document with no text behind it, such as a Python caller's dictionary."""
        return cls(data, lambda path, key: Location(name, path=path))

    @property
    def api_version(self) -> str:
        return value if isinstance(value := dig(self.data, "apiVersion"), str) else ""

    @property
    def kind(self) -> str:
        return value if isinstance(value := dig(self.data, "kind"), str) else ""

    @property
    def folder(self) -> Path:
        """What the relative paths in the document start from."""
        return Path(self.source.name).parent if self.source else Path()

    def locate(self, path: FieldPath = (), key: bool = False) -> Location:
        """Where the field is written or, if it is not, the nearest field above it."""
        return self._locator(path, key)

    def as_typed(self) -> Any:
        """`data`, with unquoted numbers and booleans left as `Plain` text."""
        return self.data

    def with_data(self, data: Any) -> "Document":
        """An edited version, whose findings point at the same places."""
        return Document(data, self._locator, self.faults, self.source)

    def part(self, *prefix: str | int) -> "Document":
        """The value at `prefix` as a document of its own, such as an item of a List."""
        return _Part(self, prefix)


class _Part(Document):
    def __init__(self, whole: Document, prefix: FieldPath) -> None:
        super().__init__(
            dig(whole.data, *prefix),
            lambda path, key: whole.locate((*prefix, *path), key),
            source=whole.source,
        )
        self._whole = whole
        self._prefix = prefix

    def as_typed(self) -> Any:
        return dig(self._whole.as_typed(), *self._prefix)
