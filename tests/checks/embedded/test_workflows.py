"""What the rest of a workflow means for its steps, and how such findings are worded."""

import pytest

from tests.checks.embedded.samples import FAILURE, NAME, SUCCESS, WORKFLOW, edited, findings, rules
from tests.support.programs import run

OLD = {"kubeflow.org/v1": "kubeflow.org/v1alpha2"}
ONLY_NAMING = [
    {"action: apply": "action: get"},
    {"action: apply": "action: patch\nmergeStrategy: merge"},
    {"action: apply": "action: delete", SUCCESS: "", FAILURE: ""},
]


def calling(template):
    arguments = "[{name: rate, value: a}, {name: workers, value: a}, {name: open, value: a}]"
    call = f"{{name: a, template: {template}, arguments: {{parameters: {arguments}}}}}"
    return {
        "entrypoint: train": "entrypoint: main",
        "- name: train": f"- name: main\n  steps: [[{call}]]\n- name: train",
    }


def parameter(name):
    return {
        "{name: open}]": f"{{name: open}}, {{name: {name}, value: '2'}}]",
        "replicas: 2": "replicas: {{workflow.parameters.n}}",
    }


def claim(mode, name="{{workflow.name}}-data"):
    spec = f"accessModes: [{mode}], resources: {{requests: {{storage: 1Gi}}}}"
    volume = f"name: data\n  persistentVolumeClaim:\n    claimName: '{name}'"
    return {
        "entrypoint:": f"volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {{{spec}}}}}]\n"
        "entrypoint:",
        "containers:": f"volumes:\n- {volume}\ncontainers:",
        "args:": "volumeMounts: [{name: data, mountPath: /data}]\nargs:",
    }


NAMES = [
    ("step-template-name", {"entrypoint: train": "entrypoint: trian"}, {}),
    ("step-template-name", {"entrypoint:": "onExit: clean\nentrypoint:"}, {}),
    ("step-template-name", calling("trian"), calling("train")),
    ("step-template-name", {"- name: train": "- {name: train, suspend: {}}\n- name: train"}, {}),
    ("step-name-not-text", parameter("n"), parameter("'n'")),
]


@pytest.mark.parametrize(("rule", "faulty", "sound"), NAMES)
def test_a_wrong_name_is_one_finding(rule, faulty, sound):
    assert (rules(WORKFLOW, faulty), rules(WORKFLOW, sound)) == ([rule], [])


@pytest.mark.parametrize(("faulty", "sound"), [each[1:] for each in NAMES])
def test_argo_agrees_about_names(tmp_path, faulty, sound):
    def passes(edits):
        text = edited(WORKFLOW, edits).replace("{name: open}", "{name: open, value: a}")
        (file := tmp_path / "workflow.yaml").write_text(text, encoding="utf-8")
        return run("argo", "lint", "--offline", file).returncode == 0

    assert (passes(faulty), passes(sound)) == (False, True)


def test_the_templates_may_be_in_another_object():
    edits = {"entrypoint: train": "entrypoint: other\nworkflowTemplateRef: {name: a}"}
    assert rules(WORKFLOW, edits) == []


@pytest.mark.parametrize("action", ONLY_NAMING)
def test_a_step_that_only_names_a_job_needs_a_served_version(action):
    assert rules(WORKFLOW, action | OLD) == ["old-api-version"]
    assert rules(WORKFLOW, action) == []
    assert rules(WORKFLOW, action | {"kind: TFJob": "kind: {{inputs.parameters.open}}"}) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"successCondition": "succesCondition"},
        {"failureCondition": "failurCondition"},
        {"setOwnerReference": "setOwnerRef"},
        {"action:": "acton:"},
        {"manifest:": "manifests:"},
        {"action: apply": "action: patch\nmergeStratgy: merge"},
        {SUCCESS: "", "resource:": f"{SUCCESS}\nresource:"},
    ],
)
def test_a_misspelt_or_misplaced_field_is_not_also_missing(edits):
    assert rules(WORKFLOW, edits) == ["step-invalid"]


def test_the_workflows_own_claims_are_checked_against_the_job():
    [finding] = findings(WORKFLOW, claim("ReadWriteOnce"))
    assert finding.rule == "one-node-volume-shared"
    assert "`{{workflow.name}}-data`" in finding.message
    assert rules(WORKFLOW, claim("ReadWriteMany")) == []
    assert rules(WORKFLOW, claim("ReadWriteOnce") | {"replicas: 2": "replicas: 1"}) == []
    assert rules(WORKFLOW, claim("ReadWriteMany", name="data")) == ["stale-reference"]
    assert rules(WORKFLOW, claim("ReadWriteMany, Sometimes")) == ["unknown-value"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("{{workflow.uid}}", "often starts with a digit"),
        ("a" * 20 + "-{{workflow.uid}}", "has 36 characters"),
        ("a" * 60 + "-{{workflow.uid}}", "has 36 characters"),
        ("A_{{workflow.name}}", "has 12 characters"),
    ],
)
def test_a_message_shows_the_placeholder_and_not_a_made_up_value(name, words):
    [finding] = findings(WORKFLOW, {NAME: f"name: '{name}'"})
    assert f"`{name}" in finding.message
    assert words in finding.fix


@pytest.mark.parametrize(("version", "expected"), [("v1beta1", ["old-api-version"]), ("v1", [])])
def test_flags_need_a_served_version(version, expected):
    resource = f"resource: {{action: delete, flags: [tfjobs.{version}.kubeflow.org, a]}}"
    assert (
        rules(WORKFLOW, {"- name: train": f"- {{name: a, {resource}}}\n- name: train"}) == expected
    )
