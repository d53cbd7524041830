"""`policy` in `.tfgen.yaml`, for every kind of job and through every command and host."""

import pytest

import tfgen
from tests.checks.jobs import built_in, role, rules_of, value
from tests.config.repository import JOB_FILE, OLD_JOB
from tfgen.documents import to_yaml
from tfgen.workloads.kinds import KINDS

DEMANDS = value(
    "images: {allow: [registry.example.com/], forbidTags: [latest]}, "
    "requireLabels: [team], requireQueue: true, maxGpusPerJob: 4"
)
POLICY = to_yaml([{"policy": DEMANDS}])
RULES = ["policy-gpus", "policy-image", "policy-label", "policy-queue"]
LABELS = "labels: {team: a, kueue.x-k8s.io/queue-name: a}"


def manifest(kind, image, pods, metadata):
    """A job of the kind, whose pods each have one GPU."""
    row, gpu = KINDS[kind], "{limits: {nvidia.com/gpu: 1}}"
    container = f"name: {(row.replicas and row.replicas.container) or 'node'}, image: {image}"
    template = role(container=f"{container}, resources: {gpu}")["template"]
    if row.replicas:
        leader = [each for each in row.replicas.roles if each in ("Launcher", "Master")]
        counts = dict.fromkeys(leader, 1) | {"Worker": pods - len(leader)}
        roles = {name: {"replicas": count, "template": template} for name, count in counts.items()}
        spec = {row.replicas.field: roles}
    elif kind == "TrainJob":
        trainer = f"{{image: {image}, numNodes: {pods}, resourcesPerNode: {gpu}}}"
        spec = value(f"runtimeRef: {{name: torch-distributed}}, trainer: {trainer}")
    else:
        template["spec"]["restartPolicy"] = "Never"
        spec = {"parallelism": pods, "completions": pods, "template": template}
        if kind == "JobSet":
            spec = {"replicatedJobs": [{"name": "node", "template": {"spec": spec}}]}
    return built_in(kind, "a", metadata=metadata, api_version=row.api_version) | {"spec": spec}


def policy_rules(objects, demands=DEMANDS):
    return sorted({each for each in rules_of(objects, demands=demands) if each in RULES})


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_held_to_every_demand(kind):
    assert policy_rules(manifest(kind, "python:3.12", 5, "")) == RULES
    assert policy_rules(manifest(kind, "registry.example.com/a:1", 4, LABELS)) == []
    assert policy_rules(manifest(kind, "python:3.12", 5, ""), {}) == []


def test_the_image_of_a_runtime_that_is_not_in_the_input_is_not_judged():
    job = manifest("TrainJob", "a", 1, LABELS)
    del job["spec"]["trainer"]["image"]
    assert policy_rules(job) == []


@pytest.mark.parametrize(
    ("source", "image", "is_allowed"),
    [
        ("example.com", "example.com/a:1", True),
        ("example.com", "example.com.evil.io/a:1", False),
        ("example.com", "example.com:5000/a:1", False),
        ("example.com/ml/", "example.com/ml-other/a:1", False),
        ("example.com/ml/*", "example.com/ml/a/b:1", True),
        ("example.com/a", "example.com/a:1", True),
        ("localhost:5000/", "localhost:5000/a:1", True),
        ("docker.io/library/", "python:3.12", True),
        ("docker.io/", "tensorflow/tensorflow:2.20.0", True),
        ("tensorflow/", "docker.io/tensorflow/tensorflow:2.20.0", True),
        ("docker.io/", "quay.io/a:1", False),
        ("example.com/", "example.com/a:latest", False),
        ("localhost:5000/", "localhost:5000/a", False),
        ("example.com/", f"example.com/a:latest@sha256:{'0' * 64}", True),
    ],
)
def test_images(source, image, is_allowed):
    demands = {"images": {"allow": [source], "forbidTags": ["latest"]}}
    assert (policy_rules(manifest("TFJob", image, 2, ""), demands) == []) is is_allowed


@pytest.mark.parametrize("framework", ["tensorflow", "pytorch", "jax"])
def test_each_finding_is_one_error_at_the_job_files_line(repo, framework):
    more = f"""\
  gpu: 2
  roles: {{worker: 3}}
  framework: {framework}
  prepare: [{{name: get, command: [a]}}]
  sweep: {{args.a: [1, 2]}}
"""
    repo.write({".tfgen.yaml": POLICY, "job.yaml": JOB_FILE.replace(":1", ":latest") + more})
    assert [(each.line, each.rule) for each in tfgen.validate(".").errors] == [
        (3, "policy-label"),
        (3, "policy-queue"),
        (5, "policy-image"),
        (7, "policy-gpus"),
    ]


