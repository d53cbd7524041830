"""Each shipped overlay, through tfgen alone and through the real Kustomize."""

import pytest

from tests.hosts.kit import (
    HAND_WRITTEN,
    OVERLAYS,
    build,
    job_file,
    kustomize,
    loaded,
    unordered,
    write,
)
from tests.support.jobs import pod, trainer
from tests.support.operator import refusals
from tests.support.programs import tfgen
from tfgen import InputError, TfgenError, generate
from tfgen.build.overlays import shipped_names
from tfgen.hosts.export import export

VALUES = {
    "gke-workload-identity": ["serviceAccount.gcpServiceAccount=a@b.iam.gserviceaccount.com"],
    "eks-irsa": ["serviceAccount.awsRole=arn:aws:iam::111122223333:role/trainer"],
    "azure-workload-identity": [
        "serviceAccount.azureClientId=00000000-0000-0000-0000-000000000000"
    ],
}
JOB = job_file(
    roles={"chief": 1, "worker": 2, "ps": 1},
    env={"RATE": "1e-3"},
    storage={"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}},
    prepare=[{"name": "download", "image": "example.com/curl:1", "command": ["curl"]}],
    tensorboard={"logDir": "/data/logs"},
)
INPUTS = {"job.yaml": JOB, "own.yaml": HAND_WRITTEN}


def both_ways(folder, names):
    write(folder, INPUTS)
    for name in names:
        export(name, folder / "components" / name, VALUES.get(name, []))
    components = [f"components/{name}" for name in names]
    built = build(folder, generators=["job.yaml"], resources=["own.yaml"], components=components)
    settings = [setting for name in names for setting in VALUES.get(name, [])]
    direct = generate(*(folder / file for file in INPUTS), overlays=names, settings=settings)
    return unordered(built), unordered(direct.objects)


@pytest.mark.parametrize("name", shipped_names())
def test_both_ways_agree_and_the_server_admits_the_result(tmp_path, cluster, name):
    built, direct = both_ways(tmp_path, [name])
    assert built == direct
    assert refusals(cluster, list(built.values())) == []

    plain = unordered(generate(*(tmp_path / file for file in INPUTS)).objects)
    for job in ("TFJob", "mnist"), ("TFJob", "own"):
        assert (built[job] == plain[job]) == (name in ("references", "migrate-v1"))

    before, after = plain["TFJob", "own"], built["TFJob", "own"]
    assert pod(before)["initContainers"][0].items() <= pod(after)["initContainers"][0].items()
    assert pod(before)["volumes"][0] in pod(after)["volumes"]
    assert trainer(after)["env"][:2] == trainer(before)["env"]


def test_they_compose(tmp_path, cluster):
    names = ["gpu", "storage-shared", "storage-per-replica", "eks-irsa", "spot", "restricted"]
    built, direct = both_ways(tmp_path, names)
    assert built == direct
    assert refusals(cluster, list(built.values())) == []


@pytest.mark.parametrize("name", VALUES)
def test_one_that_needs_a_value_says_how_to_give_it(tmp_path, name):
    flag = "--set " + VALUES[name][0].partition("=")[0]
    write(tmp_path, INPUTS)
    result = kustomize(tmp_path, resources=["own.yaml"], components=[OVERLAYS / name])
    assert (result.returncode, result.stdout) == (1, "")
    assert flag in result.stderr
    with pytest.raises(InputError, match=flag):
        generate(tmp_path / "job.yaml", overlays=[name])
    with pytest.raises(InputError, match=flag):
        export(name, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_migrate_v1_brings_an_old_job_to_where_other_overlays_apply(tmp_path):
    write(tmp_path, {"old.yaml": HAND_WRITTEN.replace("kubeflow.org/v1", "kubeflow.org/v1beta1")})
    components = [OVERLAYS / "migrate-v1", OVERLAYS / "gpu"]
    [job] = build(tmp_path, resources=["old.yaml"], components=components)
    assert job["apiVersion"] == "kubeflow.org/v1"
    assert trainer(job)["resources"]["limits"]["nvidia.com/gpu"] == 1
    direct = generate(tmp_path / "old.yaml", overlays=["migrate-v1", "gpu"])
    assert direct.objects == [job]
    assert any("cleanPodPolicy" in each.message + each.fix for each in direct.findings)
    with pytest.raises(InputError, match="tfgen migrate"):
        generate(tmp_path / "old.yaml", overlays=["gpu"])


def test_list_names_every_overlay_with_a_summary():
    lines = tfgen("overlay", "list", check=True).stdout.splitlines()
    assert [line.split()[0] for line in lines] == shipped_names()
    assert len(lines) == 14
    assert all(line.endswith(".") for line in lines)


def test_export_keeps_text_as_typed_and_replaces_nothing(tmp_path):
    settings = "--set", "env.VERSION=1.10", "--set", "gpu.count=2"
    tfgen("overlay", "export", "gpu", *settings, cwd=tmp_path, check=True)
    [data] = loaded((tmp_path / "gpu/overlay.yaml").read_text())
    assert data["spec"] == {"gpu": {"count": 2}, "env": {"VERSION": "1.10"}}
    with pytest.raises(TfgenError, match="exists already"):
        export("gpu", tmp_path / "gpu")
    unknown = tfgen("overlay", "export", "gpus", cwd=tmp_path)
    assert unknown.returncode == 2
    assert "did you mean `gpu`" in unknown.stderr


@pytest.mark.parametrize("setting", ["gpu.cuont=2", "gpu.count=many", "storage.a.mode=shared"])
def test_export_refuses_a_faulty_setting(tmp_path, setting):
    with pytest.raises(InputError):
        export("gpu", tmp_path / "gpu", [setting])


def test_shipped_and_exported_overlays_need_no_kustomize(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    file = write(tmp_path, INPUTS) / "job.yaml"
    export("gpu", tmp_path / "gpu")
    named = generate(file, overlays=["gpu", "references"])
    assert named == generate(file, overlays=[tmp_path / "gpu"])
