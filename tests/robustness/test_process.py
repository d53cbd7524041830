"""The real processes, in a C locale, on a closed pipe and under Ctrl-C."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import program

HERE = Path(__file__).parent
# Each command, and the file on its standard input.
COMMANDS = {
    "generate": ("tfgen generate - --overlay größer.yaml", "job.yaml"),
    "validate": ("tfgen validate - größer.yaml", "job.yaml"),
    "migrate": ("tfgen migrate -", "manifest.yaml"),
    "import": ("tfgen import -", "manifest.yaml"),
    "pipeline": ("tfgen pipeline - --format=kfp-v2", "manifest.yaml"),
    "submit": ("tfgen submit - --print-role", "job.yaml"),
    "post-render": ("tfgen post-render", "job.yaml"),
    "helm4": ("python -m tfgen.cli.post_render", "job.yaml"),
    "krm": ("tfgen-krm größer.yaml", "manifest.yaml"),
}
# Python would otherwise put UTF-8 in the place of the C locale.
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

each_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(HERE / "overlay.yaml", tmp_path / "größer.yaml")
    monkeypatch.chdir(tmp_path)


def arguments_of(command):
    name, *arguments = COMMANDS[command][0].split()
    return [sys.executable if name == "python" else program(name), *arguments]


def run(command, stdout=subprocess.PIPE, environment=None, stdin=None):
    return subprocess.run(
        arguments_of(command),
        input=stdin or (HERE / COMMANDS[command][1]).read_bytes(),
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | (environment or {}),
        timeout=120,
    )


def without_warnings(stderr):
    lines = stderr.decode().splitlines()
    return [line for line in lines if line[:1].strip() and not re.search("warning:|note:", line)]


@each_command
def test_a_c_locale_gives_the_same_bytes(command):
    usual, plain = run(command), run(command, environment=C_LOCALE)
    assert (usual.returncode, plain.returncode) == (0, 0), plain.stderr
    assert plain.stdout == usual.stdout


def test_a_finding_shows_its_text_in_a_c_locale():
    result = run("generate", environment=C_LOCALE, stdin="größer: [日本\n".encode() * 2)
    assert result.returncode == 1
    assert "größer: [日本" in result.stderr.decode()


@each_command
def test_a_closed_pipe_ends_it_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = run(command, stdout=pipe)
    assert (result.returncode, without_warnings(result.stderr)) == (141, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("wb") as full:
        result = run("migrate", stdout=full)
    assert result.returncode == 1
    assert without_warnings(result.stderr) == ["tfgen: error: [Errno 28] No space left on device"]


@pytest.mark.parametrize(
    ("closed", "words"), [("<&-", "input is closed"), (">&-", "output is closed")]
)
def test_a_closed_stream_is_named(closed, words):
    line = f"tfgen generate - <'{HERE / 'job.yaml'}' {closed}"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert result.returncode == 1
    assert words in result.stderr


def test_a_closed_stderr_does_not_stop_the_output():
    line = f"tfgen generate - <'{HERE / 'job.yaml'}' 2>&-"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (result.returncode, "kind: TFJob" in result.stdout) == (0, True)


@each_command
def test_ctrl_c_ends_it_quietly(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def heed_ctrl_c():  # a test run in the background hands down an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(arguments_of(command), preexec_fn=heed_ctrl_c, **pipes) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write(b"\n" * 2**21)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stdout, stderr) == (130, b"", b"")
