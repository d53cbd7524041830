"""Finds a document's comments, and the field that each is about."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from tfgen.documents.editor.nodes import Node, column_of, line_end
from tfgen.findings import FieldPath

_COMMENT = re.compile(r"(?<!\S)#.*")


class Comment(NamedTuple):
    path: FieldPath
    text: str
    # What stands before the comment on its line.
    code: str

    @property
    def is_beside(self) -> bool:
        return bool(self.code)

    @property
    def whole_line(self) -> str:
        """The comment as a line of its own, with the text that it stood beside."""
        return f"# {self.code}  {self.text}" if self.code else self.text


def comments_in(text: str, root: Node) -> list[Comment]:
    """The comments inside the root node. One on its own line belongs to the next field."""
    fields = list(_fields(root, ()))
    starts = [start for start, _, _ in fields]
    comments = []
    for start, end in _gaps(text, root):
        for match in _COMMENT.finditer(text, start, end):
            line_start = match.start() - column_of(text, match.start())
            code = text[line_start : match.start()].strip()
            following = bisect_right(starts, match.start())
            on_line = fields[bisect_right(starts, line_start - 1) : following]
            path = next((path for _, path, is_block_item in on_line if not is_block_item), None)
            if path is None:
                is_after = code not in ("", "-") or following == len(fields)
                path = fields[following - is_after][1]
            comments.append(Comment(path, match[0].rstrip(), code))
    return comments


def _fields(node: Node, path: FieldPath) -> Iterator[tuple[int, FieldPath, bool]]:
    """Where each field starts, and whether it is a list item that has fields of its own."""
    for key, value in node.entries:
        yield key.start, (*path, key.value), False
        yield from _fields(value, (*path, key.value))
    for index, item in enumerate(node.items):
        yield item.start, (*path, index), item.is_block
        yield from _fields(item, (*path, index))


def _gaps(text: str, root: Node) -> Iterator[tuple[int, int]]:
    """The text between scalars, where alone a `#` can start a comment."""
    position = root.start
    for scalar in _scalars(root):
        has_header = re.compile(r"(?:[&!]\S*\s+)*[|>]").match(text, scalar.start, scalar.end)
        yield position, line_end(text, has_header.end()) if has_header else scalar.start
        position = scalar.end
    yield position, root.end


def _scalars(node: Node) -> Iterator[Node]:
    if node.kind == "scalar":
        yield node
    for child in node.items or [each for entry in node.entries for each in entry]:
        yield from _scalars(child)
