import os
import subprocess
import sys

import pytest

import tfgen
from tests.support.jobs import as_job_file
from tfgen import parallel
from tfgen.parallel import MAY_FORK, WHILE_RENDERING, in_parallel
from tfgen.render import library

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="tfgen forks only on Linux")
# Python 3.12 warns of a fork beside the threads that other tests may have left.
ALLOW_THREADS = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 3)
    monkeypatch.setattr(parallel, "can_fork", lambda: True)


@ALLOW_THREADS
def test_results_keep_their_order(three_cores):
    results = list(in_parallel(lambda item: (item, os.getpid()), range(301)))
    assert [item for item, _ in results] == list(range(301))
    assert len({process for _, process in results}) == 3


@ALLOW_THREADS
def test_the_share_of_a_child_that_dies_is_done_again(three_cores):
    parent = os.getpid()
    results = in_parallel(lambda item: item if os.getpid() == parent else os._exit(1), range(300))
    assert list(results) == list(range(300))


@ALLOW_THREADS
def test_an_error_in_a_child_is_raised_once(three_cores, capfd):
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda item: 1 / (item - 150), range(300)))
    assert capfd.readouterr().err == ""


def test_all_is_done_here_if_no_more_processes_are_allowed(three_cores, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(in_parallel(str, range(300))) == list(map(str, range(300)))


@ALLOW_THREADS
def test_a_job_is_rendered_in_a_child_once_while_other_work_is_done(monkeypatch):
    monkeypatch.setattr(library, "cores", lambda: 2)
    monkeypatch.setattr(library, "can_fork", lambda: True)
    done = []
    WHILE_RENDERING.set(lambda: done.append(True))
    assert [library.call_library("function(x) x + 'é'", ["a"]) for _ in "12"] == [["aé"]] * 2
    assert done == [True]
    WHILE_RENDERING.set(lambda: None)
    with pytest.raises(library.LibraryError, match="refused"):
        library.call_library("function(x) error 'refused'", ["a"])


def test_the_command_prints_what_the_api_gives_without_forking(tmp_path, monkeypatch):
    file = tmp_path / "job.yaml"
    sweep = {"args.a": list(range(110)), "image": ["a:1", "b"]}
    file.write_text(as_job_file({"image": "a:1", "sweep": sweep}))
    command = [sys.executable, "-m", "tfgen", "generate", file]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    MAY_FORK.set(False)  # a command that an earlier test ran in this process has set it
    monkeypatch.delattr(os, "fork")
    manifests = tfgen.generate(file)
    assert printed.stdout == manifests.to_yaml()
    assert manifests.findings
    assert [each for each in manifests.findings if each.message not in printed.stderr] == []
