"""Keeps one cluster running for many test processes.

python -m tests.support.cluster.serve api|live FOLDER [PID]

It runs until it is ended, or until the process PID ends.
"""

import fcntl
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.cluster import Client, Cluster, eventually
from tests.support.cluster.live import LiveCluster
from tests.support.programs import PROGRAMS, REPOSITORY, SEARCH_PATH

KINDS = {"api": Cluster, "live": LiveCluster}
COMMAND = (sys.executable, "-m", "tests.support.cluster.serve")


def attach(kind, run_folder):
    """A client of the cluster that `make cluster` keeps up, or else of this test run's own."""
    KINDS[kind].require()
    if kept := os.environ.get("TFGEN_TEST_CLUSTER"):
        folder = Path(kept, kind)
    else:
        folder = run_folder / kind
        with (run_folder / f"{kind}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                _start(kind, folder)
    assert (folder / "ready").exists(), f"no cluster is running in {folder}: see the logs there"
    return Client(folder)


def _start(kind, folder):
    folder.mkdir()
    test_run = os.getppid() if "PYTEST_XDIST_WORKER" in os.environ else os.getpid()
    with (folder / "serve.log").open("w") as log:
        command = [*COMMAND, kind, folder, str(test_run)]
        environment = os.environ | {"TFGEN_PROGRAMS": str(PROGRAMS)}
        server = subprocess.Popen(command, cwd=REPOSITORY, env=environment, stdout=log, stderr=log)
    eventually(lambda: (folder / "ready").exists() or server.poll(), "the cluster", seconds=900)
    assert not server.poll(), (folder / "serve.log").read_text()


def _serve(cluster, ends):
    """Runs the cluster until one of the file descriptors can be read."""
    with cluster:
        (cluster.folder / "ready").touch()
        print(f"The cluster in {cluster.folder} is ready.", flush=True)
        try:
            select.select(ends, [], [])
        finally:
            (cluster.folder / "ready").unlink()


def _serve_isolated(folder, ends):
    """Nothing can be reached from the namespaces, and no process in them outlives this one."""
    listener = socket.create_server(("127.0.0.1", 0))
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    unshare += ["--map-root-user"] if os.geteuid() else []
    # The shell is process 1 and collects orphans. The server ends when its input is closed.
    inside = ["sh", "-c", '"$@"; exit', "sh", *COMMAND, "inside", folder, str(listener.fileno())]
    inner = subprocess.Popen(unshare + inside, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    try:
        select.select([*ends, os.pidfd_open(inner.pid)], [], [])
        sys.exit(inner.poll())
    finally:
        inner.kill()
        (folder / "ready").unlink(missing_ok=True)


def main(kind, folder, number=None):
    os.environ["PATH"] = SEARCH_PATH
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: sys.exit())
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "inside":
        return _serve(LiveCluster(folder, socket.socket(fileno=int(number))), [sys.stdin])
    ends = [os.pidfd_open(int(number))] if number else []
    return _serve_isolated(folder, ends) if kind == "live" else _serve(Cluster(folder), ends)


if __name__ == "__main__":
    main(*sys.argv[1:])
