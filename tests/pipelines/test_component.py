"""The compiled KFP v2 component, run by the SDK's executor against the real API server."""

import json
import tempfile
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
        return list(json.loads(output.read_text())["parameterValues"].values())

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
