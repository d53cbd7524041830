"""Single-node storage, with the real kube-scheduler."""

import pytest

from tests.support.cluster import Cluster, collection_path, eventually
from tests.support.jobs import generated
from tests.support.operator import derived_pods

JOB = """
resources: {cpu: 1, memory: 1Gi}
roles: {chief: 1, worker: 2, ps: 2}
storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}
"""


@pytest.fixture(scope="module")
def three_nodes(tmp_path_factory):
    """A cluster of its own, with two nodes that have no GPUs and one that is tainted."""
    with Cluster(tmp_path_factory.mktemp("scheduling")) as cluster:
        for name in ("cpu-a", "cpu-b", "gpu"):
            has_gpus = name == "gpu"
            capacity = {"cpu": "20", "memory": "256Gi", "pods": "100"}
            taints = [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}] if has_gpus else []
            cluster.create(
                {
                    "apiVersion": "v1",
                    "kind": "Node",
                    "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
                    "spec": {"taints": taints},
                    "status": {
                        "capacity": capacity | ({"nvidia.com/gpu": "8"} if has_gpus else {})
                    },
                }
            )
        cluster.start_scheduler()
        yield cluster


def pods_of(cluster, spec, namespace=None, name="mnist"):
    """The job's pods, PS first, on an empty volume: no disk can be provisioned here."""
    settings = [f"metadata.namespace={namespace or cluster.namespace()}", f"metadata.name={name}"]
    pods = derived_pods(generated(spec, settings=settings).objects[-1])
    for pod in pods:
        pod["spec"]["volumes"] = [
            {"name": v["name"], "emptyDir": {}} for v in pod["spec"].get("volumes", [])
        ]
    return sorted(pods, key=lambda pod: "-ps-" not in pod["metadata"]["name"])


def live(cluster, pod):
    return cluster.request("GET", f"{collection_path(pod)}/{pod['metadata']['name']}")[1]


def create_in_turn(cluster, pods):
    """Each pod gets the scheduler's verdict before the next one exists."""
    for pod in pods:
        cluster.create(pod)
        eventually(lambda pod=pod: live(cluster, pod)["status"].get("conditions"), "the scheduler")


def nodes_of(cluster, pods):
    return {
        eventually(lambda pod=pod: live(cluster, pod)["spec"].get("nodeName"), "a node")
        for pod in pods
    }


def test_all_pods_land_on_one_node_and_would_spread_otherwise(three_nodes):
    together = pods_of(three_nodes, JOB)
    apart = pods_of(three_nodes, JOB.replace("single-node", "shared"))
    create_in_turn(three_nodes, apart + together)
    assert len(nodes_of(three_nodes, together)) == 1
    assert len(nodes_of(three_nodes, apart)) > 1


def test_a_parameter_server_that_comes_first_does_not_strand_gpu_workers(three_nodes):
    pods = pods_of(three_nodes, JOB + "gpu: 1")
    create_in_turn(three_nodes, pods)
    assert nodes_of(three_nodes, pods) == {"gpu"}


def test_another_job_in_the_namespace_does_not_pull_this_one_to_its_node(three_nodes):
    namespace = three_nodes.namespace()
    first = pods_of(three_nodes, JOB, namespace, "first")
    second = pods_of(three_nodes, JOB + "gpu: 1", namespace, "second")
    create_in_turn(three_nodes, first + second)
    assert nodes_of(three_nodes, first) < {"cpu-a", "cpu-b"}
    assert nodes_of(three_nodes, second) == {"gpu"}
