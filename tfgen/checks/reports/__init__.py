"""The outcome of a check, and the forms in which it is printed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tfgen.checks.policy import Silenced
from tfgen.findings import Finding


class _Result(NamedTuple):
    findings: list[Finding]
    checked: int
    not_checked: dict[str, int]


class Report(_Result):
    """`checked` counts objects; `not_checked` counts everything else, by kind.

    `silenced` holds the findings that were left out, each with what silenced it.
    """

    # Not a field, since programs unpack a report into three values.
    silenced: Sequence[Silenced] = ()
    # What `validate --fix` corrected. The `fix` of each says what was done.
    fixed: Sequence[Finding] = ()

    def __new__(
        cls,
        findings: list[Finding],
        checked: int,
        not_checked: dict[str, int],
        silenced: Sequence[Silenced] = (),
    ) -> "Report":
        report = super().__new__(cls, findings, checked, not_checked)
        report.silenced = silenced
        return report

    @property
    def silenced_counts(self) -> dict[str, int]:
        """By what silenced them."""
        return dict(sorted(Counter(each.by for each in self.silenced).items()))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]
