"""The order of a run: prepare steps, then the jobs within their cap, then `after` steps.

A `Runner` does the work, on a cluster or as local processes, so that both behave alike.
"""

import json
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from tfgen.workloads.kinds import KINDS, is_prepare_step
from tfgen.workloads.objects import JobFailed, LaunchError, Notify, Object, annotation, title
from tfgen.workloads.results import (
    JobResult,
    Objective,
    Outcome,
    best_of,
    objective_of,
    ranked,
    result_of,
    result_rows,
    table_lines,
)
from tfgen.workloads.steps import (
    STEP_ID,
    after_steps_of,
    is_training_job,
    step_ids,
    when_of,
    with_results,
)
from tfgen.workloads.sweeps import sweep_name, trials_of
from tfgen.workloads.when import when_holds

# Takes the number of jobs that have ended, and the number of all jobs.
Progress = Callable[[int, int], None]
# The failures of a sweep that are shown with their pod's last lines.
DETAILED_FAILURES = 3


class Ending(NamedTuple):
    """How a job or step ended. `job` is the very object that was given to `start`."""

    job: Object
    outputs: Object | None = None
    # Empty for a success.
    error: str = ""
    # The wait ran out while the job was in a queue, where it still is.
    is_queued: bool = False


class Runner(Protocol):
    """Runs jobs and steps alike, with their retries and timeouts."""

    def exists(self, job: Object) -> bool:
        """Whether an earlier attempt at this run has started the job."""

    def start(self, job: Object) -> None:
        """Starts the job, or goes back to following it."""

    def next_ending(self) -> Ending:
        """Waits until any of the started jobs ends."""


class _Group:
    """A sweep, or a job that is in none."""

    def __init__(self, first: Object, objects: Sequence[Object]) -> None:
        self.trials = trials_of(first)
        self.has_after_steps = bool(after_steps_of(first, objects))
        self.jobs: list[Object] = []
        self.unstarted: deque[Object] = deque()
        self.running = self.failed = 0
        self.has_failed = False

    def may_start_one(self) -> bool:
        has_room = self.trials.parallel is None or self.running < self.trials.parallel
        return bool(self.unstarted) and has_room and not self.has_failed

    def count(self, ending: Ending) -> None:
        self.running -= 1
        self.failed += bool(ending.error)
        if ending.is_queued or self.failed > min(self.trials.max_failed, len(self.jobs) - 1):
            self.has_failed = True


def _groups(objects: Sequence[Object]) -> list[_Group]:
    groups: dict[object, _Group] = {}
    for job in filter(is_training_job, objects):
        key = job["metadata"].get("namespace"), sweep_name(job) or id(job)
        if key not in groups:
            groups[key] = _Group(job, objects)
        groups[key].jobs.append(job)
    return list(groups.values())


def check_run(
    objects: Sequence[Object], wait: bool, maximize: str | None, minimize: str | None
) -> Objective | None:
    """Refuses a run that cannot end well, before anything starts."""
    jobs = list(filter(is_training_job, objects))
    if not jobs:
        raise LaunchError(
            f"there is no job to submit\n  fix: Give a job file, or one of {', '.join(KINDS)}."
        )
    objective = objective_of(jobs, maximize, minimize)
    if objective and not wait:
        raise LaunchError("the best job can only be chosen by waiting for the jobs")
    for group in [] if objective else _groups(objects):
        if group.has_after_steps and len(group.jobs) > 1:
            raise LaunchError(
                f"the `after` steps of the sweep `{sweep_name(group.jobs[0])}` run on its best "
                "job, and nothing says which that is\n"
                "  fix: Add `--maximize OUTPUT` or `--minimize OUTPUT`."
            )
    return objective


def needs_waiting(objects: Sequence[Object]) -> bool:
    """Whether something can start only once a job has ended."""
    return any(
        group.has_after_steps or 0 < (group.trials.parallel or 0) < len(group.jobs)
        for group in _groups(objects)
    )


def steps_to_prepare(objects: Sequence[Object], runner: Runner) -> list[Object]:
    """A job that exists needs its steps no more, even if a TTL has removed them."""
    jobs = [each for each in objects if is_training_job(each) and not runner.exists(each)]
    needed = {each for job in jobs for each in ["", *step_ids(job, "prepare")]}
    return [e for e in objects if is_prepare_step(e) and annotation(e, STEP_ID) in needed]


