"""A document's values with the span of text that each one fills.

A composed YAML graph will not do: it forgets where an alias stands.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from tfgen.documents.scalars import resolve

MERGE_KEY = "<<"
# The anchor and tag that may stand before a value.
PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")


@dataclass
class Node:
    """`text[start:end]` is the value. A block map's span starts at its first key."""

    kind: Literal["scalar", "alias", "map", "list"]
    start: int
    end: int
    value: Any = None
    anchor: str | None = None
    is_flow: bool = False
    entries: list[tuple["Node", "Node"]] = field(default_factory=list)
    items: list["Node"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return self.kind in ("map", "list") and not self.is_flow

    @property
    def is_self_contained(self) -> bool:
        """Whether it has no anchor or alias, so that its text can stand anywhere."""
        children = self.items + [node for entry in self.entries for node in entry]
        return self.anchor is None and all(child.is_self_contained for child in children)


def read_nodes(text: str) -> Node:
    """The root of a text that holds one document."""
    parser = yaml.CSafeLoader(text)
    parser.get_event(), parser.get_event()  # the starts of the stream and of the document
    return _Reader(text, parser.get_event).node(parser.get_event())


def merged_maps(maps: list[dict[str, Any]]) -> dict[str, Any]:
    """What a merge key makes of several maps: the first to have a key gives its value."""
    return {key: value for each in reversed(maps) for key, value in each.items()}


def column_of(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


class _Reader:
    def __init__(self, text: str, next_event: Callable[[], Any]) -> None:
        self._text = text
        self._next_event = next_event
        self._anchors: dict[str, Any] = {}

    def node(self, event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            return Node("alias", start, end, self._anchors[str(event.anchor)], event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            is_typed = (event.tag or "").endswith((":int", ":float", ":bool", ":null"))
            value = resolve(event.value) if event.implicit[0] or is_typed else event.value
            node = Node("scalar", start, self._scalar_end(event), value, event.anchor)
        else:
            node = self._collection(event)
        if node.anchor:
            self._anchors[node.anchor] = node.value
        return node

    def _scalar_end(self, event: Any) -> int:
        """The parser counts the blank lines after a block scalar as a part of it."""
        start: int = event.start_mark.index
        written = self._text[start : event.end_mark.index]
        if event.style not in ("|", ">"):
            return start + len(written)
        keeps_blank_lines = event.value.endswith("\n\n")
        ending = r"\r?\n *\Z" if keeps_blank_lines else r"(?:\r?\n *)+\Z"
        return start + len(re.sub(ending, "", written))

    def _collection(self, opening: Any) -> Node:
        is_map = isinstance(opening, yaml.MappingStartEvent)
        node = Node("map" if is_map else "list", opening.start_mark.index, 0)
        node.anchor, node.is_flow = opening.anchor, bool(opening.flow_style)
        while not isinstance(event := self._next_event(), yaml.CollectionEndEvent):
            child = self.node(event)
            if is_map:
                child.value = event.value if child.kind == "scalar" else str(child.value)
                node.entries.append((child, self.node(self._next_event())))
            else:
                node.items.append(child)
        node.value = _map_value(node) if is_map else [item.value for item in node.items]
        if node.is_flow:
            assert event.end_mark
            node.start, node.end = opening.end_mark.index - 1, event.end_mark.index
        elif is_map:
            node.start = node.entries[0][0].start
            node.end = line_end(self._text, node.entries[-1][1].end)
        else:
            node.start = dash_after(self._text, node.start)
            node.end = line_end(self._text, node.items[-1].end)
        return node


def dash_after(text: str, offset: int) -> int:
    """Where the next list item's dash is, past blanks, comments and properties."""
    match = re.compile(r"(?:\s|#.*|[&!]\S*)*").match(text, offset)
    assert match
    return match.end()


def _map_value(node: Node) -> dict[str, Any]:
    own = {key.value: value.value for key, value in node.entries}
    merged = own.get(MERGE_KEY)
    if not isinstance(merged, dict | list):
        return own
    del own[MERGE_KEY]
    return merged_maps(merged if isinstance(merged, list) else [merged]) | own
