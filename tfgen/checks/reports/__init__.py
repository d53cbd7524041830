"""The outcome of a check, and the forms in which it is printed."""

from typing import NamedTuple

from tfgen.findings import Finding


class Report(NamedTuple):
    """`checked` counts objects; `not_checked` counts everything else, by kind."""

    findings: list[Finding]
    checked: int
    not_checked: dict[str, int]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]
