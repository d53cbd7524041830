"""PyTorch and JAX jobs from the job file."""

import pytest
import yaml

import tfgen
from tests.support.jobs import errors, generated, job_text, of_kind
from tests.support.programs import REPOSITORY
from tfgen.api.init import init
from tfgen.workloads.kinds import replica_specs

PYTORCH, JAX = "framework: pytorch\n", "framework: jax\n"


def roles(spec, **options):
    return replica_specs(generated(spec, **options).objects[-1])


def counts(spec, **options):
    return {key: role["replicas"] for key, role in roles(spec, **options).items()}


def trainer(role):
    return role["template"]["spec"]["containers"][0]


def variables(role):
    return {each["name"]: each.get("value") for each in trainer(role)["env"]}


@pytest.mark.parametrize(
    ("spec", "kind", "expected"),
    [
        (PYTORCH, "PyTorchJob", {"Master": 1}),
        (PYTORCH + "roles: {worker: 4}", "PyTorchJob", {"Master": 1, "Worker": 3}),
        (PYTORCH + "roles: {master: 1, worker: 4}", "PyTorchJob", {"Master": 1, "Worker": 4}),
        (JAX + "roles: {worker: 4}", "JAXJob", {"Worker": 4}),
        ("framework: tensorflow\nroles: {worker: 4}", "TFJob", {"Worker": 4}),
    ],
)
def test_the_kind_and_its_pods(spec, kind, expected):
    assert len(of_kind(generated(spec), kind)) == 1
    assert counts(spec) == expected


def test_naming_tensorflow_changes_nothing():
    file = REPOSITORY / "examples/hello-world/job.yaml"
    named = tfgen.generate(file, settings=["framework=tensorflow"])
    assert named.objects == tfgen.generate(file).objects


def test_what_is_said_of_the_workers_holds_for_the_master_made_of_one():
    found = roles(
        PYTORCH
        + """
env: {A: job, B: job}
storage: {data: {mode: single-node, size: 1Gi, mountPath: /data, roles: [worker]}}
roles: {worker: {replicas: 2, gpu: 2, env: {A: worker, B: null}, serviceAccount: {name: own}}}
"""
    )
    assert found["Master"] == found["Worker"]
    assert variables(found["Master"]) == {"A": "worker"}
    assert trainer(found["Master"])["resources"]["limits"] == {"nvidia.com/gpu": 2}


@pytest.mark.parametrize(
    ("spec", "own"), [(PYTORCH, {"PJRT_DEVICE": "TPU"}), (JAX, {})], ids=["pytorch", "jax"]
)
def test_a_tpu_slice_has_one_pod_for_each_host_id(spec, own):
    found = roles(spec + "tpu: {type: v6e, topology: 4x4}")
    assert sum(role["replicas"] for role in found.values()) == 4
    worker = variables(found["Worker"])
    assert {k: v for k, v in worker.items() if not k.startswith(("TPU_WORKER", "TFGEN"))} == own
    hosts = worker["TPU_WORKER_HOSTNAMES"].replace("$(TFGEN_JOB_NAME)-", "").split(",")
    assert hosts[:3] == ["worker-0", "worker-1", "worker-2"]
    if "Master" in found:
        assert hosts[int(variables(found["Master"])["TPU_WORKER_ID"])] == "master-0"
    findings = generated(spec + "tpu: {type: v6e, topology: 4x4}").findings
    assert [each.rule for each in findings] == ["no-resources"] * len(findings)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (PYTORCH + "roles: {worker: 2, ps: 1}", "pytorch has no role `ps`: every process"),
        (JAX + "roles: {master: 1}", "jax has no role `master`: worker 0"),
        ("framework: tensorflow\nroles: {worker: 1, launcher: 1}", "only an MPIJob"),
        (PYTORCH + "roles: {master: 2}", "one master, not 2"),
        (JAX + "run: {successPolicy: AllWorkers}", "jax has no `run.successPolicy`"),
        (PYTORCH + "run: {dynamicWorkers: true}", "pytorch has no `run.dynamicWorkers`"),
        (JAX + "run: {processes: 2}", "one process in each pod"),
        (JAX + "tpu: {name: big}", "give `type` and `topology`"),
        (PYTORCH + "code: {entrypoint: 'a:b'}\ntpu: {type: v5e, topology: 2x2}", "TPU idle"),
    ],
)
def test_what_the_framework_lacks_is_an_error_with_the_reason(spec, words):
    [error] = errors(spec)
    assert (words in error.message, error.line) == (True, 7), error


@pytest.mark.parametrize(
    "spec",
    [
        PYTORCH,
        PYTORCH + "roles: {worker: 3}\ngpu: 2\nrun: {retries: 2, processes: 2}",
        PYTORCH + "roles: {master: {replicas: 1, args: [--save]}, worker: 2}",
        PYTORCH + "roles: {master: 0, worker: 1}",
        PYTORCH + "tpu: {type: v5e, topology: 2x2}",
        JAX + "roles: {worker: 2}\nstorage: {d: {mode: shared, mountPath: /d, size: 1Gi}}",
    ],
)
def test_import_gives_the_job_file_back(tmp_path, spec):
    manifests = generated(spec)
    (tmp_path / "job.yaml").write_text(manifests.to_yaml())
    text = tfgen.import_job(tmp_path / "job.yaml").text
    assert generated(text=text).objects == manifests.objects
    assert len(text) < len(job_text(spec)) + 40


@pytest.mark.parametrize(("api", "is_ignored"), [("tfjob", True), ("jobset", False)])
def test_only_the_operator_ignores_who_manages_a_jax_job(api, is_ignored):
    spec = JAX + "scheduling: {kueue: a}\nrun: {managedBy: kueue.x-k8s.io/multikueue}"
    findings = tfgen.generate(yaml.safe_load(job_text(spec)), api=api).findings
    assert ("setting-ignored" in [each.rule for each in findings]) == is_ignored


HAND_WRITTEN = """
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: ddp}
spec:
  pytorchReplicaSpecs:
    Master: {replicas: 1, template: &pod {spec: {containers: [{name: pytorch, image: "a:1"}]}}}
    Worker: {replicas: 3, template: *pod}
"""


def test_import_counts_a_master_like_the_workers_among_them_and_keeps_its_restart_policy(tmp_path):
    (tmp_path / "job.yaml").write_text(HAND_WRITTEN)
    text = tfgen.import_job(tmp_path / "job.yaml").text
    assert "worker: {replicas: 4, restartPolicy: OnFailure}" in text
    assert counts("", text=text) == {"Master": 1, "Worker": 3}


def test_import_names_what_a_job_file_cannot_say(tmp_path):
    (tmp_path / "job.yaml").write_text(HAND_WRITTEN + "  elasticPolicy: {maxReplicas: 4}")
    with pytest.raises(tfgen.InputError, match=r"cannot express `spec\.elasticPolicy`"):
        tfgen.import_job(tmp_path / "job.yaml")


@pytest.mark.parametrize("framework", ["pytorch", "jax"])
def test_the_template_generates_without_a_finding(tmp_path, framework):
    written = {path.name for path in init(tmp_path, framework)}
    assert written == {"job.yaml", "train.py", ".tfgen.schema.json"}
    manifests = tfgen.generate(tmp_path / "job.yaml")
    assert manifests.findings == []
    assert {"tfgen.bootstrap.py", "tfgen.distributed.py"} < manifests.objects[0]["data"].keys()
