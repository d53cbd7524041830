"""A workflow's own fields, its calls of other templates, and its account's roles."""

import json
import re
import textwrap

import pytest

from tests.checks.embedded.samples import JOB, WORKFLOW, edited, findings, rules
from tests.support.programs import REPOSITORY, run, tfgen
from tfgen import pipeline
from tfgen.checks import check
from tfgen.checks.schema.argo import argo_crd
from tfgen.checks.schema.compiled import Schema, definition_of, element_of
from tfgen.documents import Source, parse

TEMPLATE = """\
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: ranker}
spec:
  entrypoint: train
  arguments:
    parameters: [{name: size, value: small, enum: [small, large]}, {name: data}]
  templates:
    - name: train
      inputs:
        parameters: [{name: epochs, value: '1'}, {name: size}]
      container:
        image: ranker:1
        command: [train]
        args: ['{{inputs.parameters.epochs}}', '{{workflow.parameters.data}}']
"""
HEAD = "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {generateName: a-}\n"
BY_STEP = f"""{TEMPLATE}---
{HEAD}spec:
  entrypoint: main
  arguments: {{parameters: [{{name: data, value: a}}]}}
  templates:
    - name: main
      steps:
        - - name: one
            templateRef: {{name: ranker, template: train}}
            arguments: {{parameters: [{{name: size, value: a}}, {{name: epochs, value: 2}}]}}
"""
BY_REFERENCE = f"""{TEMPLATE}---
{HEAD}spec:
  workflowTemplateRef: {{name: ranker}}
  arguments: {{parameters: [{{name: data, value: a}}, {{name: size, value: large}}]}}
"""


def container(text):
    return {"image: ranker:1": f"image: ranker:1\n{text}"}


# Each with its rule, or None if it is sound.
CASES = [
    (None, BY_STEP, {}),
    (None, BY_REFERENCE, {}),
    (None, BY_STEP, container("resources: {limits: {cpu: 0.5}}")),
    (None, BY_STEP, container("volumeMounts: []\nimagePullPolicy: '{{inputs.parameters.size}}'")),
    (None, BY_STEP, {"container:": "script:", "args:": "source: a\nargs:"}),
    (None, BY_STEP, {"container:": "retryStrategy: {limit: '2'}\ncontainer:"}),
    ("unknown-field", BY_STEP, {"entrypoint: main": "entrypoint: main\nserviceAcountName: a"}),
    ("unknown-field", BY_STEP, {"args:": "arg:"}),
    (
        "unknown-field",
        BY_STEP,
        {"arguments: {parameters: [{name: size": "argument: {parameters: [{name: size"},
    ),
    ("unknown-field", BY_STEP, {"container:": "retryStrategy: {limits: 2}\ncontainer:"}),
    ("misplaced-field", BY_STEP, container("nodeSelector: {a: b}")),
    ("misplaced-field", BY_STEP, {"container:": "env: [{name: A}]\ncontainer:"}),
    ("misplaced-field", BY_STEP, {"steps:": "successCondition: a > 0\nsteps:"}),
    ("misplaced-field", BY_STEP, {"templateRef:": "retryStrategy: {limit: 2}\ntemplateRef:"}),
    (
        "retired-field",
        BY_STEP,
        {"entrypoint: main": "entrypoint: main\nttlSecondsAfterFinished: 1"},
    ),
    ("wrong-type", BY_STEP, {"entrypoint: main": "entrypoint: main\nparallelism: '2'"}),
    ("wrong-type", BY_STEP, {"- - name: one": "-   name: one"}),
    ("wrong-type", BY_STEP, container("env: [{name: A, value: 1}]")),
    (
        "invalid-quantity",
        BY_STEP,
        container("resources: {limits: {cpu: '{{inputs.parameters.size}}'}}"),
    ),
    ("step-template-name", BY_STEP, {"template: train}": "template: trian}"}),
    (
        "step-template-name",
        BY_REFERENCE,
        {"workflowTemplateRef": "entrypoint: a\nworkflowTemplateRef"},
    ),
    ("step-argument", BY_STEP, {"{name: size, value: a}": "{name: sise, value: a}"}),
    ("step-argument", BY_STEP, {"{name: size, value: a}, ": ""}),
    ("step-unknown-argument", BY_STEP, {"{name: epochs, value: 2}": "{name: epoch, value: 2}"}),
    ("step-unknown-argument", BY_REFERENCE, {"size, value: large": "sise, value: large"}),
]


