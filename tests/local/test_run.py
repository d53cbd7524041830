"""`tfgen run`, with plain commands for trainers."""

import json
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import tfgen
from tests.support.programs import program, started
from tests.support.programs import tfgen as tfgen_command

DATA = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
SMALL = {"cpu": 1, "memory": "64Mi"}


def shell(script):
    return ["sh", "-c", script]


@pytest.fixture
def lines():
    return []


@pytest.fixture
def run(project, lines):
    def start(options=None, **spec):
        file = project.job_file(**{"resources": SMALL} | spec)
        return tfgen.run(file, report=lines.append, **{"timeout": "2m"} | (options or {}))

    return start


def test_pods_get_their_code_places_and_logs(project):
    script = """
import json, os
def run(ctx):
    print("hello from", ctx.role, ctx.index)
    return {"cluster": ctx.cluster, "args": ctx.args, "pod": os.environ["POD"]}
"""
    project.write({"train.py": script})
    file = project.job_file(
        code={"files": ["train.py"], "entrypoint": "train:run"},
        roles={"worker": 2},
        run={"successPolicy": "AllWorkers"},
        env={"POD": {"field": "metadata.name"}, "RAM": {"field": "limits.memory"}},
        args=["$(RAM)", "$$(RAM)", "/data/a", "/database", "gs://bucket/data"],
        resources=SMALL,
        storage=DATA,
        outputs=["cluster", "args", "pod"],
    )
    result = tfgen_command(
        "run", file, "--mount", "/data/=data", "--python", sys.executable, cwd=project.folder
    )
    assert result.returncode == 0, result.stderr
    outputs = json.loads(result.stdout)
    assert outputs["pod"] == "demo-worker-0"
    mounted = f"{project.folder}/data/a"
    assert outputs["args"] == [str(64 * 2**20), "$(RAM)", mounted, "/database", "gs://bucket/data"]
    addresses = outputs["cluster"]["worker"]
    assert len(set(addresses)) == 2
    assert all(each.startswith("127.0.0.1:") for each in addresses)
    assert "worker-1 | hello from worker 1\n" in result.stderr
    assert "not inside the code" in result.stderr


@pytest.mark.parametrize("name", ["my data", "it's $HOME (1)"])
def test_a_shell_takes_a_mounted_folder_as_one_word(run, tmp_path, name):
    options = {"mounts": {"/data": tmp_path / name}}
    run(options, storage=DATA, command=shell("echo saved > /data/model"))
    assert (tmp_path / name / "model").read_text() == "saved\n"


def test_an_after_step_gets_the_outputs_as_they_were_written(run, lines):
    outputs = json.dumps({"model": "/data/model", "note": "$(HOME) $$"})
    script = f"import os; open(os.environ['TFGEN_OUTPUTS'], 'w').write({outputs!r})"
    encoded = f"exec(bytes.fromhex('{script.encode().hex()}'))"
    run(
        storage=DATA,
        command=["python", "-c", encoded],
        outputs=["model", "note"],
        after=[{"name": "show", "command": ["printenv", "TFGEN_RESULTS"]}],
    )
    assert f"show | {outputs}" in lines


def test_a_volume_without_a_mount_is_a_folder_that_is_named(run, lines, tmp_path):
    run(storage=DATA, command=["touch", "/data/model"])
    [model] = tmp_path.glob("tfgen-run-*/volumes/demo-data/model")
    assert f"note: /data is {model.parent}, which starts empty" in lines


@pytest.mark.parametrize(
    "volume",
    [
        {"mode": "bucket", "url": "gs://models/mnist"},
        {"mode": "bucket", "url": "s3://models/mnist"},
        {"mode": "nfs", "server": "nfs.example.com", "path": "/exports"},
    ],
)
def test_a_step_and_the_job_share_what_they_share_on_a_cluster(run, lines, volume):
    prepare = [{"name": "get", "command": shell("echo fetched > /data/a")}]
    storage = {"data": volume | {"mountPath": "/data"}}
    run(storage=storage, prepare=prepare, command=["cat", "/data/a"])
    assert "worker-0 | fetched" in lines


def test_prefixes_are_coloured_on_request(run, lines):
    run(command=["echo", "hello"], options={"colour": True})
    assert "\x1b[36mworker-0 |\x1b[0m hello" in lines


