"""The steps' scripts, run by the real sh, kubectl and jq, with tests as the operator."""

import json
import re

import pytest
import yaml

from tests.cluster.stage import TIME, ended
from tests.pipelines import samples
from tests.pipelines.samples import MNIST, SWEEP, job_file, result, written
from tests.support.programs import program, run
from tfgen.api.pipeline import pipeline
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.when import when_holds

UID = "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b"


class Steps:
    """The templates of a workflow, with their placeholders filled in."""

    def __init__(self, folder, file, format="argo", kubeconfig="", values=None, **options):
        self.outputs = folder / "outputs"
        self._folder, self._kubeconfig = folder, kubeconfig
        spec = samples.workflow(file, format, folder, **options)["spec"]
        given = {e["name"]: e["value"] for e in spec.get("arguments", {}).get("parameters", [])}
        given |= {"workflow.uid": UID, "workflow.name": "run"} | (values or {})

        def value(match):
            return json.dumps(given.get(match[1], match[0]))[1:-1]

        text = re.sub(r"\{\{(?:inputs.parameters.)?([\w.-]+)\}\}", value, json.dumps(spec))
        self.templates = {each["name"]: each for each in json.loads(text)["templates"]}

    def manifest(self, name):
        return yaml.safe_load(self.templates[name]["resource"]["manifest"])

    def run(self, name):
        program("jq")
        container = self.templates[name]["container"]
        _, flag, source, *words = container["command"] + container.get("args", [])
        source = source.replace("/tmp", str(self._folder)).replace("sleep 5", "sleep 0.2")
        source = source.replace("/dev/termination-log", "message")
        env = {each["name"]: each["value"] for each in container.get("env", [])}
        return run("sh", flag, source, *words, env=env | {"KUBECONFIG": self._kubeconfig})


def load(stage, file, **options):
    stage.allow(file, "argo", **options)
    return Steps(stage.folder, file, kubeconfig=stage.kubeconfig, **options)


def started(stage, options=None, **spec):
    steps = load(stage, job_file(stage.folder, **spec), **options or {})
    return steps, stage.create(steps.manifest("train"))


@pytest.mark.parametrize(
    ("format", "name", "value"),
    [
        ("argo", "learning-rate", "1\n                    image: other"),
        ("argo", "workers", "010"),
        ("argo", "workers", "2\n"),
        ("argo", "workers", ""),
        ("argo-template", "run-suffix", "A"),
        ("argo-template", "run-suffix", "second"),
        ("kfp-v1", "learning_rate", "it's"),
    ],
)
def test_a_value_that_would_reshape_the_manifest_is_refused(tmp_path, format, name, value):
    done = Steps(tmp_path, MNIST, format, values={name: value}).run("check-inputs")
    assert done.returncode == 3
    assert f"the input {name.replace('_', '-')} must be" in done.stderr


@pytest.mark.parametrize("format", ["argo", "kfp-v1"])
def test_text_around_an_input_does_not_make_it_a_number(tmp_path, format):
    args = ["1e-${e}", "+${e}", "1.${v}", "0${v}", "tru${t}", *samples.AWKWARD_TEXT]
    file = job_file(tmp_path, args=args, parameters={"e": 3, "v": 10, "t": "e"})
    text = Steps(tmp_path, file, format).templates["train"]["resource"]["manifest"]
    # Argo reads the manifest to add its owner, and Kubernetes then halves each `$$`.
    job = json.loads(
        run("kubectl", "annotate", "--local", "-f-", "-ojson", "a-", stdin=text).stdout
    )
    doubled = [each.replace("$$", "$$$$") for each in samples.AWKWARD_TEXT]
    assert samples.trainer(job)["args"] == ["1e-3", "+3", "1.10", "010", "true", *doubled]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("", "wrote no outputs"),
        ('{"accuracy": 1}', "lack model"),
        ("[1]", "not one JSON object"),
        (result(1, "x" * 5000)[-4096:], "cut its outputs at 4096 bytes"),
        (None, "is gone"),
    ],
    ids=["none", "missing", "list", "cut", "no pod"],
)
def test_unusable_outputs_fail_the_run(stage, message, words):
    steps, job = started(stage, outputs=["accuracy", "model"])
    stage.add_pods(job, *([] if message is None else [ended(message)]))
    stage.set_status(job, "Succeeded")
    done = steps.run("results")
    assert (done.returncode, words in done.stderr) == (3, True)


def test_a_job_that_is_gone_is_not_started_again(stage):
    done = load(stage, job_file(stage.folder, run={"ttl": 60})).run("wait-for-train")
    assert (done.returncode, "was deleted before it finished" in done.stderr) == (3, True)
    assert stage.all("TFJob") == []


@pytest.mark.parametrize(
    "spec",
    [{"scheduling": {"volcano": "team-a"}}, {"run": {"suspend": True}}],
    ids=["volcano", "suspended"],
)
def test_time_in_a_queue_does_not_count(stage, spec):
    steps, job = started(stage, {"timeout": 1}, **spec)
    running = stage.pool.submit(steps.run, "wait-for-train")
    with pytest.raises(TimeoutError):
        running.result(4)
    stage.patch(job, {"spec": {"runPolicy": {"suspend": False}}})
    stage.set_status(job, "Created", startTime=TIME)
    assert "timed out" in running.result(60).stderr
    assert stage.all("TFJob") == []


def test_a_pod_that_passed_its_deadline_is_not_taken_for_an_evicted_one(stage):
    steps, job = started(stage, run={"retries": 3, "timeout": 1})
    stage.patch(job, {"metadata": {"annotations": {"tfgen.dev/seconds-used": "1"}}})
    stage.set_status(job, "Failed", message="has failed because 1 Worker replica(s) failed.")
    assert "timed out" in steps.run("wait-for-train").stderr
    assert stage.get(job)["metadata"]["uid"] == job["metadata"]["uid"]


