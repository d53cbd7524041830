"""Workflows run by a model of Argo against the real API server, with tests as the operator."""

import json

import pytest

from tests.cluster.stage import TIME, ended
from tests.pipelines import samples
from tests.pipelines.controller import StepFailed
from tests.pipelines.samples import MNIST, SWEEP, job_file, result, written
from tests.support.cluster import eventually
from tests.support.operator import derived_services, refusals

FORMATS = ("argo", "argo-template", "kfp-v1")


def succeed(theatre, job, outputs=""):
    theatre.add_pods(job, ended(outputs))
    theatre.set_status(job, "Created", "Running=False", "Succeeded", completionTime=TIME)


def trainer(job, role="Worker"):
    return job["spec"]["tfReplicaSpecs"][role]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize("format", FORMATS)
def test_claim_then_prepare_then_training_then_outputs(theatre, format):
    rate = "learning_rate" if format == "kfp-v1" else "learning-rate"
    running = theatre.begin(theatre.load(MNIST, format), workers="12", **{rate: "3e-4"})
    [download] = theatre.started("Job", "batch/v1")
    [claim] = theatre.all("PersistentVolumeClaim", "v1")
    assert claim["metadata"]["name"] == "mnist-data"
    assert "ownerReferences" not in claim["metadata"]
    assert theatre.all("TFJob") == []
    theatre.set_status(download, "Complete")
    [job] = theatre.started()
    assert job["spec"]["tfReplicaSpecs"]["Worker"]["replicas"] == 12
    assert "--learning-rate=3e-4" in trainer(job)["args"]
    succeed(theatre, job, result(0.91, "gs://a/it's"))
    outputs = running.result(60)
    if format == "kfp-v1":  # its compiler passes on only the outputs that a later step reads
        outputs = {n: (theatre.folder / "outputs" / n).read_text() for n in ("accuracy", "model")}
    assert outputs == {"accuracy": "0.91", "model": "gs://a/it's"}
    assert len(theatre.all("TFJob")) == 1


@pytest.mark.parametrize("format", ("argo", "kfp-v1"))
def test_text_reaches_the_job_as_typed(theatre, format):
    env = {f"V{n}": text for n, text in enumerate(samples.AWKWARD_TEXT)}
    env |= {"WHOLE": "${note}", "PART": ' {"a": ${note}}\n  b\n'}
    file = job_file(theatre.folder, env=env, args=["${note}"], parameters={"note": "n"})
    note = ' it\'s "so": \\ #{a} ' if format == "argo" else "1.10"
    theatre.begin(theatre.load(file, format), note=note)
    [job] = theatre.started()
    found = {each["name"]: each.get("value", "") for each in trainer(job)["env"]}
    assert found == {name: text.replace("${note}", note) for name, text in env.items()}
    assert trainer(job)["args"] == [note]


@pytest.mark.parametrize(
    ("format", "name", "value"),
    [
        ("argo", "learning-rate", "1\n                    image: other"),
        ("argo", "learning-rate", "1\n"),
        ("argo", "workers", "010"),
        ("argo", "workers", "2\n"),
        ("argo", "workers", ""),
        ("kfp-v1", "learning_rate", "it's"),
    ],
)
def test_a_value_that_would_reshape_the_manifest_is_refused(theatre, format, name, value):
    with pytest.raises(StepFailed, match=f"the input {name.replace('_', '-')} must be"):
        theatre.load(MNIST, format)(**{name: value})
    assert theatre.all("PersistentVolumeClaim", "v1") == []


