"""The file of known findings. An entry has no line or list index, so it survives moved lines."""

import json
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tfgen.documents import Document, dig, read, real_location, real_path, write_atomically
from tfgen.findings import Finding, InputError, TfgenError, declare_rule

BASELINE_NAME = ".tfgen-baseline.json"
INVALID_BASELINE = declare_rule(
    "invalid-baseline",
    "error",
    reason="tfgen cannot tell old findings from new ones without its baseline.",
    fix="Restore the file, or write it again with `tfgen validate --write-baseline`.",
)


class Entry(NamedTuple):
    # From the baseline's folder. Empty for a stream, such as standard input or Kustomize's objects.
    file: str
    # For example `TFJob/mnist`, as it is written.
    object: str
    rule: str
    field: str
    message: str


class Baseline:
    def __init__(self, file: Path) -> None:
        self.file = file

    @cached_property
    def entries(self) -> list[Entry]:
        """Empty until the file is written. Raises InputError."""
        if not self.file.exists():
            return []
        try:
            document = next(iter(read(self.file)), Document.of({}, str(self.file)))
        except InputError as error:
            raise InputError(map(_with_own_fix, error.findings)) from None
        items = dig(document.data, "findings")
        for index, item in enumerate(items if isinstance(items, list) else [None]):
            if not all(isinstance(dig(item, key), str) for key in Entry._fields):
                place = document.locate(("findings", index))
                raise InputError([INVALID_BASELINE.at(place, "this is not a recorded finding")])
        return [Entry(*(item[key] for key in Entry._fields)) for item in items]

    def known(self, findings: Sequence[Finding], written: Sequence[Document]) -> set[Finding]:
        """Those that are recorded. One entry stands for one finding, so a repeat is new."""
        left = Counter(self.entries)
        # A stream does not say which file an object came from.
        left.update(each._replace(file="") for each in self.entries if each.file)
        found = set()
        for finding, entry in zip(findings, self.entries_for(findings, written), strict=True):
            if left[entry]:
                left[entry] -= 1
                found.add(finding)
        return found

    def entries_for(self, findings: Sequence[Finding], written: Sequence[Document]) -> list[Entry]:
        """`written` are the input's documents, which name the object that a line belongs to."""
        objects = _objects_by_file(written, {each.file for each in findings})
        entries = []
        for each in findings:
            starts = objects[each.file]
            above = bisect_right(starts, each.line, key=lambda start: start[0])
            name = starts[above - 1][1] if above else ""
            field = re.sub(r"\[\d+\]", "[]", each.path)
            message = re.sub(r"\bline \d+", "line N", each.message)
            entries.append(Entry(self.name_of(each.file), name, each.rule, field, message))
        return entries

    def name_of(self, file: str) -> str:
        if file.startswith("<"):
            return ""
        return Path(os.path.relpath(real_location(file), real_path(self.file.parent))).as_posix()

    def write(self, entries: Iterable[Entry]) -> None:
        """Sorted, and one to a line, so that its changes are easy to review and to merge."""
        # A broken baseline is written anew, but the config may name some other file by mistake.
        old = self.file.read_bytes().replace(b"\0", b"") if self.file.exists() else b""
        if old.strip() and b'"findings"' not in old:
            raise TfgenError(f"{self.file} is not a baseline; delete it, or name another file")
        lines = ",".join(f"\n  {json.dumps(each._asdict())}" for each in sorted(entries))
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.file, f'{{"findings": [{lines}\n]}}\n'.encode())


def _with_own_fix(finding: Finding) -> Finding:
    return replace(finding, rule=INVALID_BASELINE.id, fix=INVALID_BASELINE.fix)


def _objects_by_file(
    documents: Sequence[Document], files: set[str]
) -> dict[str, list[tuple[int, str]]]:
    """The first line and the name of each object, in order."""
    found = defaultdict(list)
    for each in documents:
        if each.source and each.source.name in files:
            name = dig(each.data, "metadata", "name") or dig(each.data, "metadata", "generateName")
            found[each.source.name].append((each.locate().line, f"{each.kind}/{name or ''}"))
    return defaultdict(list, {file: sorted(starts) for file, starts in found.items()})
