"""Runs jobs on a cluster to their end: with timeouts, and again after an eviction."""

import copy
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.crashes import keep_crash
from tfgen.cluster.creating import create_or_reattach, delete, existing, stamp_spec
from tfgen.cluster.diagnosis import failure
from tfgen.cluster.following import Follower
from tfgen.cluster.pods import outputs_from, pods_of
from tfgen.cluster.records import keep_ending, keep_outputs, kept_ending, kept_outputs
from tfgen.cluster.watching import Change, current_state
from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.lifecycle import (
    RESTARTS,
    SECONDS_USED,
    clock_start,
    end_condition,
    epoch_seconds,
    is_held_back,
    lost_a_pod,
    own_time_limit,
    restarts_of,
    retries_of,
)
from tfgen.workloads.objects import (
    JobFailed,
    Object,
    add_metadata,
    condition,
    explanation,
    title,
)
from tfgen.workloads.results import output_names
from tfgen.workloads.sequence import Ending
from tfgen.workloads.steps import is_after_step, is_training_job


@dataclass
class _Try:
    """A job as it was given, and what is known of the live object that runs it."""

    job: Object
    live: Object
    # Since when it has been waited for with its own clock stopped, as in a queue.
    idle_since: float | None = None
    allowed: float = math.inf
    deadline: float = math.inf
    is_restarting: bool = False


