"""Following one object until it ends."""

import math
import time
from collections.abc import Callable, Iterator
from datetime import datetime

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.placing import delete
from tfgen.cluster.pods import LogFollower, obstacles, pods_of, post_mortem
from tfgen.workloads.kinds import KINDS, is_claim, is_job, progress
from tfgen.workloads.objects import (
    JobFailed,
    LaunchError,
    Object,
    condition,
    dig,
    explanation,
    title,
)

# How long one watch lasts, and so how often pods and logs are looked at.
WATCH_SECONDS = 10
LOG_SECONDS = 2


def states(cluster: Cluster, live: Object, seconds: Callable[[], float]) -> Iterator[Object]:
    """The object at each change and at least every `seconds()`. Ends when it is deleted."""
    uid = live["metadata"]["uid"]
    yield live
    while True:
        started = time.monotonic()
        window = math.ceil(max(1, min(seconds(), WATCH_SECONDS)))
        for event in cluster.events(live, window):
            if event["object"]["metadata"]["uid"] != uid:
                return
            # Even a deletion shows the last status, which a short TTL would otherwise hide.
            yield event["object"]
            if event["type"] == "DELETED":
                return
            if seconds() + 1 < started + window - time.monotonic():
                break  # the change brought a deadline forward
        time.sleep(max(0, started + 0.5 - time.monotonic()))  # spares a server that drops watches
        current = cluster.find(cluster.path(live))
        if current is None or current["metadata"]["uid"] != uid:
            return
        yield current


def failure(cluster: Cluster, live: Object, what: str) -> JobFailed:
    details = post_mortem(cluster, live) if is_job(live) else []
    return JobFailed("\n  ".join([f"{title(live)} {what}", *details]))


def has_succeeded(cluster: Cluster, job: Object) -> bool:
    # The operator can write both conditions at once, and that is a failure.
    if failed := condition(job, "Failed"):
        raise failure(cluster, job, f"failed: {explanation(failed) or 'no reason given'}")
    return condition(job, KINDS[job["kind"]].success) is not None


def time_limit(live: Object, timeout: float | None) -> tuple[float, float]:
    """The seconds allowed, and when they end. Both come from the object, so restarts add none."""
    started = live["metadata"]["creationTimestamp"]
    limits = [(timeout, started)]
    suspended = dig(live, "spec", "suspend") or dig(live, "spec", "runPolicy", "suspend")
    if is_job(live) and not suspended and not condition(live, "Suspended"):
        resumed = dig(condition(live, "Suspended", "False"), "lastTransitionTime")
        since = max(filter(None, [started, resumed, dig(live, "status", "startTime")]))
        limits.append((dig(KINDS[live["kind"]].timed_part(live), "activeDeadlineSeconds"), since))
    ends = [
        (seconds, datetime.strptime(since, "%Y-%m-%dT%H:%M:%S%z").timestamp() + seconds)
        for seconds, since in limits
        if seconds is not None
    ]
    return min(ends, key=lambda pair: pair[1], default=(math.inf, math.inf))


class Narrator:
    """Reports what is new about a job: counts by role, what its pods wait for, and its log."""

    def __init__(self, cluster: Cluster, logs: bool) -> None:
        self._cluster = cluster
        self._log = LogFollower(cluster) if logs else None
        self._said: list[str] = []
        self._may_read_pods = True

    def __call__(self, job: Object) -> None:
        if not is_job(job):
            return
        lines = [progress(job)]
        try:
            if self._may_read_pods:
                lines += obstacles(pods_of(self._cluster, job))[:3]
                if self._log:
                    self._log.catch_up(job)
        except Refused as refusal:
            self._may_read_pods = False
            lines.append(f"its pods cannot be followed: {refusal}")
        for line in lines:
            if line not in self._said:
                self._cluster.report(f"{title(job)}: {line}")
        self._said = lines


def see_through(
    cluster: Cluster,
    live: Object,
    is_done: Callable[[Object], bool],
    timeout: float | None,
    logs: bool = False,
) -> Object:
    """The object once it is done. One that runs out of time is deleted, unless it holds data."""
    narrate = Narrator(cluster, logs)
    end = math.inf
    # A claim outlives runs, so its age says nothing about this one.
    began = cluster.now() if is_claim(live) else None

    def next_look() -> float:
        return min(end - cluster.now(), LOG_SECONDS if logs else math.inf)

    for state in states(cluster, live, next_look):
        narrate(state)
        if is_done(state):
            return state
        allowed, end = time_limit(state, timeout)
        end = end if began is None else began + allowed
        if cluster.now() >= end:
            # It may have ended while the server was out of reach.
            state = cluster.find(cluster.path(state)) or state
            if state["metadata"]["uid"] == live["metadata"]["uid"] and is_done(state):
                return state
            raise _time_out(cluster, live, state, allowed)
    raise JobFailed(f"{title(live)} was deleted before it finished")


def _time_out(cluster: Cluster, live: Object, state: Object, allowed: float) -> LaunchError:
    what = f"timed out after {allowed:.10g} s"
    if is_claim(live):
        return failure(cluster, state, what)
    error = failure(cluster, state, f"{what} and was deleted")
    try:
        delete(cluster, live)
    except Refused as refusal:
        return JobFailed(f"{title(live)} {what} and is still running: {refusal}")
    return error
