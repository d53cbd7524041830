"""A whole run: companions, then prepare steps in order, then the jobs side by side."""

import copy
import threading
from collections.abc import Callable, Sequence
from functools import partial

from tfgen.cluster.client import Cluster
from tfgen.cluster.placing import create_or_reattach, delete, existing, provide, stamp_spec
from tfgen.cluster.results import (
    JobResult,
    Outcome,
    best_of,
    output_names,
    read_outputs,
    result_of,
)
from tfgen.cluster.watching import has_succeeded, see_through
from tfgen.workloads.kinds import KINDS, is_claim, is_job, is_prepare_step
from tfgen.workloads.naming import for_run, name_for_run
from tfgen.workloads.objects import (
    JobFailed,
    LaunchError,
    Notify,
    Object,
    condition,
    title,
    to_stderr,
)


def launch(
    objects: Sequence[Object],
    *,
    run_id: str | None = None,
    namespace: str | None = None,
    wait: bool = True,
    timeout: float | None = None,
    logs: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    report: Notify = to_stderr,
) -> Outcome:
    """Creates the objects or reattaches to them. Prepare steps are awaited even without `wait`."""
    objects = for_run(objects, run_id)
    steps = [each for each in objects if is_job(each) and is_prepare_step(each)]
    jobs = [each for each in objects if is_job(each) and not is_prepare_step(each)]
    if maximize and minimize:
        raise LaunchError("choose the best job by either the highest or the lowest output")
    _check_jobs(jobs, maximize or minimize, wait)
    for job in steps + jobs:
        stamp_spec(job, objects)
    cluster = _reach(objects, namespace, report)
    # A name that is taken is found before anything changes.
    started = [existing(cluster, job) for job in jobs]
    # The steps are behind a run whose jobs all exist, even if a TTL has removed them since.
    steps = [] if all(started) else steps
    for step in steps:
        existing(cluster, step)
    for each in objects:
        if not is_job(each):
            provide(cluster, each)

    def finish(job: Object, live: Object) -> JobResult:
        live = see_through(cluster, live, partial(has_succeeded, cluster), timeout, logs)
        names = output_names(job)
        return result_of(job, read_outputs(cluster, live, names) if names else {})

    for step in steps:
        finish(step, create_or_reattach(cluster, step))
    tasks = [partial(finish, job, create_or_reattach(cluster, job)) for job in jobs]
    if not wait:
        return Outcome([result_of(job, {}) for job in jobs])
    results = _side_by_side(tasks, report)
    output = maximize or minimize
    return Outcome(results, best_of(cluster, results, output, bool(maximize)) if output else None)


def launch_object(
    manifest: Object,
    is_done: Callable[[Object], bool],
    *,
    run_id: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
    report: Notify = to_stderr,
) -> Object:
    """Runs an object of any kind to its end. `is_done` raises JobFailed for a failure."""
    manifest = copy.deepcopy(manifest)
    if is_claim(manifest):
        cluster = _reach([manifest], namespace, report)
        provide(cluster, manifest)
        return see_through(cluster, cluster.call("GET", cluster.path(manifest)), is_done, timeout)
    if is_job(manifest):
        [manifest] = for_run([manifest], run_id)
    else:
        name_for_run(manifest, run_id)
    stamp_spec(manifest, [])
    cluster = _reach([manifest], namespace, report)
    return see_through(cluster, create_or_reattach(cluster, manifest), is_done, timeout)


def stop(
    objects: Sequence[Object],
    *,
    run_id: str | None = None,
    namespace: str | None = None,
    report: Notify = to_stderr,
) -> None:
    """Deletes the run's unfinished jobs. Finished ones keep their logs, and claims their data."""
    jobs = list(filter(is_job, for_run(objects, run_id)))
    cluster = _reach(jobs, namespace, report)
    for job in jobs:
        live = cluster.find(cluster.path(job))
        if live and not (condition(live, "Failed") or condition(live, KINDS[job["kind"]].success)):
            delete(cluster, live)
            report(f"{title(job)}: stopped")


def _check_jobs(jobs: list[Object], output: str | None, wait: bool) -> None:
    if not jobs:
        raise LaunchError(
            f"there is no job to submit\n  fix: Give a job file, or one of {', '.join(KINDS)}."
        )
    if output and not wait:
        raise LaunchError("the best job can only be chosen by waiting for the jobs")
    for job in jobs:
        if output and output not in output_names(job):
            raise LaunchError(
                f"{title(job)} has no output `{output}` to choose by\n  fix: Add it to "
                f"`outputs`, which now has: {', '.join(output_names(job)) or 'nothing'}."
            )


def _reach(objects: Sequence[Object], namespace: str | None, report: Notify) -> Cluster:
    """Connects, checks that every kind is served, and fills in the objects' namespaces."""
    cluster = Cluster(report, namespace)
    for each in objects:
        own = each["metadata"].get("namespace")
        if namespace and own and own != namespace:
            raise LaunchError(
                f"{title(each)} names the namespace `{own}`, but `{namespace}` was asked for\n"
                "  fix: Leave out one of the two."
            )
        each["metadata"]["namespace"] = own or cluster.namespace
        if "/namespaces/" not in cluster.collection(each):
            del each["metadata"]["namespace"]
    return cluster


def _side_by_side(tasks: Sequence[Callable[[], JobResult]], report: Notify) -> list[JobResult]:
    """Lets every job end, so that none outlives its timeout, and then raises any failures."""
    results: dict[int, JobResult] = {}
    errors: dict[int, Exception] = {}

    def attempt(index: int) -> None:
        try:
            results[index] = tasks[index]()
        except Exception as error:
            errors[index] = error
            if len(tasks) > 1:
                report(str(error).partition("\n")[0])

    # Unlike an executor's threads, daemons do not hold up an interrupted process.
    threads = [threading.Thread(target=attempt, args=[i], daemon=True) for i in range(len(tasks))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for error in errors.values():
        if len(tasks) == 1 or not isinstance(error, JobFailed):
            raise error
    if errors:
        messages = [str(errors[index]) for index in sorted(errors)]
        raise JobFailed("\n".join([f"{len(errors)} of {len(tasks)} jobs failed", *messages]))
    return [results[index] for index in range(len(tasks))]
