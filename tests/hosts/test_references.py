"""The `references` Component, which this file writes."""

import pytest

from tests.hosts.kit import OVERLAYS, build, by_kind, write
from tests.support.programs import run
from tfgen.workloads.kinds import KINDS

# The operator takes a role in any letter case; these are the spellings in use.
ROLES = [
    "Chief",
    "Master",
    "Worker",
    "PS",
    "Evaluator",
    "chief",
    "master",
    "worker",
    "ps",
    "Ps",
    "evaluator",
]
JOB = "replicatedJobs/template/spec/template/spec"
PODS = [
    *(("TFJob", f"spec/tfReplicaSpecs/{role}/template/spec") for role in ROLES),
    *(
        (name, f"spec/{kind.replicas.field}/{role}/template/spec")
        for name, kind in KINDS.items()
        if kind.replicas and name != "TFJob"
        for role in kind.replicas.roles
    ),
    ("JobSet", f"spec/{JOB}"),
    ("TrainingRuntime", f"spec/template/spec/{JOB}"),
]


def in_containers(source):
    fields = f"env/valueFrom/{source}KeyRef/name", f"envFrom/{source}Ref/name"
    return [f"{kind}/{field}" for kind in ("containers", "initContainers") for field in fields]


IN_PODS = {
    "ConfigMap": [
        "volumes/configMap/name",
        "volumes/projected/sources/configMap/name",
        *in_containers("configMap"),
    ],
    "Secret": [
        "imagePullSecrets/name",
        "volumes/secret/secretName",
        "volumes/projected/sources/secret/name",
        "volumes/csi/nodePublishSecretRef/name",
        "volumes/azureFile/secretName",
        *in_containers("secret"),
    ],
    "PersistentVolumeClaim": ["volumes/persistentVolumeClaim/claimName"],
    "ServiceAccount": ["serviceAccountName", "serviceAccount"],
    "PriorityClass": ["priorityClassName"],
    "RuntimeClass": ["runtimeClassName"],
    "StorageClass": ["volumes/ephemeral/volumeClaimTemplate/spec/storageClassName"],
    "TrainingRuntime": [],
}
IN_JOBS = {
    "PersistentVolumeClaim": [("PersistentVolume", "spec/claimRef")],
    "PriorityClass": [
        (name, "spec/runPolicy/schedulingPolicy/priorityClass")
        for name, kind in KINDS.items()
        if kind.replicas
    ],
    "TrainingRuntime": [("TrainJob", "spec/runtimeRef/name")],
}


@pytest.mark.golden
def test_the_configuration_lists_every_field_in_every_role(golden):
    lines = [
        "# Kustomize takes no wildcard in a path, so each role is spelt out.",
        "nameReference:",
    ]
    for target, fields in IN_PODS.items():
        places = [(kind, f"{pod}/{field}") for kind, pod in PODS for field in fields]
        lines += [f"- kind: {target}", "  fieldSpecs:"]
        lines += [
            f"  - {{kind: {k}, path: {path}}}" for k, path in places + IN_JOBS.get(target, [])
        ]
    golden.check(OVERLAYS / "references/name-references.yaml", "\n".join(lines) + "\n")


JOB_FILE = """
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: mnist
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
    tfgen.dev/api: %s
spec:
  image: example.com/mnist:1
  roles: {%s: 1, worker: 2, ps: 1, evaluator: 1}
  imagePullSecrets: [ref-secret]
  env: {A: {secret: ref-secret, key: a}, B: {configMap: ref-map, key: a}}
  envFrom: [{configMapRef: {name: ref-map}}, {secretRef: {name: ref-secret}}]
  serviceAccount: {name: ref-account}
  storage:
    data: {mode: shared, mountPath: /data, size: 1Gi, claimName: ref-claim}
    map: {mode: config-map, mountPath: /map, name: ref-map}
    secret: {mode: secret, mountPath: /secret, name: ref-secret}
  podTemplate:
    spec:
      initContainers:
      - name: first
        image: example.com/mnist:1
        envFrom: [{configMapRef: {name: ref-map}}]
        env: [{name: A, valueFrom: {secretKeyRef: {name: ref-secret, key: a}}}]
      volumes:
      - name: both
        projected: {sources: [{secret: {name: ref-secret}}, {configMap: {name: ref-map}}]}
"""


def texts(value):
    if isinstance(value, dict | list):
        return [
            t
            for item in (value.values() if isinstance(value, dict) else value)
            for t in texts(item)
        ]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(
    ("api", "leader"),
    [("tfjob", "chief"), ("tfjob", "master"), ("jobset", "chief"), ("trainjob", "chief")],
)
def test_every_reference_in_every_role_resolves(tmp_path, api, leader):
    write(tmp_path, {"job.yaml": JOB_FILE % (api, leader)})
    objects = build(
        tmp_path,
        generators=["job.yaml"],
        components=[OVERLAYS / "references"],
        namePrefix="dev-",
        namespace="ml",
        images=[{"name": "example.com/mnist", "newTag": "2"}],
        configMapGenerator=[{"name": "ref-map", "literals": ["a=b"]}],
        secretGenerator=[{"name": "ref-secret", "literals": ["a=b"]}],
    )
    names = {each["metadata"]["name"] for each in objects}
    everything = texts([each.get("spec") for each in objects])
    references = [text for text in everything if "ref-" in text]
    assert len(references) == 13 * 4
    assert set(references) == names - {"dev-mnist"}
    assert "example.com/mnist:1" not in everything
    assert {each["metadata"]["namespace"] for each in objects} == {"ml"}
    if api == "trainjob":
        assert by_kind(objects, "TrainJob")["spec"]["runtimeRef"]["name"] == "dev-mnist"


def test_it_needs_no_plugin_and_may_be_listed_twice(tmp_path):
    use = {"components": [OVERLAYS / "references"]}
    job = {"tfReplicaSpecs": {"worker": {"template": {"spec": {"serviceAccountName": "a"}}}}}
    files = {
        "job.yaml": {
            "apiVersion": "kubeflow.org/v1",
            "kind": "TFJob",
            "metadata": {"name": "j"},
            "spec": job,
        },
        "account.yaml": {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}},
    }
    write(tmp_path / "base", files, resources=list(files), **use)
    write(tmp_path / "top", {}, resources=["../base"], nameSuffix="-x", **use)
    assert (
        "serviceAccountName: a-x"
        in run("kubectl", "kustomize", tmp_path / "top", check=True).stdout
    )


def test_a_bucket_volume_stays_reserved_for_its_renamed_claim(tmp_path):
    header = JOB_FILE.partition("    tfgen.dev/api")[0].replace("mnist", "mnist\n  namespace: a")
    bucket = '{data: {mode: bucket, url: "s3://data", mountPath: /data}}'
    write(tmp_path, {"job.yaml": f"{header}spec: {{image: a, storage: {bucket}}}"})
    changes = {"namePrefix": "dev-", "namespace": "ml", "components": [OVERLAYS / "references"]}
    objects = build(tmp_path, generators=["job.yaml"], **changes)
    reference = by_kind(objects, "PersistentVolume")["spec"]["claimRef"]
    assert reference == {"name": "dev-mnist-data", "namespace": "ml"}
