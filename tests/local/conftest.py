import os
import tempfile

import pytest

from tests.script.conftest import Project
from tests.support.programs import program, run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Runs keep their folders in the test's own."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return Project(tmp_path)


@pytest.fixture
def run_in_private_network(project):
    """`tfgen run` with only loopback, since the frameworks' servers bind every interface."""
    private = "--map-root-user", "--net"
    if run("unshare", *private, "true").returncode:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("this user may not make a network namespace")
    script = f'{program("ip")} link set lo up && exec "$@"'
    command = "sh", "-c", script, "sh", program("tfgen"), "run", "--timeout=5m"
    return lambda *arguments: run("unshare", *private, *command, *arguments, timeout=400)