# The linter leaves these to the controller.
AT_THE_START = [
    ("step-argument", BY_REFERENCE, {"{name: data, value: a}": "{name: dta, value: a}"}),
]
# The controller starts this workflow.
OUTSIDE_ENUM = ("step-unknown-argument", BY_REFERENCE, {"value: large": "value: huge"})


@pytest.mark.parametrize(("rule", "text", "edits"), AT_THE_START)
def test_the_controller_refuses_a_workflows_wrong_arguments(live, rule, text, edits):
    workflow = live.create(*(each.data for each in parse(Source("a", edited(text, edits)))))
    assert live.ending(workflow) == "Failed"
    assert "invalid spec" in live.get(workflow)["status"]["message"]


@pytest.mark.parametrize(("rule", "text", "edits"), [*CASES, *AT_THE_START, OUTSIDE_ENUM])
def test_a_fault_is_one_finding(rule, text, edits):
    assert rules(text, edits) == ([rule] if rule else [])


@pytest.mark.parametrize(("rule", "text", "edits"), CASES)
def test_argo_refuses_just_what_is_an_error(tmp_path, rule, text, edits):
    files = [tmp_path / "template.yaml", tmp_path / "workflow.yaml"]
    for file, part in zip(files, edited(text, edits).split("---\n"), strict=True):
        file.write_text(part, encoding="utf-8")
    result = run("argo", "lint", "--offline", *files)
    is_refused = result.returncode != 0 or "level=ERROR" in result.stderr
    is_error = any(finding.severity == "error" for finding in findings(text, edits))
    assert is_refused == is_error, result.stdout + result.stderr


def test_argo_knows_every_field_but_those_of_other_releases(tmp_path):
    schema = Schema("CronWorkflow", "1.34", argo_crd("CronWorkflow", "1.34"))
    seen = set()

    def example(node):
        if (name := definition_of(node)) in schema.crd.definitions and name not in seen:
            seen.add(name)
            return {key: example(field) for key, field in schema.fields_of(node).items()}
        if element := element_of(node):
            return [example(element)] if "items" in node else {"a": example(element)}
        return None

    workflow = example(schema.node_at(())) | {"apiVersion": "argoproj.io/v1alpha1"}
    workflow |= {"kind": "CronWorkflow", "metadata": {"name": "a"}}
    (file := tmp_path / "all.json").write_text(json.dumps(workflow), encoding="utf-8")
    result = run("argo", "lint", "--offline", file)
    unknown = set(re.findall(r'unknown field \\?"[^"]*?(\w+)\\?"', result.stdout + result.stderr))
    removed = {"schedule", "podPriority", "priority", "mutex", "semaphore"}
    added = {"executorPlugins", "podResources", "resourceClaims", "pendingTimeout"}
    assert seen == schema.crd.definitions.keys()
    assert "schedule" in unknown
    assert unknown <= removed | added | {"addressingStyle", "restartPolicyRules"}


def test_a_callers_misspelt_argument_to_a_generated_template_is_found(tmp_path):
    job = (
        "{image: 'ranker:1', resources: {cpu: 1}, parameters: {epochs: 3}, args: {n: '${epochs}'}}"
    )
    head = "apiVersion: tfgen.dev/v1\nkind: TFJobGenerator\nmetadata: {name: ranker}\n"
    (tmp_path / "job.yaml").write_text(f"{head}spec: {job}\n", encoding="utf-8")
    template = pipeline(tmp_path / "job.yaml", format="argo-template").text
    [name] = [each.data["spec"]["entrypoint"] for each in parse(Source("a", template))]
    step = {"template: train}": f"template: {name}}}", "{name: size, value: a}, ": ""}
    caller = edited(BY_STEP.removeprefix(TEMPLATE), step)
    assert rules(template + caller) == []
    [finding] = findings(template + caller.replace("name: epochs", "name: epocs"))
    assert finding.rule == "step-unknown-argument"
    assert "did you mean `epochs`" in finding.message


