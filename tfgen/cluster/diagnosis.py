"""Why a job waits or has failed, and what to do about it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.crashes import Crash, crash_of, disruption, first_crash
from tfgen.cluster.pods import (
    container_statuses,
    deciding_pods,
    pods_of,
    read_log,
    training_container,
)
from tfgen.workloads.kinds import KINDS, is_job
from tfgen.workloads.lifecycle import (
    clock_start,
    end_condition,
    epoch_seconds,
    failed_role,
    lost_a_pod,
    own_time_limit,
    pod_templates,
    queue_of,
    run_policy,
    state_of,
)
from tfgen.workloads.objects import JobFailed, Object, condition, dig, explanation, title

LAST_LINES = 30
# The first pattern that a cause matches gives its fix.
FIXES = {
    "exceeded quota": "Wait for other jobs to end, ask for less, or have the quota raised.",
    "failed quota": "Give every container the `resources` that the quota counts.",
    "OOMKilled": "Raise `resources.memory`.",
    "evicted": "With `run.retries`, `submit --wait` starts such a job again; `--api jobset` "
    "replaces the pod itself.",
    "find key|non-existent .* key": "Add that key, or correct its name.",
    '" not found|no PriorityClass': "Create it, or correct its name.",
    "ImagePull|ErrImage|InvalidImageName": "Check the image's name, and the pull secret.",
    "PodSecurity": "Set `security: restricted`, or use another namespace.",
    "FailedMount|FailedAttach|Provisioning|FailedBinding|unbound": "Check the claim and its class.",
    "Unschedulable": "Ask for less, check the selectors and tolerations, or wait for a node.",
    "in the queue": "Wait, or check the queue's quota with its administrator.",
    "is suspended": "Set `suspend` to false.",
    "[Dd]eadline": "Raise `run.timeout`.",
}


def fix_for(cause: str) -> str:
    return next((fix for pattern, fix in FIXES.items() if re.search(pattern, cause)), "")


def warning_events(cluster: Cluster, namespace: str) -> list[Object]:
    """Newest first."""
    events = cluster.items("v1", "Event", namespace, fieldSelector="type=Warning")
    return sorted(events, key=_time_of, reverse=True)


def _time_of(event: Object) -> str:
    last = event.get("lastTimestamp") or dig(event, "series", "lastObservedTime")
    return str(last or event["metadata"]["creationTimestamp"])


def with_unwritten_failure(cluster: Cluster, gone: Object) -> Object:
    """A very short TTL makes the operator delete a job before it writes that a limit has failed it.

    Then only an Event says so.
    """
    if (
        not is_job(gone)
        or end_condition(gone)
        or run_policy(gone, "ttlSecondsAfterFinished") is None
    ):
        return gone
    metadata = gone["metadata"]
    selector = f"involvedObject.uid={metadata['uid']},reason={gone['kind']}Failed"
    with suppress(Refused):
        for event in cluster.items("v1", "Event", metadata["namespace"], fieldSelector=selector):
            failed = {"type": "Failed", "status": "True", "lastTransitionTime": _time_of(event)}
            failed |= {key: event.get(key, "") for key in ("reason", "message")}
            return gone | {"status": {"conditions": [failed]}}
    return gone


def obstacles(job: Object, pods: Sequence[Object], events: Sequence[Object] = ()) -> list[str]:
    """What keeps a job from running, most telling first, each on one line."""
    state, found = state_of(job, pods), []
    if state == "Suspended":
        return ["it is suspended"]
    if state == "Queued":
        found.append(f"it waits in the queue `{queue_of(job) or 'default'}`")
    # A complaint is out of date once a pod has been created after it.
    since = max(each["metadata"]["creationTimestamp"] for each in [job, *pods])
    complaints = [
        explanation(event)
        for event in events
        if _is_about(event["involvedObject"], job)
        and _time_of(event) >= since
        and re.search("FailedCreate" if pods else "^(?!Setted)", event.get("reason") or "")
    ]
    found = [": ".join(found + complaints[:1])] if found or complaints else []
    found += [cause for pod in pods for cause in _pod_obstacles(pod, events)]
    return [" ".join(cause.split()) for cause in found]


def _is_about(subject: Object, job: Object) -> bool:
    """The job, or what a controller or a queue makes of it."""
    name = re.escape(job["metadata"]["name"])
    patterns = {
        "Job": rf"{name}(-launcher|-[a-z0-9-]+-\d+)?",
        "Workload": rf"{job['kind'].lower()}-{name}-\w+",
    }
    kind = subject.get("kind", "")
    pattern = patterns.get(kind) or (name if kind in KINDS or kind == "PodGroup" else None)
    return bool(pattern and re.fullmatch(pattern, subject.get("name", "")))


def _pod_obstacles(pod: Object, events: Sequence[Object]) -> Iterator[str]:
    heading = f"pod {pod['metadata']['name']} waits: "
    states = [dig(each, "state", "waiting") for each in container_statuses(pod)]
    states = [s for s in states if s and not re.search("Creating|Initializing", explanation(s))]
    if unscheduled := condition(pod, "PodScheduled", "False"):
        claims = [
            dig(volume, "persistentVolumeClaim", "claimName")
            for volume in pod["spec"].get("volumes") or []
        ]
        # The scheduler only says that a claim is unbound; the claim's events say why.
        if "unbound" in explanation(unscheduled):
            states += [e for e in events if e["involvedObject"].get("name") in claims][:1]
        states.append(unscheduled)
    elif not states and dig(pod, "status", "phase") == "Pending":
        own = [e for e in events if e["involvedObject"].get("uid") == pod["metadata"]["uid"]]
        states = [e for e in own if e.get("reason") != "FailedScheduling"]
    crash = first_crash([pod])
    if crash and not (states and states[0].get("reason") != "CrashLoopBackOff"):
        if dig(pod, "status", "phase") != "Succeeded":
            yield str(crash)
    elif states:
        yield heading + explanation(states[0])


def eviction(cluster: Cluster, job: Object, pods: Sequence[Object]) -> str:
    """Says so if the job failed because a pod was taken away. That pod is often gone by now."""
    failed = condition(job, "Failed")
    if not failed or not (lost_a_pod(job) or not first_crash(pods)):
        return ""
    for pod in pods:
        if reason := disruption(pod):
            return f"pod {pod['metadata']['name']} was evicted: {reason}"
    if not (lost_a_pod(job) or _misses_its_failed_pod(cluster, job, failed, pods)):
        return ""
    cause = " ".join(filter(None, ["a", failed_role(job), "pod was evicted or deleted"]))
    if condition(job, "Suspended", "False"):
        cause += ", or the job was resumed before its pods had stopped"
    return cause


def _misses_its_failed_pod(
    cluster: Cluster, job: Object, failed: Object, pods: Sequence[Object]
) -> bool:
    """A pod that fails on its own stays, unless its controller restarts or cleans up pods."""
    for pod in pods:
        if dig(pod, "status", "phase") == "Failed" and not pod["metadata"].get("deletionTimestamp"):
            return False
    if KINDS[job["kind"]].replicas:
        return bool(failed_role(job)) and run_policy(job, "cleanPodPolicy") != "All"
    if failed.get("reason") not in ("BackoffLimitExceeded", "FailedJobs"):
        return False
    if epoch_seconds(failed["lastTransitionTime"]) >= clock_start(job) + own_time_limit(job):
        return False
    if job["kind"] == "TrainJob":
        with suppress(Refused):
            jobset = job | {"apiVersion": KINDS["JobSet"].api_version, "kind": "JobSet"}
            job = cluster.find(cluster.path(jobset)) or job
    return {each["spec"].get("restartPolicy") for each in pod_templates(job).values()} == {"Never"}


def failure(cluster: Cluster, live: Object, what: str) -> JobFailed:
    """With the cause, and the last lines of the container that failed first."""
    details = []
    try:
        details = _failure_details(cluster, live) if is_job(live) else []
    except Refused as refusal:
        details = [f"its pods cannot be read: {refusal}"]
    return JobFailed("\n  ".join([f"{title(live)} {what}", *details]))


def _failure_details(cluster: Cluster, job: Object) -> list[str]:
    pods, events = pods_of(cluster, job), []
    with suppress(Refused):
        events = [] if first_crash(pods) else warning_events(cluster, job["metadata"]["namespace"])
    if cause := eviction(cluster, job, pods):
        lines = [cause]
    elif crash := crash_of(job, pods, events):
        cause, lines = str(crash), _last_lines(cluster, crash)
    else:
        lines = obstacles(job, pods, events)[:3] + [
            f"pod {pod['metadata']['name']} failed: {explanation(pod['status'])}"
            for pod in pods
            if dig(pod, "status", "phase") == "Failed"
        ]
        cause = "".join(lines[:1])
        for pod in deciding_pods(job, pods)[-1:]:
            lines += _last_lines(cluster, Crash(pod, training_container(pod), {}))
    return lines + [f"fix: {fix}" for fix in [fix_for(cause)] if fix]


def _last_lines(cluster: Cluster, crash: Crash) -> list[str]:
    log, notes = "", []
    query = {"container": crash.container, "previous": str(crash.is_previous).lower()}
    try:
        if not crash.is_pod_gone:
            log = read_log(cluster, crash.pod, tailLines=LAST_LINES, **query)
    except Refused as refusal:
        notes.append(f"its log cannot be read: {refusal}")
    # With FallbackToLogsOnError the termination message is the end of the log.
    lines = (log or crash.ending.get("message") or "").splitlines()[-LAST_LINES:]
    if not (lines or notes or crash.ending):
        return []
    return [f"{crash}{':' if lines else ''}", *(f"  | {line}" for line in lines), *notes]