class ClusterRunner:
    """The `Runner` for a cluster. With `is_done`, it runs objects of any kind until that holds."""

    def __init__(
        self,
        cluster: Cluster,
        jobs: Sequence[Object],
        timeout: float | None = None,
        logs: bool = False,
        is_done: Callable[[Object], bool] | None = None,
    ) -> None:
        self._cluster = cluster
        self._timeout = math.inf if timeout is None else timeout
        self._is_done = is_done
        self._follower = Follower(cluster, jobs, logs)
        self._tries: dict[str, _Try] = {}
        self._endings: deque[Ending] = deque()
        self._earlier: dict[int, Object | Ending | None] = {}
        self._last_job_created = ""

    def close(self) -> None:
        self._follower.close()

    def unfinished(self) -> list[Object]:
        return [each.live for each in self._tries.values() if not end_condition(each.live)]

    def exists(self, job: Object) -> bool:
        """Raises LaunchError if another job has its name."""
        if id(job) not in self._earlier:
            self._earlier[id(job)] = existing(self._cluster, job) or kept_ending(self._cluster, job)
        return self._earlier[id(job)] is not None

    def start(self, job: Object) -> None:
        earlier = self._earlier.get(id(job))
        if isinstance(earlier, Ending):
            self._cluster.report(f"{title(job)}: has run already, and its TTL has removed it")
            self._endings.append(earlier)
        elif earlier:
            # It is not created again, even if its TTL has removed it since.
            self._cluster.report(f"{title(job)}: exists already; reattached")
            self.follow(job, current_state(self._cluster, earlier).live)
        else:
            if is_after_step(job):
                self._renew_after_step(job)
            self.follow(job, create_or_reattach(self._cluster, job))

    def follow(self, job: Object, live: Object) -> None:
        self._tries[live["metadata"]["uid"]] = _Try(job, live)
        self._follower.add(live)
        if is_training_job(live):
            created = live["metadata"]["creationTimestamp"]
            self._last_job_created = max(self._last_job_created, created)

    def _renew_after_step(self, step: Object) -> None:
        """A step from before the last training has seen another model."""
        stamp_spec(step, [])
        old = self._cluster.find(self._cluster.path(step))
        if old and old["metadata"]["creationTimestamp"] < self._last_job_created:
            delete(self._cluster, old)

    def next_ending(self) -> Ending:
        while not self._endings:
            soonest = min(each.deadline for each in self._tries.values())
            for change in self._follower.changes(soonest - self._cluster.now()):
                if change.live["metadata"]["uid"] in self._tries:
                    self._advance(change)
            now = self._cluster.now()
            for each in [each for each in self._tries.values() if each.deadline <= now]:
                # It may have ended while the server was out of reach.
                self._advance(current_state(self._cluster, each.live), may_time_out=True)
        return self._endings.popleft()

    def _advance(self, change: Change, may_time_out: bool = False) -> None:
        attempt = self._tries[change.live["metadata"]["uid"]]
        attempt.live = live = change.live
        self._restart_if_evicted(attempt)
        self._set_deadline(attempt)
        ending = None
        if not attempt.is_restarting:
            ending = self._ending(attempt, change.is_gone)
        if not (ending or change.is_gone):
            if not (may_time_out and attempt.deadline <= self._cluster.now()):
                return
            ending = self._time_out(attempt)
        del self._tries[live["metadata"]["uid"]]
        self._follower.remove(live)
        if ending:
            self._endings.append(ending)
        else:
            self.follow(attempt.job, create_or_reattach(self._cluster, _next_try(attempt)))

    def _restart_if_evicted(self, attempt: _Try) -> None:
        """The new job is created once this one has gone, since their pods share names."""
        live = attempt.live
        if attempt.is_restarting or live["metadata"].get("deletionTimestamp"):
            return
        if is_job(live) and lost_a_pod(live) and restarts_of(live) < retries_of(live):
            self._cluster.report(
                f"{title(live)}: a pod was evicted or deleted; starting the job again "
                f"(retry {restarts_of(live) + 1} of {retries_of(live)})"
            )
            delete(self._cluster, live, pods_first=True)
            attempt.is_restarting = True

    def _set_deadline(self, attempt: _Try) -> None:
        live = attempt.live
        attempt.allowed = self._timeout
        if is_job(live) and not is_held_back(live) and not attempt.is_restarting:
            attempt.allowed, start = min(self._timeout, own_time_limit(live)), clock_start(live)
            attempt.idle_since = None
        elif is_job(live) or is_claim(live):
            attempt.idle_since = start = attempt.idle_since or self._cluster.now()
        else:
            start = epoch_seconds(live["metadata"]["creationTimestamp"])
        attempt.deadline = start + attempt.allowed

    def _ending(self, attempt: _Try, is_gone: bool) -> Ending | None:
        live = attempt.live
        try:
            outputs = self._outputs_if_done(attempt.job, live)
            if outputs is None and is_gone:
                raise JobFailed(f"{title(live)} was deleted before it finished")
            ending = None if outputs is None else Ending(attempt.job, outputs)
        except JobFailed as error:
            ending = Ending(attempt.job, error=str(error))
        if ending and is_job(live):
            keep_ending(self._cluster, live, ending)
        return ending

    def _outputs_if_done(self, job: Object, live: Object) -> Object | None:
        """With `is_done`, the object itself."""
        if self._is_done:
            return live if self._is_done(live) else None
        if failed := condition(live, "Failed"):
            keep_crash(self._cluster, live)
            raise failure(
                self._cluster, live, f"failed: {explanation(failed) or 'no reason given'}"
            )
        if not end_condition(live):
            return None
        # The user may have added to `outputs` since the live job was created.
        names, outputs = output_names(job), kept_outputs(live) or {}
        if not outputs.keys() >= set(names):
            outputs |= outputs_from(job, pods_of(self._cluster, live))
            keep_outputs(self._cluster, live, outputs)
        return {name: outputs[name] for name in names}

    def _time_out(self, attempt: _Try) -> Ending:
        """Deletes the object, since a queue would resume a suspended job."""
        live, what = attempt.live, f"timed out after {attempt.allowed:.10g} s"
        if is_claim(live):
            return Ending(attempt.job, error=f"{title(live)} {what}")
        if is_job(live) and is_held_back(live):
            error = f"{title(live)} {what} while queued or suspended, and was left as it is"
            return Ending(attempt.job, error=error, is_queued=True)
        error = str(failure(self._cluster, live, f"{what} and was deleted"))
        try:
            delete(self._cluster, live)
        except Refused as refusal:
            error = f"{title(live)} {what} and is still running: {refusal}"
        return Ending(attempt.job, error=error)


def _next_try(attempt: _Try) -> Object:
    job, live = copy.deepcopy(attempt.job), attempt.live
    failed_at = epoch_seconds((end_condition(live) or {})["lastTransitionTime"])
    used = max(0, round(failed_at - clock_start(live)))
    add_metadata(
        job, "annotations", {RESTARTS: str(restarts_of(live) + 1), SECONDS_USED: str(used)}
    )
    return job
