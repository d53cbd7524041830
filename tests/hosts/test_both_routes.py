"""An overlay gives the same objects whether it meets the job file or the generated job.

The second is what happens under Kustomize.
"""

import json

import pytest

import tfgen
from tests.hosts.kit import build, job_file, overlay, unordered, write
from tests.support.jobs import pod
from tfgen.jobfile.schema import SCHEMA

DISK = {"mountPath": "/data", "size": "1Gi"}
ROLE = "arn:aws:iam::111122223333:role/trainer"
GIT = "https://example.com/a.git"
JOBS = {
    "plain": {},
    "generic-gpu": {
        "gpu": {"count": 2, "type": "nvidia-l4"},
        "roles": {"chief": 1, "worker": 2, "ps": 1},
        "scheduling": {"spot": True, "gang": True},
        "storage": {"data": DISK | {"mode": "shared", "storageClass": "nfs", "subPath": "a"}},
        "args": {"rate": "0.1"},
        "env": {"A": "1"},
        "serviceAccount": {"awsRole": ROLE},
        "outputs": ["loss"],
        "after": [{"name": "put", "command": ["put"], "gpu": {"type": "t4"}}],
        "run": {"timeout": "1h", "retries": 2},
    },
    "gke-disk": {
        "platform": "gke",
        "gpu": {"type": "nvidia-a100", "resource": "nvidia.com/mig-1g.5gb", "shm": "1Gi"},
        "roles": {"worker": 1, "ps": 1},
        "scheduling": {"spot": True},
        "storage": {"data": DISK | {"mode": "single-node"}},
        "tensorboard": {"logDir": "/data"},
        "prepare": [{"name": "get", "command": ["get"]}],
    },
    "eks-code": {
        "framework": "pytorch",
        "platform": "eks",
        "gpu": {"type": "g5.xlarge"},
        "roles": {"worker": 3},
        "storage": {"data": {"mode": "bucket", "url": "s3://data/a", "mountPath": "/data"}},
        "code": {"git": GIT, "path": "src", "entrypoint": "a:b", "requirements": ["six"]},
        "scheduling": {"volcano": "a"},
    },
    "aks-files": {
        "framework": "jax",
        "security": "restricted",
        "platform": "aks",
        "gpu": {"type": "Standard_NC6"},
        "command": ["python", "train.py"],
        "code": {"files": ["train.py"], "requirements": ["six"]},
        "storage": {"data": DISK | {"mode": "per-replica"}},
        "scheduling": {"spot": True, "kueue": "a"},
    },
    "tpu": {
        "tpu": {"type": "v5e", "topology": "4x4"},
        "serviceAccount": "existing",
        "run": {"naming": "hash"},
        "storage": {"data": {"mode": "scratch", "mountPath": "/data"}},
    },
}
CHANGES = [
    *({"platform": name} for name in ("gke", "eks", "aks", "generic")),
    {"platform": "eks", "gpu": {"type": "l4"}},
    {"image": "example.com/other:2", "imagePullPolicy": "Always", "imagePullSecrets": ["login"]},
    {"command": ["run"]},
    {"workingDir": "/work"},
    {"args": {"rate": "1e-3", "epochs": "2"}, "env": {"A": None, "B": "$(C)", "C": "c"}},
    {"envFrom": [{"secretRef": {"name": "keys"}}], "resources": {"cpu": "2"}},
    {"roles": {"worker": 4}},
    {"roles": {"evaluator": 1, "ps": None}},
    *({"gpu": value} for value in (0, 4, {"type": "t4"}, {"shm": False})),
    {"gpu": {"resource": "nvidia.com/gpu"}},
    {"tpu": {"topology": "4x8"}},
    {"storage": {"data": {"size": "5Gi", "storageClass": "fast"}}},
    {"storage": {"data": {"storageClass": None, "readOnly": True}}},
    {"storage": {"data": {"roles": ["worker"]}}},
    {"storage": {"data": {"mode": "shared", "size": "2Gi", "url": None}}},
    {"storage": {"data": None}},
    {"storage": {"more": DISK | {"mode": "per-replica", "mountPath": "/more"}}},
    *({"serviceAccount": value} for value in ("other", {"name": "b"}, {"gcpKeySecret": "gcp"})),
    *({"scheduling": {field: on}} for field in ("spot", "gang") for on in (True, False)),
    {"scheduling": {"priorityClass": "high", "nodeSelector": {"pool": "a"}, "kueue": "b"}},
    {"scheduling": {"volcano": "b", "tolerations": [{"key": "a", "operator": "Exists"}]}},
    {"security": "restricted"},
    {"run": {"timeout": "2h", "retries": 0, "ttl": None, "cleanPods": "All", "naming": "hash"}},
    *({"code": each} for each in ({"revision": "v2"}, {"requirements": ["a"]})),
    {"code": {"files": ["train.py"], "git": None, "path": None, "entrypoint": "train:run"}},
    {"tensorboard": {"image": "example.com/board:1"}},
    {"tensorboard": {"logDir": "/data/logs"}},
    {"prepare": [{"name": "one", "command": ["one"]}]},
    {"prepare": [], "after": [], "outputs": []},
    {"after": [{"name": "two", "command": ["two"]}], "outputs": ["loss", "accuracy"]},
    {"podTemplate": {"spec": {"initContainers": [{"name": "warm", "image": "warm:1"}]}}},
    {"labels": {"team": "speech", "cost": None, "new": "a"}},
    {"whereSet": True, "platform": "eks", "gpu": {"type": "l4"}, "env": {"A": "2", "B": "2"}},
    {"whereSet": True, "storage": {"data": {"storageClass": "fast"}}, "roles": {"ps": 2}},
]
# These are refused on a generated job, but for `mixins`, which test_overlaying.py has.
OTHER_FIELDS = {"framework", "sweep", "trials", "parameters", "mixins"}