@pytest.mark.parametrize("format", FORMATS)
def test_text_around_an_input_does_not_make_it_a_number(theatre, format):
    args = ["1e-${e}", "+${e}", "1.${v}", "0${v}", "tru${t}"]
    file = job_file(theatre.folder, args=args, parameters={"e": 3, "v": 10, "t": "e"})
    theatre.begin(theatre.load(file, format))
    [job] = theatre.started()
    assert trainer(job)["args"] == ["1e-3", "+3", "1.10", "010", "true"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_awaited_claim_keeps_its_name_and_outlives_the_run(theatre, format):
    file = written(theatre.folder, samples.CLAIM)
    run = theatre.load(file, format, success="status.phase==Bound")
    run.stopped.set()
    with pytest.raises(StepFailed, match="waiting"):
        run()
    metadata = theatre.get(samples.CLAIM)["metadata"]
    assert not metadata.keys() & {"ownerReferences", "deletionTimestamp"}
    assert "delete" not in str(theatre.role["rules"])


def test_a_second_attempt_reattaches(theatre):
    run = theatre.load(job_file(theatre.folder))
    run.stopped.set()
    with pytest.raises(StepFailed, match="waiting"):
        run.execute("train", {})
    [job] = theatre.all("TFJob")
    theatre.set_status(job, "Succeeded", completionTime=TIME)
    run.execute("train", {})
    assert [each["metadata"]["uid"] for each in theatre.all("TFJob")] == [job["metadata"]["uid"]]


@pytest.mark.parametrize("format", FORMATS)
def test_a_stopped_run_deletes_its_job(theatre, format):
    run = theatre.load(job_file(theatre.folder), format)
    running = theatre.begin(run)
    theatre.started()
    run.stopped.set()
    assert isinstance(running.exception(60), StepFailed)
    assert theatre.all("TFJob") == []


def test_a_failure_shows_the_first_crash_and_keeps_the_job(theatre):
    run = theatre.load(job_file(theatre.folder, roles={"worker": 3}))
    running = theatre.begin(run)
    [job] = theatre.started()
    later = ended("peer is gone", 1, "2020-01-01T00:00:09Z")
    theatre.add_pods(job, later, ended("ValueError: bad shape", 2), {"state": {"running": {}}})
    theatre.set_status(job, "Created", "Failed", message="1 Worker replica(s) failed")
    assert isinstance(running.exception(60), StepFailed)
    for words in ("1 Worker replica(s) failed", "worker-1", "exit code 2", "ValueError: bad shape"):
        assert words in run.log[-1]
    assert len(theatre.all("TFJob")) == 1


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
def test_unusable_outputs_fail_the_run(theatre, message, words):
    running = theatre.begin(theatre.load(job_file(theatre.folder, outputs=["accuracy", "model"])))
    [job] = theatre.started()
    theatre.add_pods(job, *([] if message is None else [ended(message)]))
    theatre.set_status(job, "Succeeded", completionTime=TIME)
    assert words in str(running.exception(60))


@pytest.mark.parametrize(("option", "rate"), [("maximize", "0.01"), ("minimize", "1e-3")])
def test_a_sweep_passes_on_its_best_job(theatre, option, rate):
    running = theatre.begin(theatre.load(SWEEP, **{option: "accuracy"}))
    scores = {"0.1": float("nan"), "0.01": 0.9, "1e-3": "0.25"}
    for job in theatre.started(count=3):
        own = trainer(job)["args"][0].removeprefix("--learning-rate=")
        succeed(theatre, job, result(scores[own], f"/models/{own}"))
    outputs = running.result(60)
    assert (outputs["accuracy"], outputs["model"]) == (str(scores[rate]), f"/models/{rate}")
    assert json.loads(outputs["best_values"]) == {"args.learning-rate": rate}
    assert "NaN" in [each["outputs"]["accuracy"] for each in json.loads(outputs["sweep_results"])]


def test_long_names_stay_apart_and_within_the_service_limit(theatre):
    sweep = {"args.n": [1, 2]}
    file = job_file(theatre.folder, "a" * 35, sweep=sweep, roles={"worker": 11, "evaluator": 1})
    theatre.begin(theatre.load(file))
    for job in theatre.started(count=2):
        assert refusals(theatre.cluster, derived_services(job)) == []


@pytest.mark.parametrize("succeeds", [True, False])
@pytest.mark.parametrize(
    ("objects", "success"),
    [
        ([samples.PYTORCH_JOB], "Succeeded"),
        ([samples.JOBSET], "Completed"),
        ([samples.RUNTIME, samples.TRAIN_JOB], "Complete"),
    ],
    ids=["PyTorchJob", "JobSet", "TrainJob"],
)
def test_other_kinds_of_job(theatre, objects, success, succeeds):
    outputs = {"end": "{.status.conditions[1].type}"}
    running = theatre.begin(theatre.load(written(theatre.folder, *objects), outputs=outputs))
    kind = objects[-1]["kind"]
    [job] = theatre.started(kind, objects[-1]["apiVersion"])
    end = success if succeeds else "Failed"
    status = {"PyTorchJob": {"completionTime": TIME}, "JobSet": {"terminalState": end}}
    theatre.set_status(job, "Suspended=False", end, **status.get(kind, {}))
    assert running.result(60) == {"end": end} if succeeds else running.exception(60)
    assert len(theatre.all(kind, job["apiVersion"])) == 1
    for runtime in theatre.all("TrainingRuntime", samples.TRAINER):
        assert runtime["metadata"]["name"] == job["spec"]["runtimeRef"]["name"] != "wrapped"


@pytest.mark.parametrize(
    ("api", "like", "end"),
    [("jobset", samples.JOBSET, "Completed"), ("trainjob", samples.TRAIN_JOB, "Complete")],
)
def test_a_job_file_in_another_api_gives_its_outputs(theatre, api, like, end):
    spec = {"roles": {"chief": 1, "worker": 2}, "outputs": ["accuracy"], "args": ["${p}"]}
    file = job_file(theatre.folder, "a" * 30, parameters={"p": "q"}, **spec)
    running = theatre.begin(theatre.load(file, api=api))
    [job] = theatre.started(like["kind"], like["apiVersion"])
    assert len(job["metadata"]["name"]) <= 46
    pod = samples.manifest("v1", "Pod", **samples.template("tensorflow"))
    pod["metadata"]["labels"] = {
        "jobset.sigs.k8s.io/jobset-name": job["metadata"]["name"],
        "jobset.sigs.k8s.io/replicatedjob-name": "chief",
        "batch.kubernetes.io/job-completion-index": "0",
    }
    theatre.add_pod(pod, ended(result(0.5)))
    theatre.set_status(job, end, terminalState=end)
    assert running.result(60) == {"accuracy": "0.5"}


@pytest.mark.parametrize("phase", ["Succeeded", "Failed", "Running"])
def test_any_object_with_its_own_conditions(theatre, phase):
    file = written(theatre.folder, samples.SETTINGS, samples.POD)
    run = theatre.load(file, **samples.POD_OPTIONS)
    running = theatre.begin(run)
    [pod] = theatre.started("Pod", "v1")
    assert theatre.get(samples.SETTINGS)
    theatre.set_status(pod, "Done", phase=phase)
    if phase == "Running":
        run.stopped.set()
    if phase == "Succeeded":
        assert running.result(60) == {"note": "as scripted", "end-phase": "Succeeded"}
    else:
        assert isinstance(running.exception(60), StepFailed)
    assert len(theatre.all("Pod", "v1")) == (phase != "Running")


def test_the_garbage_collector_takes_the_job_only_with_its_workflow(theatre, cluster):
    cluster.start_garbage_collector()
    storage = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi", "storageClass": "a"}}
    run = theatre.load(job_file(theatre.folder, storage=storage))
    theatre.begin(run)
    [job] = theatre.started()
    # What `uid: {{workflow.uid}}` comes to under Kubeflow Pipelines, which puts its run id there.
    owner = job["metadata"]["ownerReferences"][0] | {"uid": "00000000-0000-4000-8000-000000000000"}
    metadata = {"name": "hand-written", "ownerReferences": [owner]}
    doomed = theatre.create(
        {key: job[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata}
    )
    eventually(lambda: not theatre.get(doomed), "the hand-written job to vanish")
    assert theatre.get(job)
    theatre.delete(run.live)
    eventually(lambda: not theatre.get(job), "the job to go with its workflow")
    assert len(theatre.all("PersistentVolumeClaim", "v1")) == 1
    cluster.stop("kube-controller-manager")
