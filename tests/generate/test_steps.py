"""`prepare` and `after` steps, alone and in sweeps, and a sweep's limits."""

import json

import pytest

from tests.support.jobs import errors, generated, of_kind, tfjob, trainer
from tfgen.documents import Source, parse
from tfgen.patch.overlaying import with_fresh_hashes
from tfgen.workloads.steps import after_steps_of, prepare_steps_of, when_of, with_results
from tfgen.workloads.sweeps import Trials, trials_of

DATASETS = """
parameters: {dataset: cifar}
sweep: {parameters.dataset: [cifar, mnist], args.rate: [1, 2]}
prepare: [{name: fetch, command: [fetch, "${dataset}"]}, {name: index, command: [index]}]
after: [{name: export, command: [export, "${sweep.id}"]}, {name: tell, command: [tell]}]
"""
EXPORT = "outputs: [accuracy]\nafter: [{name: export, command: [export], when: '%s'}]\n"
HASHED = "run: {naming: hash}\n"


def container(step):
    return step["spec"]["template"]["spec"]["containers"][0]


def commands(steps):
    return [" ".join(container(step)["command"]) for step in steps]


def names(objects):
    return [each["metadata"]["name"] for each in objects]


@pytest.mark.parametrize("naming", ["", HASHED])
def test_each_distinct_step_is_written_once_and_each_job_knows_its_own(naming):
    manifests = generated(DATASETS + naming)
    objects, jobs = manifests.objects, of_kind(manifests, "TFJob")
    assert commands(objects[:3]) == ["fetch cifar", "fetch mnist", "index"]
    assert objects[3:7] == jobs
    assert len(set(names(objects))) == len(objects) == 12
    for job in jobs:
        dataset = job["metadata"]["labels"]["sweep.tfgen.dev/parameters.dataset"]
        own_id = job["metadata"]["name"].split("-")[1]
        assert commands(prepare_steps_of(job, objects)) == [f"fetch {dataset}", "index"]
        assert commands(after_steps_of(job, objects)) == [f"export {own_id}", "tell"]


def test_overlays_and_fresh_hashes_reach_each_jobs_own_steps():
    documents = parse(Source("all.yaml", generated(DATASETS + HASHED).to_yaml()))
    assert [each.data for each in with_fresh_hashes(documents)] == [each.data for each in documents]
    late = generated(text=generated(DATASETS + HASHED).to_yaml(), overlays=["env: {A: a}"]).objects
    assert late == generated(DATASETS + HASHED + "env: {A: a}").objects


def test_sweep_id_is_the_end_of_the_name():
    spec = 'args: {out: "/ckpt/${sweep.id}"}\nsweep: {args.lr: [0.10]}'
    assert trainer(tfjob(spec))["args"] == ["--lr=0.10", "--out=/ckpt/xxr6qe6l"]
    assert trainer(tfjob(spec, settings=["sweep=null"]))["args"] == ["--out=/ckpt/single"]


def test_trials_and_after_steps_rename_no_job():
    spec = HASHED + "outputs: [accuracy]\nsweep: {args.lr: [1]}\n"
    limited = tfjob(spec + "trials: {parallel: 2, maxFailed: 1}\nafter: [{name: export}]")
    assert trials_of(limited) == Trials(parallel=2, max_failed=1)
    assert trials_of(tfjob(spec)) == Trials(parallel=None, max_failed=0)
    assert names([limited]) == names([tfjob(spec)])


def test_an_after_step_follows_its_job_and_is_renamed_with_it():
    manifests = generated(HASHED + "after: [{name: export}]")
    [job], [step] = of_kind(manifests, "TFJob"), of_kind(manifests, "Job")
    assert after_steps_of(job, [job, step]) == [step]
    assert step["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] == "1"
    assert "suspend" not in step["spec"]
    [other] = of_kind(generated(HASHED + "after: [{name: export}]\nargs: {lr: 1}"), "Job")
    assert other["spec"] == step["spec"]
    assert names([other]) != names([step])


def test_a_step_with_a_condition_is_suspended_until_it_gets_the_results():
    [step] = of_kind(generated(EXPORT % "accuracy > 0.8"), "Job")
    assert (when_of(step), step["spec"]["suspend"]) == ("accuracy > 0.8", True)
    started = with_results(step, {"accuracy": "$(A)"})
    assert "suspend" not in started["spec"]
    assert json.loads(container(started)["env"][0]["value"]) == {"accuracy": "$$(A)"}


@pytest.mark.parametrize("field", ["prepare", "after"])
def test_a_step_has_gpus_only_if_it_asks(field):
    steps = "[{name: a}, {name: b, gpu: {count: 2, type: nvidia-l4}}]"
    plain, asking = of_kind(generated(f"platform: gke\ngpu: 8\n{field}: {steps}"), "Job")
    assert "nvidia" not in json.dumps(container(plain).get("resources"))
    assert container(asking)["name"] == "b"
    assert container(asking)["resources"]["limits"]["nvidia.com/gpu"] == 2
    pod = asking["spec"]["template"]["spec"]
    assert pod["nodeSelector"] == {"cloud.google.com/gke-accelerator": "nvidia-l4"}
    assert "nvidia.com/gpu" in [each["key"] for each in pod["tolerations"]]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (EXPORT % "acuracy > 0.8", "did you mean `accuracy`?"),
        (EXPORT % "accuracy => 0.8", "`accuracy => 0.8` is not a comparison"),
        (EXPORT % "accuracy > high", "`high` is not one"),
        ("prepare: [{name: a, when: x > 1}]", "`when`"),
        ("prepare: [{name: a}]\nafter: [{name: a}]", "two steps are named `a`"),
        ("sweep: {trials.parallel: [1, 2]}", "cannot be swept"),
        ("sweep: {args.a: [1]}\ntrials: {parallel: 0}", "parallel"),
    ],
)
def test_faults(spec, message):
    [error] = errors(spec)
    assert message in error.message


def test_trials_without_a_sweep_is_a_warning():
    found = [each.message for each in generated("trials: {parallel: 2}").findings]
    assert "`trials` has no effect without a `sweep`" in found
