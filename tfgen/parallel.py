"""Shares long lists of work among the machine's cores, where tfgen is a process of its own."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from tfgen.progress import LISTENER

Item = TypeVar("Item")
Result = TypeVar("Result")

# A library must not fork its caller, so only tfgen's own commands set this.
MAY_FORK = ContextVar("may_fork", default=False)
# Forking costs about as much as checking or writing 30 jobs.
_FEWEST_ITEMS_PER_PROCESS = 100
_MOST_PROCESSES = 4


def cores() -> int:
    """How many processes are worth running at once."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(usable or 1, _MOST_PROCESSES)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `map`, for a function that changes nothing and whose results can be pickled."""
    count = min(cores(), len(items) // _FEWEST_ITEMS_PER_PROCESS)
    if count < 2 or not _can_fork():
        yield from map(function, items)
        return
    size = -(-len(items) // count)
    own, *others = (items[start : start + size] for start in range(0, len(items), size))
    with ExitStack() as children:
        answers = [children.enter_context(_forked(function, share)) for share in others]
        yield from map(function, own)
        for share, answer in zip(others, answers, strict=True):
            # What failed in a child is done again here, where its error can be reported.
            yield from answer() or map(function, share)


def _can_fork() -> bool:
    """A child would inherit the locks of other threads, and on macOS those of system libraries."""
    import threading

    return MAY_FORK.get() and sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _forked(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Callable[[], list[Result]]]:
    """Starts a child, and gives a function that waits for its results: none if it failed."""
    import multiprocessing

    def work() -> None:
        reader.close()
        LISTENER.set(None)
        with suppress(Exception, KeyboardInterrupt):
            writer.send([function(item) for item in items])

    def answer() -> list[Result]:
        try:
            return list(reader.recv())
        except (EOFError, OSError):
            return []

    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work)
    with writer, suppress(OSError):  # a container may allow no more processes
        child.start()
    try:
        yield answer
    finally:
        reader.close()
        if child.pid:
            child.kill()
            child.join()
