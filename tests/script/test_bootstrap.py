"""The bootstrap, started by the generated command, with a stand-in where it needs TensorFlow."""

import ast
import sys

import pytest

from tests.support.cluster import eventually
from tests.support.programs import REPOSITORY
from tfgen import generate

CODE = {"files": ["."], "entrypoint": "train:run"}
# Prints what is asked of it, and has as many GPUs as $GPUS says.
STAND_IN = """
import os
class Call:
    def __init__(self, name): self.name = name
    def __getattr__(self, name): return Call(name)
    def __repr__(self): return self.name
    def __call__(self, *args, **options):
        if self.name == "list_physical_devices":
            return [0] * int(os.environ.get("GPUS", 0))
        print(made := Call(f"{self.name}{[*args, *options.values()]}"))
        return made
__getattr__ = Call
"""


@pytest.fixture
def pods(project):
    def make(body, code=CODE, **spec):
        script = "import os, sys, time\ndef run(ctx):\n    " + body.replace("\n", "\n    ")
        project.write({"train.py": script, "tensorflow.py": STAND_IN})
        return project.pods(generate(project.job_file(code=code, outputs=["a"], **spec)).objects)

    return make


def test_a_job_of_one_pod_has_no_tf_config(pods):
    body = "return dict(a=[ctx.role, ctx.index, ctx.is_chief, ctx.cluster, ctx.args, sys.argv[1:]])"
    pod = pods(body, args={"rate": "1e-3", "note": "a b"})["worker-0"]
    assert pod.run() == 0
    arguments = ["--note=a b", "--rate=1e-3"]
    assert pod.outputs == {"a": ["worker", 0, True, {}, arguments, arguments]}


@pytest.mark.parametrize(
    ("roles", "decider"),
    [
        ({"worker": 2}, "worker-0"),
        ({"chief": 1, "worker": 1}, "chief-0"),
        ({"master": 1, "worker": 1}, "master-0"),
    ],
)
def test_only_the_deciding_pod_writes_outputs(pods, roles, decider):
    job = pods("return {'a': f'{ctx.role}-{ctx.index}', 'roles': [*ctx.cluster]}", roles=roles)
    assert [pod.run() for pod in job.values()] == [0, 0]
    assert [name for name, pod in job.items() if pod.message] == [decider]
    assert job[decider].outputs == {"a": decider, "roles": list(roles)}


def test_packages_and_data_files_are_found_through_the_kubelets_links(project):
    script = "from . import util\ndef run():\n    return {'a': util.N, 'b': open('conf/b').read()}"
    project.write({"src/pkg/fit.py": script, "src/pkg/util.py": "N = 3", "src/conf/b": "x"})
    code = {"files": ["src"], "path": "src", "entrypoint": "pkg.fit:run"}
    pod = project.pod(code=code, outputs=["a", "b"])
    assert (pod.run(), pod.outputs) == (0, {"a": 3, "b": "x"})


def test_code_on_a_shared_volume(project, tmp_path):
    (tmp_path / "disk/src").mkdir(parents=True)
    (tmp_path / "disk/src/train.py").write_text("def run(ctx): return {'a': open('b').read()}")
    (tmp_path / "disk/src/b").write_text("x")
    objects = project.objects(
        code={"path": "/data/src", "entrypoint": "train:run"},
        storage={"data": {"mode": "claim", "claimName": "disk", "mountPath": "/data"}},
        outputs=["a"],
    )
    pod = project.pods(objects, claims={"disk": tmp_path / "disk"})["worker-0"]
    assert (pod.run(), pod.outputs) == (0, {"a": "x"})


def test_the_code_is_importable_from_another_working_directory(pods):
    pod = pods("return {'a': os.getcwd()}", workingDir="/")["worker-0"]
    assert (pod.run(), pod.outputs) == (0, {"a": "/"})


