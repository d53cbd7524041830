"""Every mixin does to each kind of the table what it does to a TFJob."""

import json

import _jsonnet
import pytest
import rjsonnet

from tests.library.test_mixins import LIBRARY, MIXINS
from tfgen.workloads.kinds import KINDS

LAYOUTS = {name: kind.replicas for name, kind in KINDS.items() if kind.replicas and name != "TFJob"}
ONLY_FOR_TENSORFLOW = ("tpu.named", "successPolicy", "chief")
# The hash is of the spec as written, and each framework has its own variables for a TPU.
ALIKE = [m for m in MIXINS if not any(w in m for w in (*ONLY_FOR_TENSORFLOW, "hashed", "tpu."))]
ALIKE += [
    "tf.replicas({ worker: 3 })",
    "tf.podTemplate({ spec: { containers: [{ name: 'tensorflow', tty: true }] } })",
    "tf.prepare([{ name: 'get', command: ['get'] }]) + tf.tensorboard('gs://logs')",
]


def job_of(kind, roles=("Worker",)):
    layout = KINDS[kind].replicas
    containers = [{"name": layout.container or "ranks", "image": "a:1"}]
    containers.insert(layout.container is None, {"name": "sidecar", "image": "b:1"})
    specs = {
        role: {"replicas": 2, "template": {"spec": {"containers": containers}}} for role in roles
    }
    return {
        "apiVersion": "kubeflow.org/v1",
        "kind": kind,
        "metadata": {"name": "job"},
        "spec": {layout.field: specs},
    }


def evaluate(job, expression, engine=rjsonnet):
    code = f"local tf = import 'tfgen.libsonnet', job = {json.dumps(job)}; {expression}"
    return json.loads(engine.evaluate_snippet("test", code, jpathdir=str(LIBRARY)))


def without_kind(objects, kind):
    """With a TFJob's words, and the containers in one order."""
    layout = KINDS[kind].replicas
    [job] = [each for each in objects if each["kind"] == kind]
    specs = job["spec"].pop(layout.field)
    containers = specs["Worker"]["template"]["spec"]["containers"]
    for each in containers:
        each["name"] = "sidecar" if each["name"] == "sidecar" else "trainer"
    containers.sort(key=lambda each: each["name"])
    job |= {"kind": "any", "roles": specs}
    return objects


@pytest.mark.parametrize("kind", LAYOUTS)
def test_mixins_do_the_same_as_to_a_tfjob(kind):
    expression = "[" + ", ".join(f"tf.objects(job + {mixin})" for mixin in ALIKE) + "]"
    results = zip(*(evaluate(job_of(each), expression) for each in ("TFJob", kind)), strict=True)
    for mixin, (expected, actual) in zip(ALIKE, results, strict=True):
        assert without_kind(actual, kind) == without_kind(expected, "TFJob"), mixin


@pytest.mark.parametrize(
    ("kind", "spec", "words"),
    [
        ("PyTorchJob", "roles: { ps: 1 }", "unknown role ps .*Use master, worker"),
        ("JAXJob", "run: { dynamicWorkers: true }", "only a TFJob has `run.dynamicWorkers`"),
        ("TFJob", "run: { processes: 2 }", "only a PyTorchJob has `run.processes`"),
        ("JAXJob", "tpu: { name: 'big' }", "only TensorFlow connects"),
        ("TFJob", "framework: 'jax'", "cannot change the kind of an existing TFJob"),
        ("MPIJob", "code: { entrypoint: 'a:b', runtime: { 'bootstrap.py': '' } }", "Use `command`"),
    ],
)
def test_what_a_kind_lacks_is_refused(kind, spec, words):
    with pytest.raises(RuntimeError, match=words):
        evaluate(job_of(kind), f"tf.apply(job, {{ {spec} }})")


def test_a_sidecar_with_another_frameworks_name_is_not_taken_for_the_trainer():
    job = json.loads(json.dumps(job_of("JAXJob")).replace("sidecar", "tensorflow"))
    with pytest.raises(RuntimeError, match="needs a container named jax, before"):
        evaluate(job, "tf.apply(job, { gpu: 1 })")


def test_the_command_of_an_mpijob_goes_to_its_launcher_and_gpus_to_its_workers():
    job = evaluate(
        job_of("MPIJob", ["Launcher", "Worker"]), "tf.apply(job, {command: ['a'], gpu: 1})"
    )
    fields = {
        role: spec["template"]["spec"]["containers"][0].keys() & {"command", "resources"}
        for role, spec in job["spec"]["mpiReplicaSpecs"].items()
    }
    assert fields == {"Launcher": {"command"}, "Worker": {"resources"}}


@pytest.mark.parametrize("framework", ["pytorch", "jax"])
def test_both_engines_agree_on_a_new_job_and_its_jobset(framework):
    new = f"tf.new('a', 'b', {{ worker: 2 }}, framework='{framework}') + tf.tpu.slice('v5e', '2x4')"
    expression = f"[{new}, tf.trainJob({new})]"
    assert evaluate({}, expression, _jsonnet) == evaluate({}, expression)
