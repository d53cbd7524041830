"""A converted job ends under the JobSet controller as the TFJob would."""

from tests.jobset.jobs import converted, role, tfjob
from tests.support import jobs
from tests.support.cluster import eventually


def workers(script, count=1, restart=None):
    return role(count, restart, command=["sh", "-c", script])


def started(live, job):
    return live.create(*converted(job)[0])


def why_it_failed(live, jobset):
    assert live.ending(jobset) == "Failed"
    conditions = [c for job in live.all("Job") for c in job["status"].get("conditions", [])]
    return {each["reason"] for each in conditions if each["type"] == "Failed"}


def test_worker_0_decides_and_the_other_pods_are_stopped(live):
    first_ends = workers('[ "$JOB_COMPLETION_INDEX" = 0 ] || sleep 600', 2)
    jobset = started(live, tfjob({"Worker": first_ends, "PS": workers("sleep 600")}))
    assert live.ending(jobset) == "Succeeded"
    eventually(
        lambda: [pod["status"]["phase"] for pod in live.all("Pod")] == ["Succeeded"],
        "the other pods to go",
    )


def test_another_worker_can_fail_the_job_but_not_finish_it(live):
    script = 'case "$JOB_COMPLETION_INDEX" in 0) sleep 600;; 2) sleep 3; exit 1;; esac'
    jobset = started(live, tfjob({"Worker": workers(script, 3)}))
    assert live.ending(jobset) == "Failed"


def test_exit_codes_from_128_are_retried_and_lower_ones_fail(live):
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    live.create(claim | {"spec": size})
    worker = role(
        restart="ExitCode",
        pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]},
        command=["sh", "-c", "echo >>/data/tries; exit `expr 129 - $(wc -l </data/tries)`"],
        volumeMounts=[{"name": "data", "mountPath": "/data"}],
    )
    assert why_it_failed(live, started(live, tfjob({"Worker": worker}))) == {"PodFailurePolicy"}
    assert (live.claim_folder("data") / "tries").read_text() == "\n\n"


def test_the_deadline_has_a_timer(live):
    job = tfjob({"Worker": workers("sleep 600")}, run={"activeDeadlineSeconds": 1})
    assert why_it_failed(live, started(live, job)) == {"DeadlineExceeded"}


def test_single_node_storage_keeps_the_pods_on_one_node(live):
    for name in "abc":
        live.add_node(name)
    manifests = jobs.generated(
        """
        command: [sleep, "600"]
        roles: {chief: 1, worker: 3}
        storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}
        """
    )
    live.create(*converted(*manifests.objects)[0])
    assert len({pod["spec"]["nodeName"] for pod in live.running_pods(4)}) == 1
