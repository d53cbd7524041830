"""Creating, reattaching and ending, against the real API server."""

from types import SimpleNamespace

import pytest

from tests.cluster.stage import TIME, claim, ended, manifest, named, step, template, tfjob
from tfgen.cluster import JobFailed, LaunchError, launch, launch_object, stop
from tfgen.cluster.pods import LogReader
from tfgen.workloads.lifecycle import clock_start


def failure(future):
    with pytest.raises(JobFailed) as caught:
        future.result(40)
    return str(caught.value)


def test_progress_is_shown_by_role_until_success(stage):
    run = stage.start(launch, [tfjob()])
    counts = {"Worker": {"active": 2, "failed": 1}, "PS": {"active": 1}}
    stage.set_status(tfjob(), "Created", "Running", replicaStatuses=counts)
    stage.hear("TFJob/mnist: Running; 1 ps pod active; 2 worker pods active, 1 failed")
    stage.set_status(tfjob(), "Created", "Restarting")
    stage.hear("Restarting")
    assert not run.done()
    stage.set_status(tfjob(), "Created", "Suspended=False", "Running=False", "Succeeded")
    assert [(job.name, job.namespace) for job in run.result(40).jobs] == [
        ("mnist", stage.namespace)
    ]


def test_a_pod_that_cannot_start_says_why(stage):
    waiting = {"reason": "ImagePullBackOff", "message": "no such image"}
    stage.add_pods(tfjob(), {"state": {"waiting": waiting}})
    run = stage.start(launch, [tfjob()])
    stage.hear("pod mnist-worker-0 waits: ImagePullBackOff: no such image")
    stage.delete(tfjob())
    assert failure(run) == "TFJob/mnist was deleted before it finished"
    assert "  fix: Check the image's name, and the pull secret." in stage.lines


def test_failure_shows_the_condition_and_the_first_pod_to_fail(stage, proxy):
    proxy.logs["mnist-worker-1"] = [f"line {number}" for number in range(100)]
    stage.add_pods(tfjob(), ended(code=1, at="2020-01-01T00:00:09Z"), ended(code=137))
    run = stage.start(launch, [tfjob()])
    stage.set_status(tfjob(), "Created", "Succeeded", "Failed", message="1 Worker failed")
    assert failure(run).splitlines() == [
        "TFJob/mnist failed: Scripted: 1 Worker failed",
        "  pod mnist-worker-1, container tensorflow, exited with code 137 (Error):",
        *(f"    | line {number}" for number in range(70, 100)),
    ]
    assert stage.get(tfjob())


def test_a_restarted_container_with_no_log_shows_its_termination_message(stage, proxy):
    stage.add_pods(tfjob(), {"lastState": ended("ValueError: shapes", code=1)["state"]})
    run = stage.start(launch, [tfjob()])
    stage.set_status(tfjob(), "Failed")
    assert "| ValueError: shapes" in failure(run)
    assert proxy.log_queries[-1]["previous"] == "true"


def test_logs_are_followed_once_each_and_to_the_end(stage, proxy):
    proxy.logs["mnist-worker-0"] = log = ["epoch 1"]
    stage.add_pods(tfjob(), {"state": {"running": {}}})
    run = stage.start(launch, [tfjob()], logs=True)
    stage.hear("epoch 1")
    log += ["epoch 2", "epoch 2"]
    stage.set_status(tfjob(), "Succeeded")
    run.result(40)
    shown = [line for line in stage.lines if "epoch" in line]
    assert shown == [f"[mnist-worker-0] {line}" for line in log]


def test_a_complaint_of_the_kubelet_does_not_end_the_log():
    replies = ["unable to retrieve container logs for containerd://1", "2030-01-01T00:00:00Z one\n"]
    reader = LogReader(SimpleNamespace(text=lambda path, **query: replies.pop(0)))
    pod = template() | {"metadata": {"name": "pod", "namespace": "team", "uid": "1"}}
    assert [reader.new_lines(pod), reader.new_lines(pod)] == [[], ["one"]]


def test_the_timeout_deletes_the_job_and_spares_its_claim(stage):
    run = stage.start(launch, [claim(), tfjob()], timeout=1)
    assert failure(run) == "TFJob/mnist timed out after 1 s and was deleted"
    assert not stage.get(tfjob())
    assert "ownerReferences" not in stage.get(claim())["metadata"]


