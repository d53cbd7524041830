"""An Experiment's own fields. Each example is a faulty edit and its sound twin."""

import textwrap

import pytest

from tests.checks.embedded.samples import EXPERIMENT, UNNAMED_JOB, edited, findings, rules
from tests.support.programs import run

RANGE = "parameterType: double, feasibleSpace: {min: '0.001', max: '0.1'}"
ARGS = "args: ['--rate=${trialParameters.rate}']"
RATE = "--rate=${trialParameters.rate}"
SUCCEEDED = 'status.conditions.#(type=="Succeeded")#|#(status=="True")#'
CONDITIONS = (
    f"successCondition: {SUCCEEDED}\nfailureCondition: {SUCCEEDED.replace('Succeed', 'Fail')}"
)
LABEL = "katib.kubeflow.org/metrics-collector-injection"
SECOND = {
    "- {name: step,": "- {name: depth, parameterType: int, feasibleSpace: {min: '1', max: '9'}}\n"
    "- {name: step,",
    "- {name: rate,": "- {name: depth, reference: depth}\n- {name: rate,",
    "args: [": "args: ['--depth=${trialParameters.depth}', ",
}


def spec(text):
    return {"maxTrialCount: 6": f"maxTrialCount: 6\n{text}"}


def template(text):
    return {"trialParameters:": f"{text}\ntrialParameters:"}


def space(text, algorithm="random", kind="double"):
    return {RANGE: f"parameterType: {kind}, feasibleSpace: {{{text}}}"} | chosen(algorithm)


def chosen(name, **settings):
    entries = ", ".join(f"{{name: {key}, value: '{value}'}}" for key, value in settings.items())
    return {"algorithmName: random": f"algorithmName: {name}, algorithmSettings: [{entries}]"}


def collector(kind, source=""):
    return spec(f"metricsCollectorSpec: {{collector: {{kind: {kind}}}, source: {{{source}}}}}")


def events(path):
    return collector("TensorFlowEvent", f"fileSystemPath: {{path: {path}}}")


def filtered(pattern):
    return collector("File", f"filter: {{metricsFormat: ['{pattern}']}}")


def command(words):
    return {ARGS: f"command: [{words}]"}


def mount(path, name="data"):
    return {
        "containers:": f"volumes: [{{name: {name}, emptyDir: {{}}}}]\ncontainers:",
        "args:": f"volumeMounts: [{{name: {name}, mountPath: {path}}}]\nargs:",
    }


def reference(text):
    return {
        "- {name: rate,": f"- {{name: more, reference: '${{trialSpec.{text}}}'}}\n- {{name: rate,",
        "args: [": "args: ['${trialParameters.more}', ",
        "kind: TFJob": "kind: TFJob\nmetadata: {labels: {team: a}}",
    }


def namespace(label):
    head = f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: ml, labels: {{{label}}}}}\n---\n"
    return {"apiVersion:": head + "apiVersion:"}


def hyperband(parallel, **settings):
    settings = {"r_l": 4, "eta": 2, "resource_name": "step"} | settings
    return spec(f"parallelTrialCount: {parallel}") | chosen("hyperband", **settings)


def stopping(name, setting="start_step"):
    settings = f"algorithmSettings: [{{name: {setting}, value: '2'}}]"
    return spec(f"earlyStopping: {{algorithmName: {name}, {settings}}}")


PBT = {"suggestion_trial_dir": "/ckpt", "n_population": 5, "truncation_threshold": 0.2}
STEPPED = space("min: '1', max: '9'", "random", "int")
JAX = {"TFJob": "JAXJob", "tfReplica": "jaxReplica", "name: tensorflow": "name: jax"}
JAX |= {"ContainerName: tensorflow": "ContainerName: jax"}

