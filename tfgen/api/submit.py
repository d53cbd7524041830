"""`tfgen.submit` and `tfgen.wait`: the launcher, for CI scripts and notebooks."""

from collections.abc import Callable, Sequence
from typing import Any

from tfgen.api.reporting import JobFailedError, as_tfgen_errors
from tfgen.cluster import JobResult, Outcome, launch
from tfgen.cluster.waiting import wait_for
from tfgen.documents import Object, StrPath, dig
from tfgen.findings import TfgenError
from tfgen.phrases import quoted
from tfgen.workloads.durations import parse_duration
from tfgen.workloads.objects import to_stderr

__all__ = ["JobFailedError", "JobResult", "Outcome", "submit", "wait"]


def submit(
    *files: StrPath,
    wait: bool = False,
    run_id: str | None = None,
    namespace: str | None = None,
    timeout: float | str | None = None,
    logs: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    overlays: Sequence[StrPath] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    api: str | None = None,
    report: Callable[[str], None] = to_stderr,
) -> Outcome:
    """Creates what the job files or manifests give, or reattaches to it.

    `timeout` (seconds, or text such as `6h`), `logs`, `maximize` and `minimize` imply `wait`.
    `report` receives warnings and progress, a line at a time.
    """
    limit = seconds(timeout)
    objects = objects_to_submit(files, overlays, settings, root, api, report)
    with as_tfgen_errors():
        return launch(
            objects,
            run_id=run_id,
            namespace=namespace,
            wait=wait or limit is not None or logs or bool(maximize or minimize),
            timeout=limit,
            logs=logs,
            maximize=maximize,
            minimize=minimize,
            report=report,
        )


def wait(
    target: str,
    condition: str = "Succeeded",
    *,
    namespace: str | None = None,
    timeout: float | str | None = None,
    logs: bool = False,
    report: Callable[[str], None] = to_stderr,
) -> Object | None:
    """The object `KIND/NAME` once it has the condition; None if the condition is `delete`."""
    limit = seconds(timeout)
    with as_tfgen_errors():
        return wait_for(
            target, condition, namespace=namespace, timeout=limit, logs=logs, report=report
        )


def objects_to_submit(
    files: Sequence[StrPath],
    overlays: Sequence[StrPath],
    settings: Sequence[str],
    root: StrPath | None,
    api: str | None,
    report: Callable[[str], None] = to_stderr,
) -> list[Object]:
    """What `generate` gives, with Lists opened and its warnings reported."""
    from tfgen.build import build, load

    inputs = load(*files, overlays=overlays, settings=settings, root=root)
    result = build(inputs, api=api, runner="tfgen")
    for finding in result.findings:
        report(str(finding))
    for each in result.objects:
        if not _is_identified(each):
            kind = quoted(dig(each, "kind"))
            raise TfgenError(f"an object of kind {kind} needs `apiVersion`, `kind` and a name")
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