def test_the_jobs_own_deadline_is_enforced(stage):
    assert "timed out after 1 s" in failure(stage.start(launch, [tfjob(activeDeadlineSeconds=1)]))


@pytest.mark.parametrize("policy", [{"suspend": True}, {"schedulingPolicy": {"queue": "team-a"}}])
def test_a_queued_job_is_never_deleted_as_timed_out(stage, policy):
    job = tfjob(activeDeadlineSeconds=1, **policy)
    if "suspend" in policy:
        job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "team-a"}
    assert failure(stage.start(launch, [job], timeout=3)) == (
        "TFJob/mnist timed out after 3 s while queued or suspended, and was left as it is"
    )
    assert "TFJob/mnist: it waits in the queue `team-a`" in stage.lines
    run = stage.start(launch, [job])
    stage.patch(job, {"spec": {"runPolicy": {"suspend": False}}})
    stage.set_status(job, "Running", startTime=TIME)
    assert failure(run) == "TFJob/mnist timed out after 1 s and was deleted"


def test_the_clock_starts_when_the_job_does_and_counts_earlier_tries():
    job = tfjob()
    job["metadata"]["creationTimestamp"] = TIME
    created = 1577836800
    assert clock_start(job) == created
    job["status"] = {"startTime": "2020-01-01T00:10:00Z"}
    assert clock_start(job) == created + 600
    job["metadata"]["annotations"] = {"tfgen.dev/seconds-used": "45"}
    assert clock_start(job) == created + 555


def test_a_finished_job_is_not_timed_out(stage):
    launch([tfjob()], wait=False)
    stage.set_status(tfjob(), "Succeeded")
    assert launch([tfjob()], timeout=0).outputs == {}
    assert stage.get(tfjob())


def test_a_job_removed_as_soon_as_it_succeeds_has_succeeded(stage):
    run = stage.start(launch, [tfjob()])
    stage.set_status(tfjob(), "Running")
    stage.hear("Running")
    stage.set_status(tfjob(), "Succeeded")
    stage.delete(tfjob())
    assert run.result(40).outputs == {}


@pytest.mark.parametrize("end", ["Failed", "Succeeded"])
def test_a_run_does_not_train_again_once_the_ttl_has_removed_its_job(stage, end):
    job, live = tfjob(outputs="loss", ttlSecondsAfterFinished=60), tfjob("mnist-7")
    first = stage.start(launch, [job], run_id="7")
    stage.add_pods(live, ended('{"loss": 2}'))
    stage.set_status(live, end)
    first.exception(40)
    stage.delete(live)
    second = stage.start(launch, [job], run_id="7")
    if end == "Failed":
        assert failure(second) == failure(first)
    else:
        assert second.result(40).outputs == {"loss": 2}
    assert not stage.get(live)


def test_a_job_that_was_deleted_before_its_ttl_trains_again(stage):
    job, live = tfjob(ttlSecondsAfterFinished=2**31 - 1), tfjob("mnist-7")
    first = stage.start(launch, [job], run_id="7")
    stage.set_status(live, "Failed")
    failure(first)
    stage.delete(live)
    launch([job], run_id="7", wait=False)
    assert stage.get(live)


def test_a_volume_is_reserved_for_its_claim_and_freed_for_the_next(stage):
    spec = claim()["spec"] | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/unused"}}
    del spec["resources"]
    volume = manifest("v1", "PersistentVolume", stage.namespace, spec=spec)
    volume["metadata"]["labels"] = {"tfgen.dev/storage": "data"}
    own = claim() | {"spec": claim()["spec"] | {"volumeName": stage.namespace}}
    launch([volume, own, tfjob()], wait=False)
    reserved = {"name": "data", "namespace": stage.namespace}
    assert stage.get(volume)["spec"]["claimRef"] == reserved
    stage.patch(volume, {"spec": {"claimRef": {"uid": "of-a-deleted-claim"}}})
    stage.patch(volume, {"status": {"phase": "Released"}}, "/status")
    launch([volume, own, tfjob()], wait=False)
    assert stage.get(volume)["spec"]["claimRef"] == reserved


