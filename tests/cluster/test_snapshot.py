"""`tfgen cluster snapshot`, on the real API server."""

import pytest
import yaml

import tfgen
from tests.cluster.stage import invoke, manifest
from tests.cluster.test_permissions import act_as_account
from tests.support.cluster import collection_path
from tests.support.node import node_manifest

GPU_TAINT = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
GPUS = {"cpu": "47", "memory": "180Gi", "nvidia.com/gpu": "4"}


@pytest.fixture
def add(stage):
    """Creates cluster-wide objects, and removes them afterwards."""
    paths = []

    def create(each):
        stage.cluster.create(each)
        paths.append(f"{collection_path(each)}/{each['metadata']['name']}")

    yield create
    for path in paths:
        stage.cluster.request("DELETE", path)


def own_facts(stage, *options):
    """As text, without the cluster-wide objects of the tests that run beside this one."""
    done = invoke("cluster", "snapshot", *options)
    assert (done.exit_code, done.stderr) == (0, "")
    return [each for each in done.stdout.split("---\n") if stage.namespace in each]


def test_the_facts_stay_the_same_while_the_cluster_is_used(stage, add, job_file):
    own = stage.namespace
    pool = {"pool": own, "node.kubernetes.io/instance-type": "Standard_NC24"}
    add(node_manifest(f"{own}-a", pool | {"csi.example.com/node": f"{own}-a"}, GPUS, [GPU_TAINT]))
    disks = manifest("storage.k8s.io/v1", "StorageClass", own, provisioner="example.com/disk")
    add(disks | {"parameters": {"password": "hunter2"}})
    add(manifest("scheduling.k8s.io/v1", "PriorityClass", own, value=7))
    quota = manifest("v1", "ResourceQuota", "few", spec={"hard": {"pods": "8"}})
    stage.create(quota)
    limits = [{"type": "Pod", "max": {"memory": "128Gi"}}]
    stage.create(manifest("v1", "LimitRange", "caps", spec={"limits": limits}))
    stage.create(manifest("v1", "Secret", "keys", stringData={"key": "hunter2"}))
    namespace = f"/api/v1/namespaces/{own}"
    labels = {"kubernetes.io/metadata.name": own, "pod-security.kubernetes.io/enforce": "baseline"}
    change = {"metadata": {"labels": labels, "annotations": {"note": "hunter2"}}}
    stage.cluster.request("PATCH", namespace, change, "application/merge-patch+json")

    before = own_facts(stage, "-n", own)
    facts = {each["kind"]: each for each in map(yaml.safe_load, before)}
    assert list(facts) == [
        *("Namespace", "Node", "ResourceQuota", "LimitRange", "StorageClass", "PriorityClass")
    ]
    assert "hunter2" not in "".join(before)
    assert facts["Namespace"]["metadata"] == {"name": own, "labels": labels}
    assert facts["Node"]["metadata"]["name"].startswith("standard-nc24-")
    assert facts["Node"]["metadata"]["labels"] == pool | {"kubernetes.io/os": "linux"}
    assert facts["Node"]["spec"] == {"taints": [GPU_TAINT]}
    assert facts["Node"]["status"] == {"allocatable": GPUS | {"pods": "500"}}
    assert facts["ResourceQuota"] == stage.placed(quota)

    cordon = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
    add(
        node_manifest(
            f"{own}-b", pool | {"example.com/instance-id": "i-7"}, GPUS, [cordon, GPU_TAINT]
        )
    )
    stage.patch(quota, {"status": {"used": {"pods": "3"}}}, "/status")
    tfgen.submit(job_file(), api="trainjob")
    assert own_facts(stage) == before

    add(node_manifest(f"{own}-c", pool, GPUS | {"cpu": "95"}, [GPU_TAINT]))
    assert len(own_facts(stage)) == len(before) + 1


def test_what_may_not_be_read_is_named_and_left_out(stage, kubeconfig):
    stage.create(manifest("v1", "ResourceQuota", "few", spec={"hard": {"pods": "8"}}))
    rule = {"apiGroups": [""], "resources": ["resourcequotas"], "verbs": ["list"]}
    act_as_account(stage, kubeconfig, [rule])
    found = tfgen.cluster_snapshot(report=stage.lines.append)
    assert stage.lines == [
        f"warning: namespaces may not be listed, so only `{stage.namespace}` is read",
        "warning: left out, for lack of permission: Namespace, Node, LimitRange, StorageClass, "
        "PriorityClass, RuntimeClass, ClusterTrainingRuntime, TrainingRuntime",
    ]
    quota, *definitions = found.objects
    assert quota["metadata"]["name"] == "few"
    served = {each["spec"]["names"]["kind"]: each["spec"]["versions"] for each in definitions}
    assert {"TFJob", "PyTorchJob", "JAXJob", "JobSet", "TrainJob"} < set(served)
    assert [each["name"] for each in served["MPIJob"]] == ["v2beta1"]
    assert tfgen.validate(found).findings == []


def test_a_misspelt_namespace_is_an_error(stage):
    done = invoke("cluster", "snapshot", "-n", "absent")
    assert (done.stdout, done.stderr) == (
        "",
        "tfgen: error: the cluster has no namespace `absent`\n",
    )
