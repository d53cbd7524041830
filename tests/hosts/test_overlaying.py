"""Overlays and settings on existing jobs."""

import pytest

from tests.hosts.kit import (
    HAND_WRITTEN,
    by_kind,
    component,
    job_file,
    loaded,
    name_of,
    overlay,
    unordered,
    write,
)
from tests.support.jobs import errors, generated, pod, replicas, trainer, variables
from tests.support.programs import program
from tfgen import InputError, TfgenError, generate
from tfgen.documents import to_json, to_yaml

SHARED = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
FULL = job_file(
    roles={"chief": 1, "worker": 2},
    env={"A": "1", "B": "2"},
    args={"rate": "0.1"},
    storage=SHARED,
    prepare=[{"name": "one", "image": "example.com/other:1"}, {"name": "two"}],
    tensorboard={"logDir": "/data"},
    run={"naming": "hash"},
)
ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: own, labels: {a: b}}\n"
ROLE = "arn:aws:iam::111122223333:role/trainer"


def amended(*overlays, text=HAND_WRITTEN, settings=()):
    return generated(text=text, overlays=overlays, settings=settings).objects


@pytest.mark.parametrize(
    "spec",
    [
        "image: example.com/mnist:2",
        "env: {A: null, C: 1.10}\nargs: {rate: 1e-3, epochs: 2}",
        "run: {timeout: 1h, retries: 2}",
        "run: {naming: fixed}",
        "roles: {chief: null, ps: {resources: {cpu: 2}}}",
        "storage: {data: {mode: shared, mountPath: /data, size: 5Gi}}",
        "storage: {cache: {mode: scratch, mountPath: /cache}}\nimagePullSecrets: [login]",
        f"serviceAccount: {{awsRole: '{ROLE}'}}\nsecurity: restricted",
        "prepare: [{name: three}]",
        "tensorboard: {logDir: /data/logs}",
    ],
)
def test_it_does_to_a_finished_job_what_it_does_to_the_job_file(spec):
    finished = to_yaml(amended(text=to_yaml([FULL])))
    assert unordered(amended(spec, text=finished)) == unordered(amended(spec, text=to_yaml([FULL])))


@pytest.mark.parametrize(
    ("features", "spec"),
    [
        ({"gpu": {"type": "t4"}, "platform": "gke"}, "roles: {ps: 1, evaluator: 1, chief: 1}"),
        ({"gpu": {"type": "t4"}, "platform": "eks", "scheduling": {"spot": True}}, "gpu: 0"),
        ({"gpu": 1, "platform": "aks"}, "gpu: null"),
        ({"gpu": 1, "storage": {"a": SHARED["data"] | {"mode": "single-node"}}}, "roles: {ps: 1}"),
        ({"tpu": {"type": "v5e", "topology": "4x4"}}, "roles: {chief: 1}"),
        ({"tpu": {"type": "v5e", "topology": "4x4"}}, "tpu: {type: v5e, topology: 4x8}"),
    ],
)
def test_accelerators_go_where_they_would_in_the_job_file(features, spec):
    text = to_yaml([job_file(**features)])
    assert amended(spec, text=to_yaml(amended(text=text))) == amended(spec, text=text)


def test_a_flag_whose_value_is_unclear_is_not_removed():
    text = HAND_WRITTEN.replace("  env: [{name: Z", "  args: [--v, in]\n            env: [{name: Z")
    [fault] = errors(text=text, overlays=["args: {v: null}"])
    assert (fault.file, fault.line, fault.fix) == (
        "overlay.yaml",
        5,
        "Give `args` as a whole list.",
    )


def test_an_identity_reaches_an_s3_volume_made_earlier():
    text = to_yaml(
        [job_file(storage={"a": {"mode": "bucket", "mountPath": "/a", "url": "s3://bucket"}})]
    )
    spec = f"serviceAccount: {{awsRole: '{ROLE}'}}"
    finished = to_yaml(amended(text=text))
    assert unordered(amended(spec, text=finished)) == unordered(amended(spec, text=text))


def test_new_companions_come_before_what_needs_them():
    finished = to_yaml(amended(text=to_yaml([FULL])))
    kinds = [each["kind"] for each in amended("serviceAccount: {}", text=finished)]
    assert kinds.index("ServiceAccount") < kinds.index("Job") < kinds.index("TFJob")


def test_applying_it_twice_changes_nothing():
    spec = "gpu: 2\nserviceAccount: {}\nrun: {naming: hash}\nprepare: [{name: one}]"
    once = amended(spec)
    assert amended(spec, text=to_yaml(once)) == once


