"""`list`, `status` and `results` on statuses that the test writes."""

import json

import pytest

import tfgen
from tests.cluster.stage import ended, in_background, invoke, manifest, tfjob
from tfgen.cli.results import as_csv
from tfgen.cluster import client, describing

SPEC = {"image": "trainer:1", "resources": {"cpu": 1, "memory": "1Gi"}, "outputs": ["loss"]}
JOB_FILE = manifest("tfgen.dev/v1", "TFJobGenerator", "mnist", spec=SPEC)


def test_a_notebook_passes_dicts_manifests_and_results(stage):
    [job] = tfgen.submit(JOB_FILE, settings={"roles.worker": 2}, run_id=1).jobs
    [other] = tfgen.submit(tfgen.generate(JOB_FILE)).jobs
    stage.succeed(stage.get(tfjob(job.name)), '{"loss": 2}')
    assert tfgen.wait(job)["spec"]["tfReplicaSpecs"]["Worker"]["replicas"] == 2
    assert (tfgen.status(job).state, tfgen.results(job).outputs) == ("Succeeded", {"loss": 2})
    assert tfgen.delete(other).deleted == ["TFJob/mnist"]
    assert tfgen.delete(JOB_FILE, run_id=1).deleted == ["TFJob/mnist-1"]
    with pytest.raises(tfgen.TfgenError, match="by text or by a JobResult, not by int"):
        tfgen.status(7)


def test_an_oom_kill_and_a_queue_are_named_with_their_fixes(stage):
    killed = ended(code=137)
    killed["state"]["terminated"]["reason"] = "OOMKilled"
    stage.create(tfjob())
    stage.add_pods(tfjob(), killed)
    stage.set_status(tfjob(), "Failed")
    assert invoke("status", "mnist").stdout == (
        "mnist: Failed: pod mnist-worker-0, container tensorflow, exited with code 137 "
        "(OOMKilled)\n  fix: Raise `resources.memory`.\n"
    )
    assert "(OOMKilled)" in invoke("results", "mnist").stderr
    stage.create(tfjob("later", schedulingPolicy={"queue": "team-a"}))
    found = json.loads(invoke("status", "later", "--format", "json").stdout)
    assert (found["state"], found["reason"]) == ("Queued", "it waits in the queue `team-a`")


def test_the_operators_event_explains_a_job_whose_pods_are_gone(stage):
    job = stage.create(tfjob())
    stage.set_status(job, "Failed")
    assert tfgen.status("mnist").fix.startswith("Its pods are gone, with their logs.")
    said = "Error pod mnist-worker-1 container tensorflow exitCode: 137 terminated message: a\nb"
    subject = {"kind": "TFJob", "namespace": stage.namespace, "uid": job["metadata"]["uid"]}
    event = {"type": "Warning", "reason": "OOMKilled", "message": said, "involvedObject": subject}
    stage.create(manifest("v1", "Event", "crash", **event))
    assert tfgen.status("mnist").fix == "Raise `resources.memory`."
    assert list(tfgen.logs("mnist")) == ["a", "b"]


