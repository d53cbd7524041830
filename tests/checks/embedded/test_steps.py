import pytest

from tests.checks.embedded.samples import FAILURE, NAME, SUCCESS, WORKFLOW, findings, rules

RETRIED = {"resource:": "retryStrategy: {limit: 2}\nresource:"}
CREATE = {"action: apply": "action: create"}
GENERATED = {NAME: "generateName: ranker-"}
UNOWNED = {"setOwnerReference: true": ""}
KFP = {"namespace: ml": "annotations: {pipelines.kubeflow.org/kfp_sdk_version: 1.8.22}"}
CLEANUP = {
    "- name: train": "- name: clean\n  resource: {action: delete, flags: [tfjob, x]}\n- name: train"
}
LOOP = {
    "- name: train": "- name: all\n  steps:\n"
    "  - - {name: one, template: train, withItems: [1, 2], arguments: {parameters: "
    "[{name: rate, value: '{{item}}'}, {name: workers, value: 2}, {name: open, value: a}]}}\n"
    "- name: train"
}
TIMED = {"resource:": "timeout: 1h\nresource:"}
CHIEF = {"Worker:": "Chief:", "replicas: 2": "replicas: 1"}
RESTARTED = {
    "restartPolicy: Never": "restartPolicy: OnFailure",
    "{clean": "{backoffLimit: 3, clean",
}


def success(text):
    return {SUCCESS: f"successCondition: {text}"}


def failure(text):
    return {FAILURE: f"failureCondition: {text}"}


def owner(name="{{workflow.name}}", uid="{{workflow.uid}}", more=""):
    fields = f"apiVersion: argoproj.io/v1alpha1, kind: Workflow, name: '{name}', uid: '{uid}'{more}"
    return {NAME: f"{NAME}\nownerReferences:\n- {{{fields} }}"}


def policy(text):
    return {"{clean": f"{{{text}, clean"}


def output(source):
    return {"resource:": f"outputs:\n  parameters: [{{name: x, valueFrom: {source} }}]\nresource:"}


def argument(text):
    return {"args: [--rate=0.1]": f"args:\n- {text}"}


def ignoring(rule):
    return {NAME: f"{NAME}\nannotations: {{tfgen.dev/ignore: {rule}}}"}


def script(source):
    return {"- name: train": f"- name: helper\n  script: {{source: {source}}}\n- name: train"}


def caching(value):
    label = f"pipelines.kubeflow.org/enable_caching: '{value}'"
    return {"resource:": f"metadata:\n  labels:\n    {label}\nresource:"}


FAULTY = [
    ("step-condition-syntax", "no quotes", success('status.conditions.2.type == "Succeeded"')),
    ("step-condition-syntax", "`#`", success("status.conditions.#(type==Succeeded)")),
    ("step-condition-syntax", "`>=`", failure("status.replicaStatuses.Worker.failed >= 1")),
    ("step-condition-never-matches", "old API", success("status.state == Succeeded")),
    ("step-condition-never-matches", "old API", failure("status.phase == Failed")),
    ("step-condition-never-matches", "`Chief`", success("status.replicaStatuses.Chief.succeeded")),
    (
        "step-condition-never-matches",
        "`worker`",
        success("status.replicaStatuses.worker.succeeded"),
    ),
    ("step-condition-never-matches", "a list", success("status.conditions.type == Succeeded")),
    ("step-condition-never-matches", "`-1`", success("status.conditions.-1.type == Succeeded")),
    ("step-condition-never-matches", "`status.succeeded`", success("status.succeeded > 0")),
    ("step-condition-never-matches", "Complete", success("status.conditions.2.type == Complete")),
    (
        "step-condition-never-matches",
        "== 3",
        success("status.replicaStatuses.Worker.succeeded == 3"),
    ),
    ("step-condition-never-matches", "> 3", failure("status.replicaStatuses.Worker.failed > 3")),
    ("step-fails-healthy-job", "!=", failure("status.conditions.2.type != Succeeded")),
    ("step-does-not-wait", "no successCondition", {SUCCESS: ""}),
    ("step-does-not-wait", "before the job ends", success("status.startTime")),
    (
        "step-does-not-wait",
        "workers finish before",
        success("status.replicaStatuses.Worker.succeeded > 0")
        | {"tfReplicaSpecs:": "successPolicy: AllWorkers\ntfReplicaSpecs:"},
    ),
    ("step-misses-failure", "the step succeeds", {FAILURE: ""}),
    (
        "step-misses-failure",
        "deadline",
        failure("status.replicaStatuses.Worker.failed > 0") | policy("activeDeadlineSeconds: 60"),
    ),
    ("step-condition-unreliable", "seen running", success("status.conditions.2.type == Succeeded")),
    (
        "step-condition-unreliable",
        "is restarted",
        failure("status.replicaStatuses.Worker.failed > 0,status.conditions.2.type==Failed")
        | RESTARTED,
    ),
    ("step-invalid", "`submit`", {"action: apply": "action: submit"}),
    ("step-invalid", "did you mean", {"action: apply": "action: apply\nsetOwnerRef: true"}),
    ("step-invalid", "belongs in", {"resource:": "successCondition: a\nresource:"}),
    ("step-invalid", "must be text", {"manifest: |": "manifest:"}),
    ("step-invalid", "second object", {"kind: TFJob": "kind: Other\n---\nkind: TFJob"}),
    ("step-invalid", "`delete` takes no", {"action: apply": "action: delete", FAILURE: ""}),
    ("step-patch-strategy", "strategic", {"action: apply": "action: patch"}),
    ("step-needs-name", "generateName", GENERATED),
    ("step-retry-does-not-reattach", "second job", GENERATED | CREATE | RETRIED),
    ("step-retry-does-not-reattach", "already exists", CREATE | RETRIED),
    ("step-retry-does-not-reattach", "pod.name", {NAME: "name: '{{pod.name}}'"} | RETRIED),
    ("step-fixed-job-name", "`ranker`", {NAME: "name: ranker"}),
    ("step-loop-shares-name", "every iteration", LOOP),
    ("step-output-query", "reads a file", output("{path: /tmp/x}")),
    ("step-output-query", "no braces", output("{jsonPath: .metadata.name}")),
    ("step-output-query", "always empty", output("{jsonPath: '{.status.state}'}")),
    ("step-cached", "enable_caching", caching("true")),
    ("step-no-owner", "setOwnerReference", UNOWNED),
    ("step-wrong-owner", "`gpu`", {NAME: f"{NAME}\nnamespace: gpu"}),
    ("step-wrong-owner", "run's id", UNOWNED | owner() | KFP),
    ("step-wrong-owner", "`ranker`", UNOWNED | owner(name="ranker")),
    ("step-wrong-owner", "not the workflow's uid", UNOWNED | owner(uid="1234-abcd")),
    ("step-wrong-owner", "second controller", owner(more=", controller: true")),
    ("step-owner-namespace", "`gpu`", KFP | {NAME: f"{NAME}\nnamespace: gpu"}),
    ("step-ttl-deletes-job", "is 0", policy("ttlSecondsAfterFinished: 0")),
    ("step-ttl-short", "is 10", policy("ttlSecondsAfterFinished: 10")),
    ("step-timeout-leaves-job", "of its own", TIMED),
    ("step-timeout-leaves-job", "7200", TIMED | policy("activeDeadlineSeconds: 7200")),
    ("step-timeout-leaves-job", "own", {"entrypoint:": "activeDeadlineSeconds: 9\nentrypoint:"}),
    ("placeholder-unresolved", "`rate`", argument("--r={{inputs.parameters.rait}}")),
    ("placeholder-unresolved", "`rate`", argument("--r={{workflow.parameters.rait}}")),
    ("placeholder-unresolved", "`parameters`", argument("--r={{inputs.parameter.rate}}")),
    ("placeholder-unresolved", "not a variable", argument("--r={{workflow.id}}")),
    ("placeholder-unresolved", "calls", argument("--r={{steps.a.outputs.result}}")),
    ("placeholder-unresolved", "calls", argument("--r={{item}}")),
    ("placeholder-misspelt", "input.", argument("--r={{input.parameters.rate}}")),
    ("placeholder-quoted", "replicas", {"replicas: 2": "replicas: '{{inputs.parameters.open}}'"}),
    ("wrong-type", "0.1", argument("{{inputs.parameters.rate}}")),
    ("yaml-syntax", "", {"replicas: 2": "replicas: [2"}),
    ("duplicate-key", "replicas", {"replicas: 2": "replicas: 2\nreplicas: 2"}),
]

