import io
import itertools

from tests.support.jobs import generated
from tfgen.cli.process import ProgressLine
from tfgen.progress import LISTENER


def shown(clock):
    terminal = io.StringIO()
    token = LISTENER.set(ProgressLine(terminal, clock))
    try:
        generated("sweep: {args.a: [1, 2, 3]}").to_yaml()
    finally:
        LISTENER.reset(token)
    return terminal.getvalue().split("\r\x1b[K")


def test_long_work_shows_progress_and_then_clears_the_line():
    lines = shown(itertools.count().__next__)
    assert {"Composing jobs: 2", "Checking rules: 2 of 3", "Writing objects: 2"} < set(lines)
    assert lines[-1] == ""


def test_quick_work_shows_nothing():
    assert shown(lambda: 0) == [""]