def test_a_sweep_is_one_entry_read_in_pages_with_the_results_so_far(stage, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    stage.create(tfjob("foreign"))
    jobs = tfgen.submit(JOB_FILE, settings=["sweep.args=[{a: 1}, {a: 2}, {a: 3}]"], run_id="7").jobs
    stage.succeed(stage.get(tfjob(jobs[1].name)), '{"loss": 2}')
    stage.delete(tfjob(jobs[2].name))
    [sweep] = tfgen.list_jobs()
    assert sweep.name == "mnist-7"
    assert sweep.reason == "1 pending, 1 succeeded, 1 not started or removed"
    assert {each.name for each in tfgen.list_jobs(foreign=True)} == {"foreign", "mnist-7"}
    outcome = tfgen.results(sweep, minimize="loss", report=stage.lines.append)
    assert stage.lines == ["warning: 1 more of its jobs have not started or were removed"]
    assert (outcome.best.values, outcome.jobs[1].state) == (jobs[1].values, "Pending")


def test_a_job_that_no_controller_has_touched_says_so(stage, monkeypatch):
    stage.create(tfjob())
    monkeypatch.setattr(describing, "CONTROLLER_SECONDS", -60)
    assert "Check that the Kubeflow Training Operator 1.x runs" in tfgen.status("mnist").fix


def test_jobs_of_two_kinds_with_one_name_are_kept_apart(stage):
    tfgen.submit(JOB_FILE)
    tfgen.submit(JOB_FILE, api="jobset")
    assert [each.kind for each in tfgen.list_jobs()] == ["TFJob", "JobSet"]
    assert "fix: Give `tfjob/mnist` or `jobset/mnist`." in invoke("delete", "mnist").stderr
    assert tfgen.delete("jobset/mnist").deleted == ["JobSet/mnist"]


def test_delete_names_the_account_that_stays(stage):
    [job] = tfgen.submit(JOB_FILE, settings={"serviceAccount.name": "trainer"}).jobs
    assert tfgen.delete(job).kept == {"ServiceAccount/trainer": "other workloads may use it"}
    [job] = tfgen.submit(JOB_FILE, settings={"serviceAccount": "absent"}).jobs
    assert tfgen.delete(job).kept == {}


def test_an_edited_script_is_named_as_the_difference(stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def submit(script):
        (tmp_path / "train.py").write_text(script)
        tfgen.submit(JOB_FILE, settings={"code.files": ["train.py"]})

    submit("print(1)")
    with pytest.raises(tfgen.TfgenError, match="different spec: its code has changed"):
        submit("print(2)")


def test_an_odd_job_does_not_hide_the_others(stage):
    broken = dict.fromkeys(["tfgen.dev/submission", "tfgen.dev/results"], "{")
    broken |= {"tfgen.dev/sweep-values": "[1]"}
    stage.create(tfjob() | {"metadata": {"name": "edited", "annotations": broken}})
    stage.set_status(tfjob("edited"), "Succeeded")
    stage.create(manifest("kubeflow.org/v1", "TFJob", "x" * 70))
    assert [each.state for each in tfgen.list_jobs(foreign=True)] == ["Succeeded", "Pending"]
    assert tfgen.results("edited").jobs[0].values == {}
    assert tfgen.delete("edited").deleted == ["TFJob/edited"]


def test_logs_says_whether_it_waits_and_which_pods_there_are(stage):
    tfgen.submit(JOB_FILE, settings={"roles.worker": 2})
    said = invoke("logs", "mnist").stderr
    assert said == "`mnist` has no log to show. Pending: waiting for its controller\n"
    following = in_background(list, tfgen.logs("mnist", follow=True, report=stage.lines.append))
    stage.hear("waiting for the log of `mnist`. Pending: ")
    stage.add_pods(stage.get(tfjob()), ended(), ended())
    stage.set_status(tfjob(), "Succeeded")
    assert following.result(40) == []
    assert stage.lines[-1].startswith("`mnist` has no log to show. Succeeded")
    said = invoke("logs", "mnist", "--role", "worker", "--index", "2").stderr
    assert "has no pod with that role and number; it has `mnist-worker-0` and `mnist-w" in said


def test_a_wrong_namespace_is_named(stage):
    assert "`a/B` is not the name of a namespace" in invoke("list", "-n", "a/B").stderr
    for command in (["list"], ["status", "mnist"]):
        assert "the cluster has no namespace `absent`" in invoke(*command, "-n", "absent").stderr


def test_text_stays_text_in_csv():
    row = ["010", 10, "-1e-3", "=cmd()", "-2+3", "@a", 'a "b",\nc', True, {"k": [1]}]
    assert as_csv([row]) == (
        '"010",10,"-1e-3","\'=cmd()","\'-2+3","\'@a","a ""b"",\nc","true","{""k"": [1]}"\r\n'
    )
