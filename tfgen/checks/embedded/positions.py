"""From a place in a string's value to its place in the file that spells the string."""

import re
from functools import cached_property

from tfgen.checks.fields import Place
from tfgen.documents import Document, dig
from tfgen.documents.source import LINE_BREAK
from tfgen.findings import FieldPath, Location

# Each match is one character of the value or, outside the group `shown`, blank space.
_DOUBLE_QUOTED = re.compile(r"\\[\sntr]|\s|(?P<shown>\\x..|\\u.{4}|\\U.{8}|\\.|.)")
_SINGLE_QUOTED = re.compile(r"(?P<shown>''|\S)")
_UNQUOTED = re.compile(r"(?P<shown>\S)")
_KEY = r"""(?:"[^"]*"|'[^']*'|[\w./-]+)\s*:\s*"""
_BEFORE_VALUE = re.compile(rf"{_KEY}(?:[&!]\S*\s+)*(?:[|>].*|(?P<quote>[\"'])|(?P<alias>\*))?")


class TextField:
    """The string at `path`, however it is written: as a block, folded, quoted or in JSON."""

    def __init__(self, document: Document, path: FieldPath) -> None:
        self.text: str = dig(document.data, *path)
        self._document = document
        self._path = path

    def locate(self, offset: int, inner_path: FieldPath = ()) -> Location:
        """Where the character at `offset` is written or, failing that, the field."""
        path = (*self._path, *inner_path)
        # Styles differ in their blank space, so count only what is not blank.
        shown_before = len("".join(self.text[:offset].split()))
        source = self._document.source
        if source is None or not self._shown_offsets:
            field = self._document.locate(self._path)
            return Location(field.file, field.line, field.column, path, field.source_line)
        last = len(self._shown_offsets) - 1
        return source.locate(self._shown_offsets[min(shown_before, last)], path)

    def at(self, offset: int) -> Place:
        return Place(Document(None, lambda *_: self.locate(offset)))

    def locate_line(self, line: int, column: int, inner_path: FieldPath = ()) -> Location:
        return self.locate(_offset_of(self.text, line, column), inner_path)

    @cached_property
    def _shown_offsets(self) -> list[int]:
        source = self._document.source
        assert source is not None
        key = self._document.locate(self._path, key=True)
        start = _BEFORE_VALUE.match(source.text, _offset_of(source.text, key.line, key.column))
        if not start or start["alias"]:
            return []
        style = {'"': _DOUBLE_QUOTED, "'": _SINGLE_QUOTED}.get(start["quote"], _UNQUOTED)
        shown = (m.start() for m in style.finditer(source.text, start.end()) if m["shown"])
        return [offset for _, offset in zip("".join(self.text.split()), shown, strict=False)]


def _offset_of(text: str, line: int, column: int) -> int:
    start = 0
    for _, line_break in zip(range(line - 1), LINE_BREAK.finditer(text), strict=False):
        start = line_break.end()
    return start + column - 1
