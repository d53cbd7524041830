"""The logs of a job's pods, or of a whole sweep's."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.crashes import crash_of
from tfgen.cluster.describing import statuses
from tfgen.cluster.diagnosis import warning_events
from tfgen.cluster.following import LOG_SECONDS
from tfgen.cluster.lookup import Run, find_run
from tfgen.cluster.pods import LogReader, deciding_pods, pods_by_job
from tfgen.phrases import listed
from tfgen.workloads.kinds import INDEX_LABEL, OPERATOR_LABEL
from tfgen.workloads.lifecycle import end_condition, pod_role, pod_templates
from tfgen.workloads.objects import LaunchError, Object, condition, title

# How long a running `submit` may take to create the job that comes next.
NEXT_JOB_SECONDS = 15
MOST_NAMED_PODS = 8


def log_lines(
    cluster: Cluster, run: Run, role: str | None, index: int | None, follow: bool
) -> Iterator[str]:
    """Of the deciding pod by default. With several pods, each line starts with its pod's name."""
    reader, has_lines, last_note = LogReader(cluster), False, ""
    has_prefix = run.is_sweep or (role is None) != (index is None)
    for now, is_last in _looks_at(cluster, run) if follow else [(run, True)]:
        jobs = _current_jobs(now)
        all_pods = pods_by_job(cluster, jobs)
        choice = (role, index) if now.jobs else (None, None)
        chosen = [
            pod
            for job, pods in zip(jobs, all_pods, strict=True)
            for pod in _chosen_pods(job, pods, *choice)
        ]
        if is_last and index is not None and not chosen and any(all_pods):
            names = sorted(pod["metadata"]["name"] for pod in next(filter(None, all_pods)))
            known = listed(names[:MOST_NAMED_PODS], "and")
            raise LaunchError(f"`{run.name}` has no pod with that role and number; it has {known}")
        for pod in chosen:
            for line in reader.new_lines(pod):
                has_lines = True
                yield f"[{pod['metadata']['name']}] {line}" if has_prefix else line
        for line in _last_words(cluster, jobs, all_pods) if is_last and not has_lines else ():
            has_lines = True
            yield line
        if not has_lines and (note := _why_no_log(cluster, now, is_last)) != last_note:
            cluster.report(note)
            last_note = note


def _current_jobs(run: Run) -> list[Object]:
    """Before the job exists, its latest step is what runs."""
    return run.jobs or run.steps[-1:]


def _looks_at(cluster: Cluster, run: Run) -> Iterator[tuple[Run, bool]]:
    """The run at intervals, and whether it has ended."""
    size, busy_at = 0, time.monotonic()
    while True:
        has_ended = all(map(end_condition, _current_jobs(run)))
        if size != len(run.jobs + run.steps) or not has_ended:
            size, busy_at = len(run.jobs + run.steps), time.monotonic()
        is_whole = bool(run.jobs) and not run.absent
        if has_ended and (is_whole or time.monotonic() >= busy_at + NEXT_JOB_SECONDS):
            yield run, True
            return
        yield run, False
        time.sleep(LOG_SECONDS)
        run = find_run(cluster, run.target)


def _last_words(
    cluster: Cluster, jobs: list[Object], all_pods: list[list[Object]]
) -> Iterator[str]:
    """What is left of the logs of crashed pods that their controller has deleted."""
    failed = [pair for pair in zip(jobs, all_pods, strict=True) if condition(pair[0], "Failed")]
    events = []
    with suppress(Refused):
        events = warning_events(cluster, cluster.namespace) if failed else []
    for job, pods in failed:
        if (crash := crash_of(job, pods, events)) and crash.is_pod_gone:
            cluster.report(f"{crash}. The pod is gone, and its last lines were:")
            yield from (crash.ending.get("message") or "").splitlines()


def _why_no_log(cluster: Cluster, run: Run, is_final: bool) -> str:
    [status] = statuses(cluster, [run])
    name = f"`{run.name}`"
    heading = f"{name} has no log to show" if is_final else f"waiting for the log of {name}"
    fix = f"\n  fix: {status.fix}" if status.fix and f"logs {run.name}`" not in status.fix else ""
    return f"{heading}. {status.state}: {status.reason}{fix}"


def _chosen_pods(
    job: Object, pods: Sequence[Object], role: str | None, index: int | None
) -> list[Object]:
    if role is None and index is None:
        return deciding_pods(job, pods)[-1:]
    roles = [*pod_templates(job)] or sorted(set(map(pod_role, pods)))
    if role and roles and role.lower() not in roles:
        raise LaunchError(f"{title(job)} has no role `{role}`; it has {listed(roles, 'and')}")

    def index_of(pod: Object) -> str:
        labels = pod["metadata"]["labels"]
        return str(labels.get(OPERATOR_LABEL + "replica-index") or labels.get(INDEX_LABEL) or 0)

    chosen = [pod for pod in pods if role is None or pod_role(pod) == role.lower()]
    return [pod for pod in chosen if index is None or index_of(pod) == str(index)]