def outcome(*given, **options):
    """The objects, or None if they are refused. An account that is no longer used may stay."""
    try:
        objects = tfgen.generate(*given, **options).objects
    except tfgen.InputError:
        return None
    text = json.dumps(objects)
    return {
        (kind, name): each
        for (kind, name), each in unordered(objects).items()
        if kind != "ServiceAccount" or f'"serviceAccountName": "{name}"' in text
    }


def test_every_field_is_tried():
    tried = {field for change in CHANGES for field in change}
    assert SCHEMA["$defs"]["spec"]["properties"].keys() - tried == OTHER_FIELDS


@pytest.mark.parametrize("name", JOBS)
def test_both_routes_give_the_same_objects(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.py").write_text("def run(ctx): pass\n")
    job = job_file(annotations=None, **JOBS[name])
    job["metadata"] |= {"namespace": "ml", "labels": {"team": "vision", "cost": "a"}}
    generated = tfgen.generate(job)
    accepted = 0
    for change in CHANGES:
        overlays = [overlay(annotations=None, **change)]
        expected = outcome(job, overlays=overlays)
        # On a generated job, a `command` and an entrypoint replace each other.
        if expected is not None or change.keys().isdisjoint({"command", "code"}):
            assert outcome(generated, overlays=overlays) == expected, change
        accepted += expected is not None
    assert accepted > len(CHANGES) * 0.6


@pytest.mark.parametrize(
    ("change", "selector", "alternatives"),
    [
        ({"platform": "gke"}, {"cloud.google.com/gke-accelerator": "nvidia-l4"}, 0),
        ({"platform": "eks", "gpu": {"type": "l4"}}, None, 2),
    ],
)
def test_under_kustomize_a_platform_replaces_the_gpu_selector(
    tmp_path, change, selector, alternatives
):
    job, extra = job_file(gpu={"count": 2, "type": "nvidia-l4"}), overlay(**change)
    write(tmp_path / "base", {"job.yaml": job}, generators=["job.yaml"])
    write(tmp_path / "cloud", {"overlay.yaml": extra})
    [built] = build(tmp_path / "cloud", resources=["../base"], transformers=["overlay.yaml"])
    assert [built] == tfgen.generate(job, overlays=[extra]).objects
    assert pod(built).get("nodeSelector") == selector
    assert str(pod(built)).count("instance-gpu-name") == alternatives
