"""`tfgen run` gives what `submit --wait` gives under the real operator."""

import json
from functools import partial

import pytest

import tfgen
from tests.live.test_frameworks import ARGS, job_file
from tests.support.programs import program
from tests.support.programs import tfgen as tfgen_command

DATA = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}
# Fails until it has been started as often as its argument says.
FLAKY = """
echo >> /data/tries
test $(wc -l < /data/tries) -ge $0 && echo "{\\"n\\": $0}" > $TFGEN_OUTPUTS
"""
# What the controller gave the pod, with each address as `host`.
VARIABLES = r"""
import json, os, re, sys
names = "TF_CONFIG|PET_.*|MASTER_.*|RANK|WORLD_SIZE|COORDINATOR_.*|NUM_PROCESSES|PROCESS_ID"
found = {
    name: "host" if re.search("ADDR|PORT", name) else re.sub(r'"[^"]+:\d+"', "host", value)
    for name, value in os.environ.items()
    if re.fullmatch(names, name)
}
json.dump({"n": found}, open(os.environ["TFGEN_OUTPUTS"], "w"))
"""
SWEEP = {
    "parameters": {"n": 0},
    "sweep": {"parameters.n": [1, 2, 3]},
    "trials": {"parallel": 2, "maxFailed": 1},
    "prepare": [{"name": "get", "command": ["sh", "-c", "echo ${n} > /data/in-${n}"]}],
    "command": [
        *("sh", "-c"),
        'test ${n} != 3 && echo "{\\"n\\": $(cat /data/in-${n})}" > $TFGEN_OUTPUTS',
    ],
    "after": [
        {"name": "no", "when": "n > 2", "command": ["false"]},
        {
            "name": "yes",
            "when": "n == 2",
            "command": ["sh", "-c", "echo $TFGEN_RESULTS > /data/${n}"],
        },
    ],
}
SLEEPER = {"command": ["sleep", "600"]}
CASES = {
    "last-retry": ({"command": ["sh", "-c", FLAKY, "3"], "run": {"retries": 2}}, ["Succeeded"]),
    "out-of-retries": ({"command": ["sh", "-c", FLAKY, "9"], "run": {"retries": 1}}, ["Failed"]),
    "timeout": (SLEEPER | {"run": {"timeout": "3s"}}, ["Failed"]),
    "no-outputs": ({"command": ["true"]}, ["Failed"]),
    "any-pod-fails": (SLEEPER | {"roles": {"worker": 1, "ps": {"command": ["false"]}}}, ["Failed"]),
    "tensorflow": ({"roles": {"chief": 1, "ps": SLEEPER, "worker": SLEEPER}}, ["Succeeded"]),
    "pytorch": ({"framework": "pytorch", "roles": {"worker": 2}}, ["Succeeded"]),
    "jax": ({"framework": "jax", "roles": {"worker": 2}}, ["Succeeded"]),
    "sweep": (SWEEP, ["Succeeded", "Succeeded", "Failed"]),
}


def result_of(start):
    try:
        outcome = start()
    except tfgen.JobFailedError as error:
        outcome = error.outcome
    return [(job.name, job.state, job.values, job.outputs) for job in outcome.jobs], outcome.outputs


@pytest.mark.parametrize("case", CASES)
def test_both_give_the_same_result(live, project, case):
    spec, states = CASES[case]
    common = {"command": ["python", "-c", VARIABLES], "storage": DATA, "outputs": ["n"]}
    file = project.job_file(**common | {"resources": {"cpu": "100m", "memory": "64Mi"}} | spec)
    options = {"timeout": "4m", "maximize": "n" if case == "sweep" else None}
    local = result_of(partial(tfgen.run, file, mounts={"/data": project.folder}, **options))
    assert [state for _, state, _, _ in local[0]] == states
    assert result_of(partial(tfgen.submit, file, **options)) == local
    for folder in (project.folder, live.claim_folder("demo-data")) if case == "sweep" else ():
        assert {each.name: each.read_text() for each in folder.glob("[0-9]")} == {"2": '{"n": 2}\n'}


@pytest.fixture
def template(tmp_path):
    tfgen_command("init", tmp_path / "hello", "--template", "script", check=True)
    return tmp_path / "hello/job.yaml"


def test_the_script_template_trains_on_two_workers(live, run_in_private_network, template):
    python = program("python-tensorflow")
    result = run_in_private_network(template, "--set=roles.worker=2", "--python", python)
    assert result.returncode == 0, result.stderr
    assert "worker-1 | Epoch 5/5" in result.stderr
    local = json.loads(result.stdout)
    # The test cluster has no package index, and its TensorFlow has tf_keras already.
    settings = ["roles.worker=2", "code.requirements=null"]
    remote = tfgen.submit(template, settings=settings, timeout="5m").outputs
    assert list(local) == list(remote) == ["first_loss", "loss"]
    assert all(each["loss"] < each["first_loss"] / 10 for each in (local, remote))


def test_under_keras_3_the_error_says_what_to_do(run_in_private_network, template):
    settings = "--set=roles.worker=2", "--set=env.TF_USE_LEGACY_KERAS=null"
    result = run_in_private_network(template, *settings, "--python", program("python-tensorflow"))
    assert result.returncode == 1
    assert "add tf_keras to code.requirements, and set TF_USE_LEGACY_KERAS=1" in result.stderr


@pytest.mark.parametrize("framework", ["pytorch", "jax"])
def test_two_pods_add_up(run_in_private_network, tmp_path, framework):
    file = job_file(tmp_path, framework)
    result = run_in_private_network(file, "--python", program(f"python-{framework}"))
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {"sum": 11, "world_size": 2, "args": ARGS}
