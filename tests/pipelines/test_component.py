"""The compiled KFP v2 component, run by the SDK's executor against the real API server."""

import argparse
import ast
import difflib
import inspect
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest

from tests.pipelines import samples
from tests.pipelines.samples import SWEEP, compiled, job_file, result, written
from tests.support.programs import run
from tfgen.api.pipeline import pipeline
from tfgen.cluster import embedding


def component(stage, file, **options):
    """A function that runs the component as its pod would: the outputs, or else the log."""
    stage.allow(file, "kfp-v2", **options)
    spec = compiled(2, stage.folder, pipeline(file, "kfp-v2", **options).text)
    container = next(iter(spec["deploymentSpec"]["executors"].values()))["container"]
    source = container["command"][-1]
    assert not any(mark in source for mark in ("{{", "$(", "$$"))
    (module := stage.folder / "ephemeral_component.py").write_text(source, encoding="utf-8")

    [finish] = (task for task in spec["root"]["dag"]["tasks"].values() if "triggerPolicy" in task)
    objects = finish["inputs"]["parameters"]["objects"]["runtimeValue"]["constant"]

    def call(**arguments):
        output = Path(tempfile.mkdtemp(dir=stage.folder), "output.json")
        given = {
            "inputs": {"parameterValues": {"run_id": "run-1", "objects": objects} | arguments},
            "outputs": {"outputFile": str(output)},
        }
        words = [json.dumps(given) if word == "{{$}}" else word for word in container["args"]]
        executor = "-m", "kfp.dsl.executor_main", "--component_module_path", module
        done = run("python-kfp2", *executor, *words, env={"KUBECONFIG": stage.kubeconfig})
        if done.returncode:
            return done.stderr
        if not output.exists():
            return []
        return list(json.loads(output.read_text()).get("parameterValues", {}).values())

    return call


def test_any_text_goes_in_and_outputs_come_back(stage):
    texts = [*samples.AWKWARD_TEXT, "{{workflow.name}} {{", "{${json}}"]
    parameters = {"json": "a", "workers": 1}
    spec = {"args": texts, "roles": {"worker": "${workers}"}, "outputs": ["accuracy", "model"]}
    call = component(stage, job_file(stage.folder, parameters=parameters, **spec))
    running = stage.begin(call, json="'\"\nimage: b", workers=3)
    [job] = stage.started()
    worker = job["spec"]["tfReplicaSpecs"]["Worker"]
    assert (job["metadata"]["name"], worker["replicas"]) == ("mnist-run-1", 3)
    assert worker["template"]["spec"]["containers"][0]["args"] == [*texts[:-1], "{'\"\nimage: b}"]
    stage.succeed(job, result(0.9))
    assert running.result(60) == ["0.9", "/models/1"]


def test_the_best_of_a_sweep(stage):
    running = stage.begin(component(stage, SWEEP, maximize="accuracy"))
    for number, job in enumerate(stage.started(count=3)):
        stage.succeed(job, result(number % 2, f"/models/{number}"))
    accuracy, model, values, results = running.result(60)
    assert (accuracy, model) == ("1", "/models/1")
    assert json.loads(values) in [each["values"] for each in json.loads(results)]


@pytest.mark.parametrize(
    ("wrapped", "options"),
    [
        (samples.PYTORCH_JOB, {"outputs": {"end": "{.status.conditions[-1].type}"}}),
        (samples.POD, samples.POD_OPTIONS),
    ],
    ids=["job", "any object"],
)
def test_a_wrapped_object_is_stopped_and_queried(stage, wrapped, options):
    call = component(stage, written(stage.folder, samples.SETTINGS, wrapped), **options)
    kind = wrapped["kind"], wrapped["apiVersion"]
    running = stage.begin(call)
    stage.started(*kind)
    assert call(stop_only=True) == [""] * len(options["outputs"])
    assert "was deleted" in running.result(60)
    running = stage.begin(call)
    [live] = stage.started(*kind)
    stage.set_status(live, "Done", "Succeeded", phase="Succeeded")
    assert running.result(60) in (["Succeeded"], ["as scripted", "Succeeded"])


def test_finish_finds_the_jobs_whatever_the_inputs_were(stage):
    spec = {"roles": {"worker": "${workers}"}, "prepare": [{"name": "${step}"}]}
    parameters = {"workers": 2, "step": "fetch"}
    file = job_file(stage.folder, "resnet50-imagenet", parameters=parameters, **spec)
    call = partial(component(stage, file), run_id="a" * 36)
    for kind in ("Job", "batch/v1"), ("TFJob", "kubeflow.org/v1"):
        running = stage.begin(call, workers=12, step="other")
        [step] = stage.started("Job", "batch/v1")
        if kind[0] == "TFJob":
            stage.set_status(step, "Complete")
            stage.started()
        call(stop_only=True)
        assert stage.all(*kind) == []
        assert "was deleted" in running.result(60)


