"""`tfgen submit`, `tfgen wait` and their Python functions, from job files."""

import json
import signal

import pytest

from tests.cluster.stage import claim, ended, invoke, manifest, step, tfjob
from tests.jobset.controllers import derived_pods, jobsets
from tests.support.cluster import eventually
from tests.support.programs import started, tfgen
from tfgen.api.submit import JobFailedError, seconds, submit, wait
from tfgen.cluster import KINDS
from tfgen.documents import Source, parse, to_yaml


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_launcher_that_is_killed_and_started_again_has_one_job(stage, job_file, how):
    arguments = ["submit", job_file(outputs=["accuracy"]), "--wait", "--run-id", "42"]
    with started("tfgen", *arguments) as first:
        try:
            assert any("waiting for its controller" in line for line in first.stderr)
        finally:
            first.send_signal(how)
        last_words = first.stderr.read()
    assert "Traceback" not in last_words
    assert ("still running: TFJob/mnist-42" in last_words) == (how != signal.SIGKILL)
    job = stage.get(tfjob("mnist-42"))
    stage.succeed(job, '{"accuracy": 0.93}')
    second = invoke(*arguments)
    assert (second.exit_code, second.stdout) == (0, '{"accuracy": 0.93}\n')
    assert "TFJob/mnist-42: exists already; reattached" in second.stderr
    assert stage.names(job) == ["mnist-42"]
    assert stage.get(job)["metadata"]["uid"] == job["metadata"]["uid"]


def test_submit_prints_what_wait_takes_and_a_failure_exits_with_1(stage, job_file):
    submitted = invoke("submit", job_file(), "--set", "roles.worker=3")
    assert (submitted.exit_code, submitted.stdout) == (0, "tfjob/mnist\n")
    assert stage.get(tfjob())["spec"]["tfReplicaSpecs"]["Worker"]["replicas"] == 3
    stage.set_status(tfjob(), "Created", "Failed", message="out of memory")
    assert invoke("wait", "tfjob/mnist", "--for", "Created").exit_code == 0
    waited = tfgen("wait", "tfjob/mnist", "--for", "Succeeded")
    assert (waited.returncode, waited.stdout) == (1, "")
    assert "tfgen: error: TFJob/mnist failed: Scripted: out of memory" in waited.stderr
    with pytest.raises(JobFailedError):
        wait("tfjob/mnist")


def test_manifests_are_taken_too_and_checked_first(stage, tmp_path):
    path = tmp_path / "manifests.yaml"
    path.write_text(to_yaml([claim(), tfjob(cleanPodPolicy="Sometimes")]))
    refused = invoke("submit", path)
    assert (refused.exit_code, stage.get(claim())) == (1, None)
    assert "manifests.yaml:" in refused.stderr
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [claim(), tfjob()]}))
    assert invoke("submit", path).stdout == "tfjob/mnist\n"


def test_a_sweep_prepares_once_and_gives_the_best_jobs_outputs(stage, job_file):
    path = job_file(
        storage={"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}},
        prepare=[{"name": "fetch", "command": ["true"]}],
        outputs=["loss", "model"],
        sweep={"args.rate": ["0.1", "0.01"]},
    )
    run = stage.start(submit, path, run_id="7", minimize="loss")
    stage.set_status(step("mnist-fetch-7"), "Complete")
    eventually(lambda: len(stage.names(tfjob())) == 2, "both jobs")
    for name in stage.names(tfjob()):
        job = stage.get(tfjob(name))
        rate = json.loads(job["metadata"]["annotations"]["tfgen.dev/sweep-values"])["args.rate"]
        stage.succeed(job, json.dumps({"loss": float(rate), "model": f"gs://m/{rate}"}))
    outcome = run.result(40)
    assert outcome.outputs == {"loss": 0.01, "model": "gs://m/0.01"}
    assert outcome.best.values == {"args.rate": "0.01"}
    assert stage.names(claim()) == ["mnist-data"]
    assert not any("kubectl apply" in line for line in stage.lines)


@pytest.mark.parametrize("kind", ["JobSet", "TrainJob"])
def test_the_other_apis_give_outputs_and_time_out(stage, job_file, kind):
    path = job_file(roles={"chief": 1, "worker": 1}, outputs=["loss"])
    run = stage.start(submit, path, api=kind.lower(), run_id="7", wait=True)
    objects = [stage.appears(manifest(KINDS[kind].api_version, kind, "mnist-7"))]
    if kind == "TrainJob":
        objects.append(stage.get(objects[0] | {"kind": "TrainingRuntime"}))
    for (role, _), pod in derived_pods(jobsets(objects)[0]).items():
        stage.add_pod(pod, ended(json.dumps({"loss": role})))
    stage.set_status(objects[0], KINDS[kind].success)
    assert run.result(40).outputs == {"loss": "chief"}
    with pytest.raises(JobFailedError, match="timed out after 1 s and was deleted"):
        submit(job_file(run={"timeout": 1}), api=kind.lower(), wait=True)


def test_the_role_is_printed_with_no_cluster(job_file):
    result = invoke("submit", job_file(), "--print-role", "-n", "ml")
    [role] = (each.data for each in parse(Source("", result.stdout)))
    assert (role["kind"], role["metadata"]["namespace"]) == ("Role", "ml")
    assert [rule["resources"][0] for rule in role["rules"]] == [
        *("events", "pods", "pods/log", "tfjobs")
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("submit job.yaml --run-id {{workflow.uid}}", "placeholder that nothing replaced"),
        ("submit job.yaml --timeout soon", "`soon` is not a duration"),
        ("submit job.yaml --maximize a --minimize b", "exclude each other"),
        ("wait mnist", "is not KIND/NAME"),
        ("wait tfjob/mnist --for condition=", "is not a condition"),
        ("wait tfjob/mnist --timeout -1", "is not a duration"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, message):
    result = invoke(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_durations():
    assert [seconds(each) for each in (None, 2.5, "90", "1H30m", "1d")] == [
        None,
        2.5,
        90,
        5400,
        86400,
    ]
