"""Real TensorFlow, started by the generated commands.

Its servers bind every interface, so each test has a network namespace with only loopback.
"""

import os
import subprocess

import pytest

from tests.support.cluster import eventually
from tests.support.programs import REPOSITORY, program
from tfgen import generate

EXAMPLES = REPOSITORY / "examples"
PATIENCE = 300


class Network:
    def __init__(self, holder):
        self._processes = []
        self.prefix = [
            *(program("nsenter"), f"--target={holder.pid}"),
            *("--user", "--net", "--preserve-credentials"),
        ]

    def start(self, pods):
        started = {name: pod.start(prefix=self.prefix) for name, pod in pods.items()}
        self._processes += started.values()
        return started

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()


@pytest.fixture
def network():
    script = f"{program('ip')} link set lo up && echo ready && exec cat"
    command = [program("unshare"), "--map-root-user", "--net", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"ready\n":
            stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            stop("this user may not make a network namespace")
        private = Network(holder)
        yield private
        private.stop()


@pytest.fixture
def example(project):
    def pods(name, *settings):
        manifests = generate(EXAMPLES / name / "job.yaml", settings=settings)
        return project.pods(manifests.objects, program("python-tensorflow"))

    return pods


def assert_learnt(pod, process):
    assert process.wait(PATIENCE) == 0, pod.output
    assert pod.outputs["loss"] < pod.outputs["first_loss"] / 10


def test_one_worker(network, example):
    pods = example("hello-world", "args.epochs=4")
    assert_learnt(pods["worker-0"], network.start(pods)["worker-0"])
    assert "Epoch 4/4" in pods["worker-0"].output


@pytest.mark.parametrize(
    ("settings", "decider", "other"),
    [((), "worker-0", "worker-1"), (("roles.master=1", "roles.worker=1"), "master-0", "worker-0")],
)
def test_mirrored_workers(network, example, settings, decider, other):
    pods = example("mirrored", *settings)
    processes = network.start(pods)
    assert_learnt(pods[decider], processes[decider])
    assert pods[decider].outputs["replicas"] == 2
    assert processes[other].wait(PATIENCE) == 0, pods[other].output
    assert pods[other].message == ""


@pytest.mark.parametrize(("chiefs", "decider"), [(1, "chief-0"), (0, "worker-0")])
def test_parameter_servers(network, example, chiefs, decider):
    pods = example("parameter-server-strategy", f"roles.chief={chiefs}", "roles.worker=1")
    processes = network.start(pods)
    assert_learnt(pods[decider], processes[decider])
    assert pods[decider].outputs["device"].startswith("/job:ps/")
    processes["ps-0"].terminate()
    assert processes["ps-0"].wait(PATIENCE) == 143


def test_a_worker_that_raises_does_not_wait_for_its_peer(network, project):
    script = """
import time
def run(ctx):
    ctx.strategy()
    if ctx.is_chief:
        time.sleep(3600)
    raise ValueError("shard 7 is empty")
"""
    project.write({"train.py": script})
    code = {"files": ["train.py"], "entrypoint": "train:run"}
    objects = project.objects(code=code, roles={"worker": 2}, outputs=["loss"])
    pods = project.pods(objects, program("python-tensorflow"))
    assert network.start(pods)["worker-1"].wait(PATIENCE) == 1
    assert pods["worker-1"].message.startswith("ValueError: shard 7 is empty\n")


def test_a_client_uses_the_server_pool(network, example):
    pods = example("server-pool")
    processes = network.start(pods)
    for name, pod in pods.items():
        eventually(
            lambda name=name, pod=pod: "serving as" in pod.output or processes[name].poll(),
            name,
            PATIENCE,
        )
    client = [program("python-tensorflow"), EXAMPLES / "server-pool/client.py"]
    result = subprocess.run(
        [*network.prefix, *client, "127.0.0.1:2222", "127.0.0.1:2223"],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.stdout.splitlines() == [
        f"45 from /job:worker/replica:0/task:{index}/device:CPU:0" for index in (0, 1)
    ], result.stderr