def test_home_is_writable_for_a_user_that_the_image_does_not_know(pods):
    assert pods("open(os.path.expanduser('~/cache'), 'w')")["worker-0"].run() == 0


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("raise ValueError('no data')", 1, "ValueError: no data\n\nTraceback"),
        ("raise ValueError('é' * 9000)", 1, "ValueError: ééé"),
        ("import absent", 1, "ModuleNotFoundError: No module named 'absent'"),
        ("sys.exit(3)", 3, "exited with status 3"),
        ("sys.exit('give --data')", 1, "give --data"),
        ("return 0.9", 1, "the outputs must be returned as a dict, not float"),
        ("return {'a': {1}}", 1, "the result is not JSON: it holds a value of type set"),
        ("return {'a': float('nan')}", 1, "the result is not JSON: Out of range float"),
        ("return {'a': 'x' * 4088}", 1, "the result takes 4097 bytes, and outputs hold 4096"),
    ],
)
def test_a_failure_has_a_readable_termination_message(pods, body, status, message):
    pod = pods(body)["worker-0"]
    assert pod.run() == status
    assert pod.message.startswith(message)
    assert len(pod.message.encode()) <= 4096
    assert message.splitlines()[0] in pod.output


def test_a_missing_function_is_named(pods):
    pod = pods("pass", code=CODE | {"entrypoint": "train:time"})["worker-0"]
    assert (pod.run(), pod.message) == (1, "the module train has no function time")


@pytest.mark.parametrize("body", ["pass", "sys.exit()", "sys.exit(0)"])
def test_success_without_a_result(pods, body):
    pod = pods(body)["worker-0"]
    assert (pod.run(), pod.message) == (0, "")


def test_stopping_the_pod_runs_the_scripts_clean_up(pods):
    pod = pods("try:\n  print('up'); time.sleep(600)\nfinally:\n  print('saved')")["worker-0"]
    process = pod.start()
    try:
        eventually(lambda: "up" in pod.output, "the script")
        process.terminate()
        assert process.wait(60) == 143
    finally:
        process.kill()
    assert "saved" in pod.output


@pytest.mark.parametrize(
    ("spec", "name", "strategy"),
    [
        ({"env": {"GPUS": 1}}, "worker-0", "get_strategy[]"),
        ({"env": {"GPUS": 2}}, "worker-0", "MirroredStrategy[]"),
        ({"roles": {"chief": 1, "evaluator": 1}}, "chief-0", "get_strategy[]"),
        ({"roles": {"worker": 2, "ps": 1, "evaluator": 1}}, "evaluator-0", "get_strategy[]"),
        (
            {"tpu": {"type": "v5e", "topology": "2x2"}},
            "worker-0",
            "TPUStrategy[TPUClusterResolver['local']]",
        ),
        ({"tpu": {"name": "a", "zone": "b"}}, "worker-0", "TPUStrategy[TPUClusterResolver[None]]"),
    ],
)
def test_the_strategy_fits_the_roles_and_devices(pods, spec, name, strategy):
    body = "assert ctx.strategy() is ctx.strategy()"
    pod = pods(body, **spec)[name]
    assert pod.run() == 0, pod.output
    assert pod.output.splitlines()[-1] == strategy


def test_the_evaluator_is_no_part_of_a_mirrored_cluster(pods):
    job = pods("ctx.strategy()", roles={"worker": 2, "evaluator": 1})
    assert job["worker-1"].run() == 0
    assert "MultiWorkerMirroredStrategy" in job["worker-1"].output
    assert "evaluator" not in job["worker-1"].output


def test_a_tpu_slice_of_several_hosts_is_refused(pods):
    pod = pods("ctx.strategy()", tpu={"type": "v5e", "topology": "4x4"})["worker-0"]
    assert pod.run() == 1
    assert "several hosts" in pod.message


@pytest.mark.parametrize("name", ["bootstrap.py", "distributed.py", "install.py"])
def test_the_runtime_can_be_shipped(name):
    text = (REPOSITORY / "tfgen/runtime" / name).read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(text, feature_version=(3, 8))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    packages = {name.partition(".")[0] for name in imported}
    assert packages - sys.stdlib_module_names <= {"tensorflow", "torch", "jax", "bootstrap"}
    assert "{{" not in text
    assert "${" not in text
