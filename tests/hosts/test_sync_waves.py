"""Argo CD starts a sync wave when everything in the earlier ones is healthy."""

import json

import pytest

from tests.support.jobs import generated, job_text
from tfgen.render import call_library

WAVE = "argocd.argoproj.io/sync-wave"
STEPS = "prepare: [{name: get, command: [a]}, {name: convert, command: [b]}]\n"
CLAIM = "storage: {data: {mode: shared, mountPath: /data, size: 1Gi, claimName: data}}\n"
BUCKET = 'storage: {data: {mode: bucket, url: "s3://data", mountPath: /data}}\n'


def waves(objects):
    return {
        f"{each['kind']} {each['metadata']['name']}": int(
            each["metadata"].get("annotations", {}).get(WAVE, 0)
        )
        for each in objects
    }


def named(name, spec):
    return job_text(spec).replace("{name: mnist}", f"{{name: {name}}}")


def test_jobs_with_and_without_steps_train_in_one_wave_and_share_a_claim():
    text = "---\n".join([named("plain", CLAIM), named("staged", CLAIM + STEPS)])
    assert waves(generated(text=text).objects) == {
        "PersistentVolumeClaim data": -2,
        "Job staged-get": -2,
        "Job staged-convert": -1,
        "TFJob plain": 0,
        "TFJob staged": 0,
    }


def test_steps_and_tensorboard_follow_a_wave_that_the_user_chose():
    spec = CLAIM + STEPS + "after: [{name: export, command: [c]}]\ntensorboard: {logDir: /data/a}"
    found = waves(generated(spec, settings=[f"metadata.annotations={{{WAVE}: 5}}"]).objects)
    assert found == {
        "PersistentVolumeClaim data": 3,  # any earlier, and it might never bind
        "Job mnist-get": 3,
        "Job mnist-convert": 4,
        "TFJob mnist": 5,
        "Deployment mnist-tensorboard": 5,
        "Service mnist-tensorboard": 0,
        "Job mnist-export": 6,
    }


def test_what_a_step_uses_in_the_same_input_is_there_before_it():
    names = [("ConfigMap", "settings"), ("Secret", "key"), ("Secret", "settings")]
    others = [{"apiVersion": "v1", "kind": k, "metadata": {"name": name}} for k, name in names]
    spec = STEPS + "envFrom: [{configMapRef: {name: settings}}]\nimagePullSecrets: [key]"
    found = waves(
        generated(text="\n---\n".join([*map(json.dumps, others), job_text(spec)])).objects
    )
    assert [found[f"{kind} {name}"] for kind, name in names] == [-2, -2, 0]


@pytest.mark.parametrize(("first", "second"), [(CLAIM, STEPS), (STEPS, CLAIM), (BUCKET, STEPS)])
def test_an_overlay_on_manifests_gives_the_waves_of_a_job_file(first, second):
    patched = generated(text=generated(first).to_yaml(), overlays=[second])
    assert waves(patched.objects) == waves(generated(first + second).objects)


def test_the_library_alone_puts_a_jobs_own_objects_before_its_steps():
    job = "tf.new('a', 'a') + tf.prepare([{name: 'b'}]) + tf.serviceAccount.create('c')"
    [objects] = call_library(f"function(_) tf.objects({job})", [None])
    assert waves(objects) == {"ServiceAccount c": -1, "Job a-b": -1, "TFJob a": 0}
