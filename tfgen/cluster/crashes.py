"""The container that failed first, even if its pod has gone.

A job that runs out of retries loses the pod that kept crashing, since its controller deletes it.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.pods import container_statuses
from tfgen.workloads.lifecycle import CRASH
from tfgen.workloads.objects import (
    Object,
    add_metadata,
    annotated_map,
    annotation,
    condition,
    dig,
    explanation,
)

# The operator writes this Event if it happens to see a container between its crash and restart.
_CRASH_EVENT = r"Error pod (\S+) container (\S+) exitCode: ([1-9]\d*) terminated message: (.*)"


class Crash(NamedTuple):
    pod: Object
    container: str
    # The container's `terminated` state; empty for one that has not ended.
    ending: Object
    is_previous: bool = False
    # Then `pod` has only a name, and the message in `ending` is all that is left of the log.
    is_pod_gone: bool = False

    def __str__(self) -> str:
        text = f"pod {self.pod['metadata']['name']}, container {self.container}"
        code, reason = self.ending.get("exitCode"), self.ending.get("reason") or "Error"
        return f"{text}, exited with code {code} ({reason})" if code else text


def disruption(pod: Object) -> str:
    if dig(pod, "status", "reason") in ("Evicted", "Preempting", "Terminated"):
        return explanation(pod["status"])
    return explanation(condition(pod, "DisruptionTarget"))


def first_crash(pods: Sequence[Object]) -> Crash | None:
    """The others usually fail only because this one is gone."""
    crashes = []
    for pod in pods:
        # A container that was stopped from outside has not crashed.
        is_stopped = disruption(pod) or pod["metadata"].get("deletionTimestamp")
        for status in container_statuses(pod):
            current = None if is_stopped else dig(status, "state", "terminated")
            ending = current or dig(status, "lastState", "terminated")
            if ending and ending.get("exitCode"):
                crashes.append(Crash(pod, status["name"], ending, not current))
    return min(crashes, key=lambda crash: crash.ending.get("finishedAt") or "", default=None)


def crash_of(job: Object, pods: Sequence[Object], events: Sequence[Object] = ()) -> Crash | None:
    """From the pods, else from the job's annotation, else from the operator's Events."""
    if crash := first_crash(pods):
        return crash
    notes = [annotated_map(job, CRASH)]
    for event in events:
        match = re.fullmatch(_CRASH_EVENT, event.get("message") or "", re.DOTALL)
        if match and event["involvedObject"].get("uid") == job["metadata"]["uid"]:
            found = zip(("pod", "container", "exitCode", "message"), match.groups(), strict=True)
            notes.append({"reason": event.get("reason"), **dict(found)})
    for note in filter(None, notes):
        pod = {"metadata": {"name": note.get("pod")}}
        return Crash(pod, str(note.get("container")), note, is_pod_gone=True)
    return None


def note_crash(job: Object, crash: Crash) -> None:
    """On this copy of the job only."""
    note = {key: crash.ending.get(key) for key in ("exitCode", "reason", "message")}
    note |= {"pod": crash.pod["metadata"]["name"], "container": crash.container}
    add_metadata(job, "annotations", {CRASH: json.dumps(note)})


def keep_crash(cluster: Cluster, job: Object) -> None:
    """For `status` and `logs`."""
    if note := annotation(job, CRASH):
        metadata = {"uid": job["metadata"]["uid"], "annotations": {CRASH: note}}
        with suppress(Refused):
            cluster.call("PATCH", cluster.path(job), {"metadata": metadata})
