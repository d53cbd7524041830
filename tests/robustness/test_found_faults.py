"""Inputs that once gave a traceback or no end, and the findings that they give."""

import pytest

from tests.hosts.kit import HAND_WRITTEN
from tests.robustness.commands import invoke
from tests.robustness.excess import JOB_FILE

OVERLAY = "---\napiVersion: tfgen.dev/v1\nkind: TFJobOverlay\n"

CASES = {
    "empty key": (
        HAND_WRITTEN.replace('cpu: "1"', '"": ""'),
        "is not a quantity",
    ),
    "empty key in a job file": (f'{JOB_FILE}  env: {{"": [1]}}\n', '`env[""]`'),
    "parameter as a spec": (f"{JOB_FILE}{OVERLAY}spec: ${{a}}\n", "`spec` must be a map"),
    "parameter as a switch": (f"{JOB_FILE}{OVERLAY}migrate: ${{a}}\n", "`migrate` must be"),
    "parameter as labels": (
        f"{JOB_FILE}{OVERLAY}spec:\n  target:\n    labels: ${{a}}\n",
        "`target.labels` must be a map",
    ),
    "text as containers": (
        f"{JOB_FILE}  security: restricted\n"
        f"  podTemplate: {{spec: {{initContainers: {'x' * 5000}}}}}\n",
        "`initContainers` must be a list",
    ),
    "empty text as a template": (
        "{apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: a},\n"
        " spec: {tfReplicaSpecs: {Worker: {template: ''}}}}\n"
        f"{OVERLAY}spec: {{gpu: 1}}\n",
        "`template` must be a map",
    ),
    "no kind": (f"{JOB_FILE}---\napiVersion: v2\nname: chart\n", "this has no `kind`"),
    "number as fragments": (
        f"{JOB_FILE}  podTemplate: {{$fragments: 1}}\n"
        f"{OVERLAY}spec: {{podTemplate: {{spec: {{}}}}}}",
        "`$fragments`",
    ),
}


@pytest.mark.parametrize(("text", "words"), CASES.values(), ids=CASES)
def test_the_fault_is_named(text, words):
    outcome = invoke("generate", "-", stdin=text)
    assert (outcome.status, outcome.stdout) == (1, "")
    assert words in outcome.stderr
