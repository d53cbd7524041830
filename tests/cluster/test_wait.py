import pytest

from tests.cluster.stage import claim, manifest, step, template, tfjob
from tfgen.cluster import JobFailed, LaunchError
from tfgen.cluster.waiting import wait_for


@pytest.mark.parametrize(
    ("target", "goal"),
    [
        ("tfjob/mnist", "Running"),
        ("TFJob/mnist", "condition=running"),
        ("tfjobs.kubeflow.org/mnist", "Suspended=False"),
    ],
)
def test_a_condition_is_awaited_however_it_is_spelt(stage, target, goal):
    stage.create(tfjob())
    run = stage.start(wait_for, target, goal)
    stage.hear("waiting")
    assert not run.done()
    stage.set_status(tfjob(), "Created", "Suspended=False", "Running")
    assert run.result(40)["metadata"]["name"] == "mnist"


def test_succeeded_means_each_kinds_own_success(stage):
    stage.create(step("fetch"))
    stage.set_status(step("fetch"), "Complete")
    assert wait_for("job/fetch")["kind"] == "Job"


def test_a_job_that_has_ended_otherwise_ends_the_wait(stage):
    stage.create(tfjob())
    stage.set_status(tfjob(), "Running=False", "Succeeded")
    with pytest.raises(JobFailed, match="has finished, so it will not reach `Failed`"):
        wait_for("tfjob/mnist", "Failed")
    stage.set_status(tfjob(), "Succeeded", "Failed", message="a worker failed")
    with pytest.raises(JobFailed, match="failed: Scripted: a worker failed"):
        wait_for("tfjob/mnist", "Succeeded")
    assert wait_for("tfjob/mnist", "Failed")


def test_other_kinds_are_found_by_discovery_and_phases_count(stage):
    stage.create(claim())
    run = stage.start(wait_for, "pvc/data", "Bound")
    stage.patch(claim(), {"status": {"phase": "Bound"}}, "/status")
    assert run.result(40)["kind"] == "PersistentVolumeClaim"
    assert wait_for("crd/tfjobs.kubeflow.org", "Established")
    pod = stage.create(manifest("v1", "Pod", "p", **template()))
    stage.patch(pod, {"status": {"phase": "Failed", "reason": "Evicted"}}, "/status")
    with pytest.raises(JobFailed, match="Pod/p failed: Evicted"):
        wait_for("po/p", "Ready")


def test_a_condition_about_an_older_spec_does_not_count(stage):
    labels = {"app": "board"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": template()["spec"]["containers"]}}
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    board = stage.create(manifest("apps/v1", "Deployment", "board", spec=spec))
    stage.set_status(board, "Available", observedGeneration=1)
    assert wait_for("deploy/board", "Available")
    stage.patch(board, {"spec": {"replicas": 2}})
    with pytest.raises(LaunchError, match="timed out"):
        wait_for("deployments.apps/board", "Available", timeout=0)


def test_a_timeout_leaves_the_object(stage):
    stage.create(tfjob())
    stage.set_status(tfjob(), "Created")
    with pytest.raises(LaunchError, match=r"timed out after 1 s .* it has Created=True"):
        wait_for("tfjob/mnist", timeout=1)
    assert stage.get(tfjob())


def test_a_timeout_holds_while_the_server_is_down(stage, proxy):
    proxy.faults = {"GET": [503] * 1000}
    with pytest.raises(LaunchError, match="does not answer: 503"):
        stage.start(wait_for, "tfjob/mnist", timeout=1).result(40)


def test_deletion_ends_one_wait_and_fails_another(stage):
    stage.create(tfjob())
    for_deletion = stage.start(wait_for, "tfjob/mnist", "delete")
    stage.hear("waiting")
    stage.lines.clear()
    for_success = stage.start(wait_for, "tfjob/mnist")
    stage.hear("waiting")
    stage.delete(tfjob())
    assert for_deletion.result(40) is None
    with pytest.raises(JobFailed, match="was deleted before it reached `Succeeded`"):
        for_success.result(40)


@pytest.mark.parametrize(
    ("target", "goal", "message"),
    [
        ("tfjob/absent", "Succeeded", "there is no TFJob/absent in the namespace `test-"),
        ("widget/w", "Ready", "no kind `widget`\n  fix: .*CRD"),
        ("mnist", "Ready", "is not KIND/NAME"),
        ("tfjob/mnist", "jsonpath={.status}", "is not a condition"),
    ],
)
def test_what_cannot_be_awaited_says_why(stage, target, goal, message):
    with pytest.raises(LaunchError, match=message):
        wait_for(target, goal)
