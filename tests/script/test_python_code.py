"""Faults in the code that are found without running it."""

import pytest

from tfgen import InputError, generate

ENTRY = {"files": ["train.py"], "entrypoint": "train:run"}
RUN = "def run(): pass\n"


def findings(project, files, **spec):
    project.write(files)
    try:
        return generate(project.job_file(**spec), root=project.folder).findings
    except InputError as error:
        return error.findings


def test_a_missing_entry_function(project):
    [found] = findings(project, {"train.py": "def runs(ctx): run()"}, code=ENTRY)
    assert (found.rule, found.severity) == ("missing-function", "error")
    assert found.message == "`train.py` has no function `run`; did you mean `runs`?"


@pytest.mark.parametrize(
    "source",
    [
        "from lib import main as run",
        "from lib import *",
        "run = print",
        "if True:\n    def run(): pass",
        "def __getattr__(name): return print",
        b"\xef\xbb\xbfdef run():\r\n    '\\d'\r\n",
        b"# coding: latin-1\ndef run(): 'caf\xe9'\n",
        f"raise SystemExit('never run')\n{RUN}",
        f"try:\n    import util\nexcept ImportError:\n    pass\n{RUN}",
        f"import os.path, tensorflow\nfrom data import sets\n{RUN}",
    ],
)
def test_sound_code_has_no_finding(project, source):
    files = {"train.py": source, "util.py": "", "data/a.csv": ""}
    assert findings(project, files, code=ENTRY) == []


@pytest.mark.parametrize(
    "start",
    [
        {"code": {"files": ["."], "entrypoint": "train:run"}},
        {"code": {"files": ["."]}, "command": ["python", "train.py"]},
        {"code": {"files": ["."]}, "command": ["sh", "-c", "python -m train"]},
        {"code": {"files": ["."]}, "prepare": [{"name": "a", "command": ["python", "./train.py"]}]},
    ],
)
def test_a_syntax_error_in_what_the_job_starts(project, start):
    files = {
        "train.py": f"from models import net\n{RUN}",
        "models/__init__.py": "",
        "models/net.py": "from . import layers",
        "models/layers.py": "a = 1\ndef f(:\n",
        "unused.py": "print 'Python 2'",
    }
    [found] = findings(project, files, **start)
    assert (found.rule, found.line) == ("code-syntax", 2)
    assert found.file == str(project.folder / "models/layers.py")


@pytest.mark.parametrize(
    ("line", "module"),
    [("import util", "util.py"), ("from models import net", "models/net.py")],
)
def test_a_local_module_that_is_not_shipped(project, line, module):
    [found] = findings(project, {"train.py": f"{RUN}{line}", module: ""}, code=ENTRY)
    assert (found.rule, found.line) == ("module-not-shipped", 2)
    assert found.message == f"`{module}` is imported here, but is not shipped"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        (["python train.py"], "command-not-split"),
        (["sh", "-c", "python", "train.py"], "shell-ignores-arguments"),
    ],
)
def test_requirements_hide_no_fault_in_the_command(project, command, rule):
    [plain] = findings(project, {"train.py": ""}, code={"files": ["train.py"]}, command=command)
    code = {"files": ["train.py"], "requirements": ["pandas"]}
    [found] = findings(project, {}, code=code, command=command)
    assert (found.rule, found.message, found.path) == (rule, plain.message, plain.path)