def test_a_secret_comes_from_the_environment_or_nothing_starts(run, lines, monkeypatch, tmp_path):
    spec = {
        "env": {"TOKEN": {"secret": "hub", "key": "token"}},
        "command": ["printenv", "TOKEN"],
        "prepare": [{"name": "get", "command": ["touch", str(tmp_path / "started")]}],
    }
    monkeypatch.delenv("TOKEN", raising=False)
    with pytest.raises(tfgen.TfgenError, match="`TOKEN` comes from the Secret `hub`"):
        run(**spec)
    assert not [*tmp_path.glob("started"), *tmp_path.glob("tfgen-run-*")]
    monkeypatch.setenv("TOKEN", "/data$$")
    run(**spec, storage=DATA)
    assert "worker-0 | /data$$" in lines


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"roles": {"worker": 5000}}, "`--set roles.worker=2`"),
        ({"roles": {"worker": 4}, "resources": {"memory": "9Ti"}}, "`--set roles.worker=2` or"),
        ({"roles": {"worker": 1, "ps": {"resources": {"memory": "9Ti"}}}}, "roles.ps.resources."),
        ({"command": ["python", "/no-app/train.py"]}, "`--mount /no-app=FOLDER`"),
        ({"options": {"mounts": {"/data": "no/such/folder"}}, "storage": DATA}, "no folder"),
        ({"command": None}, "its image's own command"),
        ({"run": {"dynamicWorkers": True}}, "run.dynamicWorkers=false"),
        ({"storage": {"key": {"mode": "secret", "name": "k", "mountPath": "/k"}}}, "--mount /k="),
        ({"options": {"mounts": {"/dta": "."}}, "storage": DATA}, "no path `/dta`"),
        ({"options": {"python": "no-such-python"}}, "no program `no-such-python`"),
        ({"options": {"python": "true"}, "code": {"requirements": ["a"]}}, "Name a Python 3"),
        ({"options": {"mounts": ["/data=."]}}, "`mounts` maps paths in the pods to folders"),
    ],
)
def test_what_cannot_run_here_is_refused(run, spec, words):
    with pytest.raises(tfgen.TfgenError) as caught:
        run(**{"command": ["true"]} | spec)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-trainer"], "cannot run no-such-trainer"),
        (["echo", "a\0b"], "cannot run echo: embedded null byte"),
        (shell("rm $TFGEN_OUTPUTS"), "wrote no outputs"),
    ],
)
def test_a_command_that_cannot_start_or_leaves_no_outputs_fails_the_job(run, command, words):
    with pytest.raises(tfgen.JobFailedError, match=words):
        run(command=command, outputs=["loss"])


def test_a_requirement_that_is_there_is_not_installed(run, lines):
    run(code={"requirements": ["PyYAML==0.1"]}, command=["python", "-c", "import yaml"])
    assert any(line.startswith("note: `PyYAML==0.1` is not installed, since") for line in lines)


def test_code_is_cloned_by_the_init_container(run, project, lines):
    project.write({"repository/hello.sh": "echo cloned"})
    git = [program("git"), "-C", project.folder / "repository"]
    author = "-c", "user.name=a", "-c", "user.email=a@example.com"
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "a"]):
        subprocess.run([*git, *words], check=True)
    run(code={"git": f"file://{project.folder}/repository"}, command=["sh", "hello.sh"])
    assert "worker-0 | cloned" in lines


@pytest.mark.parametrize(
    ("memory", "trials", "most"), [(0.01, {"parallel": 2}, 2), (0.6, {"parallel": 3}, 1)]
)
def test_a_sweep_keeps_to_its_cap_and_to_the_machine(run, project, memory, trials, most):
    # The first jobs wait for each other, so that they overlap however slowly they start.
    script = f"""echo 1 >> /data/log; until [ $(wc -l < /data/log) -ge {most} ]; do sleep 0.1; done
        sleep 0.5; echo -1 >> /data/log"""
    run(
        command=shell(script),
        sweep={"env.N": [1, 2, 3, 4]},
        trials=trials,
        resources={"memory": int(psutil.virtual_memory().total * memory)},
        storage=DATA,
        options={"mounts": {"/data": project.folder}},
    )
    changes = list(map(int, (project.folder / "log").read_text().split()))
    assert len(changes) == 8
    assert max(sum(changes[:count]) for count in range(8)) == most


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_stopping_leaves_no_process_behind(project, number, status):
    script = """
import subprocess, time
subprocess.Popen(["sleep", "600"])
subprocess.Popen(["sleep", "600"], start_new_session=True)
print("ready")
time.sleep(600)
"""
    file = project.job_file(command=["python", "-c", script], roles={"worker": 2}, resources=SMALL)
    with started("tfgen", "run", file, "--python", sys.executable) as process:
        ready = (line for line in process.stderr if line.endswith("| ready\n"))
        assert next(ready) != next(ready)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait(60) == status
    assert len(children) == 6
    _, alive = psutil.wait_procs(children, 2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_a_daemon_ends_with_the_pod_that_started_it(run):
    script = """
import json, os, subprocess
daemon = subprocess.Popen(["sleep", "30"], start_new_session=True, stdout=subprocess.DEVNULL)
json.dump({"pid": daemon.pid}, open(os.environ["TFGEN_OUTPUTS"], "w"))
"""
    pid = run(command=["python", "-c", script], outputs=["pid"]).outputs["pid"]
    with suppress(psutil.NoSuchProcess):
        _, alive = psutil.wait_procs([psutil.Process(pid)], 2)
        assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