@pytest.mark.parametrize("queue", ["{kueue: a}", "{volcano: a}"])
def test_either_queue_will_do(repo, queue):
    job_file = f"{JOB_FILE}  scheduling: {queue}\n"
    repo.write({".tfgen.yaml": "policy: {requireQueue: true}", "job.yaml": job_file})
    assert tfgen.validate(".").errors == []


def test_the_images_that_tfgen_chooses_can_be_replaced_as_the_fix_says(repo):
    more = """\
  code: {git: "https://example.com/a.git", entrypoint: "t:run"}
  tensorboard: {logDir: "gs://logs"}
  prepare: [{name: get, command: [a]}]
"""
    config = "policy: {images: {allow: [registry.example.com]}}"
    repo.write({".tfgen.yaml": config, "job.yaml": JOB_FILE + more})
    clone, board = tfgen.validate(".").errors
    assert (clone.line, board.line) == (7, 8)
    assert "`podTemplate.spec.initContainers`" in clone.fix
    assert "`tensorboard.image`" in board.fix
    settings = {
        "tensorboard.image": "registry.example.com/board:1",
        "podTemplate.spec.initContainers": [
            {"name": "tfgen-clone", "image": "registry.example.com/git:1"}
        ],
    }
    assert tfgen.generate("job.yaml", settings=settings).objects


def test_an_overlay_can_give_the_required_labels(repo):
    overlay = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: team}\n"
    repo.write({".tfgen.yaml": "policy: {requireLabels: [team]}", "job.yaml": JOB_FILE})
    assert repo.findings() == [("job.yaml", "policy-label", "error")]
    repo.write({"team.yaml": overlay + "labels: {team: vision}\n"})
    assert repo.findings() == repo.findings("job.yaml", changed=True) == []


@pytest.mark.parametrize("api", ["jobset", "trainjob"])
def test_a_volcano_queue_still_counts_after_conversion(repo, api):
    files = {"job.yaml": JOB_FILE + "  scheduling: {volcano: a}\n"}
    repo.write(files | {".tfgen.yaml": "policy: {requireQueue: true}"})
    repo.write({"made.yaml": tfgen.generate("job.yaml", api=api).to_yaml()})
    assert repo.findings("made.yaml") == []


def test_what_a_setting_adds_to_a_manifest_is_held_to_that_manifests_policy(repo):
    repo.write({"job.yaml": JOB_FILE})
    repo.write({"team/job.yaml": tfgen.generate("job.yaml").to_yaml()})
    repo.write({"team/.tfgen.yaml": "policy: {images: {allow: [registry.example.com]}}"})
    step = {"name": "fetch", "image": "other:1", "command": ["fetch"]}
    with pytest.raises(tfgen.InputError) as caught:
        tfgen.generate("team/job.yaml", settings={"prepare": [step]})
    assert [each.rule for each in caught.value.findings] == ["policy-image"]


@pytest.mark.parametrize("command", [("generate", "--api"), ("migrate", "--to")])
def test_no_annotation_silences_an_enforced_finding_of_a_conversion(repo, command):
    text = JOB_FILE.replace("vision", "vision, annotations: {tfgen.dev/ignore: jobset-differs}")
    repo.write({"job.yaml": text + "  run: {cleanPods: All}\n"})
    repo.write({"made.yaml": tfgen.generate("job.yaml").to_yaml()})
    assert "jobset-differs" not in repo.tfgen(*command, "jobset", "made.yaml").stderr
    repo.write({".tfgen.yaml": "enforce: [jobset-differs]"})
    assert "[jobset-differs]" in repo.tfgen(*command, "jobset", "made.yaml").stderr


def test_an_overlay_refuses_a_wrong_type_that_an_annotation_ignores(repo):
    repo.write({"job.yaml": JOB_FILE})
    [job] = tfgen.generate("job.yaml").objects
    job["metadata"]["annotations"] = {"tfgen.dev/ignore": "wrong-type"}
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"] = 5
    with pytest.raises(tfgen.InputError) as caught:
        tfgen.generate(job, overlays=["restricted"])
    assert [each.rule for each in caught.value.findings] == ["wrong-type"]


@pytest.mark.parametrize("command", [("import", "old.yaml"), ("migrate", "app")])
def test_import_and_ksonnet_apps_obey_the_levels_of_their_notes(repo, command):
    repo.write({"old.yaml": OLD_JOB, "app/components/old.yaml": OLD_JOB})
    repo.write({"app/components/params.libsonnet": "{components: {}}"})
    assert "[migrate-default-written]" in repo.tfgen(*command).stderr
    repo.write({".tfgen.yaml": "rules: {migrate-default-written: off}"})
    result = repo.tfgen(*command)
    assert result.exit_code == 0 and "migrate-default-written" not in result.stderr