SOUND = [
    {},
    CHIEF | success("status.replicaStatuses.Chief.succeeded == 1"),
    success("status.replicaStatuses.Worker.succeeded == {{inputs.parameters.workers}}"),
    success("status.replicaStatuses.Worker.succeeded == 7")
    | {"replicas: 2": "replicas: {{inputs.parameters.open}}"},
    success("metadata.annotations.done"),
    RESTARTED | RETRIED,
    GENERATED | CREATE,
    {NAME: "name: ranker"} | UNOWNED | TIMED | CLEANUP,
    LOOP | {NAME: "name: 'a{{workflow.name}}-{{inputs.parameters.rate}}'"},
    {"action: apply": "action: patch\nmergeStrategy: merge"},
    UNOWNED | owner(),
    {NAME: f"{NAME}\nnamespace: '{{{{workflow.namespace}}}}'"},
    policy("ttlSecondsAfterFinished: 600"),
    TIMED | policy("activeDeadlineSeconds: 3600") | ignoring("deadline-not-enforced"),
    TIMED | {"containers:": "activeDeadlineSeconds: 3600\ncontainers:"},
    TIMED | script("kubectl delete tfjob/x"),
    {SUCCESS: "", FAILURE: ""} | script("kubectl wait --for=condition=Succeeded tfjob/x"),
    output("""{jsonPath: '{.status.conditions[?(@.type=="Failed")].message}'}"""),
    caching("false"),
    {"replicas: 2": "replicas: +{{inputs.parameters.workers}}"},
    {"args: [--rate=0.1]": "args: {{inputs.parameters.open}}"},
    {"args: [--rate=0.1]": "{{inputs.parameters.open}}"},
    {"image: registry.example.com/ranker:1.4": "image: {{=sprig.trim(inputs.parameters.open)}}"},
    {"memory: 2Gi},": "memory: '{{inputs.parameters.open}}'},"},
    argument("--format={{.Name}}"),
    {"kind: Workflow": "kind: WorkflowTemplate"} | argument("-{{workflow.parameters.other}}"),
]


@pytest.mark.parametrize(("rule", "words", "edits"), FAULTY)
def test_a_fault_is_named(rule, words, edits):
    [finding] = [each for each in findings(WORKFLOW, edits) if each.rule == rule]
    assert words in finding.message


@pytest.mark.parametrize("edits", SOUND)
def test_a_sound_step_has_no_finding(edits):
    assert findings(WORKFLOW, edits) == []


def test_the_name_is_judged_as_a_run_would_fill_it():
    assert rules(WORKFLOW, {"generateName: ranker-": f"generateName: {'a' * 50}-"})
    assert rules(WORKFLOW, {NAME: "name: '{{workflow.uid}}'"})


def test_an_unclosed_placeholder_is_reported():
    assert "placeholder-unresolved" in rules(WORKFLOW + "          # {{workflow.name\n")
