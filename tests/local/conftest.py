import tempfile

import pytest

from tests.script.conftest import Project
from tests.support.programs import private_network, program, run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Runs keep their folders in the test's own."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return Project(tmp_path)


@pytest.fixture
def run_in_private_network(project):
    command = *private_network(), program("tfgen"), "run", "--timeout=5m"
    return lambda *arguments: run(*command, *arguments, timeout=400)
