"""Following objects, and telling the user what is new about the jobs among them."""

import time
from collections.abc import Sequence

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.crashes import Crash, first_crash, note_crash
from tfgen.cluster.diagnosis import fix_for, obstacles, warning_events, with_unwritten_failure
from tfgen.cluster.pods import LogReader, deciding_pods, pods_by_job
from tfgen.cluster.watching import Change, Watcher
from tfgen.workloads.kinds import is_job
from tfgen.workloads.lifecycle import end_condition, progress_line
from tfgen.workloads.objects import Object, condition, title

# Pods, events and logs are not watched, but read at these intervals.
POLL_SECONDS = 10
LOG_SECONDS = 2


class Follower(Watcher):
    """Reports counts by role, what jobs wait for and, with `logs`, the deciding pods' lines."""

    def __init__(self, cluster: Cluster, manifests: Sequence[Object], logs: bool) -> None:
        super().__init__(cluster, manifests)
        self._log = LogReader(cluster) if logs else None
        self._added: list[Change] = []
        self._poll_at = self._poll_seconds = 0.0
        self._last_lines: dict[str, str] = {}
        self._crashes: dict[str, Crash] = {}
        self._said: set[str] = set()
        self._may_read = {"pods": True, "events": True}

    def add(self, live: Object) -> None:
        super().add(live)
        self._added.append(Change(live))
        if len(self.states) == 1:
            # Most obstacles show within seconds, so the first polls come sooner.
            self._poll_at = self._poll_seconds = 0

    def changes(self, seconds: float) -> list[Change]:
        """An object that was just added counts as changed."""
        found, self._added = self._added, []
        found = found or super().changes(min(seconds, self._poll_at - time.monotonic()))
        found = [
            Change(with_unwritten_failure(self._cluster, each.live), True) if each.is_gone else each
            for each in found
        ]
        if is_poll := time.monotonic() >= self._poll_at:
            longest = LOG_SECONDS if self._log else POLL_SECONDS
            self._poll_seconds = min(self._poll_seconds + 2, longest)
            self._poll_at = time.monotonic() + self._poll_seconds
        told = self.states if is_poll else {c.live["metadata"]["uid"]: c.live for c in found}
        if jobs := list(filter(is_job, told.values())):
            self._tell(jobs, is_poll)
        for job in (each.live for each in found if condition(each.live, "Failed")):
            if crash := self._crashes.get(job["metadata"]["uid"]):
                note_crash(job, crash)
        return found

    def _tell(self, jobs: list[Object], with_events: bool) -> None:
        all_pods: list[list[Object]] = [[] for _ in jobs]
        events: dict[str, list[Object]] = {}
        reading = "pods"
        try:
            if self._may_read["pods"]:
                all_pods = pods_by_job(self._cluster, jobs)
                self._tell_logs(jobs, all_pods)
            reading = "events"
            if with_events and self._may_read["events"]:
                namespaces = {job["metadata"]["namespace"] for job in jobs}
                events = {each: warning_events(self._cluster, each) for each in namespaces}
        except Refused as refusal:
            self._may_read[reading] = refusal.status != 403
            self._say_once(f"{reading} cannot be followed: {refusal}")
        for job, pods in zip(jobs, all_pods, strict=True):
            line, uid = progress_line(job, pods), job["metadata"]["uid"]
            if line != self._last_lines.get(uid):
                self._cluster.report(f"{title(job)}: {line}")
            self._last_lines[uid] = line
            if crash := first_crash(pods):
                self._crashes[uid] = crash
            own_events = events.get(job["metadata"]["namespace"], [])
            for cause in [] if end_condition(job) else obstacles(job, pods, own_events)[:3]:
                self._say_once(f"{title(job)}: {cause}")
                if fix := fix_for(cause):
                    self._say_once(f"  fix: {fix}")

    def _tell_logs(self, jobs: list[Object], all_pods: list[list[Object]]) -> None:
        for job, pods in zip(jobs, all_pods, strict=True):
            for pod in deciding_pods(job, pods)[-1:]:
                for line in self._log.new_lines(pod) if self._log else ():
                    self._cluster.report(f"[{pod['metadata']['name']}] {line}")

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self._cluster.report(line)
