"""Finds and runs the real programs, and the material that lives beside the checkout."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PROGRAMS = Path(os.environ.get("TFGEN_PROGRAMS") or CACHE / "tfgen-programs")
DOWNLOADED = PROGRAMS / "manifests"
DOWNLOADABLE = ("controllers", "upstream")
FOLDERS = Path(sys.executable).parent, PROGRAMS / "bin", PROGRAMS / "controllers"
SEARCH_PATH = os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]])


def program(name):
    """The program's path. Without it the test skips, or fails under CI=true."""
    if path := shutil.which(name, path=SEARCH_PATH):
        return path
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop(f"{name} is not installed (`make programs` installs it)")


def shared(name):
    """A folder of other people's files, which the project does not hold."""
    for folder in (SHARED / name, DOWNLOADED / name):
        if folder.is_dir():
            return folder
    remedy = " (`make manifests` downloads it)" if name in DOWNLOADABLE else ""
    return pytest.skip(f"../shared/{name} is missing{remedy}")


def run(name, *arguments, stdin="", cwd=None, env=None, check=False, timeout=300):
    """Runs a program to its end. `env` adds to the environment."""
    result = subprocess.run(
        [program(name), *map(str, arguments)],
        input=stdin,
        cwd=cwd,
        env=os.environ | {key: str(value) for key, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert not (check and result.returncode), f"{name} failed:\n{result.stderr}{result.stdout}"
    return result


def started(name, *arguments):
    """The running program, with its stderr to read."""
    return subprocess.Popen(
        [program(name), *map(str, arguments)],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def private_network():
    """Goes before a command to leave it only loopback: frameworks' servers bind every interface."""
    unshare = program("unshare"), "--map-root-user", "--net"
    if run(*unshare, "true").returncode:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("this user may not make a network namespace")
    return *unshare, "sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"


def tfgen(*arguments, **options):
    """Runs the installed command, which must never show a traceback."""
    result = run("tfgen", *arguments, **options)
    assert "Traceback (most recent call last)" not in result.stderr, result.stderr
    return result


def commit(folder):
    """Commits all that is in the folder, which becomes a git repository if it is none."""
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for arguments in [("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Change")]:
        run("git", *arguments, cwd=folder, check=True)