def run_in_order(
    objects: Sequence[Object],
    runner: Runner,
    *,
    wait: bool = True,
    maximize: str | None = None,
    minimize: str | None = None,
    report: Notify,
    progress: Progress | None = None,
) -> Outcome:
    """Without `wait`, it returns as soon as nothing is left to start.

    A LaunchError from after the prepare steps has the results so far as its `outcome`.
    """
    objective = check_run(objects, wait, maximize, minimize)
    if not wait and (wait := needs_waiting(objects)):
        report("waiting for the end, since `trials.parallel` and `after` steps need that")
    for step in steps_to_prepare(objects, runner):
        _run_step(step, runner)
    groups = _groups(objects)
    results = {id(job): result_of(job, "NotStarted") for job in filter(is_training_job, objects)}

    def outcome() -> Outcome:
        return Outcome(list(results.values()), best_of(list(results.values()), objective))

    try:
        try:
            _run_jobs(groups, runner, results, wait, report, progress)
        finally:
            if wait:
                _report_ranking(outcome(), objective, report)
        _raise_failures(groups, list(results.values()))
        for group in groups if wait else ():
            _run_after_steps(group, objects, results, objective, runner, report)
    except LaunchError as error:
        error.outcome = outcome()
        raise
    return outcome()


def _run_step(step: Object, runner: Runner) -> None:
    runner.start(step)
    if error := runner.next_ending().error:
        raise JobFailed(error)


def _run_jobs(
    groups: list[_Group],
    runner: Runner,
    results: dict[int, JobResult],
    wait: bool,
    report: Notify,
    progress: Progress | None,
) -> None:
    group_of = {id(job): group for group in groups for job in group.jobs}

    def start(job: Object) -> None:
        runner.start(job)
        group_of[id(job)].running += 1
        results[id(job)] = result_of(job, "Started")

    for job in (job for group in groups for job in group.jobs):
        if runner.exists(job):
            start(job)
        else:
            group_of[id(job)].unstarted.append(job)
    for ended in range(len(results) + 1):
        for group in groups:
            while group.may_start_one():
                start(group.unstarted.popleft())
        if wait and progress and len(results) > 1:
            progress(ended, len(results))
        if not (wait and any(group.running for group in groups)):
            return
        ending = runner.next_ending()
        group_of[id(ending.job)].count(ending)
        state = "Queued" if ending.is_queued else "Failed" if ending.error else "Succeeded"
        results[id(ending.job)] = result_of(ending.job, state, ending.outputs, ending.error)
        # The second line has the exit code.
        for line in ending.error.splitlines()[:2] if len(results) > 1 else ():
            report(line.rstrip(":"))


def _report_ranking(outcome: Outcome, objective: Objective | None, report: Notify) -> None:
    if len(outcome.jobs) > 1:
        for line in table_lines(result_rows(ranked(outcome.jobs, objective))):
            report(line)
    if not objective:
        return
    output = objective.output
    for job in outcome.jobs:
        if job.state == "Succeeded" and objective.score(job) is None:
            value = json.dumps(job.outputs.get(output))
            report(f"{job.kind}/{job.name}: not ranked, as its {output} is {value}")
    if best := outcome.best:
        settings = "".join(f", {key}={value}" for key, value in best.values.items())
        report(f"best: {best.kind}/{best.name} with {output} {best.outputs[output]}{settings}")


def _raise_failures(groups: list[_Group], jobs: list[JobResult]) -> None:
    if not any(group.has_failed for group in groups):
        return
    errors = [job.error for job in jobs if job.error]
    if len(jobs) == 1:
        raise JobFailed(errors[0])
    heading = f"{len(errors)} of {len(jobs)} jobs failed"
    if unstarted := sum(len(group.unstarted) for group in groups):
        heading += f", so {unstarted} more did not start"
    lines = [heading, *errors[:DETAILED_FAILURES]]
    lines += [error.partition("\n")[0] for error in errors[DETAILED_FAILURES:]]
    if any(len(each.jobs) > each.failed > each.trials.max_failed for each in groups):
        lines.append("  fix: To let a sweep go on without some jobs, raise `trials.maxFailed`.")
    raise JobFailed("\n".join(lines))


def _run_after_steps(
    group: _Group,
    objects: Sequence[Object],
    results: dict[int, JobResult],
    objective: Objective | None,
    runner: Runner,
    report: Notify,
) -> None:
    if objective and not best_of(list(results.values()), objective):
        raise JobFailed(
            f"no job gave a finite number as its {objective.output}, so none is the best"
        )
    best = ranked([results[id(job)] for job in group.jobs], objective)[0]
    job = next(job for job in group.jobs if results[id(job)] is best)
    for step in after_steps_of(job, objects):
        if when_holds(when_of(step), best.outputs):
            _run_step(with_results(step, best.outputs), runner)
        else:
            report(f"{title(step)}: skipped, since `{when_of(step)}` does not hold")