def test_a_suffix_follows_the_runs_own_id(stage):
    call = component(stage, job_file(stage.folder))
    assert "run_suffix is `A`, and must be at most 5" in call(run_suffix="A")
    running = stage.begin(call, run_suffix="a")
    [job] = stage.started()
    assert job["metadata"]["name"] == "mnist-run-1a"
    call(run_suffix="b,a", stop_only=True)
    assert "was deleted" in running.result(60)


def test_an_awaited_claim_keeps_its_name_and_is_never_deleted(stage):
    options = {"success": "status.phase==Bound", "timeout": 1, "outputs": {"a": ".metadata.name"}}
    call = component(stage, written(stage.folder, samples.CLAIM), **options)
    assert call().endswith("PersistentVolumeClaim/data timed out after 1 s\n")
    assert call(stop_only=True) == [""]
    claim = stage.get(samples.CLAIM)
    assert "deletionTimestamp" not in claim["metadata"]
    stage.set_status(claim, phase="Bound")
    assert call(run_id="run-2") == ["data"]


def test_a_capped_sweep_outlives_a_failure_and_runs_its_after_step(stage):
    spec = {"sweep": {"args.n": [1, 2]}, "trials": {"parallel": 1, "maxFailed": 1}}
    file = job_file(stage.folder, outputs=["accuracy"], after=[{"name": "export"}], **spec)
    running = stage.begin(component(stage, file, maximize="accuracy"))
    [first] = stage.started()
    stage.set_status(first, "Failed")
    [second] = (job for job in stage.started(count=2) if "status" not in job)
    stage.succeed(second, result(0.9))
    [export] = stage.started("Job", "batch/v1")
    stage.set_status(export, "Complete")
    accuracy, _, results = running.result(60)
    assert accuracy == "0.9"
    assert [each["state"] for each in json.loads(results)] == ["Failed", "Succeeded"]


def test_the_oldest_backend_parses_the_pipeline_and_can_start_its_tasks(tmp_path):
    """The backend parses strictly, and gives its driver each of these as one argument."""
    code = inspect.getsource(argparse) + inspect.getsource(difflib)
    assert len(code) > 170_000
    (tmp_path / "train.py").write_text(code, encoding="utf-8")
    file = job_file(tmp_path, code={"files": ["train.py"]}, outputs=["a"], sweep={"args.n": [1, 2]})
    spec = compiled(2, tmp_path, pipeline(file, "kfp-v2", maximize="a").text)
    parse = (
        "import sys; from google.protobuf.json_format import Parse;"
        "from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineSpec;"
        "Parse(sys.stdin.read(), PipelineSpec())"
    )
    run("python-kfp-oldest-spec", "-c", parse, stdin=json.dumps(spec), check=True)
    parts = [
        spec["root"],
        *spec["components"].values(),
        *spec["deploymentSpec"]["executors"].values(),
    ]
    assert max(len(json.dumps(each)) for each in parts) < 120 * 1024


def test_the_role_lets_the_driver_read_and_suits_both_installations():
    role, binding = pipeline(SWEEP, "kfp-v2").rbac
    readable = {rule["resources"][0] for rule in role["rules"] if "get" in rule["verbs"]}
    assert readable >= {"configmaps", "secrets", "pods"}
    assert [each["name"] for each in binding["subjects"]] == ["pipeline-runner", "default-editor"]


def test_no_two_embedded_modules_define_one_name():
    body = ast.parse(embedding.source(module="tfgen.pipelines.component")).body
    names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    names += [node.targets[0].id for node in body if isinstance(node, ast.Assign)]
    assert len(names) == len(set(names))


def test_steps_of_two_job_files_follow_each_other_under_one_handler(tmp_path):
    for name in "mnist", "evaluate":
        text = pipeline(job_file(tmp_path, name), "kfp-v2").text
        (tmp_path / f"{name}_step.py").write_text(text, encoding="utf-8")
    example = shutil.copy(samples.EXAMPLES / "two_steps_v2.py", tmp_path)
    run("python-kfp2", example, cwd=tmp_path, check=True)
    assert (tmp_path / "two-steps-v2.yaml").read_text().count("name: finish") >= 2
