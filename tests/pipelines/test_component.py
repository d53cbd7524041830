"""The compiled KFP v2 component, run by the SDK's executor against the real API server."""

import json
import tempfile
from functools import partial
from pathlib import Path

import pytest

from tests.pipelines import samples
from tests.pipelines.samples import SWEEP, compiled, job_file, result, written
from tests.support.programs import run
from tfgen.api.pipeline import pipeline


def component(theatre, file, **options):
    """A function that runs the component as its pod would: the outputs, or else the log."""
    theatre.allow(file, "kfp-v2", **options)
    spec = compiled(2, theatre.folder, pipeline(file, "kfp-v2", **options).text)
    container = next(iter(spec["deploymentSpec"]["executors"].values()))["container"]
    source = container["command"][-1]
    assert not any(mark in source for mark in ("{{", "$(", "$$"))
    (module := theatre.folder / "ephemeral_component.py").write_text(source, encoding="utf-8")

    def call(**arguments):
        output = Path(tempfile.mkdtemp(dir=theatre.folder), "output.json")
        given = {
            "inputs": {"parameterValues": {"run_id": "run-1"} | arguments},
            "outputs": {"outputFile": str(output)},
        }
        words = [json.dumps(given) if word == "{{$}}" else word for word in container["args"]]
        executor = "-m", "kfp.dsl.executor_main", "--component_module_path", module
        done = run("python-kfp2", *executor, *words, env={"KUBECONFIG": theatre.kubeconfig})
        if done.returncode:
            return done.stderr
        if not output.exists():
            return []
        return list(json.loads(output.read_text()).get("parameterValues", {}).values())

    return call


def test_any_text_goes_in_and_outputs_come_back(theatre):
    texts = [*samples.AWKWARD_TEXT, "{{workflow.name}} {{", "{${json}}"]
    parameters = {"json": "a", "workers": 1}
    spec = {"args": texts, "roles": {"worker": "${workers}"}, "outputs": ["accuracy", "model"]}
    call = component(theatre, job_file(theatre.folder, parameters=parameters, **spec))
    running = theatre.begin(call, json="'\"\nimage: b", workers=3)
    [job] = theatre.started()
    worker = job["spec"]["tfReplicaSpecs"]["Worker"]
    assert (job["metadata"]["name"], worker["replicas"]) == ("mnist-run-1", 3)
    assert worker["template"]["spec"]["containers"][0]["args"] == [*texts[:-1], "{'\"\nimage: b}"]
    theatre.succeed(job, result(0.9))
    assert running.result(60) == ["0.9", "/models/1"]


def test_the_best_of_a_sweep(theatre):
    running = theatre.begin(component(theatre, SWEEP, maximize="accuracy"))
    for number, job in enumerate(theatre.started(count=3)):
        theatre.succeed(job, result(number % 2, f"/models/{number}"))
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
def test_a_wrapped_object_is_stopped_and_queried(theatre, wrapped, options):
    call = component(theatre, written(theatre.folder, samples.SETTINGS, wrapped), **options)
    kind = wrapped["kind"], wrapped["apiVersion"]
    running = theatre.begin(call)
    theatre.started(*kind)
    assert call(stop_only=True) == [""] * len(options["outputs"])
    assert "was deleted" in running.result(60)
    running = theatre.begin(call)
    [live] = theatre.started(*kind)
    theatre.set_status(live, "Done", "Succeeded", phase="Succeeded")
    assert running.result(60) in (["Succeeded"], ["as scripted", "Succeeded"])


def test_finish_finds_the_jobs_whatever_the_inputs_were(theatre):
    spec = {"roles": {"worker": "${workers}"}, "prepare": [{"name": "${step}"}]}
    parameters = {"workers": 2, "step": "fetch"}
    file = job_file(theatre.folder, "resnet50-imagenet", parameters=parameters, **spec)
    call = partial(component(theatre, file), run_id="a" * 36)
    for kind in ("Job", "batch/v1"), ("TFJob", "kubeflow.org/v1"):
        running = theatre.begin(call, workers=12, step="other")
        [step] = theatre.started("Job", "batch/v1")
        if kind[0] == "TFJob":
            theatre.set_status(step, "Complete")
            theatre.started()
        call(stop_only=True)
        assert theatre.all(*kind) == []
        assert "was deleted" in running.result(60)


def test_a_suffix_follows_the_runs_own_id(theatre):
    call = component(theatre, job_file(theatre.folder))
    assert "run_suffix is `A`, and must be at most 5" in call(run_suffix="A")
    running = theatre.begin(call, run_suffix="a")
    [job] = theatre.started()
    assert job["metadata"]["name"] == "mnist-run-1a"
    call(run_suffix="a", stop_only=True)
    assert "was deleted" in running.result(60)


def test_an_awaited_claim_keeps_its_name_and_is_never_deleted(theatre):
    options = {"success": "status.phase==Bound", "timeout": 1, "outputs": {"a": ".metadata.name"}}
    call = component(theatre, written(theatre.folder, samples.CLAIM), **options)
    assert call().endswith("PersistentVolumeClaim/data timed out after 1 s\n")
    assert call(stop_only=True) == [""]
    claim = theatre.get(samples.CLAIM)
    assert "deletionTimestamp" not in claim["metadata"]
    theatre.set_status(claim, phase="Bound")
    assert call(run_id="run-2") == ["data"]
