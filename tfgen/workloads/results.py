"""What jobs give: their outputs, and the ranking of a sweep by one of them."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from tfgen.workloads.objects import OUTPUT_NAMES, JobFailed, LaunchError, Object, annotation, title
from tfgen.workloads.sweeps import swept_values

# The kubelet's limit on one container's termination message.
MESSAGE_BYTES = 4096


@dataclass(frozen=True)
class JobResult:
    """One job. `values` are those that a sweep gave it, and `error` says why it failed."""

    kind: str
    name: str
    namespace: str
    values: dict[str, Any]
    outputs: dict[str, Any]
    state: str = "Succeeded"
    error: str = ""


@dataclass(frozen=True)
class Outcome:
    """The jobs, without their steps, and the best one if an output was named to choose by."""

    jobs: list[JobResult]
    best: JobResult | None = None

    @property
    def outputs(self) -> dict[str, Any]:
        """The outputs of the best or only job; otherwise those of each that succeeded, by name."""
        if self.best or len(self.jobs) == 1:
            return (self.best or self.jobs[0]).outputs
        return {job.name: job.outputs for job in self.jobs if job.state == "Succeeded"}


class Objective(NamedTuple):
    """The output by which jobs are ranked."""

    output: str
    is_highest: bool

    def score(self, job: JobResult) -> float | None:
        """Lower is better. None if the job gave no finite number."""
        with suppress(ValueError):
            if math.isfinite(number := float(str(job.outputs.get(self.output)))):
                return -number if self.is_highest else number
        return None


def objective_of(
    jobs: Sequence[Object], maximize: str | None, minimize: str | None
) -> Objective | None:
    if maximize and minimize:
        raise LaunchError("choose the best job by either the highest or the lowest output")
    if not (output := maximize or minimize):
        return None
    for job in jobs:
        if output not in output_names(job):
            raise LaunchError(
                f"{title(job)} has no output `{output}` to choose by\n  fix: Add it to "
                f"`outputs`, which now has: {', '.join(output_names(job)) or 'nothing'}."
            )
    return Objective(output, bool(maximize))


def output_names(job: Object) -> list[str]:
    return annotation(job, OUTPUT_NAMES).replace(",", " ").split()


def result_of(job: Object, state: str, outputs: Object | None = None, error: str = "") -> JobResult:
    name, namespace = job["metadata"]["name"], job["metadata"].get("namespace", "")
    return JobResult(job["kind"], name, namespace, swept_values(job), outputs or {}, state, error)


def parse_outputs(job: Object, message: str, pod_name: str, limit: int = MESSAGE_BYTES) -> Object:
    """The job's outputs, from what its deciding pod wrote to $TFGEN_OUTPUTS."""
    names = output_names(job)
    fix = f"Have the trainer write one JSON object with {', '.join(names)} to $TFGEN_OUTPUTS."
    found = None
    with suppress(ValueError):
        found = json.loads(message, parse_constant=str)  # JSON has no NaN, so it becomes text
    if isinstance(found, dict):
        if not (missing := [name for name in names if name not in found]):
            return {name: found[name] for name in names}
        fault = f"outputs without {', '.join(missing)}: {message.strip()[:200]}"
    elif len(message.encode()) >= limit:
        fault = f"outputs that Kubernetes cut at {limit:,} bytes"
        fix = "Write large results to storage, and give their path as the output."
    elif message.strip():
        fault = f"outputs that are not one JSON object: {message.strip()[:200]}"
    else:
        fault = "no outputs"
    raise JobFailed(f"{title(job)} succeeded, but pod {pod_name} wrote {fault}\n  fix: {fix}")


def ranked(jobs: Sequence[JobResult], objective: Objective | None) -> list[JobResult]:
    """The best first, and last those that did not succeed. Equals keep their order."""

    def rank(job: JobResult) -> tuple[float, bool]:
        score = objective.score(job) if objective else None
        return math.inf if score is None else score, job.state != "Succeeded"

    return sorted(jobs, key=rank)


def best_of(jobs: Sequence[JobResult], objective: Objective | None) -> JobResult | None:
    first = ranked(jobs, objective)[0]
    return first if objective and objective.score(first) is not None else None


def result_rows(jobs: Sequence[JobResult]) -> list[list[Any]]:
    """A row of headings, then each job's name, state, swept values and outputs."""
    fields = list(dict.fromkeys(key for job in jobs for key in job.values))
    outputs = list(dict.fromkeys(key for job in jobs for key in job.outputs))
    return [["job", "state", *fields, *outputs]] + [
        [job.name, job.state]
        + [job.values.get(key, "") for key in fields]
        + [job.outputs.get(key, "") for key in outputs]
        for job in jobs
    ]


def table_lines(rows: Sequence[Sequence[Any]]) -> list[str]:
    """In aligned columns. Anything but printable text is shown as JSON."""
    cells = [
        [each if isinstance(each, str) and each.isprintable() else json.dumps(each) for each in row]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
