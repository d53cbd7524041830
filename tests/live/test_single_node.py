"""Single-node storage, with the real kube-scheduler."""

import pytest

from tests.support.cluster import eventually
from tests.support.jobs import generated
from tests.support.operator import derived_pods

JOB = """
command: [sleep, "600"]
resources: {cpu: 1, memory: 1Gi}
roles: {chief: 1, worker: 2, ps: 2}
storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}
"""


@pytest.fixture
def nodes(live):
    """Two nodes that have no GPUs, and one that has and is tainted."""
    room = {"cpu": "20", "memory": "256Gi"}
    taint = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
    gpu = live.add_node("gpu", capacity=room | {"nvidia.com/gpu": "8"}, taints=[taint])
    return {"gpu": {gpu}, "cpu": {live.add_node(name, capacity=room) for name in "ab"}}


def place(live, spec, name="mnist"):
    """The nodes that the job's pods get if each comes alone, the parameter servers first."""
    *others, job = generated(spec, settings=[f"metadata.name={name}"]).objects
    live.create(*others)
    eventually(lambda: live.get(others[0])["status"]["phase"] == "Bound", "the claim")
    pods = sorted(derived_pods(job), key=lambda pod: "-ps-" not in pod["metadata"]["name"])
    for pod in pods:
        live.create(pod)
        eventually(lambda pod=pod: live.get(pod)["status"].get("conditions"), "the scheduler")
    return {
        eventually(lambda pod=pod: live.get(pod)["spec"].get("nodeName"), "a node") for pod in pods
    }


def test_all_pods_land_on_one_node_and_would_spread_otherwise(live, nodes):
    assert place(live, JOB.replace("single-node", "shared"), "apart") == nodes["cpu"]
    assert len(place(live, JOB)) == 1


def test_a_parameter_server_that_comes_first_does_not_strand_gpu_workers(live, nodes):
    assert place(live, JOB + "gpu: 1") == nodes["gpu"]


def test_another_job_in_the_namespace_does_not_pull_this_one_to_its_node(live, nodes):
    assert place(live, JOB, "first") < nodes["cpu"]
    assert place(live, JOB + "gpu: 1", "second") == nodes["gpu"]