@pytest.mark.parametrize("example", ["hello-world", "parameter-server"])
def test_a_generated_workflow_has_the_roles_that_it_needs(example):
    job = REPOSITORY / "examples" / example / "job.yaml"
    text = tfgen("pipeline", job, "--service-account", "runner", check=True).stdout + "---\n"
    text += tfgen("pipeline", job, "--service-account", "runner", "--rbac", check=True).stdout
    assert rules(text) == []
    assert "step-not-permitted" in rules(text.replace("- tfjobs", "- pytorchjobs"))


ROLES = """\
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: launcher, namespace: ml}
rules: [{apiGroups: [kubeflow.org], resources: [tfjobs], verbs: [get, create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: binding, namespace: ml}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: launcher}
subjects: [{kind: ServiceAccount, name: runner, namespace: ml}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: ml}
"""
WITH_ROLES = edited(WORKFLOW, {"entrypoint:": "serviceAccountName: runner\nentrypoint:"}) + ROLES
PERMISSIONS = [
    (True, {}),
    (True, {"[get, create]": "['*']", "[tfjobs]": "['*']"}),
    (
        True,
        {"ServiceAccount, name: runner, namespace: ml": "Group, name: 'system:serviceaccounts'"},
    ),
    (False, {"[get, create]": "[create]"}),
    (False, {"[tfjobs]": "[TFJob]"}),
    (False, {"[kubeflow.org]": "[kubeflow.org/v1]"}),
    (False, {"Role, name: launcher": "Role, name: luancher"}),
    (False, {"kind: Role, name": "kind: ClusterRole, name"}),
    (False, {"ServiceAccount, name: runner": "ServiceAccount, name: other"}),
    (False, {"runner, namespace: ml}]": "runner, namespace: argo}]"}),
]


@pytest.mark.parametrize(("is_allowed", "edits"), PERMISSIONS)
def test_a_step_needs_a_role_for_its_job(is_allowed, edits):
    assert rules(WITH_ROLES, edits) == ([] if is_allowed else ["step-not-permitted"])


def test_the_api_server_agrees_about_the_roles(cluster):
    for is_allowed, edits in PERMISSIONS:
        name = cluster.namespace()
        roles = edited(ROLES, edits).replace("namespace: ml", f"namespace: {name}")
        cluster.kubectl("create", "-f", "-", stdin=roles)
        asker = ("-n", name, "--as", f"system:serviceaccount:{name}:runner")
        answers = (
            cluster.kubectl("auth", "can-i", verb, "tfjobs.kubeflow.org", *asker, check=False)
            for verb in ("get", "create")
        )
        assert all(answer.returncode == 0 for answer in answers) == is_allowed, edits


def test_nothing_is_said_of_a_role_that_is_not_in_the_input():
    assert rules(WITH_ROLES, {"kind: Role, name: launcher": "kind: ClusterRole, name: edit"}) == []


def stored(text, name="jobs"):
    head = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  job.yaml: |\n"
    return check(parse(Source("a", head + textwrap.indent(text, " " * 4))))


def test_a_job_in_a_config_map_is_checked_or_counted():
    job = JOB.replace("RATE", "1")
    faulty = job.replace("replicas: 2", "replicas: two")
    assert stored(job).findings == []
    assert [each.source_line.strip() for each in stored(faulty).findings] == ["replicas: two"]
    assert stored(faulty, "ranker-code-1b6b810e").findings == []
    templated = stored(job.replace("replicas: 2", "replicas: ${WORKERS}"))
    assert (templated.findings, templated.not_checked) == ([], {"embedded manifest": 1})
