"""Real PyTorch and JAX find each other under the real controllers."""

import json
import re

import pytest
import yaml

import tfgen
from tests.hosts.test_other_kinds import hand_written
from tests.support.cluster import eventually
from tests.support.cluster.namespace import Namespace
from tests.support.jobs import as_job_file
from tests.support.programs import REPOSITORY, program

# Rank r gives 10^r, so the sum has a 1 for each rank that took part once.
ALL_REDUCE = {
    "pytorch": """
import torch

def run(ctx):
    total = torch.tensor(10**ctx.rank)
    torch.distributed.all_reduce(total)
    return {"sum": total, "world_size": ctx.world_size, "args": ctx.args}
""",
    "jax": """
from jax.experimental.multihost_utils import process_allgather

def run(ctx):
    total = process_allgather(10**ctx.rank).sum()
    return {"sum": total, "world_size": ctx.world_size, "args": ctx.args}
""",
}
ARGS = ["--m", "${local_rank}"]  # torchrun would take both for its own
APIS = ["tfjob", "jobset", "trainjob"]


def job_file(folder, framework, code=None, **fields):
    program(f"python-{framework}")
    (folder / "train.py").write_text(code or ALL_REDUCE[framework])
    spec = {
        "framework": framework,
        "image": f"example.com/{framework}:1",
        "code": {"files": ["train.py"], "entrypoint": "train:run"},
        "args": ARGS,
        "roles": {"worker": 2},
        "outputs": ["sum", "world_size", "args"],
    }
    head = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator", "metadata": {"name": "sum"}}
    (folder / "job.yaml").write_text(json.dumps(head | {"spec": spec | fields}))
    return folder / "job.yaml"


def outputs_of(file, **options):
    return tfgen.submit(file, wait=True, timeout="5m", **options).outputs


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("framework", ALL_REDUCE)
def test_two_pods_add_up(live, tmp_path, framework, api):
    outputs = outputs_of(job_file(tmp_path, framework), api=api)
    assert outputs == {"sum": 11, "world_size": 2, "args": ARGS}


HAND_WRITTEN = """
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: sum}
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template: &pod
        spec:
          containers:
          - name: pytorch
            image: example.com/pytorch:1
            command:
            - python
            - -c
            - |
              import torch, torch.distributed as group
              group.init_process_group("gloo")
              total = torch.tensor(10 ** group.get_rank())
              group.all_reduce(total)
              print("the sum is", total.item())
              group.destroy_process_group()
    Worker: {replicas: 2, restartPolicy: Never, template: *pod}
"""


@pytest.mark.parametrize("api", APIS[1:])
def test_a_converted_pytorchjob_adds_up_the_same(live, tmp_path, api):
    program("python-pytorch")
    (tmp_path / "job.yaml").write_text(HAND_WRITTEN)
    [migrated] = tfgen.migrate_files(tmp_path / "job.yaml", to=api)
    assert live.ending(live.create(*yaml.safe_load_all(migrated.text))) == "Succeeded"
    [master] = live.all("Pod", "jobset.sigs.k8s.io/replicatedjob-name=master")
    assert "the sum is 111" in live.log(master)


def test_each_pod_starts_its_processes_and_the_first_failure_is_reported(live, tmp_path):
    code = """
import time

def run(ctx):
    if ctx.local_rank == 1:
        raise ValueError(f"rank {ctx.rank} of {ctx.world_size} gave up")
    time.sleep(600)
"""
    file = job_file(tmp_path, "pytorch", code, roles={"worker": 1}, run={"processes": 2})
    with pytest.raises(tfgen.JobFailedError, match="ValueError: rank 1 of 2 gave up"):
        outputs_of(file)


def test_one_failure_restarts_both_pods_and_they_meet_again(live, tmp_path):
    code = ALL_REDUCE["jax"].replace(
        "    total =",
        "    process_allgather(0)\n"
        "    if ctx.rank == 1 and not os.path.exists('/data/failed'):\n"
        "        os.mkdir('/data/failed')\n"
        "        raise ValueError\n"
        "    total =",
    )
    storage = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
    file = job_file(tmp_path, "jax", "import os\n" + code, storage=storage, run={"retries": 9})
    assert outputs_of(file)["sum"] == 11
    assert all(pod["status"]["containerStatuses"][0]["restartCount"] for pod in live.all("Pod"))


@pytest.mark.parametrize("framework", ALL_REDUCE)
def test_the_example_trains(live, framework):
    program(f"python-{framework}")
    settings = [f"image=example.com/{framework}:1", "code.requirements=null"]
    outputs = outputs_of(REPOSITORY / "examples" / framework / "job.yaml", settings=settings)
    assert outputs["world_size"] == 2
    assert outputs["loss"] < 0.001


@pytest.fixture
def restricted(live_cluster, tmp_path):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    with Namespace(live_cluster, tmp_path, labels) as namespace:
        yield namespace


# The pods fit no node, so they are admitted and never run.
SECURED = {"overlays": ["restricted"], "settings": ["scheduling.nodeSelector.pool=none"]}


def test_restricted_holds_for_the_pods_that_the_controllers_make(restricted):
    jobs = [("jax", 2, api) for api in APIS] + [("pytorch", 2, api) for api in APIS[1:]]
    for framework, workers, api in [*jobs, ("pytorch", 1, "tfjob")]:
        spec = {"framework": framework, "image": "a:1", "roles": {"worker": workers}}
        document = json.loads(as_job_file(spec, f"{framework}-{api}"))
        restricted.create(*tfgen.generate(document, api=api, **SECURED).objects)
    for kind in ("XGBoostJob", "PaddleJob"):
        restricted.create(*tfgen.generate(hand_written(kind), **SECURED).objects)
    eventually(lambda: len(restricted.all("Pod")) == 15, "every pod to be admitted")


@pytest.mark.parametrize(
    ("kind", "added"), [("PyTorchJob", "init-pytorch"), ("MPIJob", "kubectl-delivery")]
)
def test_restricted_is_refused_where_the_operator_would_break_it(restricted, kind, added):
    rule, job = "init-container-not-restricted", hand_written(kind)
    with pytest.raises(tfgen.InputError, match=rule):
        tfgen.generate(job, **SECURED)
    job["metadata"]["annotations"] = {"tfgen.dev/ignore": rule}
    restricted.create(*tfgen.generate(job, **SECURED).objects)
    refusal = re.compile(f"violates PodSecurity[^\n]*{added}")
    eventually(lambda: refusal.search(restricted.describe()), "the pod's refusal")
