import json

import pytest
import yaml

from tests.checks.embedded.samples import EXPERIMENT, WORKFLOW, edited, findings
from tests.support.programs import shared
from tfgen.checks import check
from tfgen.checks.embedded.placeholders import mask
from tfgen.documents import read
from tfgen.findings import InputError

FAULTY = edited(
    WORKFLOW, {"image:": "env: [{name: A, value: '{{workflow.name}} é'}]\nimag: a\nimage:"}
)
DATA = yaml.safe_load(FAULTY)
SPEC = DATA["spec"]
INLINE = {"name": "train", "dag": {"tasks": [{"name": "a", "inline": SPEC["templates"][0]}]}}

SPELLINGS = {
    "block": FAULTY,
    "crlf": FAULTY.replace("\n", "\r\n"),
    "comment after the header": FAULTY.replace("manifest: |", "manifest: &job |- # the job"),
    "double quotes, folded": yaml.safe_dump(DATA, default_style='"', width=60),
    "single quotes": yaml.safe_dump(DATA, allow_unicode=True),
    "json": json.dumps(DATA),
    "second document": EXPERIMENT + "---\n" + FAULTY,
    "list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [DATA]}),
    "cron": yaml.safe_dump(DATA | {"kind": "CronWorkflow", "spec": {"workflowSpec": SPEC}}),
    "cluster template": yaml.safe_dump(DATA | {"kind": "ClusterWorkflowTemplate"}),
    "inline": yaml.safe_dump(DATA | {"spec": SPEC | {"templates": [INLINE]}}),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_a_finding_points_at_the_word_in_the_outer_file(text):
    [finding] = findings(text)
    assert text.splitlines()[finding.line - 1][finding.column - 1 :].startswith("imag:")
    assert finding.path.endswith(
        "manifest.spec.tfReplicaSpecs.Worker.template.spec.containers[0].imag"
    )


def test_masked_text_loads_and_comes_back():
    text = (
        "a: {{x}}\nb: {c: {{ y }}}\nzq:\n  {{- range .}}\n  - ${trialParameters.n}\n  {{- end}}\n"
    )
    masked = mask(text)
    assert masked.restore(yaml.safe_load(masked.text)["b"]["c"]) == "{{ y }}"
    assert masked.restore(masked.text) == text


def test_published_hosts_of_current_jobs_have_no_error():
    checked = 0
    for path in shared("corpus").glob("*.yaml"):
        try:
            documents = [each for each in read(path) if each.kind in ("Workflow", "Experiment")]
        except InputError:
            continue
        found = check(documents).findings
        if documents and all(each.rule != "old-api-version" for each in found):
            checked += 1
            assert [each for each in found if each.severity == "error"] == []
    assert checked >= 3
