"""Inputs for the pipeline tests, and the real compilers."""

import json

import yaml

from tests.support.cluster import eventually
from tests.support.programs import REPOSITORY, run
from tfgen.api.pipeline import pipeline
from tfgen.documents import to_yaml

EXAMPLES = REPOSITORY / "examples/pipelines"
MNIST = EXAMPLES / "mnist.yaml"
SWEEP = EXAMPLES / "sweep.yaml"

AWKWARD_TEXT = [
    *("1e-3", "y", "010", "a: b #c", 'it\'s "so" \\n', "{{.Name}}", '{"a":{"b":1}}', "$(A) $$"),
    *("é😀\u2028", "two\n  lines\n", ""),
]


def template(container):
    resources = {"limits": {"cpu": "1", "memory": "1Gi"}}
    containers = [{"name": container, "image": "a:1", "resources": resources}]
    return {"spec": {"restartPolicy": "Never", "containers": containers}}


def manifest(api_version, kind, name="wrapped", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


JOBS = {"replicatedJobs": [{"name": "node", "template": {"spec": {"template": template("node")}}}]}
PYTORCH_JOB = manifest(
    "kubeflow.org/v1",
    "PyTorchJob",
    spec={"pytorchReplicaSpecs": {"Master": {"replicas": 1, "template": template("pytorch")}}},
)
JOBSET = manifest("jobset.x-k8s.io/v1alpha2", "JobSet", spec=JOBS)
TRAINER = "trainer.kubeflow.org/v1alpha1"
RUNTIME = manifest(TRAINER, "TrainingRuntime", spec={"template": {"spec": JOBS}})
TRAIN_JOB = manifest(
    TRAINER, "TrainJob", spec={"runtimeRef": {"kind": "TrainingRuntime", "name": "wrapped"}}
)
SETTINGS = manifest("v1", "ConfigMap", "settings", data={"a": "b"})
CLAIM = manifest(
    "v1",
    "PersistentVolumeClaim",
    "data",
    spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
)
POD = manifest("v1", "Pod", **template("main"))
POD_OPTIONS = {
    "success": "status.phase==Succeeded,status.conditions.0.type notin (A),!status.reason",
    "failure": "status.phase in (Failed,Unknown),metadata.generation > 99",
    "outputs": {
        "note": '{.status.conditions[?(@.type=="Done")].message}',
        "end-phase": ".status.phase",
    },
}


def written(folder, *objects):
    (path := folder / "input.yaml").write_text(to_yaml(objects), encoding="utf-8")
    return path


def job_file(folder, name="mnist", **spec):
    spec = {"image": "trainer:1", "resources": {"cpu": 1, "memory": "1Gi"}} | spec
    return written(folder, manifest("tfgen.dev/v1", "TFJobGenerator", name, spec=spec))


def compiled(version, folder, text):
    """What the real SDK makes of the module."""
    (folder / "step.py").write_text(text, encoding="utf-8")
    run(f"python-kfp{version}", folder / "step.py", check=True)
    return yaml.safe_load((folder / "step.yaml").read_text(encoding="utf-8"))


def workflow(file, format, folder, **options):
    text = pipeline(file, format, **options).text
    return compiled(1, folder, text) if format == "kfp-v1" else yaml.safe_load(text)


def result(accuracy, model="/models/1"):
    return json.dumps({"accuracy": accuracy, "model": model})


def wait_for_role(cluster, namespace):
    """The API server takes a moment to see a new Role of the account `steps`."""
    asked = {"verb": "create", "group": "argoproj.io", "resource": "workflowtaskresults"}
    spec = {
        "user": f"system:serviceaccount:{namespace}:steps",
        "resourceAttributes": asked | {"namespace": namespace},
    }
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(
        lambda: cluster.request("POST", path, {"spec": spec})[1]["status"]["allowed"], "RBAC"
    )


def trainer(job, role="Worker"):
    return job["spec"]["tfReplicaSpecs"][role]["template"]["spec"]["containers"][0]