def test_finish_shows_the_first_crash_and_keeps_the_job(stage):
    steps, job = started(stage, roles={"worker": 3})
    later = ended("peer is gone", 1, "2020-01-01T00:00:09Z")
    stage.add_pods(job, later, ended("ValueError: bad shape", 2), {"state": {"running": {}}})
    stage.set_status(job, "Created", "Failed", message="out of tries")
    log = steps.run("finish").stdout
    for words in ("out of tries", "worker-1", "exit code 2", "ValueError: bad shape"):
        assert words in log
    assert stage.get(job)


def test_finish_names_an_eviction_of_a_job_without_retries(stage):
    steps, job = started(stage)
    stage.set_status(job, "Failed", message="has failed because 1 Worker replica(s) failed.")
    assert "failed because a pod was evicted" in steps.run("finish").stdout


def test_finish_deletes_only_the_unfinished_jobs_of_its_own_run(stage):
    steps, job = started(stage)
    other = Steps(stage.folder, job_file(stage.folder, "other")).manifest("train")
    stage.create(other)
    assert steps.run("finish").returncode == 0
    assert (stage.get(job), bool(stage.get(other))) == (None, True)


def of_kind(kind):
    row = KINDS[kind]
    if layout := row.replicas:
        role = {"replicas": 1, "template": samples.template(layout.container or "mpi")}
        spec = {layout.field: dict.fromkeys(layout.roles[:2], role)}
        spec = {layout.field: {"Worker": role}} if kind == "TFJob" else spec
        return [samples.manifest(max([row.api_version, *row.other_api_versions]), kind, spec=spec)]
    job = samples.manifest("batch/v1", "Job", spec={"template": samples.template("main")})
    others = {"JobSet": [samples.JOBSET], "TrainJob": [samples.RUNTIME, samples.TRAIN_JOB]}
    return others.get(kind, [job])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_awaited_and_queried(stage, kind):
    options = {"timeout": "1h", "outputs": {"end": "{.status.conditions[-1].type}"}}
    steps = load(stage, written(stage.folder, *of_kind(kind)), **options)
    for end, code in (KINDS[kind].success, 0), ("Failed", 3):
        job = stage.create(steps.manifest("train"))
        stage.set_status(job, end)
        assert steps.run("results").returncode == code
        assert (steps.outputs / "end").read_text() == KINDS[kind].success
        stage.cluster.request("DELETE", f"{stage.path(job)}?propagationPolicy=Background")


@pytest.mark.parametrize(("phase", "code"), [("Succeeded", 0), ("Failed", 3), ("Running", 3)])
def test_any_object_with_its_own_conditions(stage, phase, code):
    steps = load(stage, written(stage.folder, samples.POD), timeout=1, **samples.POD_OPTIONS)
    pod = stage.create(steps.manifest("train"))
    stage.set_status(pod, "Done", phase=phase)
    assert steps.run("results").returncode == code
    assert bool(stage.get(pod)) == (phase != "Running")
    assert code or (steps.outputs / "note").read_text() == "as scripted"


def test_an_awaited_claim_keeps_its_name_and_outlives_the_run(stage):
    file, options = written(stage.folder, samples.CLAIM), {"success": "status.phase==Bound"}
    steps = load(stage, file, timeout=1, **options)
    stage.create(steps.manifest("train"))
    assert "timed out" in steps.run("wait-for-train").stderr
    assert steps.run("finish").returncode == 0
    assert "deletionTimestamp" not in stage.get(samples.CLAIM)["metadata"]
    assert "setOwnerReference" not in steps.templates["train"]["resource"]
    assert "delete" not in str(pipeline(file, **options).rbac)


def record(stage, steps, *results):
    entries = ({"name": f"job-{n}", "values": {"n": n}} | each for n, each in enumerate(results))
    data = {str(n): json.dumps(each) for n, each in enumerate(entries)}
    stage.create(steps.manifest("record") | {"data": data})


@pytest.mark.parametrize(("option", "best"), [("maximize", 1), ("minimize", 2)])
def test_only_finite_numbers_are_ranked(stage, option, best):
    steps = load(stage, SWEEP, **{option: "accuracy"})
    scores = ["NaN", 0.9, "0.25"]
    record(stage, steps, *({"outputs": {"accuracy": each, "model": "m"}} for each in scores))
    table = steps.run("results").stdout.splitlines()
    assert table[0].split() == ["job", "n", "accuracy", "model"]
    assert [line.split()[0] for line in table[1:4]] == [f"job-{n}" for n in (best, 3 - best, 0)]
    assert (steps.outputs / "accuracy").read_text() == str(scores[best])


def test_when_is_judged_as_submit_judges_it(stage):
    outputs = {"a": 0.9, "b": "1e-3", "c": "it's so", "d": True, "e": "NaN"}
    conditions = [
        *("a > 0.8", "a>0.9", "a >= .9 and b < +1e-2", "a > 0 and b > 1", "b == 0.001", "a != 1"),
        *('c == "it\'s so"', "c != 'no'", "c > 1", "c != 1", "d == true", "e != 1", "b == '1e-3'"),
    ]
    after = [{"name": f"s{n}", "when": text} for n, text in enumerate(conditions)]
    steps, job = started(stage, outputs=list(outputs), after=after)
    stage.succeed(job, json.dumps(outputs))
    assert steps.run("results").returncode == 0
    for number, text in enumerate(conditions, 1):
        runs = (steps.outputs / f"tfgen_after_{number}").read_text() != "skip"
        assert runs == when_holds(text, outputs), text
