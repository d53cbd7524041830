"""The text of one input, and lines and columns in it."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import islice
from operator import itemgetter

from tfgen.findings import FieldPath, Location

_LONGEST_SOURCE_LINE = 1000
_BLOCK_SIZE = 1024
LINE_BREAK = re.compile(r"\r\n?|\n")


class Source:
    def __init__(self, name: str, text: str, encoding: str = "utf-8") -> None:
        self.name = name
        self.text = text
        self.encoding = encoding

    @cached_property
    def _blocks(self) -> list[tuple[int, int]]:
        """The offset and the line of every so many characters.

        A list of all lines could take 40 times the memory of the text.
        """
        blocks = [(0, 1)]
        for end in range(_BLOCK_SIZE, len(self.text), _BLOCK_SIZE):
            start, line = blocks[-1]
            blocks.append((end, line + self._breaks(start, end)))
        return blocks

    def locate(self, offset: int, path: FieldPath = ()) -> Location:
        """The place of the character at `offset`."""
        start, line = self._blocks[min(offset // _BLOCK_SIZE, len(self._blocks) - 1)]
        line += self._breaks(start, offset)
        start = self.start_of(line)
        text = re.split(r"[\r\n]", self.text[start : start + _LONGEST_SOURCE_LINE], maxsplit=1)[0]
        return Location(self.name, line, offset - start + 1, path, text)

    def start_of(self, line: int) -> int:
        """The offset of the line's first character."""
        if line == 1:
            return 0
        start, first = self._blocks[bisect_left(self._blocks, line, key=itemgetter(1)) - 1]
        breaks = LINE_BREAK.finditer(self.text, start)
        return next(islice(breaks, line - first - 1, None)).end()

    def _breaks(self, start: int, end: int) -> int:
        """How many line breaks end in this part. A CRLF counts at its LF."""
        count = self.text.count
        return count("\n", start, end) + count("\r", start, end) - count("\r\n", start, end + 1)
