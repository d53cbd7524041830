"""The jsonnet library alone, on a TFJob that it did not make."""

import json
from pathlib import Path

import _jsonnet
import pytest
import rjsonnet

from tests.support.jobs import pod, trainer
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, run

LIBRARY = REPOSITORY / "jsonnet-lib"
HAND_WRITTEN = Path(__file__).with_name("hand-written.json").read_text()

MIXINS = [
    "tf.metadata({ labels: { rate: 0.1 } })",
    "tf.hashedName()",
    "tf.labels({ team: 'vision' }) + tf.hashedName()",
    "tf.replicas({ Worker: 3, chief: 1 })",
    "tf.restartPolicy('ExitCode', ['ps'])",
    "tf.container({ image: 'b:2', envFrom: [{ secretRef: { name: 's' } }] })",
    "tf.args({ epochs: 5, rate: 0.1 })",
    "tf.env({ RATE: 1e-7, TOKEN: { secret: 's', key: 'k' } })",
    "tf.resources({ cpu: 0.5, memory: '1Gi' })",
    "tf.imagePullSecrets(['login'])",
    "tf.podTemplate({ spec: { initContainers: [{ name: 'warm', image: 'w:1' }] } })",
    "tf.gpu(2, type='t4', shm='1Gi')",
    "tf.scheduling.platform('eks') + tf.gpu(type='t4') + tf.scheduling.spot()",
    "tf.tpu.slice('v5e', '2x4')",
    "tf.tpu.named('big', zone='a')",
    "tf.storage.shared('data', '/data', '1Gi')",
    "tf.storage.singleNode('data', '/data', '1Gi') + tf.gpu()",
    "tf.storage.perReplica('data', '/data', '1Gi')",
    "tf.storage.claim('data', '/data', 'old')",
    "tf.storage.bucket('data', '/data', 'gs://data/x')",
    "tf.storage.bucket('data', '/data', 's3://data/x')",
    "tf.storage.volume('data', '/data', { emptyDir: {} }) + tf.storage.remove('data')",
    "tf.serviceAccount.use('a')",
    "tf.serviceAccount.create(azureClientId='0')",
    "tf.serviceAccount.gcpKey('gcp')",
    "tf.scheduling.placement(nodeSelector={ a: 1 }, tolerations=[{ operator: 'Exists' }])",
    "tf.scheduling.kueue('a')",
    "tf.scheduling.volcano('a') + tf.scheduling.gang(timeout='1m')",
    "tf.restricted()",
    "tf.run.timeout('1h') + tf.run.retries(2) + tf.run.ttl(60) + tf.run.cleanPods('All')",
    "tf.run.successPolicy('AllWorkers') + tf.run.suspend() + tf.run.dynamicWorkers()",
    "tf.outputs(['accuracy'])",
    "tf.after([{ name: 'put', command: ['put'], gpu: 1 }]) + tf.hashedName()",
    "tf.prepare([{ name: 'get', command: ['get'] }]) + tf.hashedName()",
]
each_mixin = pytest.mark.parametrize("mixin", MIXINS)


def evaluate(expression, engine=rjsonnet):
    code = f"local tf = import 'tfgen.libsonnet', job = {HAND_WRITTEN}; {expression}"
    return json.loads(engine.evaluate_snippet("test", code, jpathdir=str(LIBRARY)))


@each_mixin
def test_a_mixin_keeps_what_the_author_wrote(mixin, cluster):
    objects = evaluate(f"tf.objects(job + {mixin})")
    before, [after] = json.loads(HAND_WRITTEN), [o for o in objects if o["kind"] == "TFJob"]
    sidecar = pod(after, "worker")["containers"][0]
    assert pod(before, "worker")["containers"][0].items() <= sidecar.items()
    for part, field in [
        (pod, "volumes"),
        (pod, "tolerations"),
        (trainer, "env"),
        (trainer, "volumeMounts"),
    ]:
        written = part(before, "worker")[field]
        assert part(after, "worker")[field][: len(written)] == written
    assert refusals(cluster, objects) == []


@each_mixin
def test_applying_a_mixin_twice_changes_nothing(mixin):
    once, twice = evaluate(f"[tf.objects(job + {mixin}), tf.objects(job + {mixin} + {mixin})]")
    assert once == twice


@each_mixin
def test_both_engines_agree(mixin):
    expression = f"tf.objects(job + {mixin})"
    assert evaluate(expression, _jsonnet) == evaluate(expression)


@pytest.mark.parametrize("engine", [rjsonnet, _jsonnet], ids=["rjsonnet", "reference"])
def test_numbers_become_their_shortest_text(engine):
    texts = ["0.1", "-2.5", "0.0000001", "0.30000000000000004", "123456.789", "1000000", "true"]
    expression = f"(job + tf.args([{', '.join(texts)}]))"
    assert trainer(evaluate(expression, engine), "worker")["args"] == texts


def test_single_node_placement_does_not_depend_on_the_order_of_mixins():
    disk, gpu = "tf.storage.singleNode('d', '/d', '1Gi')", "tf.gpu(type='t4')"
    first, second = evaluate(f"[job + {disk} + {gpu}, job + {gpu} + {disk}]")
    assert pod(first, "Ps") == pod(second, "Ps")
    assert pod(first, "Ps")["nodeSelector"] == {"nvidia.com/gpu.product": "t4"}


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("tf.new('a', 'b', { wroker: 1 })", "unknown role wroker"),
        ("job + tf.gpu('1')", "whole number"),
        ("job + tf.tpu.slice('v5e', '3x3')", "no topology 3x3"),
        ("job + tf.tpu.slice('v5p', '4x4x6')", "no topology 4x4x6"),
        ("job + tf.env({ A: [] })", "expected text"),
        ("job + tf.env({}, roles='worker')", "a list of names"),
    ],
)
def test_a_wrong_argument_is_named(expression, words):
    with pytest.raises(RuntimeError, match=words):
        evaluate(expression)


def test_the_library_is_formatted():
    files = sorted(LIBRARY.rglob("*.libsonnet"))
    assert [file.name for file in files if run("jsonnetfmt", "--test", file).returncode] == []


def test_choosing_a_gpu_type_keeps_the_count_and_the_shared_memory():
    job = evaluate("job + tf.gpu(4, shm='1Gi') + tf.gpu(type='t4')")
    assert trainer(job, "worker")["resources"]["limits"] == {"nvidia.com/gpu": 4}
    assert pod(job, "worker")["volumes"][-1]["emptyDir"]["sizeLimit"] == "1Gi"


def test_both_engines_agree_on_a_change_of_platform():
    base = "job + tf.gpu(type='t4') + tf.storage.singleNode('d', '/d', '1Gi')"
    expression = f"tf.objects(tf.apply({base}, {{ platform: 'gke', command: ['a'] }}))"
    result = evaluate(expression)
    assert evaluate(expression, _jsonnet) == result
    assert pod(result[-1], "worker")["nodeSelector"]["cloud.google.com/gke-accelerator"] == "t4"
