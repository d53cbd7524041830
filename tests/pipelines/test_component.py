"""The compiled KFP v2 component's body, run against the real API server."""

import json
import sys

import pytest

from tests.pipelines import samples
from tests.pipelines.samples import SWEEP, compiled, job_file, result, written
from tests.support.programs import run
from tfgen.api.pipeline import pipeline

# The SDK and the Kubernetes client are in different environments, so `kfp` is left out here.
CALL = """
import json, re, sys
source, arguments = json.load(sys.stdin)
exec(re.sub(r"(?m)^(import kfp|from kfp.*)$", "", source))
print(json.dumps(globals()[re.search(r"def (launch_\\w+)", source)[1]](**arguments)))
"""


def component(theatre, file, **options):
    theatre.allow(file, "kfp-v2", **options)
    spec = compiled(2, theatre.folder, pipeline(file, "kfp-v2", **options).text)
    source = next(iter(spec["deploymentSpec"]["executors"].values()))["container"]["command"][-1]
    assert not any(mark in source for mark in ("{{", "$(", "$$"))

    def call(**arguments):
        stdin = json.dumps([source, {"run_id": "run-1"} | arguments])
        environment = {"KUBECONFIG": theatre.kubeconfig}
        done = run(sys.executable, "-c", CALL, stdin=stdin, env=environment, timeout=90)
        return done.stderr if done.returncode else json.loads(done.stdout)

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
