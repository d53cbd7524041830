"""A collection's text as pieces that can be dropped, changed, added and joined again."""

import re
from dataclasses import dataclass, field

from tfgen.documents.editor.nodes import Node, column_of, dash_after, line_end
from tfgen.documents.editor.style import indentation_at

_COMMENT = re.compile(r"(?<!\S)#.*")


@dataclass
class Piece:
    """An entry or item of a block, with the comment lines and blank lines `above` it."""

    body: str
    above: list[str] = field(default_factory=list)


def joined(pieces: list[Piece], column: int) -> str:
    """The text of a block that starts in `column`. A piece with no body leaves its comments."""
    lines = []
    for piece in pieces:
        lines += piece.above
        if piece.body:
            lines.append(" " * column + piece.body)
    return "\n".join(lines).lstrip()


def lines_above(text: str, block: Node, index: int) -> list[str]:
    if index == 0:
        return []  # they are outside the block's span
    children = block.items or [value for _, value in block.entries]
    start = line_end(text, children[index - 1].end)
    end = block.entries[index][0].start if block.entries else dash_after(text, start)
    return text[start:end].split("\n")[1:-1]


def dash_of(text: str, block: Node, index: int) -> int:
    return dash_after(text, block.items[index - 1].end) if index else block.start


def comment_beside(text: str, key: Node, value: Node) -> str:
    """The comment on an entry's first line, with the blanks before it."""
    start = key.end if value.is_block else value.end
    match = re.search(r"[ \t]+#.*", text[start : line_end(text, start)])
    return match[0] if match else ""


def comments_as_lines(comment: str, column: int) -> list[str]:
    return [" " * column + comment.strip()] if comment else []


class FlowLayout:
    """The text between the members of a collection in brackets."""

    def __init__(self, text: str, node: Node) -> None:
        spans = [(key.start, value.end) for key, value in node.entries]
        spans += [(item.start, item.end) for item in node.items]
        edges = [node.start + 1, *(edge for span in spans for edge in span), node.end - 1]
        *self._gaps, self._closing = (
            text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)
        )
        first = spans[0][0] if spans else node.start
        is_spread = bool(self._gaps) and "\n" in self._gaps[-1]
        self.indentation: str | None = None
        self._separator = ", "
        if is_spread:
            on_own_line = "\n" in self._gaps[0]
            self.indentation = (
                indentation_at(text, first) if on_own_line else " " * column_of(text, first)
            )
            self._separator = ",\n" + self.indentation

    def joined(self, members: list[tuple[int | None, str]], brackets: str) -> str:
        """Each member comes with the position that it had, if it had one."""
        if not members:
            return brackets
        text = brackets[0] + (self._gaps[0] if self._gaps else "") + members[0][1]
        for index, member in members[1:]:
            text += (self._gaps[index] if index else self._separator) + member
        later = {index for index, _ in members[1:]}
        lost = "".join(gap for index, gap in enumerate(self._gaps) if index and index not in later)
        comments = "".join(f"  {each}\n{self.indentation}" for each in _COMMENT.findall(lost))
        return text + comments + self._closing + brackets[1]