def test_a_sweep_gets_the_same_from_an_overlay_either_way():
    sweep = {"args.rate": ["1", "2"], "env.A": ["x", "$(B)"], "roles.worker": [1, 2]}
    text = to_yaml([job_file(sweep=sweep, env={"B": "b"}, prepare=[{"name": "one"}])])
    for spec in "gpu: 1\nserviceAccount: {}\nenv: {C: c}", "args: {epochs: 2}":
        assert unordered(amended(spec, text=to_yaml(amended(text=text)))) == unordered(
            amended(spec, text=text)
        )


def test_a_companion_that_exists_is_merged():
    objects = amended(
        f"serviceAccount: {{awsRole: '{ROLE}'}}", text=f"{HAND_WRITTEN}---\n{ACCOUNT}"
    )
    metadata = by_kind(objects, "ServiceAccount")["metadata"]
    assert metadata["labels"] == {"a": "b"}
    assert metadata["annotations"] == {"eks.amazonaws.com/role-arn": ROLE}


def test_a_role_that_a_chart_left_null_is_no_role():
    text = HAND_WRITTEN.replace("    Worker:\n", "    Chief: null\n    Worker:\n")
    assert amended("gpu: 1", text=text) == amended("gpu: 1")


def test_nulls_that_a_chart_left_do_not_stop_an_overlay():
    job = HAND_WRITTEN.replace("  volumes: [", "  serviceAccountName: own\n          volumes: [")
    account = ACCOUNT.replace("labels: {a: b}", "annotations: null")
    objects = amended("gpu: 1", text=f"{job}          tolerations: null\n---\n{account}")
    assert pod(by_kind(objects, "TFJob"))["tolerations"][0]["key"] == "nvidia.com/gpu"


def test_a_job_file_and_a_tfjob_share_one_account():
    text = f"{to_yaml([job_file()])}---\n{HAND_WRITTEN}---\n{ACCOUNT}"
    objects = amended("serviceAccount: {name: own}", text=text)
    assert [each["kind"] for each in objects] == ["ServiceAccount", "TFJob", "TFJob"]


def test_targets_choose_by_name_and_lists_are_opened():
    both = to_json(loaded(HAND_WRITTEN) + loaded(HAND_WRITTEN.replace("name: own", "name: other")))
    first, second = amended("target: oth*\nroles: {worker: 5}", text=both)
    assert (replicas(first), replicas(second)) == ({"Worker": 2}, {"Worker": 5})


def test_settings_complete_an_overlay_or_stand_alone(tmp_path):
    file = write(tmp_path, {"own.yaml": HAND_WRITTEN}) / "own.yaml"
    settings = ["storage.shared-volume.size=1Ti", "env.A=null", "metadata.namespace=ml"]
    claim, job = generate(file, overlays=["storage-shared"], settings=settings).objects
    assert claim["spec"]["resources"]["requests"]["storage"] == "1Ti"
    assert variables(job) == {"Z": "1e-3"}
    assert claim["metadata"]["namespace"] == job["metadata"]["namespace"] == "ml"


def test_mixins_and_code_are_found_beside_the_overlay(tmp_path):
    files = {
        "own.yaml": HAND_WRITTEN,
        "team/overlay.yaml": overlay(mixins=["a.libsonnet"], code={"files": ["train.py"]}),
        "team/a.libsonnet": "{ metadata+: { labels: { team: 'vision' } } }",
        "team/train.py": "pass\n",
    }
    write(tmp_path, files)
    code, job = generate(tmp_path / "own.yaml", overlays=[tmp_path / "team/overlay.yaml"]).objects
    assert job["metadata"]["labels"] == {"team": "vision"}
    assert code["data"] == {"train.py": "pass\n"}


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("sweep: {gpu: [1, 2]}", "no meaning on an existing job"),
        ("parameters: {a: 1}", "no meaning on an existing job"),
        ("gpu: '${count}'", "must be"),
        ("security: null", "`null` cannot take `security`"),
        ("scheduling: {nodeSelector: {a: null}}", "`null` cannot take"),
        ("roles: {worker: {image: null}}", "`null` cannot take"),
        ("storage: {more: {size: 5Gi}}", "is required"),
        ("storage: {a: {mode: scratch, mountPath: /a, roles: [ps]}}", "no role of the job"),
        ("storage: {a: {mode: scratch, mountPath: /data}}", "/data"),
        ("tpu: {type: v5e, topology: 4x4}", "4 hosts"),
        ("tensorboard: {logDir: /data}", "TensorBoard cannot see"),
        ("podTemplate: {spec: {hostNetwrk: true}}", "hostNetwrk"),
        ("podTemplate: {spec: {containers: 3}}", ""),
    ],
)
def test_what_cannot_be_applied_is_an_error_in_the_overlay(spec, words):
    fault = errors(text=HAND_WRITTEN, overlays=[spec])[0]
    assert words in fault.message
    assert (fault.file, fault.line) == ("overlay.yaml", 5)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("replicas: 2", "replicas: two"),
        ("name: tensorflow", "name: main"),
        ("- name: tensorflow", "- workingDir: /"),
        ("    Worker:\n", "    Chief: {}\n    Worker:\n"),
        ("{name: data, mountPath: /data}", "{name: data}"),
        ("env: [{name: Z,", "env: [{nmae: Z,"),
        ("volumes: [{name: data, emptyDir: {}}]", "volumes: data"),
        ("metadata:\n  name: own", "metadata: own"),
        ("metadata:\n  name: own\n", ""),
        ("  name: own", "  name: own\n  annotations: [a]"),
        ("tfReplicaSpecs", "replicaSpecs"),
    ],
)
def test_a_misshapen_tfjob_gets_its_own_finding(old, new):
    spec = "gpu: 1\nserviceAccount: {}\nenv: {B: b}"
    faults = errors(text=HAND_WRITTEN.replace(old, new), overlays=[spec])
    assert {fault.file for fault in faults} == {"job.yaml"}
    assert "jsonnet-error" not in {fault.rule for fault in faults}


