"""Several variants of one base, and what a last TFJobOverlay mends in each."""

import pytest

from tests.hosts.kit import (
    OVERLAYS,
    build,
    by_kind,
    job_file,
    name_of,
    overlay,
    own,
    unordered,
    write,
)
from tests.support.jobs import pod
from tests.support.operator import refusals
from tfgen.hosts.export import export

ROLE = "arn:aws:iam::111122223333:role/trainer"
BUCKET = {"s3": {"mode": "bucket", "mountPath": "/s3", "url": "s3://bucket"}}
HASHED = {
    "run": {"naming": "hash"},
    "prepare": [{"name": "download"}],
    "envFrom": [{"configMapRef": {"name": "settings"}}],
}
EMPTY = {"last.yaml": own("TFJobOverlay", "last")}


def base(folder, **spec):
    fields = {"generators": ["job.yaml"], "components": [OVERLAYS / "references"]}
    write(folder / "base", {"job.yaml": job_file(**spec)}, **fields)


def variant(folder, name, *, is_mended=False, **fields):
    last = {"transformers": list(EMPTY)} if is_mended else {}
    return write(folder / name, EMPTY, resources=["../base"], **last, **fields)


def settings(literal):
    return [{"name": "settings", "literals": [literal]}]


@pytest.mark.parametrize(
    "edits",
    [
        [{"namePrefix": "c-"}, {"namePrefix": "d-"}],
        [{"nameSuffix": "-c"}, {"nameSuffix": "-d"}],
    ],
    ids=["prefixes", "suffixes"],
)
def test_an_overlay_on_all_variants_reaches_each_ones_own_objects(tmp_path, edits):
    spec = {"prepare": [{"name": "download"}], "tensorboard": {"logDir": "s3://bucket/logs"}}
    base(tmp_path, serviceAccount={"name": "trainer"}, storage=BUCKET, **spec)
    variants = [variant(tmp_path, f"v{n}", **each) for n, each in enumerate(edits)]
    export("eks-irsa", tmp_path / "irsa", settings=[f"serviceAccount.awsRole={ROLE}"])
    objects = build(tmp_path / "top", resources=variants, components=["../irsa"])
    accounts = [each["metadata"] for each in objects if each["kind"] == "ServiceAccount"]
    assert [each["annotations"]["eks.amazonaws.com/role-arn"] for each in accounts] == [ROLE] * 2
    used = {pod(each)["serviceAccountName"] for each in objects if each["kind"] == "TFJob"}
    assert used == {each["name"] for each in accounts}


def test_an_overlay_on_one_variant_leaves_the_other_alone(tmp_path):
    spec = {"prepare": [{"name": "download"}], "tensorboard": {"logDir": "s3://bucket/logs"}}
    base(tmp_path, storage=BUCKET, **spec)
    variants = [variant(tmp_path, name, namePrefix=f"{name}-") for name in "cd"]
    change = overlay(target="d-mnist", serviceAccount={"awsRole": ROLE})
    top = write(tmp_path / "top", EMPTY | {"d.yaml": change})
    before = unordered(build(top, resources=variants, transformers=["last.yaml"]))
    after = unordered(build(top, resources=variants, transformers=["d.yaml"]))
    assert {key for key in after if after[key] != before.get(key)} == {
        ("TFJob", "d-mnist"),
        ("ServiceAccount", "d-mnist"),
        ("Job", "d-mnist-download"),
        ("Deployment", "d-mnist-tensorboard"),
        ("PersistentVolume", "d-mnist-s3"),
    }


def test_an_empty_overlay_lets_a_generated_config_map_rename_the_jobs(tmp_path):
    base(tmp_path, **HASHED)
    one, two = (
        build(variant(tmp_path, "v", is_mended=True, configMapGenerator=settings(literal)))
        for literal in ("a=1", "a=2")
    )
    assert name_of(one, "Job") != name_of(two, "Job")
    assert name_of(one) != name_of(two)


@pytest.mark.parametrize("field", ["namePrefix", "namespace"])
def test_one_variants_config_map_does_not_rename_anothers_jobs(tmp_path, field):
    base(tmp_path, **HASHED)
    c = variant(tmp_path, "c", configMapGenerator=settings("a=1"), **{field: "c"})
    top, builds = write(tmp_path / "top", EMPTY), []
    for literal in "a=1", "a=2":
        d = variant(tmp_path, "d", configMapGenerator=settings(literal), **{field: "d"})
        builds.append(build(top, resources=[c, d], transformers=["last.yaml"]))
    kept = [each for each in builds[0] if each in builds[1]]
    assert sorted(each["kind"] for each in kept) == ["ConfigMap", "Job", "TFJob"]


def test_kustomizes_hash_covers_labels(tmp_path):
    base(tmp_path, run={"naming": "hash"})
    labelled = variant(tmp_path, "b", labels=[{"pairs": {"team": "vision"}}])
    assert name_of(build(variant(tmp_path, "a"))) != name_of(build(labelled))


@pytest.mark.parametrize("field", ["namespace", "namePrefix"])
def test_each_variant_gets_its_own_bucket_volume(tmp_path, field):
    base(tmp_path, storage=BUCKET)
    dash = "-" if field == "namePrefix" else ""
    variants = [variant(tmp_path, n, is_mended=True, **{field: n + dash}) for n in "cd"]
    objects = build(tmp_path / "top", resources=variants)
    volumes = [each for each in objects if each["kind"] == "PersistentVolume"]
    claims = [each for each in objects if each["kind"] == "PersistentVolumeClaim"]
    names = ["c-mnist-s3", "d-mnist-s3"]
    assert [each["metadata"]["name"] for each in volumes] == names
    assert [each["spec"]["csi"]["volumeHandle"] for each in volumes] == names
    assert [each["spec"]["volumeName"] for each in claims] == names


def test_a_later_prefix_still_reaches_the_claims_volume(tmp_path):
    base(tmp_path, storage=BUCKET)
    inner = variant(tmp_path, "c", is_mended=True, namespace="c")
    objects = build(tmp_path / "top", resources=[inner], namePrefix="x-")
    claim = by_kind(objects, "PersistentVolumeClaim")
    assert claim["spec"]["volumeName"] == name_of(objects, "PersistentVolume")


@pytest.mark.parametrize(
    ("edit", "value"), [({"namePrefix": "c-"}, "c-mnist"), ({"nameSuffix": "-c"}, "mnist-c")]
)
def test_each_variants_tensorboard_selects_its_own_pods(tmp_path, cluster, edit, value):
    base(tmp_path, tensorboard={"logDir": "s3://bucket/logs"})
    objects = build(variant(tmp_path, "c", is_mended=True, **edit))
    selector = {"tfgen.dev/tensorboard": value}
    assert by_kind(objects, "Service")["spec"]["selector"] == selector
    assert by_kind(objects, "Deployment")["spec"]["selector"] == {"matchLabels": selector}
    assert refusals(cluster, objects) == []
