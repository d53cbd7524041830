"""The text of one input, and lines and columns in it."""

import re
from bisect import bisect_right
from functools import cached_property

from tfgen.findings import FieldPath, Location

_LONGEST_SOURCE_LINE = 1000


class Source:
    def __init__(self, name: str, text: str, encoding: str = "utf-8") -> None:
        self.name = name
        self.text = text
        self.encoding = encoding

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def locate(self, offset: int, path: FieldPath = ()) -> Location:
        """The place of the character at `offset`."""
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        text = re.split(r"[\r\n]", self.text[start : start + _LONGEST_SOURCE_LINE], maxsplit=1)[0]
        return Location(self.name, line, offset - start + 1, path, text)
