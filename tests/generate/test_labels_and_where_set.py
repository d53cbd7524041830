"""An overlay's `labels` and `whereSet`."""

import pytest

import tfgen
from tests.hosts.kit import HAND_WRITTEN, by_kind, job_file, loaded, name_of, overlay
from tests.support.jobs import errors, pod, replicas, trainer, variables
from tfgen.documents import dig, leaves

SHARED = {"mode": "shared", "mountPath": "/data", "size": "1Gi"}
FULL = {
    "storage": {"data": SHARED, "own": SHARED | {"mode": "per-replica", "mountPath": "/own"}},
    "code": {"git": "https://example.com/a.git", "entrypoint": "t:run"},
    "serviceAccount": {},
    "tensorboard": {"logDir": "/data/logs"},
    "prepare": [{"name": "get", "command": ["get"]}],
    "after": [{"name": "put", "command": ["put"]}],
}


def labelled(name="mnist", labels=None, **spec):
    job = job_file(name, None, **spec)
    job["metadata"]["labels"] = labels or {"team": "vision"}
    return job


def label_places(objects, key="team"):
    """For each kind, how many objects, pod templates and claim templates have the label."""
    found = [
        each["kind"]
        for each in objects
        for path, _ in leaves(each)
        if path[-3:] == ("metadata", "labels", key)
    ]
    return {kind: found.count(kind) for kind in found}


@pytest.mark.parametrize("way", ["job file", "overlay", "--set", "overlay on the output"])
def test_a_label_reaches_pods_claims_steps_and_tensorboard(way):
    given = labelled(**FULL) if way == "job file" else job_file(**FULL)
    objects = tfgen.generate(
        tfgen.generate(given) if way == "overlay on the output" else given,
        overlays=[overlay(labels={"team": "vision"})] if way.startswith("overlay") else [],
        settings=["metadata.labels.team=vision"] if way == "--set" else [],
    ).objects
    singles = "ServiceAccount", "ConfigMap", "PersistentVolumeClaim", "Service"
    assert label_places(objects) == dict.fromkeys(singles, 1) | {
        "Job": 6,
        "TFJob": 3,
        "Deployment": 2,
    }


def test_a_label_for_a_controller_stays_on_the_job():
    key = "kustomize.toolkit.fluxcd.io/reconcile"
    objects = tfgen.generate(labelled(labels={key: "disabled"}, **FULL)).objects
    assert label_places(objects, key) == {"TFJob": 1}


def test_labels_do_not_change_a_hashed_name():
    spec = FULL | {"run": {"naming": "hash"}}
    jobs = job_file(**spec), labelled(**spec), labelled(labels={"team": "speech"}, **spec)
    assert len({name_of(tfgen.generate(each).objects) for each in jobs}) == 1


def test_a_shared_claim_has_the_labels_on_which_its_jobs_agree():
    storage = {"data": SHARED | {"claimName": "common"}}
    jobs = [labelled(name, {"team": "vision", "app": name}, storage=storage) for name in "ab"]
    for given in jobs, jobs[::-1]:
        claim = by_kind(tfgen.generate(given).objects, "PersistentVolumeClaim")
        assert claim["metadata"]["labels"] == {"team": "vision"}


def test_a_later_overlay_may_target_the_label():
    overlays = [overlay(labels={"a": "b"}), overlay(target={"labels": {"a": "b"}}, env={"C": "d"})]
    result = tfgen.generate(job_file(), loaded(HAND_WRITTEN), overlays=overlays)
    assert [variables(job)["C"] for job in result.objects] == ["d", "d"]
    assert result.findings == []


def test_a_bad_label_is_reported_in_the_overlay():
    [fault] = errors(overlays=["gpu: 1\nlabels: {team: no spaces}"])
    assert (fault.file, fault.line) == ("overlay.yaml", 6)


@pytest.fixture(params=["job file", "generated job"])
def narrowly(request):
    """Applies a `whereSet` overlay to a job file, or to what it generates."""

    def apply(spec, **change):
        given = job_file(**spec)
        given = given if request.param == "job file" else tfgen.generate(given)
        return tfgen.generate(given, overlays=[overlay(whereSet=True, **change)]).objects

    return apply


def test_a_gpu_type_goes_only_to_pods_with_gpus(narrowly):
    cloud = {"platform": "gke", "gpu": {"type": "nvidia-l4"}}
    for spec in {}, {"gpu": 0}:
        assert narrowly(spec, **cloud) == tfgen.generate(job_file(**spec)).objects
    for spec in (
        {"gpu": 2, "roles": {"worker": 1, "chief": {"gpu": 0}}},
        {"roles": {"worker": {"gpu": 2}, "chief": 1}},
        {"roles": {"worker": {"resources": {"limits": {"nvidia.com/gpu": 2}}}, "chief": 1}},
    ):
        [job] = narrowly(spec, **cloud)
        assert pod(job)["nodeSelector"] == {"cloud.google.com/gke-accelerator": "nvidia-l4"}
        assert trainer(job)["resources"]["limits"]["nvidia.com/gpu"] == 2
        assert "nvidia" not in str(pod(job, "Chief"))


def test_a_swept_gpu_counts_as_set(narrowly):
    jobs = narrowly({"sweep": {"gpu": [0, 2]}}, gpu={"type": "t4"})
    assert sorted("nodeSelector" in pod(job) for job in jobs) == [False, True]


def test_a_class_goes_only_to_volumes_that_exist_and_can_have_one(narrowly):
    storage = {"data": SHARED, "cache": {"mode": "scratch", "mountPath": "/cache"}}
    fast = {name: {"storageClass": "fast"} for name in ("data", "cache", "absent")}
    claim, job = narrowly({"storage": storage}, storage=fast)
    assert dig(claim, "spec", "storageClassName") == "fast"
    assert [job] == tfgen.generate(job_file(storage=storage)).objects[1:]


def test_entries_and_roles_are_changed_but_never_added(narrowly):
    spec = {"env": {"A": "1"}, "args": {"a": "1"}, "run": {"ttl": "1h"}}
    [job] = narrowly(
        spec,
        env={"A": "2", "B": "2"},
        args={"a": "2", "b": "2"},
        run={"ttl": "2h", "timeout": "1h"},
        roles={"worker": 3, "ps": 1},
        labels={"team": "vision"},
        security="restricted",
    )
    changed = {"env": {"A": "2"}, "args": {"a": "2"}, "run": {"ttl": "2h"}}
    assert [job] == tfgen.generate(job_file(roles={"worker": 3}, **changed)).objects
    assert replicas(job) == {"Worker": 3}
