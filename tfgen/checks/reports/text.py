"""The report for people: each finding with its source line and a caret."""

from collections.abc import Iterable
from unicodedata import east_asian_width

from tfgen.checks.reports import Report
from tfgen.findings import Finding
from tfgen.phrases import counted

_STYLES = {"error": "1;31", "warning": "1;33", "place": "1", "aside": "2", "fix": "32"}
_WIDEST_EXCERPT = 120
SILENCERS = {
    "annotation": "annotation",
    "baseline": "baseline",
    "config": ".tfgen.yaml",
    "ignore": "--ignore",
}


def as_text(report: Report, colour: bool = False) -> str:
    return (
        findings_text(report.findings, colour) + ("\n" if report.findings else "") + summary(report)
    )


def findings_text(findings: Iterable[Finding], colour: bool = False) -> str:
    return "\n".join(_finding_text(finding, colour) for finding in findings)


def fixes_text(fixed: Iterable[Finding]) -> str:
    return "".join(f"{_file_name(each)}:{each.line}: {_printable(each.fix)}\n" for each in fixed)


def summary(report: Report) -> str:
    errors, warnings = (
        counted(len(report.errors), "error"),
        counted(len(report.warnings), "warning"),
    )
    text = f"{counted(report.checked, 'object')} checked: {errors}, {warnings}"
    if report.fixed:
        text += f"; {len(report.fixed):,} fixed"
    if report.silenced:
        counts = report.silenced_counts.items()
        causes = ", ".join(f"{SILENCERS[by]} ({count:,})" for by, count in counts)
        text += f"; {len(report.silenced):,} silenced: {causes}"
    if report.not_checked:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in report.not_checked.items())
        text += f"; {sum(report.not_checked.values()):,} not checked: {_printable(kinds)}"
    return text + "\n"


def _finding_text(finding: Finding, colour: bool) -> str:
    def styled(style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    place = styled("place", f"{_file_name(finding)}:{finding.line}:{finding.column}:")
    severity = styled(finding.severity, f"{finding.severity}:")
    rule = styled("aside", f"[{finding.rule}]")
    lines = [f"{place} {severity} {_printable(finding.message)} {rule}"]
    if finding.source_line.strip() and finding.column <= len(finding.source_line) + 1:
        excerpt, indent = _excerpt(finding.source_line, finding.column - 1)
        number = f"{finding.line:>4}"
        lines.append(f"{styled('aside', number + ' |')} {excerpt}")
        margin = styled("aside", " " * len(number) + " |")
        lines.append(f"{margin} {' ' * indent}{styled(finding.severity, '^')}")
    lines.append(f"  {styled('fix', 'fix:')} {_printable(finding.fix)}")
    return "\n".join(lines) + "\n"


def _excerpt(line: str, index: int) -> tuple[str, int]:
    """The part of the line around `index`, and the cells of a terminal that come before it."""
    start = max(0, index - _WIDEST_EXCERPT // 2) if len(line) > _WIDEST_EXCERPT else 0
    end = start + _WIDEST_EXCERPT
    before = ("..." if start else "") + line[start:index]
    after = line[index:end] + ("..." if end < len(line) else "")
    cells = sum(2 if east_asian_width(character) in "WF" else 1 for character in before)
    return _printable(before + after).rstrip(), cells


def _file_name(finding: Finding) -> str:
    """In the C locale, a name's UTF-8 reaches Python undecoded."""
    return _printable(finding.file.encode(errors="surrogateescape").decode(errors="replace"))


def _printable(text: str) -> str:
    """Other people's files must not send control codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
