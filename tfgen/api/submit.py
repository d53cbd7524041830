"""`tfgen.submit` and `tfgen.wait`: the launcher, for CI scripts and notebooks."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tfgen.api.jobs import Name, target_of
from tfgen.api.reporting import JobFailedError, as_tfgen_errors, reported
from tfgen.cluster import JobResult, Outcome, launch
from tfgen.cluster.submitting import prepare_cluster
from tfgen.cluster.waiting import wait_for
from tfgen.findings import TfgenError
from tfgen.phrases import quoted
from tfgen.workloads.durations import parse_duration
from tfgen.workloads.objects import Notify, Object, dig, to_stderr
from tfgen.workloads.sequence import needs_waiting

if TYPE_CHECKING:
    from tfgen.build import Input, Settings
    from tfgen.documents import StrPath

__all__ = ["JobFailedError", "JobResult", "Outcome", "submit", "wait"]


def submit(
    *files: "Input",
    wait: bool = False,
    run_id: str | int | None = None,
    namespace: str | None = None,
    context: str | None = None,
    timeout: float | str | None = None,
    logs: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    dry_run: bool = False,
    replace: bool = False,
    overlays: Sequence["Input"] = (),
    settings: "Settings" = (),
    root: "StrPath | None" = None,
    api: str | None = None,
    report: Notify = to_stderr,
) -> Outcome:
    """Creates what the job files or manifests give, or reattaches to it.

    `timeout` (seconds, or text such as `6h`), `logs`, `maximize` and `minimize` imply `wait`.
    `dry_run` only asks the server, and `replace` deletes the earlier jobs of the same name.
    `report` receives warnings and progress, a line at a time.
    """
    limit = seconds(timeout)
    wait = wait or limit is not None or logs or bool(maximize or minimize)
    objects = objects_to_submit(files, overlays, settings, root, api, report, wait)
    with reported(report) as (report, progress):
        return launch(
            objects,
            run_id=None if run_id is None else str(run_id),
            namespace=namespace,
            context=context,
            wait=wait,
            timeout=limit,
            logs=logs,
            maximize=maximize,
            minimize=minimize,
            report=report,
            progress=progress,
            preflight=partial(prepare_cluster, dry_run=dry_run, replace=replace),
            dry_run=dry_run,
        )


def wait(
    target: Name,
    condition: str = "Succeeded",
    *,
    namespace: str | None = None,
    context: str | None = None,
    timeout: float | str | None = None,
    logs: bool = False,
    report: Notify = to_stderr,
) -> Object | None:
    """The object `KIND/NAME` once it has the condition; None if the condition is `delete`."""
    limit = seconds(timeout)
    target, namespace = target_of(target, namespace)
    with as_tfgen_errors():
        return wait_for(
            target,
            condition,
            namespace=namespace,
            context=context,
            timeout=limit,
            logs=logs,
            report=report,
        )


def objects_to_submit(
    files: Sequence["Input"],
    overlays: Sequence["Input"],
    settings: "Settings",
    root: "StrPath | None",
    api: str | None,
    report: Notify = to_stderr,
    wait: bool = False,
    inapplicable: Sequence[str] = (),
) -> list[Object]:
    """What `generate` gives, with Lists opened and its warnings reported."""
    from tfgen.build import build, load
    from tfgen.checks import Policy

    inputs = load(*files, overlays=overlays, settings=settings, root=root)
    result = build(inputs, api=api, runner="tfgen", policy=Policy(inapplicable=inapplicable))
    for each in result.objects:
        if not _is_identified(each):
            kind = quoted(dig(each, "kind"))
            raise TfgenError(f"an object of kind {kind} needs `apiVersion`, `kind` and a name")
    # While it waits, the launcher starts an evicted job again.
    handled = ["eviction-fails-job"] if wait or needs_waiting(result.objects) else []
    for finding in result.findings:
        if finding.rule not in handled:
            report(str(finding))
    return result.objects


def _is_identified(each: Any) -> bool:
    """The checks pass over kinds that they have no schema for."""
    name = dig(each, "metadata", "name") or dig(each, "metadata", "generateName")
    return all(isinstance(text, str) for text in (dig(each, "apiVersion"), dig(each, "kind"), name))


def seconds(duration: float | str | None) -> float | None:
    if duration is None:
        return None
    if (parsed := parse_duration(duration)) is None:
        raise TfgenError(f"{quoted(duration)} is not a duration, such as 90, 45m or 1h30m")
    return parsed