def test_a_different_spec_is_refused_before_anything_changes(stage):
    launch([tfjob(backoffLimit=3)], wait=False)
    with pytest.raises(LaunchError, match='image is "trainer:1" there and "trainer:2" here'):
        launch([claim(), tfjob(image="trainer:2", backoffLimit=3)], wait=False)
    with pytest.raises(LaunchError, match="already exists with a different spec"):
        launch([tfjob()], wait=False)
    assert not stage.get(claim())


def test_changes_by_a_queue_do_not_prevent_reattaching(stage):
    launch([tfjob(suspend=True)], wait=False)
    stage.patch(tfjob(), {"spec": {"runPolicy": {"suspend": False, "backoffLimit": 9}}})
    stage.start(launch, [tfjob(suspend=True)], wait=False).result(40)
    assert stage.lines == ["TFJob/mnist: exists already; reattached"]


def test_a_job_that_kubectl_made_is_compared_field_by_field(stage):
    job = manifest("batch/v1", "Job", "plain", spec={"template": template()})
    container = job["spec"]["template"]["spec"]["containers"][0]
    container |= {"resources": {"limits": {"cpu": "0.5"}}, "args": []}
    stage.create(job)
    assert launch([job], wait=False).jobs[0].name == "plain"
    container["resources"]["limits"]["cpu"] = "2"
    with pytest.raises(LaunchError, match='cpu is "500m" there and "2" here'):
        launch([job], wait=False)


def test_claims_are_kept_and_other_companions_updated(stage):
    code = manifest("v1", "ConfigMap", "code", data={"train.py": "old", "gone.py": ""})
    launch([claim("1Gi"), code, tfjob()], run_id="1", wait=False)
    new = {"train.py": "print('\U0001f680')"}
    launch([claim("9Gi"), code | {"data": new}, tfjob()], run_id="2", wait=False)
    assert stage.names(tfjob()) == ["mnist-1", "mnist-2"]
    assert stage.get(claim())["spec"]["resources"]["requests"]["storage"] == "1Gi"
    assert stage.get(code)["data"] == new


def test_prepare_steps_run_in_order_and_only_once(stage):
    objects = [step("fetch"), step("convert"), tfjob()]
    run = stage.start(launch, objects, wait=False)
    stage.hear("Job/fetch: waiting")
    assert stage.names(step("any")) == ["fetch"]
    stage.set_status(step("fetch"), "Complete")
    stage.hear("Job/convert: waiting")
    assert not stage.get(tfjob())
    stage.set_status(step("convert"), "Complete")
    assert [job.name for job in run.result(40).jobs] == ["mnist"]
    stage.delete(step("fetch"))
    stage.start(launch, objects, wait=False).result(40)


def test_a_failed_step_ends_the_run(stage):
    run = stage.start(launch, [step("fetch"), tfjob()])
    stage.set_status(step("fetch"), "Failed", message="backoff limit")
    assert failure(run) == "Job/fetch failed: Scripted: backoff limit"
    assert not stage.get(tfjob())


def test_stop_deletes_only_what_still_runs(stage):
    objects = [claim(), tfjob("done"), tfjob("busy")]
    launch(objects, run_id="1", wait=False)
    stage.set_status(tfjob("done-1"), "Succeeded")
    stop([*objects, step("never-started")], run_id="1")
    assert stage.names(tfjob()) == ["done-1"]
    assert stage.get(claim())


def test_any_object_runs_until_the_caller_is_content(stage):
    flag = manifest("v1", "ConfigMap", "flag")
    run = stage.start(launch_object, flag, lambda live: "data" in live, run_id="1")
    stage.patch(named(flag, "flag-1"), {"data": {"state": "done"}})
    assert run.result(40)["data"] == {"state": "done"}


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        ([claim()], {}, "there is no job to submit"),
        ([tfjob(typo=1)], {}, 'cannot create TFJob/mnist: .*unknown field "spec.runPolicy.typo"'),
        ([tfjob()], {"namespace": "absent"}, "not found\n  fix: Create the namespace"),
        ([tfjob(outputs="loss")], {"maximize": "auc"}, "no output `auc`.*\n.*now has: loss"),
        (
            [tfjob() | {"metadata": {"name": "mnist", "namespace": "a"}}],
            {"namespace": "b"},
            "names the namespace `a`, but `b`",
        ),
    ],
)
def test_a_run_that_cannot_start_says_why(stage, objects, options, message):
    with pytest.raises(LaunchError, match=message):
        launch(objects, **options)
