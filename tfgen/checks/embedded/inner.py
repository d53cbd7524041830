"""Checks one object that a workflow or an experiment creates."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tfgen.checks.checker import Checker
from tfgen.checks.embedded.manifest import Manifest
from tfgen.checks.embedded.placeholders import StandIn
from tfgen.checks.merging import merge_roles
from tfgen.documents import Document
from tfgen.findings import Finding

_SHORTEST_CUT = 4


class InnerChecker(Checker):
    """Keeps the object's findings apart, to word them without the values made up for a run."""

    def __init__(self, outer: Checker, stand_ins: Sequence[StandIn]) -> None:
        super().__init__(outer.release)
        self.neighbours = outer.neighbours
        self._outer = outer
        self._stand_ins = stand_ins

    def check_created(self, document: Document, manifest: Manifest) -> bool:
        """Whether the object has a schema. If so, later objects see it as a neighbour."""
        self._faults, self._findings = [], []
        view = self.check_object(document, manifest.unknown, manifest.unknown_text)
        self._outer.report(map(self._as_written, self._findings + merge_roles(self._faults)))
        if view is not None:
            self.neighbours.add(view)
        return view is not None

    def _as_written(self, finding: Finding) -> Finding:
        message, fix = finding.message, finding.fix
        for sample, shown, trait in self._stand_ins:
            # A long value is quoted only up to a point.
            starts = (re.escape(sample[:end]) for end in range(_SHORTEST_CUT, len(sample)))
            pattern = rf"{re.escape(sample)}|(?:{'|'.join(starts)})(?=\.\.\.`)"
            message, count = re.subn(pattern, shown.replace("\\", r"\\"), message)
            fix = fix.replace(sample, shown)
            if count and finding.rule in ("invalid-name", "name-too-long", "invalid-format"):
                fix += f" `{shown}` {trait}."
        return replace(finding, message=message, fix=fix)
