"""Small repositories, and the real Kustomize on them."""

import json
import os
from pathlib import Path

from tests.support.programs import REPOSITORY, run
from tfgen.documents import Source, parse, to_yaml

OVERLAYS = REPOSITORY / "overlays"
FLAGS = "--enable-alpha-plugins", "--enable-exec"
FUNCTION = {"config.kubernetes.io/function": "exec: {path: tfgen-krm}"}
SPEC = {"image": "example.com/mnist:1", "resources": {"cpu": "1", "memory": "1Gi"}}

HAND_WRITTEN = """\
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: own
spec:
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers:
          - name: tensorflow
            image: example.com/own:1
            resources: {limits: {cpu: "1", memory: 1Gi}}
            env: [{name: Z, value: "1e-3"}, {name: A, value: "no"}]
            volumeMounts: [{name: data, mountPath: /data}]
          initContainers:
          - name: shipper
            image: example.com/shipper:1
            restartPolicy: Always
            env: [{name: TARGET, value: logs}]
            volumeMounts: [{name: data, mountPath: /logs}]
          volumes: [{name: data, emptyDir: {}}]
"""


def own(kind, name, annotations=FUNCTION, **fields):
    """One of tfgen's documents, by default as a function's config."""
    metadata = {"name": name} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": "tfgen.dev/v1", "kind": kind, "metadata": metadata, **fields}


def job_file(name="mnist", annotations=FUNCTION, **spec):
    return own("TFJobGenerator", name, annotations, spec=SPEC | spec)


def overlay(name="extra", annotations=FUNCTION, **spec):
    return own("TFJobOverlay", name, annotations, spec=spec)


def write(folder, files, **kustomization):
    """Writes texts and objects, and a kustomization if any of its fields is given."""
    folder.mkdir(parents=True, exist_ok=True)
    if kustomization:
        relative = json.dumps(kustomization, default=lambda path: os.path.relpath(path, folder))
        files = files | {"kustomization.yaml": json.loads(relative)}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        objects = content if isinstance(content, list) else [content]
        (folder / name).write_text(content if isinstance(content, str) else to_yaml(objects))
    return folder


def component(folder, files=None, **fields):
    header = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    return write(folder, files or {}, **header, **fields)


def loaded(text):
    return [each.data for each in parse(Source("output", text))]


def kustomize(folder: Path, **kustomization):
    return run("kustomize", "build", *FLAGS, write(folder, {}, **kustomization))


def build(folder, **kustomization):
    result = kustomize(folder, **kustomization)
    assert result.returncode == 0, result.stderr
    return loaded(result.stdout)


def by_kind(objects, kind):
    [found] = [each for each in objects if each["kind"] == kind]
    return found


def name_of(objects, kind="TFJob"):
    return by_kind(objects, kind)["metadata"]["name"]


def unordered(objects):
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}
