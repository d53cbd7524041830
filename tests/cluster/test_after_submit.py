"""From `submit` to `delete` with tfgen alone, under the real controllers."""

import csv
import json

import pytest

import tfgen
from tests.cluster.stage import in_background, invoke, manifest, template, tfjob
from tests.support.cluster import eventually
from tests.support.cluster.namespace import ending

DATA = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
TRAIN = """\
import json, os, time
print("key is", os.environ["KEY"], flush=True)
time.sleep(3)
print("done")
json.dump({"accuracy": 0.93}, open(os.environ["TFGEN_OUTPUTS"], "w"))
"""


def names(live, *kinds):
    found = [each for kind in kinds for each in live.all(kind)]
    return {each["metadata"]["name"] for each in found} - {"kube-root-ca.crt"}


def status_with(name, text):
    return eventually(lambda: text in (out := invoke("status", name).stdout) and out, text, 200)


def test_a_job_is_submitted_listed_explained_followed_read_and_deleted(live, job_file, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    file = job_file(
        command=["python", "train.py"],
        code={"files": ["train.py"]},
        env={"KEY": {"secret": "keys", "key": "key"}},
        roles={"chief": 1, "worker": 1},
        storage=DATA,
        prepare=[{"name": "fetch", "command": ["true"]}],
        tensorboard={"logDir": "/data", "image": "missing:1"},
        outputs=["accuracy"],
    )
    kinds = "TFJob", "Job", "ConfigMap", "Deployment", "Service", "PersistentVolumeClaim"
    tried = invoke("submit", file, "--dry-run")
    assert "needs the Secret `keys`, which the namespace" in tried.stderr
    assert (tried.exit_code, names(live, *kinds)) == (0, set())

    # The step needs the Secret too, so it goes only once the step has ended.
    secret = manifest("v1", "Secret", "keys", stringData={"key": "open"})
    first = in_background(invoke, "submit", file, "--run-id", "1")
    eventually(lambda: live.all("Job"), "the step")
    eventually(lambda: "the step mnist-fetch-1: pod" in tfgen.status("mnist-1").reason, "a reason")
    live.create(secret)
    assert first.result(300).stdout == "tfjob/mnist-1\n"
    tfgen.wait("tfjob/mnist-1")
    live.delete(secret)
    assert invoke("submit", file, "--run-id", "1", "--replace").stdout == "tfjob/mnist-1\n"

    # The operator creates the two pods in either order.
    assert status_with("mnist-1", "not found").replace("worker", "chief").splitlines()[:2] == [
        "mnist-1: Pending: pod mnist-1-chief-0 waits: "
        'CreateContainerConfigError: secret "keys" not found',
        "  fix: Create it, or correct its name.",
    ]
    assert invoke("list").stdout.splitlines()[1].split()[:3] == ["mnist-1", "TFJob", "Pending"]
    assert "has no results yet" in invoke("results", "mnist-1").stderr
    assert "did you mean `mnist-1`?" in invoke("status", "mnist").stderr

    live.create(secret)
    assert invoke("logs", "mnist-1", "--follow").stdout == "key is open\ndone\n"
    chief = invoke("logs", "tfjob/mnist-1", "--role", "Chief").stdout
    assert chief.startswith("[mnist-1-chief-0] key is open\n")
    assert "it has `chief` and `worker`" in invoke("logs", "mnist-1", "--role", "ps").stderr
    read = json.loads(invoke("results", "mnist-1", "--format", "json").stdout)
    assert read["outputs"] == {"accuracy": 0.93}

    assert invoke("submit", file, "--run-id", "2").exit_code == 0
    said = invoke("delete", "mnist-1").stderr
    assert "Deployment/mnist-tensorboard: stays, as TFJob/mnist-2 uses it" in said
    assert names(live, "TFJob", "Job") == {"mnist-2", "mnist-fetch-2"}
    assert len(names(live, "ConfigMap")) == 1
    said = invoke("delete", file, "--run-id", "2").stderr
    assert "PersistentVolumeClaim/mnist-data: stays, as tfgen never deletes a claim" in said
    eventually(lambda: names(live, *kinds) == {"mnist-data"}, "only the claim to be left")


def test_status_and_wait_name_what_only_events_tell(live, job_file):
    mount = {"volumes": [{"name": "keys", "secret": {"secretName": "keys"}}]}
    job = tfgen.generate(job_file("mount")).objects[0]
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"] |= mount
    tfgen.submit(job)
    tfgen.submit(job_file("image", image="missing:1"), api="jobset")
    disk = {"data": DATA["data"] | {"storageClass": "missing"}}
    tfgen.submit(job_file("claim", storage=disk), report=(lines := []).append)
    assert any("needs the StorageClass `missing`" in line for line in lines)
    assert 'FailedMount: MountVolume.SetUp failed for volume "keys"' in status_with("mount", "fix")
    assert "fix: Check the image's name" in status_with("image", "ImagePull")
    assert "ProvisioningFailed" in status_with("claim", 'storageclass.storage.k8s.io "missing"')

    live.create(manifest("v1", "ResourceQuota", "few", spec={"hard": {"pods": "0"}}))
    pod = live.placed(manifest("v1", "Pod", "probe", **template("main")))
    eventually(lambda: "exceeded" in (live.cluster.refusal(pod) or ""), "the quota to hold")
    for api in ("tfjob", "trainjob"):
        [job] = tfgen.submit(job_file(api), api=api, report=(lines := []).append).jobs
        assert any(line.startswith("warning:") and "exceeded quota" in line for line in lines)
        assert "fix: Wait for other jobs" in status_with(api, "exceeded quota: few")
        with pytest.raises(tfgen.TfgenError, match="timed out"):
            tfgen.wait(job, timeout=3, report=(lines := []).append)
        assert any("exceeded quota: few" in line for line in lines)
    listed = {each.name: each.kind for each in tfgen.list_jobs(foreign=True)}
    assert (listed["image"], listed["trainjob"], len(listed)) == ("JobSet", "TrainJob", 5)
    assert tfgen.delete(job).deleted == ["TrainJob/trainjob", "TrainingRuntime/trainjob"]


SWEPT = """\
until [ -e /data/go ]; do sleep 0.2; done
echo started >> /data/$1; sleep 2; [ $1 != 4 ] || exit 3
echo "{\\"score\\": $(($1 * 7 % 10)), \\"model\\": \\"=m$1\\"}" > $TFGEN_OUTPUTS
"""


def test_a_capped_sweep_bears_a_failure_and_exports_its_best_job(live, job_file):
    def step(name, script, **more):
        return {"name": name, "command": ["sh", "-c", script], **more}

    file = job_file(
        "tune",
        parameters={"n": "1", "data": "a"},
        command=["sh", "-c", SWEPT.replace("$(", "$$("), "train", "${n}"],
        storage=DATA,
        outputs=["score", "model"],
        sweep={"parameters.n": ["1", "2", "3", "4", "5", "6"]},
        trials={"parallel": 2, "maxFailed": 1},
        prepare=[step("fetch", "touch /data/fetched-${n}")],
        after=[
            step("export", 'echo "${n} $TFGEN_RESULTS" > /data/exported', when="score > 6"),
            step("alarm", "touch /data/alarm", when="score <= 6"),
        ],
    )
    folder = live.claim_folder("tune-data")
    run, most = in_background(invoke, "submit", file, "--maximize", "score"), 0

    def has_ended():
        nonlocal most
        most = max(most, sum(not ending(job) for job in live.all("TFJob")))
        if most >= 2:  # the first job waits for the second, however slowly that starts
            (folder / "go").touch()
        return run.done()

    eventually(has_ended, "the sweep", 600)
    done = run.result()
    assert (done.exit_code, done.stdout) == (0, '{"score": 7, "model": "=m1"}\n'), done.stderr
    assert most == 2
    assert "with score 7, parameters.n=1" in done.stderr
    assert (folder / "exported").read_text() == '1 {"score": 7, "model": "=m1"}\n'
    assert (len(list(folder.glob("fetched-*"))), (folder / "alarm").exists()) == (6, False)

    assert invoke("status", "tune").stdout.startswith("tune: Succeeded: 1 failed, 5 succeeded\n")
    text = invoke("results", "tune", "--format", "csv").stdout
    rows = [row[1:] for row in csv.reader(text.splitlines(), quoting=csv.QUOTE_NONNUMERIC)]
    assert rows[:2] == [["state", "parameters.n", "score", "model"], ["Succeeded", "1", 7, "'=m1"]]
    assert [row[1] for row in rows[1:]] == list("152634")
    failed = tfgen.results("tune", minimize="score").jobs[-1]
    assert "exited with code 3" in tfgen.status(failed).reason
    assert len(tfgen.delete(failed).deleted) == 2  # with its own prepare step
    tfgen.delete("tune")
    assert names(live, "TFJob", "Job") == set()


def test_the_commands_know_pytorch_and_jax_jobs(live, job_file):
    script = """hostname; sleep 4; echo '{"loss": 2}' > $TFGEN_OUTPUTS"""
    spec = {"command": ["sh", "-c", script], "outputs": ["loss"], "roles": {"worker": 2}}
    jobs = [
        tfgen.submit(job_file(f"{framework}-{api}", framework=framework, **spec), api=api).jobs[0]
        for framework in ("pytorch", "jax")
        for api in ("tfjob", "jobset", "trainjob")
    ]
    for job in jobs:
        rank_zero = {"PyTorchJob": "master-0", "JAXJob": "worker-0"}.get(job.kind, "worker-0-0")
        assert list(tfgen.logs(job, follow=True)) == [f"{job.name}-{rank_zero}"]
        assert (tfgen.status(job).state, tfgen.results(job).outputs) == ("Succeeded", {"loss": 2})
        assert tfgen.delete(job).deleted[0] == f"{job.kind}/{job.name}"
    assert tfgen.list_jobs() == []


def test_logs_shows_the_init_container_that_holds_a_pod_up(live):
    job = tfjob(workers=1)
    clone = {"name": "clone", "image": "git:1", "command": ["sh", "-c", "echo no branch; exit 1"]}
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["initContainers"] = [clone]
    tfgen.submit(job)
    assert "fix: Read `tfgen logs mnist --role worker`" in status_with("mnist", "container clone")
    assert invoke("logs", "mnist").stdout == "no branch\n"
