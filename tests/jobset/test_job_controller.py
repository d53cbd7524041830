"""The derived Jobs under the real Job controller, with the test in the kubelet's place."""

import json

import pytest

from tests.jobset.controllers import INDEX, LABEL, derived_jobs, derived_pods, dns_name, environment
from tests.jobset.jobs import jobset_of, role, tfjob
from tests.support import jobs
from tests.support.cluster import Cluster, eventually


class ClusterThatRunsJobs(Cluster):
    """Apart from the shared one, in which other tests write the status of Jobs themselves."""

    def start_job_controller(self):
        self._start_component("kube-controller-manager", "--controllers=job-controller")


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    with ClusterThatRunsJobs(tmp_path_factory.mktemp("jobs")) as running:
        running.start_job_controller()
        running.start_scheduler()
        yield running


class Run:
    def __init__(self, cluster, job):
        self.cluster = cluster
        self.namespace = job["metadata"]["namespace"] = cluster.namespace()
        self.jobset = jobset_of(job)
        for each in derived_jobs(self.jobset):
            cluster.create(each)

    def pending_pods(self, count):
        def probe():
            path = f"/api/v1/namespaces/{self.namespace}/pods?fieldSelector=status.phase=Pending"
            pods = {}
            for pod in self.cluster.request("GET", path)[1]["items"]:
                labels = pod["metadata"]["labels"]
                pods[labels[LABEL + "replicatedjob-name"], int(labels[INDEX])] = pod
            return pods if len(pods) == count else None

        return eventually(probe, f"{count} pods")

    def end(self, pod, code):
        container = {"name": "tensorflow", "image": "i", "imageID": "", "ready": False}
        container |= {"restartCount": 0, "state": {"terminated": {"exitCode": code}}}
        status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container]}
        path = f"/api/v1/namespaces/{self.namespace}/pods/{pod['metadata']['name']}/status"
        reply = self.cluster.request(
            "PATCH", path, {"status": status}, "application/merge-patch+json"
        )
        assert reply[0] == 200, reply

    def verdict(self):
        def probe():
            path = f"/apis/batch/v1/namespaces/{self.namespace}/jobs/mnist-worker-0"
            conditions = self.cluster.request("GET", path)[1]["status"].get("conditions", [])
            return [
                (c["type"], c["reason"]) for c in conditions if c["type"] in ("Complete", "Failed")
            ]

        return eventually(probe, "the workers' Job to end")[0]


def test_real_pods_have_the_modelled_hosts_and_config(control_plane):
    run = Run(control_plane, tfjob({"Chief": 1, "Worker": 2, "PS": 2}))
    model = derived_pods(run.jobset)
    for key, pod in run.pending_pods(5).items():
        assert dns_name(pod) == dns_name(model[key])
        assert environment(pod)["TF_CONFIG"] == environment(model[key])["TF_CONFIG"]


def test_worker_0_decides_and_another_worker_does_not(control_plane):
    run = Run(control_plane, tfjob({"Worker": 3, "PS": 1}))
    run.end(run.pending_pods(4)["worker", 0], 0)
    assert run.verdict() == ("Complete", "SuccessPolicy")

    run = Run(control_plane, tfjob({"Worker": 3}))
    pods = run.pending_pods(3)
    run.end(pods["worker", 1], 0)
    run.end(pods["worker", 2], 1)
    assert run.verdict() == ("Failed", "BackoffLimitExceeded")


def test_exit_codes_from_128_are_retried_and_lower_ones_fail(control_plane):
    run = Run(control_plane, tfjob({"Worker": role(restart="ExitCode")}))
    run.end(run.pending_pods(1)["worker", 0], 128)
    run.end(run.pending_pods(1)["worker", 0], 127)
    assert run.verdict() == ("Failed", "PodFailurePolicy")


def test_the_deadline_has_a_timer(control_plane):
    run = Run(control_plane, tfjob({"Worker": 1}, run={"activeDeadlineSeconds": 1}))
    assert run.verdict() == ("Failed", "DeadlineExceeded")


def test_single_node_storage_keeps_the_pods_on_one_node(control_plane):
    for name in ("a", "b", "c"):
        room = {"cpu": "8", "memory": "8Gi", "pods": "20"}
        node = {"metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}}}
        node["spec"] = {"taints": [{"key": "for-this-test", "effect": "NoSchedule"}]}
        node["status"] = {"capacity": room, "allocatable": room}
        control_plane.create({"apiVersion": "v1", "kind": "Node"} | node)
    job = jobs.tfjob(
        """
        roles: {chief: 1, worker: 3}
        storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}
        scheduling: {tolerations: [{key: for-this-test, operator: Exists}]}
        """
    )
    for each in job["spec"]["tfReplicaSpecs"].values():
        # Nothing binds claims here.
        each["template"]["spec"]["volumes"] = [{"name": "data", "emptyDir": {}}]
    run = Run(control_plane, job)

    def nodes():
        names = {pod["spec"].get("nodeName") for pod in run.pending_pods(4).values()}
        return None not in names and names

    assert len(eventually(nodes, "the pods to be scheduled")) == 1
    for pod in run.pending_pods(4).values():
        # The API server adds this only if the pod has the label that the term names.
        assert f'"key": "{LABEL}jobset-name"' in json.dumps(pod["spec"]["affinity"])