def patching(folder, operation):
    target = {"kind": "TFJob", "name": "mnist"}
    return component(folder, patches=[{"target": target, "patch": to_yaml([[operation]])}])


def test_a_component_runs_through_kustomize_between_other_overlays(tmp_path):
    program("kustomize")
    file = write(tmp_path, {"job.yaml": FULL}) / "job.yaml"
    images = [{"name": "example.com/mnist", "newTag": "2"}]
    mine = component(tmp_path / "my component", images=images, namePrefix="dev-")
    settings = [f"serviceAccount.awsRole={ROLE}"]
    objects = generate(file, overlays=["gpu", mine, "eks-irsa"], settings=settings).objects
    job = by_kind(objects, "TFJob")
    assert trainer(job)["image"] == "example.com/mnist:2"
    assert "nvidia.com/gpu" in trainer(job)["resources"]["limits"]
    assert pod(job)["serviceAccountName"] == name_of(objects, "ServiceAccount") == "dev-mnist"
    claim = pod(job)["volumes"][0]["persistentVolumeClaim"]["claimName"]
    assert claim == name_of(objects, "PersistentVolumeClaim") == "dev-mnist-data"


def test_a_hash_follows_a_components_patch(tmp_path):
    program("kustomize")
    file = write(tmp_path, {"job.yaml": FULL}) / "job.yaml"
    path = "/spec/tfReplicaSpecs/Worker/replicas"
    mine = patching(tmp_path / "mine", {"op": "replace", "path": path, "value": 7})
    expected = generate(file, settings=["roles.worker=7"]).objects
    assert unordered(generate(file, overlays=[mine]).objects) == unordered(expected)


def test_what_a_component_breaks_is_laid_at_its_door(tmp_path):
    program("kustomize")
    file = write(tmp_path, {"job.yaml": job_file()}) / "job.yaml"
    mine = patching(tmp_path / "mine", {"op": "add", "path": "/spec/ttl", "value": 7})
    with pytest.raises(InputError) as caught:
        generate(file, overlays=[mine])
    assert [each.file for each in caught.value.findings] == [str(mine / "kustomization.yaml")]
    patching(mine, {"op": "remove", "path": "/spec/absent"})
    with pytest.raises(TfgenError, match="kustomize cannot apply"):
        generate(file, overlays=[mine])


def test_a_missing_kustomize_or_overlay_is_named(tmp_path, monkeypatch):
    file = write(tmp_path, {"job.yaml": job_file()}) / "job.yaml"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TfgenError, match="`kustomize` is not on PATH"):
        generate(file, overlays=[component(tmp_path / "mine", namePrefix="a-")])
    with pytest.raises(InputError, match="did you mean `storage-shared`"):
        generate(file, overlays=["storage-share"])
    with pytest.raises(InputError, match="not a Component"):
        generate(file, overlays=[write(tmp_path / "base", {}, resources=["a.yaml"])])
    with pytest.raises(InputError, match="Kustomize's to build"):
        generate(tmp_path / "base")
    with pytest.raises(InputError, match=r"pass `--overlay .*mine`"):
        generate(tmp_path / "mine/kustomization.yaml")
