"""A whole run on a cluster. `submit` and the KFP v2 component share it."""

import copy
from collections.abc import Callable, Sequence
from contextlib import closing

from tfgen.cluster.client import Cluster
from tfgen.cluster.creating import delete, existing, provide, stamp_spec
from tfgen.cluster.records import RUN_LABEL, label_run
from tfgen.cluster.runner import ClusterRunner
from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.lifecycle import end_condition
from tfgen.workloads.naming import for_run, name_for_run
from tfgen.workloads.objects import JobFailed, LaunchError, Notify, Object, dig, title, to_stderr
from tfgen.workloads.results import Outcome, result_of
from tfgen.workloads.sequence import Progress, check_run, run_in_order, steps_to_prepare
from tfgen.workloads.steps import is_training_job

MOST_NAMED_JOBS = 10


def launch(
    objects: Sequence[Object],
    *,
    run_id: str | None = None,
    namespace: str | None = None,
    context: str | None = None,
    wait: bool = True,
    timeout: float | None = None,
    logs: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    report: Notify = to_stderr,
    progress: Progress | None = None,
    preflight: Callable[[Cluster, list[Object]], None] | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Creates the objects or reattaches to them. Prepare steps are awaited even without `wait`.

    `preflight` is given the objects as they will be created, before anything changes.
    """
    given, objects = objects, for_run(objects, run_id)
    check_run(objects, wait, maximize, minimize)
    label_run(given, objects, {"runId": run_id, "maximize": maximize, "minimize": minimize})
    jobs = list(filter(is_job, objects))
    for job in jobs:
        stamp_spec(job, objects)
    cluster = connect_for(objects, namespace, context, report)
    if preflight:
        preflight(cluster, objects)
    if dry_run:
        return Outcome([result_of(job, "NotStarted") for job in filter(is_training_job, jobs)])
    with closing(ClusterRunner(cluster, jobs, timeout, logs)) as runner:
        # A name that is taken is found before anything changes.
        for step in steps_to_prepare(objects, runner):
            existing(cluster, step)
        for each in objects:
            if not is_job(each):
                provide(cluster, each)
        try:
            return run_in_order(
                objects,
                runner,
                wait=wait,
                maximize=maximize,
                minimize=minimize,
                report=report,
                progress=progress,
            )
        except BaseException:
            _report_unfinished(runner.unfinished(), report)
            raise


def _report_unfinished(jobs: list[Object], report: Notify) -> None:
    if jobs:
        names = ", ".join(map(title, jobs[:MOST_NAMED_JOBS]))
        more = len(jobs) - MOST_NAMED_JOBS
        run = dig(jobs[0], "metadata", "labels", RUN_LABEL) or jobs[0]["metadata"]["name"]
        report(f"still running: {names}" + (f" and {more} more" if more > 0 else ""))
        report(f"  The same command reattaches. See `tfgen status {run}` and `tfgen delete {run}`.")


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
    if is_job(manifest):
        [manifest] = for_run([manifest], run_id)
    elif not is_claim(manifest):
        name_for_run(manifest, run_id)
    cluster = connect_for([manifest], namespace, None, report)
    with closing(ClusterRunner(cluster, [manifest], timeout, is_done=is_done)) as runner:
        if is_claim(manifest):
            provide(cluster, manifest)
            runner.follow(manifest, cluster.call("GET", cluster.path(manifest)))
        else:
            stamp_spec(manifest, [])
            runner.start(manifest)
        ending = runner.next_ending()
    if ending.outputs is None:
        raise JobFailed(ending.error)
    return ending.outputs


def stop(
    objects: Sequence[Object],
    *,
    run_id: str | None = None,
    namespace: str | None = None,
    report: Notify = to_stderr,
) -> None:
    """Deletes the run's unfinished jobs. Finished ones keep their logs, and claims their data."""
    jobs = list(filter(is_job, for_run(objects, run_id)))
    cluster = connect_for(jobs, namespace, None, report)
    for job in jobs:
        live = cluster.find(cluster.path(job))
        if live and not end_condition(live):
            delete(cluster, live)
            report(f"{title(job)}: stopped")


def connect_for(
    objects: Sequence[Object], namespace: str | None, context: str | None, report: Notify
) -> Cluster:
    """Connects, checks that every kind is served, and fills in the objects' namespaces."""
    cluster = Cluster(report, namespace, context)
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
    _reserve_volumes(objects)
    return cluster


def _reserve_volumes(objects: Sequence[Object]) -> None:
    """Keeps other claims off a volume, now that its own claim's namespace is known."""
    claims = {dig(each, "spec", "volumeName"): each for each in filter(is_claim, objects)}
    for each in objects:
        if each["kind"] == "PersistentVolume" and (claim := claims.get(each["metadata"]["name"])):
            reference = {key: claim["metadata"][key] for key in ("name", "namespace")}
            each["spec"].setdefault("claimRef", reference)
