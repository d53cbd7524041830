"""`submit` under the real controllers, when pods are taken away and when they crash."""

import pytest

import tfgen
from tests.cluster.stage import in_background, tfjob
from tests.support.cluster import eventually
from tests.support.cluster.namespace import slow_to_stop

DATA = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
TRAIN = ["sh", "-c", "trap '' TERM; until [ -e /data/go ]; do sleep 0.2; done"]


def submitted(job_file, lines, retries, **options):
    spec = {"command": TRAIN, "storage": DATA, "podTemplate": slow_to_stop(20)}
    file = job_file(roles={"worker": 2}, run={"retries": retries}, **spec)
    return in_background(tfgen.submit, file, wait=True, report=lines.append, **options)


def pods_of_restart(live, number):
    def annotations():
        return (live.get(tfjob()) or tfjob())["metadata"].get("annotations", {})

    eventually(lambda: annotations().get("tfgen.dev/restarts") == str(number), "the restart")
    return live.running_pods(2)


def test_a_job_starts_again_after_an_eviction_and_after_a_short_suspension(live, job_file):
    run = submitted(job_file, lines := [], retries=2)
    live.evict(live.running_pods(2)[1])
    pods_of_restart(live, 1)
    live.patch(tfjob(), {"spec": {"runPolicy": {"suspend": True}}})
    eventually(lambda: "Suspended" in str(live.get(tfjob())["status"]), "the suspension")
    live.patch(tfjob(), {"spec": {"runPolicy": {"suspend": False}}})
    pods_of_restart(live, 2)
    (live.claim_folder("mnist-data") / "go").touch()
    assert run.result(300).jobs[0].state == "Succeeded"
    said = "TFJob/mnist: a pod was evicted or deleted; starting the job again (retry 2 of 2)"
    assert said in lines


@pytest.mark.parametrize(("api", "retries"), [("tfjob", 0), ("tfjob", 1), ("trainjob", 0)])
def test_with_no_retry_left_the_report_says_evicted(live, job_file, api, retries):
    run = submitted(job_file, lines := [], retries, api=api)
    pods = live.running_pods(2)
    eventually(lambda: any("Running; 2 worker pods active" in line for line in lines), "two pods")
    live.evict(pods[1])
    if retries:
        live.evict(pods_of_restart(live, 1)[0])
    with pytest.raises(tfgen.JobFailedError, match=r"\n  .*pod.* was evicted.*\n  fix: "):
        run.result(300)
    if api == "trainjob":
        started = next(i for i, line in enumerate(lines) if "active" in line)
        assert not any("waiting for its controller" in line for line in lines[started:])


def test_a_job_that_fails_on_its_own_never_runs_twice(live, job_file):
    """With this TTL, the operator deletes the job before it has written the failure."""
    file = job_file(command=["sh", "-c", "exit 3"], run={"retries": 1, "ttl": "0s"})
    lines = []
    for _ in range(2):
        with pytest.raises(tfgen.JobFailedError, match="reached the specified backoff") as caught:
            tfgen.submit(file, wait=True, run_id="7", report=lines.append)
        assert "evicted" not in str(caught.value)
        assert live.all("TFJob") == []
    assert lines.count("TFJob/mnist-7: created") == 1


@pytest.mark.parametrize("api", ["tfjob", "jobset"])
def test_the_crash_is_reported_though_its_pod_goes_with_the_last_retry(live, job_file, api):
    # Its second crash waits until the first has been seen, however slow the machine is.
    script = "echo bad shape; [ -e /data/crashed ] || { touch /data/crashed; exit 4; }"
    script += "; until [ -e /data/go ]; do sleep 0.2; done; exit 4"
    file = job_file(command=["sh", "-c", script], storage=DATA, run={"retries": 1})
    run = in_background(tfgen.submit, file, wait=True, api=api, report=(lines := []).append)
    eventually(lambda: any("exited with code 4" in line for line in lines), "the first crash")
    (live.claim_folder("mnist-data") / "go").touch()
    with pytest.raises(tfgen.JobFailedError, match=r"code 4 \(Error\):\n +\| bad shape"):
        run.result(300)
    eventually(lambda: not live.all("Pod"), "the pod to go")
    found = tfgen.status("mnist")
    assert found.reason.endswith("exited with code 4 (Error)")
    assert (found.fix, list(tfgen.logs("mnist"))) == ("Read `tfgen logs mnist`.", ["bad shape"])


def test_an_exit_code_that_is_not_retried_does_not_pass_for_an_eviction(live):
    job = tfjob(workers=1, backoffLimit=4)
    worker = job["spec"]["tfReplicaSpecs"]["Worker"]
    worker["restartPolicy"] = "ExitCode"
    worker["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "exit 3"]
    with pytest.raises(tfgen.JobFailedError, match="exited with code 3"):
        tfgen.submit(job, wait=True, report=(lines := []).append)
    assert lines.count("TFJob/mnist: created") == 1