EXAMPLES = {
    "invalid-name": [
        ({"name: ranker": f"name: {'a' * 41}"}, {"name: ranker": f"name: {'a' * 40}"}),
        ({"name: ranker": f"generateName: {'a' * 36}"}, {"name: ranker": "generateName: a-"}),
    ],
    "katib-old-api": [({"v1beta1": "v1"}, {})],
    "unknown-field": [({"maxTrialCount": "maxTrialsCount"}, {})],
    "misplaced-field": [(spec("retain: true"), template("retain: true"))],
    "wrong-type": [
        (space("min: 0.01, max: '1'"), space("min: '0.01', max: '1'")),
        (space("list: [1]", kind="discrete"), space("list: ['1']", kind="discrete")),
        ({"type: minimize": "type: minimize, goal: '1'"}, {"minimize": "minimize, goal: 0.5"}),
    ],
    "unknown-value": [
        ({"minimize": "minimise"}, {"minimize": "maximize"}),
        ({"double": "float"}, {}),
        (spec("resumePolicy: Always"), spec("resumePolicy: LongRunning")),
        (collector("Stdout"), collector("StdOut")),
    ],
    "missing-field": [
        ({", objectiveMetricName: loss": ""}, {}),
        ({"algorithm: {algorithmName: random}": ""}, {}),
    ],
    "out-of-range": [(spec("parallelTrialCount: 0"), spec("maxFailedTrialCount: 0"))],
    "duplicate-entry": [
        (
            {"loss": "loss, additionalMetricNames: [loss]"},
            {"loss": "loss, additionalMetricNames: [accuracy]"},
        )
    ],
    "one-of": [
        (spec("nasConfig: {operations: [{operationType: a}]}"), {}),
        (template("configMap: {configMapName: a, configMapNamespace: a, templatePath: a}"), {}),
    ],
    "katib-namespace": [(namespace("team: a"), namespace(f"{LABEL}: enabled"))],
    "katib-trial-counts": [
        (spec("parallelTrialCount: 7"), spec("parallelTrialCount: 6")),
        (spec("maxFailedTrialCount: 7"), spec("maxFailedTrialCount: 6")),
        ({"Count: 6": "Count: 2"}, {"Count: 6": "Count: 2\nparallelTrialCount: 2"}),
        (space("min: '1', max: '5'", "grid", "int"), space("min: '1', max: '6'", "grid", "int")),
        (space("list: [a, b]", "grid", "categorical"), space("list: [a, b]", kind="categorical")),
    ],
    "katib-search-space": [
        (space("min: '2', max: '1'"), space("min: '1', max: '1'")),
        (space("min: '1'"), {}),
        (space("min: a, max: '1'"), space("min: '1e-5', max: '1'")),
        (space("min: '1', max: '2', list: [a]"), {}),
        (space("list: [a], step: '1'", kind="categorical"), space("list: [a]", kind="categorical")),
        (space("min: '0.5', max: '9'", "sobol", "int"), space("min: '0.5', max: '9'", kind="int")),
        (space("min: '1', max: '9'", "grid"), space("min: '1', max: '9', step: '1'", "grid")),
        (space("min: '1', max: '9', step: '0'"), {}),
        (space("min: '0', max: '1', distribution: logUniform"), space("min: '0', max: '1'")),
        (space("min: '0', max: '1'", "bayesianoptimization"), chosen("bayesianoptimization")),
        (
            space("min: '1', max: '2', distribution: normal", "multivariate-tpe"),
            space("min: '1', max: '2', distribution: normal", "tpe"),
        ),
    ],
    "katib-algorithm": [
        (chosen("bayesian-optimization"), chosen("bayesianoptimization")),
        (chosen("TPE"), chosen("tpe")),
        (chosen("random", seed=1), chosen("random", random_state=1)),
        (chosen("tpe", gamma=1), chosen("tpe", gamma=0.25)),
        (chosen("cmaes"), chosen("cmaes", other=1) | SECOND),
        (chosen("enas"), {}),
        (chosen("hyperband"), hyperband(4)),
        (hyperband(3), hyperband(3, eta=3)),
        (hyperband(4, eta=1), hyperband(4, eta=0)),
        (hyperband(4, resource_name="epochs"), hyperband(4)),
        (
            {RANGE: STEPPED[RANGE]} | chosen("pbt", **PBT | {"n_population": 4}),
            {RANGE: STEPPED[RANGE]} | chosen("pbt", **PBT),
        ),
        (stopping("median-stop"), stopping("medianstop")),
        (stopping("medianstop", "start"), stopping("medianstop", "min_trials_required")),
    ],
    "katib-own-algorithm": [(chosen("my-random"), {}), (chosen("annealing"), {})],
    "katib-parameters": [
        (reference("name"), reference("Name")),
        (reference("Labels[owner]"), reference("Labels[team]")),
    ],
    "katib-condition": [(JAX, JAX | template(CONDITIONS))],
    "katib-collector": [
        (collector("Custom"), collector("Push")),
        (events("logs"), events("/logs")),
        (events("/logs, kind: File"), events("/logs, kind: Directory")),
        (events("/logs, format: TEXT"), collector("File", "fileSystemPath: {format: JSON}")),
        (collector("File", "fileSystemPath: {format: JSON}, filter: {}"), collector("File")),
        (collector("PrometheusMetric", "httpGet: {port: web}"), collector("PrometheusMetric")),
        (filtered(r"loss=([\d.]+)"), filtered(r"(?i)(?P<name>[\w|-]+)\s*=\s*(\pN+)\z")),
        (filtered("(a)(b)(c"), filtered(r"([[:alpha:]]+)\(([^)]+)")),
        (filtered("(?<=a)(b)(c)"), filtered("(?:a)(b)(c)")),
    ],
    "katib-rewrites-command": [
        (command(f"/bin/sh, -c, 'train {RATE}'"), command(f"sh, -c, 'train {RATE}'")),
        (command(f"bash, -ec, 'train {RATE}'"), command(f"bash, -ec, \"'train {RATE}'\"")),
        (
            command(f"python, -c, 'import a; a.b()', '{RATE}'"),
            command(f"python, -c, 'import a; a.b()', '{RATE}'") | collector("Push"),
        ),
    ],
    "katib-splits-argument": [
        (command(f"train, '--note=a b', '{RATE}'"), command(f"train, '--note=\"a b\"', '{RATE}'")),
        (command(f"train, '{{\"a\":1}}', '{RATE}'"), command(f"'cd /a &&', train, '{RATE}'")),
        (command(f"train, '--size=(1,2)', '{RATE}'"), command(f"'python a.py {RATE}'")),
    ],
    "katib-metrics-folder": [
        (mount("/logs") | events("/logs/"), mount("/logs") | events("/logs/run")),
        (mount("/data", "metrics-volume"), mount("/data")),
        (
            command(f"python, /app/a.py, '{RATE}'") | events("/app"),
            command(f"python, /app/a.py, '{RATE}'") | events("/app/logs"),
        ),
    ],
    "katib-metrics-elsewhere": [
        (command(f'sh, -c, "train {RATE}\\n"'), command(f'sh, -c, "cd /a\\ntrain {RATE}"')),
        (
            command(f"train, --log_dir=/train, '{RATE}'") | events("/logs"),
            command(f"train, --log_dir=/train, '{RATE}'") | events("/train/test"),
        ),
    ],
}


