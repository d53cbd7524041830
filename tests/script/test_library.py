"""The mixins on a TFJob written by hand, on both engines."""

import json

import _jsonnet
import pytest

from tfgen.render import call_library
from tfgen.render.library import LIBRARY

TEMPLATE = {
    "spec": {
        "initContainers": [{"name": "own", "image": "a"}],
        "containers": [
            {"name": "proxy", "image": "b"},
            {"name": "tensorflow", "image": "c", "command": ["train"], "env": None},
        ],
    }
}
JOB = {
    "apiVersion": "kubeflow.org/v1",
    "kind": "TFJob",
    "metadata": {"generateName": "old-"},
    "spec": {"tfReplicaSpecs": {"MASTER": {"template": TEMPLATE}, "Ps": {"template": TEMPLATE}}},
}
RUNTIME = {"bootstrap.py": "a", "install.py": "b"}
FILES = {"a.py": "é 😀", "é/b c": {"base64": "AA==", "executable": True}}
DISK = {"data": {"mode": "single-node", "size": "1Gi", "mountPath": "/data"}}
SPECS = {
    "files": {
        "code": {"files": FILES, "entrypoint": "a:b", "requirements": ["c"], "runtime": RUNTIME}
    },
    "git": {"code": {"git": "git@a:b", "secret": "s", "path": "src"}, "security": "restricted"},
    "volume": {"code": {"path": "/data", "requirements": "r.txt", "runtime": RUNTIME}},
    "bucket": {"tensorboard": {"logDir": "gs://logs"}},
    "disk": {"tensorboard": {"logDir": "/data"}, "storage": DISK},
}
ONCE = "function(x) tf.objects(tf.apply(x.job, x.spec))"
TWICE = "function(x) tf.objects(tf.apply(tf.apply(x.job, x.spec), x.spec))"


@pytest.mark.parametrize("name", SPECS)
def test_the_result_is_the_same_applied_twice_and_on_the_reference_engine(name):
    given = {"job": JOB, "spec": SPECS[name]}
    (once,) = call_library(ONCE, [given])
    assert call_library(TWICE, [given]) == [once]
    code = f"local tf = import 'tfgen.libsonnet'; ({ONCE})(std.parseJson(std.extVar('x')))"
    text = _jsonnet.evaluate_snippet(str(LIBRARY / "call"), code, ext_vars={"x": json.dumps(given)})
    assert json.loads(text) == once
    job = next(each for each in once if each["kind"] == "TFJob")
    assert once != [JOB]
    for role in job["spec"]["tfReplicaSpecs"].values():
        assert role["template"]["spec"]["containers"][0].keys() <= {
            "name",
            "image",
            "securityContext",
        }
        assert role["template"]["spec"]["initContainers"][-1]["name"] == "own"
