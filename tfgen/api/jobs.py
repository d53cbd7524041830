"""Jobs that are in a cluster: `list_jobs`, `status`, `results` and `logs`."""

from collections.abc import Iterator

from tfgen.api.reporting import as_tfgen_errors
from tfgen.cluster.client import Cluster
from tfgen.cluster.describing import JobStatus as JobStatus
from tfgen.cluster.describing import results_of, statuses
from tfgen.cluster.logs import log_lines
from tfgen.cluster.lookup import Run, all_runs, find_run
from tfgen.findings import TfgenError
from tfgen.workloads.objects import Notify, to_stderr
from tfgen.workloads.results import JobResult, Outcome

# A job's or a sweep's name, with or without `KIND/`, or what another function returned for it.
Name = str | JobResult | JobStatus
# A person waits for these answers, so they do not sit out an outage as a run does.
OUTAGE_SECONDS = 30


def list_jobs(
    *,
    foreign: bool = False,
    namespace: str | None = None,
    context: str | None = None,
    report: Notify = to_stderr,
) -> list[JobStatus]:
    """The jobs and sweeps that `submit` made, oldest first. `foreign` adds all other jobs."""
    with as_tfgen_errors():
        cluster = connected(namespace, context, report)
        return statuses(cluster, all_runs(cluster, foreign))


def status(
    name: Name,
    *,
    namespace: str | None = None,
    context: str | None = None,
    report: Notify = to_stderr,
) -> JobStatus:
    """The state of a job or a sweep, why it waits or has failed, and the fix."""
    with as_tfgen_errors():
        cluster, run = located(name, namespace, context, report)
        return statuses(cluster, [run])[0]


def results(
    name: Name,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    namespace: str | None = None,
    context: str | None = None,
    report: Notify = to_stderr,
) -> Outcome:
    """A job's outputs, or those that a sweep has so far, ranked by default as in `submit`."""
    with as_tfgen_errors():
        return results_of(*located(name, namespace, context, report), maximize, minimize)


def logs(
    name: Name,
    *,
    role: str | None = None,
    index: int | None = None,
    follow: bool = False,
    namespace: str | None = None,
    context: str | None = None,
    report: Notify = to_stderr,
) -> Iterator[str]:
    """The lines of the deciding pod, or of those chosen. With `follow`, until the job ends."""
    with as_tfgen_errors():
        cluster, run = located(name, namespace, context, report)

    def lines() -> Iterator[str]:
        with as_tfgen_errors():
            yield from log_lines(cluster, run, role, index, follow)

    return lines()


def connected(namespace: str | None, context: str | None, report: Notify) -> Cluster:
    cluster = Cluster(report, namespace, context)
    cluster.outage_patience = OUTAGE_SECONDS
    return cluster


def target_of(name: Name, namespace: str | None) -> tuple[str, str | None]:
    """The name as text, and its namespace."""
    if isinstance(name, JobResult | JobStatus):
        return f"{name.kind}/{name.name}", namespace or name.namespace
    if not isinstance(name, str):
        raise TfgenError(
            f"a job is named by text or by a JobResult, not by {type(name).__name__}\n"
            "  fix: Pass its name, or an item of `outcome.jobs`."
        )
    return name, namespace


def located(
    name: Name, namespace: str | None, context: str | None, report: Notify
) -> tuple[Cluster, Run]:
    target, namespace = target_of(name, namespace)
    cluster = connected(namespace, context, report)
    return cluster, find_run(cluster, target)
