import textwrap

import pytest

from tests.checks.embedded.samples import EXPERIMENT, JOB, UNNAMED_JOB, findings, rules

PRIMARY = "primaryContainerName: tensorflow"
DEPTH = "{name: depth, parameterType: int, feasibleSpace: {min: '1', max: '3'}}"
DECLARED = "- {name: rate, reference: step}"


def setting(text):
    return {PRIMARY: f"{PRIMARY}\n{text}"}


@pytest.mark.parametrize(
    ("rule", "words", "edits"),
    [
        ("katib-primary", "`trainer`", {PRIMARY: "primaryContainerName: trainer"}),
        ("katib-primary", "missing", {PRIMARY: ""}),
        ("katib-primary", "job-role", setting("primaryPodLabels: {job-role: master}")),
        (
            "katib-primary",
            "chief",
            setting("primaryPodLabels: {training.kubeflow.org/replica-type: chief}"),
        ),
        ("katib-parameters", "`size`", {"reference: step": "reference: size"}),
        ("katib-parameters", "never uses", {"${trialParameters.rate}": "1"}),
        ("katib-parameters", "`depth`", {"- {name: step,": f"- {DEPTH}\n- {{name: step,"}),
        ("placeholder-unresolved", "`rate`", {"trialParameters.rate}": "trialParameters.rait}"}),
        ("placeholder-quoted", "replicas", {"replicas: 2": "replicas: ${trialParameters.rate}"}),
        ("katib-trial-named", "name", {"kind: TFJob": "kind: TFJob\nmetadata: {name: a}"}),
        ("katib-condition", "old API", setting("successCondition: status.state")),
        ("katib-condition", "inside a query", setting("successCondition: status.startTime > 0")),
        (
            "katib-condition",
            "`Complete`",
            setting('successCondition: status.conditions.#(type=="Complete")#'),
        ),
        ("katib-old-api", "v1alpha3", {"kubeflow.org/v1beta1": "kubeflow.org/v1alpha3"}),
        ("katib-old-api", "goTemplate", setting("goTemplate: {templateSpec: {}}")),
        ("unknown-field", "imag", {"image:": "imag: a\nimage:"}),
    ],
)
def test_a_fault_is_named(rule, words, edits):
    [finding] = findings(EXPERIMENT, edits)
    assert finding.rule == rule
    assert words in finding.message


@pytest.mark.parametrize(
    "edits",
    [
        {},
        setting("primaryPodLabels: {training.kubeflow.org/job-role: master}"),
        setting('successCondition: status.conditions.#(type=="Succeeded")#|#(status=="True")#'),
        {
            DECLARED: DECLARED + "\n- {name: trial, reference: '${trialSpec.Name}'}",
            "args: [": "args: ['${trialParameters.trial}', ",
        },
    ],
)
def test_a_sound_experiment_has_no_finding(edits):
    assert findings(EXPERIMENT, edits) == []


GO_TEMPLATE = JOB.replace("'{{workflow.name}}-tf'", "{{.Trial}}").replace(
    "args: [--rate=RATE]",
    textwrap.indent(
        'args:\n- --fast\n{{- with .HyperParameters}}\n{{- range .}}\n- "{{.Name}}={{.Value}}"\n'
        "{{- end}}\n{{- end}}",
        " " * 14,
    ).lstrip(),
)


@pytest.mark.parametrize(
    ("head", "template"),
    [
        (
            "apiVersion: kubeflow.org/v1alpha3\nkind: Experiment\nmetadata: {name: a}\n"
            "spec:\n trialTemplate:\n  goTemplate:\n   rawTemplate: |-\n",
            GO_TEMPLATE,
        ),
        (
            "apiVersion: kubeflow.org/v1alpha1\nkind: StudyJob\nmetadata: {name: a}\n"
            "spec:\n workerSpec:\n  goTemplate:\n   rawTemplate: |-\n",
            GO_TEMPLATE,
        ),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  job.yaml: |\n",
            UNNAMED_JOB.replace("RATE", "${trialParameters.rate}"),
        ),
    ],
)
def test_templates_held_as_text_are_checked(head, template):
    text = head + textwrap.indent(template, " " * 4)
    of_holder = [] if "ConfigMap" in head else ["katib-old-api"]
    assert rules(text) == of_holder
    *others, finding = findings(text, {"replicas: 2": "replicas: two"})
    assert [each.rule for each in others] == of_holder
    assert finding.source_line.strip() == "replicas: two"


def test_a_parameter_named_n_needs_quotes():
    edits = {"name: rate": "name: n", "trialParameters.rate": "trialParameters.n"}
    assert rules(EXPERIMENT, edits) == ["step-name-not-text"]


def test_a_trials_name_is_shown_without_a_made_up_suffix():
    _, finding = findings(EXPERIMENT, {"name: ranker": f"name: {'a' * 50}"})
    assert f"`{'a' * 50}-<trial>-worker-1`" in finding.message
