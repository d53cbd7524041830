"""The reports for programs: JSON, SARIF, and annotations in GitHub Actions."""

import json
from pathlib import Path
from urllib.parse import quote

from tfgen.checks.reports import Report
from tfgen.checks.reports.text import SILENCERS, summary
from tfgen.documents import Object
from tfgen.findings import DECLARED_RULES, Finding
from tfgen.version import __version__

_JSON_KEYS = ("rule", "severity", "message", "fix", "file", "line", "column", "path")


def as_json(report: Report) -> str:
    findings = [{key: getattr(each, key) for key in _JSON_KEYS} for each in report.findings]
    content = {"findings": findings, "checked": report.checked, "notChecked": report.not_checked}
    return json.dumps(content | {"silenced": report.silenced_counts}, indent=2) + "\n"


def as_sarif(report: Report) -> str:
    results = [*((each, None) for each in report.findings), *report.silenced]
    rules = [
        {
            "id": rule.id,
            "shortDescription": _sarif_text(rule.reason),
            "help": _sarif_text(rule.fix),
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in (DECLARED_RULES[id] for id in sorted({each.rule for each, _ in results}))
    ]
    run = {
        "tool": {"driver": {"name": "tfgen", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(finding, silencer) for finding, silencer in results],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_text(text: str) -> Object:
    """In SARIF a single brace starts a placeholder."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _sarif_result(finding: Finding, silencer: str | None) -> Object:
    file = Path(finding.file)
    uri = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="surrogateescape")
    place = {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _sarif_text(f"{finding.message}\n{finding.fix}"),
        "locations": [{"physicalLocation": place}],
        # SARIF wants this list on every result or on none.
        "suppressions": [_suppression(silencer)] if silencer else [],
    }


def _suppression(silencer: str) -> Object:
    kind = "inSource" if silencer == "annotation" else "external"
    return {"kind": kind, "status": "accepted", "justification": SILENCERS[silencer]}


def as_github(report: Report) -> str:
    return "".join(map(_annotation, report.findings)) + summary(report)


def _annotation(finding: Finding) -> str:
    file = _escaped(finding.file).replace(":", "%3A").replace(",", "%2C")
    place = f"file={file},line={finding.line},col={finding.column},title={finding.rule}"
    return f"::{finding.severity} {place}::{_escaped(finding.message)}%0A{_escaped(finding.fix)}\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
