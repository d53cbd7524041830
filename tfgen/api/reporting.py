"""What the functions that run or follow jobs share: their errors, and the progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from tfgen.findings import TfgenError
from tfgen.progress import JOBS_ENDED, LISTENER
from tfgen.workloads.objects import JobFailed, LaunchError, Notify
from tfgen.workloads.results import Outcome
from tfgen.workloads.sequence import Progress


class JobFailedError(TfgenError):
    """The job failed, ran out of time, was deleted, or left no usable outputs.

    `outcome` has the results of the run's jobs, or is None if it ended before they started.
    """

    outcome: Outcome | None = None


@contextmanager
def as_tfgen_errors() -> Iterator[None]:
    try:
        yield
    except JobFailed as error:
        failure = JobFailedError(str(error))
        failure.outcome = error.outcome
        raise failure from None
    except LaunchError as error:
        raise TfgenError(str(error)) from None


@contextmanager
def reported(report: Notify) -> Iterator[tuple[Notify, Progress]]:
    """`report` and `progress` for `run_in_order`, which keep the bar below the reported lines."""
    listener = LISTENER.get() or (lambda *_: None)
    bar: tuple[str, int, int | None] = ("", 0, None)

    def report_above_bar(line: str) -> None:
        listener("", 0, None)
        report(line)
        listener(*bar)

    def progress(ended: int, total: int) -> None:
        nonlocal bar
        bar = (JOBS_ENDED, ended, total)
        listener(*bar)

    try:
        with as_tfgen_errors():
            yield report_above_bar, progress
    finally:
        listener("", 0, None)
