"""Finds the field that a finding points at, among the nodes of a document's text."""

from bisect import bisect_right
from typing import NamedTuple

from tfgen.documents.editor.nodes import Node
from tfgen.findings import Edit, FieldPath, Finding


class Request(NamedTuple):
    """An edit, and where its finding points in the text at hand."""

    offset: int
    finding: Finding
    edit: Edit

    def counted_from(self, start: int) -> "Request":
        return self._replace(offset=self.offset - start)


class Place(NamedTuple):
    """A field as it is written. `holders` are the maps and lists around it, outermost first."""

    path: FieldPath
    holders: tuple[Node, ...]
    key: Node | None
    value: Node

    @property
    def parent(self) -> Node:
        return self.holders[-1]


def place_at(root: Node, offset: int) -> Place | None:
    """The innermost field whose key or value covers the offset."""
    place, node = None, root
    while node.start <= offset:
        if index := bisect_right(node.entries, offset, key=lambda entry: entry[0].start):
            key, value = node.entries[index - 1]
        elif index := bisect_right(node.items, offset, key=lambda item: item.start):
            key, value = None, node.items[index - 1]
        else:
            break
        path, holders = place[:2] if place else ((), ())
        place = Place((*path, key.value if key else index - 1), (*holders, node), key, value)
        node = value
    return place