@pytest.mark.parametrize(
    ("rule", "faulty", "sound"), [(rule, *pair) for rule in EXAMPLES for pair in EXAMPLES[rule]]
)
def test_a_fault_is_one_finding_and_its_twin_has_none(rule, faulty, sound):
    assert rules(EXPERIMENT, faulty) == [rule]
    assert rules(EXPERIMENT, sound) == []


def test_only_the_primary_pods_command_is_rewritten():
    script = f"[/bin/bash, -c, 'train {RATE}']"
    chief = "Chief:\n  template:\n    spec:\n      containers:\n      - "
    chief += "{name: tensorflow, image: a, command: [train], resources: {requests: {cpu: 1}}}"
    edits = {ARGS: f"command: {script}", "Worker:": f"{chief}\nWorker:"}
    assert rules(EXPERIMENT, edits) == []
    workers = template("primaryPodLabels: {training.kubeflow.org/replica-type: worker}")
    assert rules(EXPERIMENT, edits | workers) == ["katib-rewrites-command"]


def test_katibs_own_configuration_may_add_any_algorithm():
    settings = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: katib-config}\n"
    assert rules(EXPERIMENT + settings, chosen("tpe", n_startup_trials=5)) == []


SOURCE = "configMap: {configMapName: trials, configMapNamespace: ml, templatePath: job.yaml}"
STORED = (
    edited(EXPERIMENT.partition("trialSpec:")[0] + SOURCE, template(CONDITIONS))
    + "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: trials}\ndata:\n  job.yaml: |\n"
    + textwrap.indent(UNNAMED_JOB.replace("RATE", "${trialParameters.rate}"), " " * 4)
)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, []),
        ({"templatePath: job.yaml": "templatePath: job.yml"}, ["missing-key"]),
        ({"trialParameters.rate}": "trialParameters.rat}"}, ["placeholder-unresolved"]),
        ({"ContainerName: tensorflow": "ContainerName: main"}, ["katib-primary"]),
        ({f"successCondition: {SUCCEEDED}": ""}, ["katib-condition"]),
    ],
)
def test_a_template_in_a_config_map_is_held_to_its_experiment(edits, expected):
    assert rules(STORED, edits) == expected


def test_a_grid_has_as_many_points_as_numpy_gives_katib():
    ranges = [
        (0.01, 0.1, 0.01),
        (0.1, 0.3, 0.1),
        (0.001, 0.01, 0.001),
        (0.5, 0.9, 0.1),
        (0, 1, 0.3),
    ]
    script = f"""
import numpy
for least, most, step in {ranges}:
    values = numpy.arange(least, most + step, step)
    print(len(values) - int(values[-1] > most))
"""
    counts = run("python-jax", "-c", script, check=True).stdout.split()
    for (least, most, step), count in zip(ranges, counts, strict=True):
        edits = space(f"min: '{least}', max: '{most}', step: '{step}'", "grid")
        [finding] = findings(EXPERIMENT, edits | {"Count: 6": "Count: 99"})
        assert f"only {count} points" in finding.message


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("tty: false", ["katib-empty-field"]),
        ("env: [{name: A, value: ''}]", ["katib-empty-field"]),
        ("ports: []", ["katib-empty-field"]),
        ("tty: true, securityContext: {privileged: false}", []),
    ],
)
def test_a_batch_job_must_survive_gos_encoding(fields, expected):
    container = f"{{name: tensorflow, image: a, {ARGS}, {fields}}}"
    pod = f"{{spec: {{restartPolicy: Never, containers: [{container}]}}}}"
    trial = f"trialSpec: {{apiVersion: batch/v1, kind: Job, spec: {{template: {pod}}}}}"
    assert rules(EXPERIMENT.partition("trialSpec:")[0] + trial) == expected
