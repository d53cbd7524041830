"""Lets long loops say how far they are, without knowing who listens."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
# Takes the activity, the number of items done, and their total if that is known. An empty
# activity means that the loop has ended.
Listener = Callable[[str, int, int | None], None]
# The activity of a sweep that is running, which a terminal shows as a bar.
JOBS_ENDED = "jobs ended"

LISTENER: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


def tracked(items: Iterable[Item], activity: str, total: int | None = None) -> Iterable[Item]:
    listener = LISTENER.get()
    return items if listener is None else _reported(items, activity, total, listener)


def _reported(
    items: Iterable[Item], activity: str, total: int | None, listener: Listener
) -> Iterator[Item]:
    try:
        for done, item in enumerate(items):
            listener(activity, done, total)
            yield item
    finally:
        listener("", 0, None)
