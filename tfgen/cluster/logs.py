"""The logs of a job's pods, or of a whole sweep's."""

import time
from collections.abc import Iterator, Sequence

from tfgen.cluster.client import Cluster
from tfgen.cluster.describing import statuses
from tfgen.cluster.following import LOG_SECONDS
from tfgen.cluster.lookup import Run, find_run
from tfgen.cluster.pods import LogReader, deciding_pods, pods_by_job
from tfgen.phrases import listed
from tfgen.workloads.kinds import INDEX_LABEL, OPERATOR_LABEL
from tfgen.workloads.lifecycle import end_condition, pod_role, pod_templates
from tfgen.workloads.objects import LaunchError, Object, title


def log_lines(
    cluster: Cluster, run: Run, role: str | None, index: int | None, follow: bool
) -> Iterator[str]:
    """Of the deciding pod by default. With several pods, each line starts with its pod's name."""
    reader, has_lines, last_reason, is_last_chance = LogReader(cluster), False, "", False
    has_prefix = run.is_sweep or (role is None) != (index is None)
    while True:
        # Before the job exists, its latest step is what runs.
        jobs = run.jobs or run.steps[-1:]
        for job, pods in zip(jobs, pods_by_job(cluster, jobs), strict=True):
            for pod in _chosen_pods(job, pods, role if run.jobs else None, index):
                for line in reader.new_lines(pod):
                    has_lines = True
                    yield f"[{pod['metadata']['name']}] {line}" if has_prefix else line
        if not has_lines:
            [status] = statuses(cluster, [run])
            if last_reason != (last_reason := f"{status.state}: {status.reason}"):
                cluster.report(f"`{run.name}` has no log to show. {last_reason}")
        has_ended = all(map(end_condition, jobs))
        if not follow or (has_ended and (is_last_chance or (run.jobs and not run.absent))):
            return
        # A running `submit` may be about to create the next job.
        is_last_chance = has_ended
        time.sleep(LOG_SECONDS)
        run = find_run(cluster, run.name)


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
