"""Shares work among the machine's cores, where tfgen is a process of its own."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from tfgen.progress import LISTENER

Item = TypeVar("Item")
Result = TypeVar("Result")
Reply = Callable[[bytes], None]

# A library must not fork its caller, so only tfgen's own commands set this.
MAY_FORK = ContextVar("may_fork", default=False)
# Work that a command can do while a child renders its job. It is cleared once it is done.
WHILE_RENDERING = ContextVar[Callable[[], object] | None]("while_rendering", default=None)
# Forking costs about as much as writing 30 jobs.
_FEWEST_ITEMS_PER_PROCESS = 100
_MOST_PROCESSES = 4
# Importing `signal` would add a millisecond to every command.
_SIGKILL = 9


def cores() -> int:
    """How many processes are worth running at once."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(usable or 1, _MOST_PROCESSES)


def in_parallel(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    fewest: int = _FEWEST_ITEMS_PER_PROCESS,
) -> Iterator[Result]:
    """As `map`, for a function that changes nothing and whose results can be pickled."""
    count = min(cores(), len(items) // fewest)
    if count < 2 or not can_fork():
        yield from map(function, items)
        return
    import pickle

    def work(share: Sequence[Item], reply: Reply) -> None:
        reply(pickle.dumps([function(item) for item in share]))

    size = -(-len(items) // count)
    own, *others = (items[start : start + size] for start in range(0, len(items), size))
    with ExitStack() as children:
        answers = [children.enter_context(forked(partial(work, share))) for share in others]
        yield from map(function, own)
        for share, answer in zip(others, answers, strict=True):
            # What failed in a child is done again here, where its error can be reported.
            yield from pickle.loads(content) if (content := answer()) else map(function, share)


def can_fork() -> bool:
    """A child would inherit the locks of other threads, and on macOS those of system libraries."""
    import threading

    return MAY_FORK.get() and sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def forked(work: Callable[[Reply], None]) -> Iterator[Callable[[], bytes]]:
    """Runs `work` in a child, which exits as soon as it replies.

    Gives a function that waits for the reply, which is empty if the child failed.
    """

    def reply(content: bytes) -> None:
        writer.write(content)
        writer.flush()
        os._exit(0)

    def answer() -> bytes:
        content = reader.read()
        return content if running and _has_succeeded(running.pop()) else b""

    reading, writing = os.pipe()
    running = []
    with os.fdopen(reading, "rb") as reader:
        # A container may allow no more processes.
        with os.fdopen(writing, "wb") as writer, suppress(OSError):
            if (child := os.fork()) == 0:
                try:
                    reader.close()
                    LISTENER.set(None)
                    work(reply)
                finally:
                    os._exit(1)
            running.append(child)
        try:
            yield answer
        finally:
            for child in running:
                with suppress(ProcessLookupError):
                    os.kill(child, _SIGKILL)
                _has_succeeded(child)


def _has_succeeded(child: int) -> bool:
    """Waits for it. There is no status if tfgen was started with SIGCHLD ignored."""
    with suppress(ChildProcessError):
        return os.waitpid(child, 0)[1] == 0
    return False
