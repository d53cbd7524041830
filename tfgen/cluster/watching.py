"""The changes to any number of objects, through one watch for each kind and namespace."""

import queue
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tfgen.cluster.client import Cluster
from tfgen.workloads.objects import LaunchError, Object

WATCH_SECONDS = 60


class Change(NamedTuple):
    # Even a deletion has the last status, which a short TTL would otherwise hide.
    live: Object
    is_gone: bool = False


class Watcher:
    """`manifests` are all that may be added. Close it, to end its threads."""

    def __init__(self, cluster: Cluster, manifests: Sequence[Object]) -> None:
        self._cluster = cluster
        self._names = defaultdict(list)
        for each in manifests:
            self._names[cluster.collection(each)].append(each["metadata"]["name"])
        # By uid: the last state, and when it arrived.
        self.states: dict[str, Object] = {}
        self._heard_at: dict[str, float] = {}
        self._unwatched: set[str] = set()
        self._inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._closed = threading.Event()

    def add(self, live: Object) -> None:
        self._note(live)
        if (collection := self._cluster.collection(live)) in self._names:
            self._unwatched.add(collection)

    def remove(self, live: Object) -> None:
        self.states.pop(live["metadata"]["uid"], None)

    def close(self) -> None:
        self._closed.set()

    def changes(self, seconds: float) -> list[Change]:
        """In order; empty if the time passes first."""
        while self._unwatched:
            collection = self._unwatched.pop()
            arguments = collection, self._names.pop(collection)
            # Unlike an executor's threads, daemons do not hold up an interrupted process.
            threading.Thread(target=self._watch, args=arguments, daemon=True).start()
        messages = []
        with suppress(queue.Empty):
            messages.append(self._inbox.get(timeout=max(0, min(seconds, WATCH_SECONDS))))
            while True:
                messages.append(self._inbox.get_nowait())
        found = []
        for collection, message in messages:
            if isinstance(message, LaunchError):
                raise message
            if isinstance(message, float):
                found += self._read_unheard(collection, message)
            elif message["object"]["metadata"]["uid"] in self.states:
                self._note(message["object"])
                found.append(Change(message["object"], message["type"] == "DELETED"))
        return found

    def _note(self, live: Object) -> None:
        self.states[live["metadata"]["uid"]] = live
        self._heard_at[live["metadata"]["uid"]] = time.monotonic()

    def _read_unheard(self, collection: str, since: float) -> list[Change]:
        """A watch starts with every object, so one that it left out is gone, or the watch broke."""
        found = []
        for uid, live in list(self.states.items()):
            if self._heard_at[uid] < since and self._cluster.collection(live) == collection:
                found.append(current_state(self._cluster, live))
                self._note(found[-1].live)
        return found

    def _watch(self, collection: str, names: list[str]) -> None:
        query = {"fieldSelector": f"metadata.name={names[0]}"} if len(names) == 1 else {}
        # A server that drops watches is spared, the more so the more objects must then be read.
        shortest = 0.5 + len(names) / 50
        # A deletion from before a watch shows only at its end, so the first one is short.
        seconds = min(round(10 * shortest), WATCH_SECONDS)
        while not self._closed.is_set():
            started = time.monotonic()
            try:
                for event in self._cluster.watch(collection, seconds, **query):
                    if self._closed.is_set():
                        return
                    self._inbox.put((collection, event))
            except LaunchError as error:
                self._inbox.put((collection, error))
                return
            self._closed.wait(started + shortest - time.monotonic())
            self._inbox.put((collection, started))
            seconds = WATCH_SECONDS


def current_state(cluster: Cluster, live: Object) -> Change:
    found = cluster.find(cluster.path(live))
    if found and found["metadata"]["uid"] == live["metadata"]["uid"]:
        return Change(found)
    return Change(live, is_gone=True)
