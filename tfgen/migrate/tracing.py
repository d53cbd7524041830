"""Moves findings in an edited text to the lines of the text that the user has."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from tfgen.documents.source import LINE_BREAK
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding


class Tracer:
    """Compares one pair of documents at a time, since comparing whole files is quadratic."""

    def __init__(self, old: Sequence[WrittenDocument], new: Sequence[WrittenDocument]) -> None:
        self._new_documents = new
        self._old, self._new = (LINE_BREAK.split(each[0].source.text) for each in (old, new))
        self._old_starts = [*_first_lines(old), len(self._old)]
        self._new_starts = [*_first_lines(new), len(self._new)]
        self._origins: dict[int, list[int]] = {}

    def document_of(self, finding: Finding) -> WrittenDocument:
        return self._new_documents[self._number_of(finding)]

    def traced(self, finding: Finding) -> Finding:
        number = self._number_of(finding)
        if number not in self._origins:
            self._origins[number] = self._old_indexes(number)
        index = self._origins[number][finding.line - 1 - self._new_starts[number]]
        old, new = self._old[index], self._new[finding.line - 1]
        if old == new:
            return replace(finding, line=index + 1)
        is_same = _content(old) == _content(new)
        indentation = len(old) - len(_content(old))
        column = finding.column + len(old) - len(new) if is_same else indentation + 1
        return replace(finding, line=index + 1, column=max(column, 1), source_line=old)

    def _number_of(self, finding: Finding) -> int:
        return bisect_right(self._new_starts, finding.line - 1) - 1

    def _old_indexes(self, number: int) -> list[int]:
        """For each line of the new document, the old line that it came from."""
        first, last = self._old_starts[number : number + 2]
        new = self._new[self._new_starts[number] : self._new_starts[number + 1]]
        if new == (old := self._old[first:last]):
            return list(range(first, last))
        matcher = SequenceMatcher(None, [*map(_content, old)], [*map(_content, new)])
        return [
            first + max(0, min(start + offset, end - 1))
            for _, start, end, new_start, new_end in matcher.get_opcodes()
            for offset in range(new_end - new_start)
        ]


def _first_lines(documents: Sequence[WrittenDocument]) -> list[int]:
    """Counted from 0. The first document takes all that is above it."""
    return [0, *(each.source.locate(each.start).line - 1 for each in documents[1:])]


def _content(line: str) -> str:
    return line.lstrip(" \t-")
