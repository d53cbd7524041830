"""A server that is overloaded, restarted, absent or not set up."""

import pytest

from tests.cluster.stage import claim, in_background, manifest, tfjob
from tests.support.cluster import eventually, free_port
from tfgen.cluster import JobFailed, LaunchError, launch
from tfgen.cluster import client as cluster_module


def test_429_and_5xx_are_outlasted_and_a_lost_reply_makes_no_second_job(stage, proxy):
    proxy.faults = {"GET": [429, 503], "POST": [500, "lose-reply"], "PATCH": [502, "drop"]}
    job = tfjob() | {"metadata": {"generateName": "mnist-"}}
    outcome = stage.start(launch, [manifest("v1", "ConfigMap", "c"), job], wait=False).result(40)
    assert not any(proxy.faults.values())
    assert stage.names(job) == [outcome.jobs[0].name]


def test_broken_watches_are_resumed(stage, proxy):
    proxy.faults = {"WATCH": ["expired", 410, "drop", "cut", 429, 500]}
    run = stage.start(launch, [tfjob()])
    eventually(lambda: not proxy.faults["WATCH"], "every fault to be met")
    stage.set_status(tfjob(), "Succeeded")
    assert run.result(40).jobs[0].name == "mnist"


def test_a_deletion_just_before_the_watch_opens_is_seen(stage):
    def delete_at_once(line):
        if line == "TFJob/mnist: waiting for its controller":
            stage.delete(tfjob())

    run = in_background(launch, [tfjob()], report=delete_at_once)
    with pytest.raises(JobFailed, match="was deleted before it finished"):
        run.result(40)


def test_deletion_is_seen_with_no_watch_at_all(stage, proxy):
    proxy.faults = {"WATCH": ["drop"] * 1000}
    run = stage.start(launch, [tfjob()])
    stage.hear("created")
    stage.delete(tfjob())
    with pytest.raises(JobFailed, match="was deleted before it finished"):
        run.result(40)


def test_a_timeout_stops_the_job_through_errors(stage, proxy):
    proxy.faults = {"DELETE": [503, "lose-reply"]}
    with pytest.raises(JobFailed, match="timed out after 0 s and was deleted"):
        launch([tfjob()], timeout=0)
    assert not stage.get(tfjob())


def test_a_missing_crd_is_found_before_anything_is_created(stage, proxy):
    proxy.faults = {"GET": [None, 404]}
    message = r"does not serve TFJob \(kubeflow.org/v1\)\n  fix: Install the Kubeflow Training"
    with pytest.raises(LaunchError, match=message):
        launch([claim(), tfjob()])
    with pytest.raises(LaunchError, match=r"does not serve Widget .*\n  fix: Install its CRD"):
        launch([claim(), manifest("example.com/v1", "Widget", "w"), tfjob()])
    assert not stage.get(claim())


def test_a_server_that_never_answers_is_named(stage, kubeconfig, monkeypatch):
    monkeypatch.setattr(cluster_module, "FIRST_CONTACT_PATIENCE", 0)
    port = free_port()
    kubeconfig.write_text(kubeconfig.read_text().replace(f":{stage.cluster.port}", f":{port}"))
    with pytest.raises(LaunchError, match=f"server at https://127.0.0.1:{port} does not answer"):
        launch([tfjob()])


def test_a_busy_quota_does_not_pass_for_a_claim_that_exists(stage, proxy):
    message = 'Operation cannot be fulfilled on resourcequotas "disk": the object has been modified'
    proxy.faults = {"POST": [{"code": 409, "reason": "Conflict", "message": message}] * 2}
    launch([claim(), tfjob()], wait=False)
    assert stage.get(claim())


def test_an_unknown_field_that_the_server_answers_with_500_is_final(stage):
    version, spec = "trainer.kubeflow.org/v1alpha1", {"mlPolicy": {"numNode": 2}}
    run = stage.start(launch, [manifest(version, "TrainingRuntime", "typo", spec=spec), tfjob()])
    with pytest.raises(LaunchError, match=r"cannot apply TrainingRuntime/typo: .*numNode"):
        run.result(40)
    assert stage.lines == []


def test_many_jobs_share_one_watch_and_one_line_about_an_outage(stage, proxy):
    jobs = [tfjob(f"try-{number}") for number in range(40)]
    run = stage.start(launch, jobs)
    stage.hear("TFJob/try-39: waiting")
    proxy.faults = {"GET": [503] * 4}
    eventually(lambda: not proxy.faults["GET"], "the outage")
    for job in jobs:
        stage.set_status(job, "Succeeded")
    assert len(run.result(90).jobs) == 40
    assert sum("trying again" in line for line in stage.lines) == 1
    assert proxy.watches <= 3  # each but the first lasts a minute


def test_a_run_that_stops_partway_says_which_jobs_still_run(stage):
    run = stage.start(launch, [tfjob("a"), tfjob("b"), tfjob("c", typo=1), tfjob("d")])
    with pytest.raises(LaunchError, match="cannot create TFJob/c"):
        run.result(40)
    assert "still running: TFJob/a, TFJob/b" in stage.lines
