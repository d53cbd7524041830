"""tfgen-krm under the real kustomize and kubectl."""

import re

import pytest

from tests.hosts.kit import (
    FUNCTION,
    HAND_WRITTEN,
    OVERLAYS,
    build,
    by_kind,
    job_file,
    kustomize,
    loaded,
    name_of,
    overlay,
    own,
    write,
)
from tests.support.jobs import job_text, pod, trainer, variables
from tests.support.programs import run, tfgen
from tfgen.documents import to_yaml
from tfgen.hosts.export import export

HASHED = job_file(
    run={"naming": "hash"},
    storage={"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}},
    prepare=[{"name": "download"}],
    envFrom=[{"configMapRef": {"name": "settings"}}],
)
NEW_IMAGE = [{"name": "example.com/mnist", "newTag": "2"}]


def pointing_at(*patterns):
    return own("TFJobGenerator", "jobs", **{"from": list(patterns)})


def failure(folder, **kustomization):
    result = kustomize(folder, **kustomization)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_one_generator_reads_many_job_files(tmp_path):
    files = {f"jobs/{name}.yaml": job_file(name, None) for name in "abc"}
    write(tmp_path, files | {"jobs.yaml": pointing_at("jobs/*.yaml")})
    objects = build(tmp_path, generators=["jobs.yaml"], namespace="ml")
    assert [each["metadata"] for each in objects] == [{"name": n, "namespace": "ml"} for n in "abc"]


def test_an_inline_spec_stays_as_typed_and_findings_name_its_line(tmp_path):
    text = to_yaml([job_file()]) + "  env: {A: 1.10, B: 010, C: no, D: 1e-3, E: 2024-01-02}\n"
    write(tmp_path, {"job.yaml": text})
    [job] = build(tmp_path, generators=["job.yaml"])
    assert list(variables(job).values()) == ["1.10", "010", "no", "1e-3", "2024-01-02"]
    write(tmp_path, {"job.yaml": text + "  gpus: 1\n"})
    line = text.count("\n") + 1
    assert f"job.yaml:{line}:3: error: unknown field `gpus`" in failure(tmp_path)


def test_a_job_file_among_the_resources_is_expanded_by_an_overlay(tmp_path):
    write(tmp_path, {"job.yaml": job_file(annotations=None)})
    [job] = build(tmp_path, resources=["job.yaml"], components=[OVERLAYS / "gpu"])
    assert job["metadata"] == {"name": "mnist"}
    assert "nvidia.com/gpu" in trainer(job)["resources"]["limits"]


def test_other_objects_pass_through_a_transformer_as_if_it_were_not_there(tmp_path):
    other = """\
apiVersion: example.com/v1
kind: Thing
metadata: {name: thing, annotations: {}}
spec: {a: no, b: 1e-3, c: "010", d: 2024-01-02, e: 12345678901234567890, f: null, g: "é😀\\u2028"}
kept: |+
  text

---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unfinished}
spec: {replicas: many}
"""
    write(tmp_path, {"own.yaml": HAND_WRITTEN, "other.yaml": other})
    fields = {
        "resources": ["other.yaml", "own.yaml"],
        "configMapGenerator": [{"name": "settings", "literals": ["a=b"]}],
    }
    without = kustomize(tmp_path, **fields).stdout
    with_overlay = kustomize(tmp_path, **fields, components=[OVERLAYS / "gpu"]).stdout
    assert "nvidia.com/gpu" in with_overlay
    assert with_overlay.split("kind: TFJob")[0] == without.split("kind: TFJob")[0]


def test_a_hashed_name_follows_each_later_edit_and_claims_keep_theirs(tmp_path):
    write(tmp_path, {"job.yaml": HASHED, "other.yaml": job_file("other")})
    plain = build(tmp_path, generators=["job.yaml"])
    edited = build(tmp_path, generators=["job.yaml"], images=NEW_IMAGE)
    for kind, start in ("TFJob", "mnist-"), ("Job", "mnist-download-"):
        assert name_of(plain, kind) != name_of(edited, kind)
        assert len(name_of(edited, kind).removeprefix(start)) == 10
    assert name_of(edited, "PersistentVolumeClaim") == "mnist-data"
    assert by_kind(plain, "TFJob") in build(tmp_path, generators=["other.yaml", "job.yaml"])


def test_a_hashed_name_follows_a_generated_config_map_once_an_overlay_sees_it(tmp_path):
    write(tmp_path, {"job.yaml": HASHED})
    fields = {"generators": ["job.yaml"], "components": [OVERLAYS / "restricted"]}
    names = {
        name_of(
            build(tmp_path, **fields, configMapGenerator=[{"name": "settings", "literals": [x]}])
        )
        for x in ("a=1", "a=2")
    }
    assert len(names) == 2


def test_an_overlay_turns_hashing_on_and_off(tmp_path):
    files = {naming + ".yaml": overlay(run={"naming": naming}) for naming in ("hash", "fixed")}
    write(tmp_path, files | {"own.yaml": HAND_WRITTEN, "job.yaml": HASHED})
    hashed = build(tmp_path, resources=["own.yaml"], transformers=["hash.yaml"])
    assert len(name_of(hashed).removeprefix("own-")) == 10
    fixed = build(tmp_path, generators=["job.yaml"], transformers=["fixed.yaml"])
    assert (name_of(fixed), name_of(fixed, "Job")) == ("mnist", "mnist-download")


def test_the_name_limit_counts_kustomizes_longer_hash(tmp_path):
    longest = 63 - len("-0123456789-worker-0")
    write(tmp_path, {"job.yaml": job_file("a" * longest, run={"naming": "hash"})})
    assert len(name_of(build(tmp_path, generators=["job.yaml"])) + "-worker-0") == 63
    write(tmp_path, {"job.yaml": job_file("a" * (longest + 1), run={"naming": "hash"})})
    assert "63" in failure(tmp_path)


def test_an_overlay_finds_companions_that_kustomize_has_renamed(tmp_path):
    job = job_file(serviceAccount={"name": "trainer"}, prepare=[{"name": "download"}])
    role = "arn:aws:iam::111122223333:role/trainer"
    change = overlay(serviceAccount={"awsRole": role}, security="restricted", target="mnist")
    write(tmp_path, {"job.yaml": job, "overlay.yaml": change})
    objects = build(
        tmp_path,
        generators=["job.yaml"],
        components=[OVERLAYS / "references"],
        nameSuffix="-x",
        transformers=["overlay.yaml"],
    )
    annotations = {"eks.amazonaws.com/role-arn": role, "argocd.argoproj.io/sync-wave": "-1"}
    account = by_kind(objects, "ServiceAccount")
    assert account["metadata"] == {"name": "trainer-x", "annotations": annotations}
    assert pod(by_kind(objects, "TFJob"))["serviceAccountName"] == "trainer-x"
    assert by_kind(objects, "Job")["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]


@pytest.mark.parametrize(("api", "kind"), [("jobset", "JobSet"), ("trainjob", "TrainJob")])
def test_a_last_transformer_chooses_the_api(tmp_path, cluster, api, kind):
    convert = own("TFJobOverlay", "api", FUNCTION | {"tfgen.dev/api": api})
    write(tmp_path, {"job.yaml": job_file(run={"naming": "hash"}), "api.yaml": convert})
    fields = {"generators": ["job.yaml"], "transformers": ["api.yaml"]}
    plain, edited = build(tmp_path, **fields), build(tmp_path, **fields, images=NEW_IMAGE)
    assert name_of(plain, kind) != name_of(edited, kind)
    assert [cluster.refusal(each) for each in edited] == [None] * len(edited)
    if api == "trainjob":
        reference = by_kind(edited, kind)["spec"]["runtimeRef"]["name"]
        assert reference == name_of(edited, "TrainingRuntime") == name_of(edited, kind)


def test_a_generator_says_that_it_cannot_hash_a_trainjob_late(tmp_path):
    job = job_file(annotations=FUNCTION | {"tfgen.dev/api": "trainjob"}, run={"naming": "hash"})
    write(tmp_path / "early", {"job.yaml": job})
    result = kustomize(tmp_path / "early", generators=["job.yaml"])
    assert (result.returncode, "[trainjob-hashed-early]" in result.stderr) == (0, True)

    write(
        tmp_path / "base", {"job.yaml": job_file(run={"naming": "hash"})}, generators=["job.yaml"]
    )
    convert = own("TFJobOverlay", "api", FUNCTION | {"tfgen.dev/api": "trainjob"})
    write(tmp_path / "prod", {"api.yaml": convert})
    fields = {"resources": ["../base"], "transformers": ["api.yaml"]}
    plain, edited = (kustomize(tmp_path / "prod", **fields, images=i) for i in ([], NEW_IMAGE))
    assert name_of(loaded(plain.stdout), "TrainJob") != name_of(loaded(edited.stdout), "TrainJob")
    assert edited.stderr == ""


def test_the_validator_passes_a_sound_build_and_fails_a_faulty_one(tmp_path):
    write(tmp_path, {"own.yaml": HAND_WRITTEN, "check.yaml": own("TFJobValidator", "check")})
    fields = {"resources": ["own.yaml"], "validators": ["check.yaml"]}
    assert build(tmp_path, **fields) == loaded(HAND_WRITTEN)
    write(tmp_path, {"own.yaml": HAND_WRITTEN.replace("replicas", "replcas")})
    assert re.match(r"<TFJob own>:\d+:7: error: unknown field `replcas`", failure(tmp_path))


@pytest.mark.parametrize(
    ("spec", "status", "words"),
    [
        ({}, 0, "warning"),
        ({"strict": True}, 1, "no-resources"),
        ({"strict": True, "ignore": ["no-resources"]}, 0, ""),
        ({"strcit": True}, 1, "did you mean `strict`"),
        ({"kubernetesVersion": 1.3}, 1, "cannot be the number"),
    ],
)
def test_the_validators_options(tmp_path, spec, status, words):
    bare = "".join(line for line in HAND_WRITTEN.splitlines(True) if "resources" not in line)
    write(tmp_path, {"own.yaml": bare, "check.yaml": own("TFJobValidator", "check", spec=spec)})
    result = kustomize(tmp_path, resources=["own.yaml"], validators=["check.yaml"])
    assert result.returncode == status
    assert words in result.stderr


def test_a_validator_listed_as_a_transformer_does_not_empty_the_build(tmp_path):
    write(tmp_path, {"own.yaml": HAND_WRITTEN, "check.yaml": own("TFJobValidator", "check")})
    assert "validators:" in failure(tmp_path, resources=["own.yaml"], transformers=["check.yaml"])


def test_an_overlay_listed_as_a_generator_is_not_ignored(tmp_path):
    write(tmp_path, {"own.yaml": HAND_WRITTEN, "gpu.yaml": overlay(gpu=1)})
    assert "transformers:" in failure(tmp_path, resources=["own.yaml"], generators=["gpu.yaml"])


@pytest.mark.parametrize("way", ["parent", "absolute", "symlink", "importstr", "argument"])
def test_a_job_file_stays_inside_its_root(tmp_path, way):
    outside = write(tmp_path, {"outside.yaml": job_text()}) / "outside.yaml"
    repository = write(tmp_path / "repository", {".git/HEAD": ""})
    (repository / "link.yaml").symlink_to(outside)
    patterns = {"absolute": str(outside), "symlink": "link.yaml", "importstr": "job.jsonnet"}
    config = pointing_at(patterns.get(way, "../outside.yaml"))
    if way == "argument":
        function = f"exec: {{path: tfgen-krm, args: [--root={tmp_path}]}}"
        config["metadata"]["annotations"] = {"config.kubernetes.io/function": function}
    write(repository, {"jobs.yaml": config, "job.jsonnet": "importstr '../outside.yaml'"})
    words = "No such option" if way == "argument" else "outside-root"
    assert words in failure(repository, generators=["jobs.yaml"])


def test_kubectl_runs_the_installed_plugins(tmp_path):
    environment = {"XDG_CONFIG_HOME": tmp_path / "my config"}
    for _ in range(2):
        tfgen("install", "kustomize", env=environment, check=True)
    folder = tmp_path / "repository"
    export("gpu", folder / "gpu", legacy=True)
    files = {
        "jobs.yaml": own("TFJobGenerator", "jobs", None, **{"from": ["job.yaml"]}),
        "job.yaml": HASHED,
        "own.yaml": HAND_WRITTEN,
        "check.yaml": own("TFJobValidator", "check", None),
        "tfgen/__init__.py": "raise SystemExit('the repository is on the import path')",
    }
    write(
        folder,
        files,
        generators=["jobs.yaml"],
        resources=["own.yaml"],
        components=["gpu"],
        validators=["check.yaml"],
    )
    command = "kubectl", "kustomize", "--enable-alpha-plugins", folder
    objects = loaded(run(*command, env=environment, check=True).stdout)
    generated, written = (each for each in objects if each["kind"] == "TFJob")
    assert len(generated["metadata"].pop("name").removeprefix("mnist-")) == 10
    assert written["metadata"] == {"name": "own"}
    assert all("nvidia.com/gpu" in trainer(j)["resources"]["limits"] for j in (generated, written))

    write(folder, {"job.yaml": job_text("gpus: 1")})
    result = run(*command, env=environment)
    assert result.returncode == 1
    assert "job.yaml:6:3: error: unknown field `gpus`" in result.stderr


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        "[",
        "kind: ResourceList",
        "{kind: ResourceList, functionConfig: {}, items: 3}",
        "{kind: ResourceList, functionConfig: {kind: TFJobOverley}}",
        "{kind: ResourceList, functionConfig: {kind: TFJobOverlay, metadata: 3}, items: [{}]}",
    ],
)
def test_bad_input_gets_a_message(stdin):
    result = run("tfgen-krm", stdin=stdin)
    assert (result.returncode, result.stdout) == (1, "")
    assert "error" in result.stderr
    assert "Traceback" not in result.stderr
