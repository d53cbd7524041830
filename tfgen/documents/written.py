"""A document read from text. Positions are worked out only when a finding needs one."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import yaml

from tfgen.documents.builder import Builder
from tfgen.documents.document import Document
from tfgen.documents.scalars import resolve_as_typed
from tfgen.documents.source import Source
from tfgen.findings import FieldPath, Finding, Location


class WrittenDocument(Document):
    """The document that fills `source.text[start:end]`."""

    source: Source

    def __init__(
        self, data: Any, faults: Sequence[Finding], source: Source, start: int, end: int
    ) -> None:
        super().__init__(data, self._locate_in_text, faults, source)
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def as_typed(self) -> Any:
        return self._typed

    @cached_property
    def _typed(self) -> Any:
        parser = yaml.CSafeLoader(self.text)
        parser.get_event(), parser.get_event()  # the starts of the stream and of the document
        return Builder(parser.get_event, self.source, resolve_as_typed, self.start).document()[0]

    @cached_property
    def _root(self) -> Any:
        try:
            return yaml.compose(self.text, Loader=yaml.CSafeLoader)
        except yaml.composer.ComposerError:
            return None  # an anchor is redefined, which kubectl allows and PyYAML does not

    def _locate_in_text(self, path: FieldPath, key: bool) -> Location:
        label = node = self._root
        if node is None:
            return self.source.locate(self.start, path)
        for step in path:
            if (entry := _entry(node, step)) is None:
                key = True
                break
            label, node = entry
        # A block starts on the line after its key, where the key says more.
        is_inline = node.start_mark.line == label.start_mark.line
        mark = node.start_mark if is_inline and not key else label.start_mark
        return self.source.locate(self.start + mark.index, path)


def _entry(node: Any, step: str | int) -> tuple[Any, Any] | None:
    """The nodes of a child's key and value. A list item is its own key."""
    if isinstance(node, yaml.SequenceNode):
        is_present = isinstance(step, int) and 0 <= step < len(node.value)
        return (node.value[step],) * 2 if is_present else None
    if not isinstance(node, yaml.MappingNode):
        return None
    for key, value in reversed(node.value):
        if key.value == step:
            return key, value
    for key, value in node.value:
        if key.value == "<<":
            for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if entry := _entry(merged, step):
                    return entry
    return None
