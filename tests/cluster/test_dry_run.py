"""What `submit` asks the server before it creates anything, and `--replace`."""

import pytest

import tfgen
from tests.cluster.stage import claim, invoke, step, tfjob
from tests.support.cluster import ADMIN_TOKEN

DATA = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}


def test_a_pod_that_would_never_be_admitted_stops_the_run(stage, cluster, kubeconfig, job_file):
    stage.namespace = cluster.namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    cluster.write_kubeconfig(kubeconfig, ADMIN_TOKEN, stage.namespace)
    refused = invoke("submit", job_file(storage=DATA))
    assert "TFJob/mnist: a pod of `worker` is forbidden: violates PodSecurity" in refused.stderr
    assert (refused.exit_code, stage.names(claim())) == (1, [])
    assert invoke("submit", job_file(security="restricted")).exit_code == 0


def test_what_is_absent_is_named_once_and_what_comes_along_is_not(stage):
    jobs = [tfjob("a"), tfjob("b", image="trainer:2")]
    for job in jobs:
        pod = job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]
        pod |= {"serviceAccountName": "trainer", "priorityClassName": "absent"}
        pod["volumes"] = [
            {"name": "a", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "b", "persistentVolumeClaim": {"claimName": "images"}},
            {"name": "c", "secret": {"secretName": "maybe", "optional": True}},
        ]
    stage.start(tfgen.submit, [claim(), *jobs], dry_run=True).result(40)
    needs = [
        line.split("needs the ")[1].split(",")[0] for line in stage.lines if "needs the" in line
    ]
    assert sorted(needs) == [
        "PersistentVolumeClaim `images`",
        "PriorityClass `absent`",
        "ServiceAccount `trainer`",
    ]
    assert stage.names(tfjob()) + stage.names(claim()) == []


def test_replace_trains_again_and_keeps_the_steps_that_are_done(stage, job_file):
    def submit(rates, **options):
        spec = {"sweep": {"args.rate": rates}, "prepare": [{"name": "fetch", "command": ["true"]}]}
        return stage.start(tfgen.submit, job_file(**spec), **options)

    first = submit([1, 2])
    stage.set_status(step("mnist-fetch"), "Complete")
    kept, _ = first.result(40).jobs
    uids = [stage.get(each)["metadata"]["uid"] for each in (tfjob(kept.name), step("mnist-fetch"))]
    edit = {"args.epochs": 5}
    with pytest.raises(tfgen.TfgenError, match=r"different spec.*\n  fix: .*--replace"):
        submit([1], settings=edit, dry_run=True).result(40)
    submit([1], settings=edit, replace=True, dry_run=True).result(40)
    assert len(stage.names(tfjob())) == 2
    submit([1], settings=edit, replace=True).result(40)
    assert stage.names(tfjob()) == [kept.name]
    assert stage.get(tfjob(kept.name))["metadata"]["uid"] != uids[0]
    assert stage.get(step("mnist-fetch"))["metadata"]["uid"] == uids[1]


def test_replace_repeats_the_steps_that_follow_an_edited_one(stage, job_file):
    def submit(source):
        commands = {"login": ["true"], "fetch": ["get", source], "index": ["true"]}
        prepare = [{"name": name, "command": command} for name, command in commands.items()]
        return stage.start(tfgen.submit, job_file(prepare=prepare), replace=True)

    steps = [step(f"mnist-{name}") for name in ("login", "fetch", "index")]
    first = submit("old")
    for each in steps:
        stage.set_status(each, "Complete")
    first.result(40)
    stage.lines.clear()
    second = submit("new")
    stage.hear("Job/mnist-fetch: created")
    assert stage.get(steps[2]) is None
    for each in steps[1:]:
        stage.set_status(each, "Complete")
    second.result(40)
    assert "Job/mnist-login: exists already; reattached" in stage.lines


def test_replace_finds_the_job_that_an_edit_has_renamed_and_spares_other_runs(stage, job_file):
    file = job_file(run={"naming": "hash"})
    [other] = tfgen.submit(file, run_id="1").jobs
    [old] = tfgen.submit(file).jobs
    [new] = tfgen.submit(file, settings={"args.epochs": 5}, replace=True).jobs
    assert old.name != new.name
    assert set(stage.names(tfjob())) == {other.name, new.name}


def test_only_a_submit_that_does_not_wait_warns_of_evictions(stage, job_file):
    file = job_file(platform="eks", scheduling={"spot": True}, run={"retries": 3})
    assert "eviction-fails-job" in invoke("submit", file, "--dry-run").stderr
    assert "eviction-fails-job" not in invoke("submit", file, "--dry-run", "--wait").stderr
