"""How `submit` and `run` end: with the run's outputs, or in good order when they are stopped."""

import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tfgen.api.reporting import JobFailedError
from tfgen.cli.terminal import print_output
from tfgen.workloads.results import Outcome


def print_outcome(run: Callable[[], Outcome]) -> None:
    """A run that fails still prints the outputs that it has."""
    try:
        outcome = run()
    except JobFailedError as error:
        if error.outcome and error.outcome.outputs:
            print_output(json.dumps(error.outcome.outputs) + "\n")
        raise
    print_output(json.dumps(outcome.outputs) + "\n")


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP then unwind as Ctrl-C does. One that is ignored, as by nohup, stays so."""
    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
