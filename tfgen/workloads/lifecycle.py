"""What a live job's status means: its state, its time limit, and whether it lost a pod."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tfgen.workloads.kinds import JOBSET_LABEL, KINDS, OPERATOR_LABEL, replica_specs
from tfgen.workloads.objects import Object, annotation, condition, dig

# On a job that was started again: how often, and how many seconds the earlier tries took.
RESTARTS = "tfgen.dev/restarts"
SECONDS_USED = "tfgen.dev/seconds-used"
# On a job that has succeeded: its outputs, which then outlive its pods.
RESULTS = "tfgen.dev/results"
# On a job that has failed: the last crash that was seen while it ran.
CRASH = "tfgen.dev/crash"
_POD_STATES = {"Running": "active", "Succeeded": "succeeded", "Failed": "failed"}


def epoch_seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp[:19] + "+00:00").timestamp()


def forget_history(job: Object) -> None:
    """A manifest from `kubectl get` has the annotations of the run that it was copied from."""
    for key in RESTARTS, SECONDS_USED, RESULTS, CRASH:
        (job["metadata"].get("annotations") or {}).pop(key, None)


def run_policy(job: Object, field: str) -> Any:
    """A field that the operator's kinds have in `runPolicy`, and the others in `spec`."""
    return dig(job, "spec", *(["runPolicy"] if KINDS[job["kind"]].replicas else []), field)


def pod_templates(job: Object) -> dict[str, Object]:
    """By role. A TrainJob has none of its own; its TrainingRuntime has."""
    spec = dig(job, "spec", "template", "spec") if "Runtime" in job["kind"] else job.get("spec")
    found = {role.lower(): dig(each, "template") for role, each in replica_specs(job).items()}
    for each in dig(spec, "replicatedJobs") or []:
        found[each.get("name")] = dig(each, "template", "spec", "template")
    found["pods"] = dig(spec, "template")
    return {role: template for role, template in found.items() if dig(template, "spec")}


def pod_role(pod: Object) -> str:
    labels = pod["metadata"].get("labels") or {}
    keys = OPERATOR_LABEL + "replica-type", JOBSET_LABEL + "replicatedjob-name"
    return str(next(filter(None, map(labels.get, [*keys, OPERATOR_LABEL + "job-role"])), "pods"))


def end_condition(job: Object) -> Object | None:
    """The operator can write both conditions at once, and that is a failure."""
    return condition(job, "Failed") or condition(job, KINDS[job["kind"]].success)


def is_suspended(job: Object) -> bool:
    return bool(run_policy(job, "suspend") or condition(job, "Suspended"))


def is_held_back(job: Object) -> bool:
    """Suspended, as by Kueue, or in Volcano's queue, where the operator sets no start time."""
    in_queue = dig(run_policy(job, "schedulingPolicy"), "queue")
    is_delayed = in_queue or dig(job, "status", "lastReconcileTime")
    return is_suspended(job) or bool(is_delayed and not dig(job, "status", "startTime"))


def queue_of(job: Object) -> str | None:
    kueue = dig(job, "metadata", "labels", "kueue.x-k8s.io/queue-name")
    name: str | None = kueue or dig(run_policy(job, "schedulingPolicy"), "queue")
    return name


def state_of(job: Object, pods: Sequence[Object]) -> str:
    """Succeeded, Failed, Queued, Suspended, Running or Pending, whatever the kind."""
    if ended := end_condition(job):
        return "Failed" if ended["type"] == "Failed" else "Succeeded"
    if is_held_back(job):
        return "Suspended" if is_suspended(job) and not queue_of(job) else "Queued"
    is_running = any(dig(pod, "status", "phase") in ("Running", "Succeeded") for pod in pods)
    return "Running" if is_running or condition(job, "Running") else "Pending"


def progress_line(job: Object, pods: Sequence[Object]) -> str:
    """For example `Running; 1 chief pod active; 3 worker pods active, 1 failed`."""
    conditions = dig(job, "status", "conditions") or []
    parts = [each["type"] for each in conditions if each.get("status") == "True"][-1:]
    counts = dig(job, "status", "replicaStatuses") or {}
    if not KINDS[job["kind"]].replicas:
        # A JobSet's status counts Jobs, and has no condition until it ends.
        for pod in pods:
            pod_state = _POD_STATES.get(dig(pod, "status", "phase"), "pending")
            counts.setdefault(pod_role(pod), Counter())[pod_state] += 1
        if not parts and (pods or any((job.get("status") or {}).values())):
            parts = [state_of(job, pods)]
    for role, count in sorted(counts.items()):
        if states := [each for each in ("pending", *_POD_STATES.values()) if dig(count, each)]:
            first, *others = states
            noun = f"{role.lower()} pod".removeprefix("pods ") + "s" * (count[first] > 1)
            phrases = [f"{count[first]} {noun} {first}", *(f"{count[s]} {s}" for s in others)]
            parts.append(", ".join(phrases))
    return "; ".join(parts) or "waiting for its controller"


def clock_start(job: Object) -> float:
    """When its time began to count: out of any queue, and less the time of earlier tries."""
    resumed = dig(condition(job, "Suspended", "False"), "lastTransitionTime")
    times = job["metadata"]["creationTimestamp"], resumed, dig(job, "status", "startTime")
    return epoch_seconds(max(filter(None, times))) - float(annotation(job, SECONDS_USED) or 0)


def own_time_limit(job: Object) -> float:
    return dig(KINDS[job["kind"]].timed_part(job), "activeDeadlineSeconds") or math.inf


def failed_role(job: Object) -> str | None:
    """The role, where the operator failed the job for a failed pod and not for a limit."""
    message = dig(condition(job, "Failed"), "message") or ""
    match = re.search(r"(?:has|is) failed because \d+ (\w+) replica", message)
    return match[1].lower() if match else None


def lost_a_pod(job: Object) -> bool:
    """Whether the job failed only because a pod was taken away.

    A pod that crashes in a role which restarts does not count as failed, so this one was being
    deleted: by an eviction, or by a suspension that was lifted before the pods had gone.
    """
    policies = {key.lower(): dig(each, "restartPolicy") for key, each in replica_specs(job).items()}
    return policies.get(failed_role(job) or "") not in (None, "Never")


def restarts_of(job: Object) -> int:
    return int(annotation(job, RESTARTS) or 0)


def retries_of(job: Object) -> int:
    """The operator fails a job when its restarts reach `backoffLimit`."""
    return max(int(run_policy(job, "backoffLimit") or 0) - 1, 0)
