"""Manifests that other people wrote: pairs modelled on bug reports, and published TFJobs."""

import csv

import pytest

from tests.support.programs import shared
from tfgen.api.validate import validate


def _miss(folder, case):
    good, bad = (validate(folder / f"{case['name']}.{kind}.yaml") for kind in ("good", "bad"))
    if good.errors:
        return f"the sound file is refused: {good.errors[0]}"
    known = {(finding.rule, finding.message) for finding in good.findings}
    named = [
        finding
        for finding in (bad.errors if case["severity"] == "error" else bad.findings)
        if (finding.rule, finding.message) not in known
        and case["token"] in f"{finding.message} {finding.fix} {finding.path}"
    ]
    return None if named else f"no new {case['severity']} mentions {case['token']}"


@pytest.mark.parametrize("name", ["cases", "cases-other-kinds", "cases-tfjob-katib-argo"])
def test_each_reported_fault_is_named(name):
    folder = shared(name)
    with (folder / "cases.tsv").open(encoding="utf-8") as table:
        cases = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert cases
    assert {case["name"]: why for case in cases if (why := _miss(folder, case))} == {}


def test_published_manifests_get_findings_on_real_lines():
    files = [file for file in shared("corpus").iterdir() if file.suffix in (".yaml", ".json")]
    findings = [finding for file in files for finding in validate(file).findings]
    assert {"old-api-version", "misplaced-field"} <= {finding.rule for finding in findings}
    assert [finding for finding in findings if not finding.source_line.strip()] == []
