"""Real pip installs a wheel made here, and reaches no index."""

import sys
import zipfile
from pathlib import Path

import pytest

from tests.script.kubelet import Pod
from tests.support.programs import program, run

SCRIPT = "import tiny\ndef run(ctx): return {'n': tiny.N, 'args': ctx.args}\nprint('has', tiny.N)"


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    with zipfile.ZipFile(folder / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "N = 7")
        info = "tiny-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}


@pytest.fixture(scope="module")
def system_python():
    """Outside any virtual environment, as in TensorFlow's images."""
    python = Path(sys.base_prefix) / "bin/python3"
    if run(str(python), "-c", "import pip").returncode:
        pytest.skip(f"{python} has no pip")
    return python


def test_a_list_of_requirements(project, offline, system_python):
    project.write({"train.py": SCRIPT})
    requirements = ["tiny>=1,<2; os_name != '$(PIP_NO_INDEX)'"]
    code = {"files": ["train.py"], "entrypoint": "train:run", "requirements": requirements}
    objects = project.objects(code=code, env=offline, args=["--", "x"], outputs=["n"])
    pod = project.pods(objects, system_python)["worker-0"]
    assert pod.run() == 0, pod.output
    assert pod.outputs == {"n": 7, "args": ["--", "x"]}
    assert list(pod.volumes["tfgen-packages"].rglob("tiny.py"))


def test_a_requirements_file_in_a_virtual_environment_and_a_step(project, offline, tmp_path):
    project.write({"src/train.py": SCRIPT, "requirements.txt": "tiny==1.0\n"})
    objects = project.objects(
        code={"files": ["src", "*.txt"], "path": "src", "requirements": "requirements.txt"},
        command=["python3", "train.py"],
        prepare=[{"name": "fetch", "command": ["python3", "-c", "import train"]}],
        env=offline,
    )
    python = program("python-tensorflow")
    step = next(each for each in objects if each["kind"] == "Job")["spec"]["template"]["spec"]
    for pod in (
        Pod(step, objects, tmp_path / "step", python),
        project.pods(objects, python)["worker-0"],
    ):
        assert pod.run() == 0, pod.output
        assert "has 7" in pod.output


def test_a_failed_install_fails_the_pod(project, offline, system_python):
    code = {"entrypoint": "train:run", "requirements": ["tiny==2"]}
    pod = project.pods(project.objects(code=code, env=offline), system_python)["worker-0"]
    assert pod.run() == 1
    assert pod.output.endswith("tfgen: pip could not install tiny==2\n")


def test_a_step_in_another_image_has_the_code_but_installs_nothing(project):
    project.write({"train.py": "def run(): pass"})
    objects = project.objects(
        code={"files": ["train.py"], "entrypoint": "train:run", "requirements": ["tiny"]},
        prepare=[{"name": "fetch", "image": "busybox:1.37", "command": ["ls"]}],
    )
    (container,) = objects[1]["spec"]["template"]["spec"]["containers"]
    assert (container["command"], container["workingDir"]) == (["ls"], "/tfgen/code")
