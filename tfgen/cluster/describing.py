"""The state and the results of what is in a cluster. Nothing here changes it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.crashes import crash_of
from tfgen.cluster.diagnosis import eviction, fix_for, obstacles, warning_events
from tfgen.cluster.lookup import Run
from tfgen.cluster.pods import outputs_from, pods_by_job
from tfgen.cluster.records import kept_outputs, submission_of
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.lifecycle import (
    end_condition,
    epoch_seconds,
    pod_role,
    progress_line,
    state_of,
)
from tfgen.workloads.objects import JobFailed, LaunchError, Object, explanation, title
from tfgen.workloads.results import (
    JobResult,
    Outcome,
    best_of,
    objective_of,
    output_names,
    ranked,
    result_of,
)
from tfgen.workloads.sweeps import swept_values, trials_of

_ENDED = ("Succeeded", "Failed")
# A controller that has not touched a job after this long is probably down.
CONTROLLER_SECONDS = 60


@dataclass(frozen=True)
class JobStatus:
    """The state of a job, a step or a whole sweep. `reason` is one line, and so is its `fix`."""

    kind: str
    name: str
    namespace: str
    created: str
    state: str
    reason: str
    fix: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    # The jobs of a sweep.
    jobs: list["JobStatus"] = field(default_factory=list)
    steps: list["JobStatus"] = field(default_factory=list)


def statuses(cluster: Cluster, runs: Sequence[Run]) -> list[JobStatus]:
    members = [each for run in runs for each in run.jobs + run.steps]
    events: list[Object] = []
    if any(state_of(each, []) != "Succeeded" for each in members):
        try:
            events = warning_events(cluster, cluster.namespace)
        except Refused as refusal:
            cluster.report(f"warning: without Events, some causes cannot be named: {refusal}")
    found = {
        id(job): _job_status(cluster, job, pods, events)
        for job, pods in zip(members, pods_by_job(cluster, members), strict=True)
    }
    return [
        _run_status(run, [found[id(j)] for j in run.jobs], [found[id(s)] for s in run.steps])
        for run in runs
    ]


def _job_status(
    cluster: Cluster, job: Object, pods: Sequence[Object], events: Sequence[Object]
) -> JobStatus:
    state, metadata = state_of(job, pods), job["metadata"]
    reason = "" if state == "Succeeded" else _cause(cluster, job, pods, events)
    fix = fix_for(reason)
    if not fix and (state == "Failed" or "exited with code" in reason):
        fix = _where_to_read(job, pods, events)
    age = cluster.now() - epoch_seconds(metadata["creationTimestamp"])
    if not (reason or job.get("status")) and age > CONTROLLER_SECONDS:
        fix = f"Check that {KINDS[job['kind']].provider} runs, and watches this namespace."
    progress = re.sub(f"^({state}|Completed?); ", "", progress_line(job, pods))
    reason = " ".join(reason.split()) or progress
    place = metadata["name"], metadata["namespace"], metadata["creationTimestamp"]
    return JobStatus(job["kind"], *place, state, reason, fix, swept_values(job))


def _where_to_read(job: Object, pods: Sequence[Object], events: Sequence[Object]) -> str:
    crash = crash_of(job, pods, events)
    if not (crash or pods):
        return "Its pods are gone, with their logs. To see them, use `submit --replace --logs`."
    has_role = crash and not crash.is_pod_gone and job["kind"] != "Job"
    role = f" --role {pod_role(crash.pod)}" if crash and has_role else ""
    return f"Read `tfgen logs {job['metadata']['name']}{role}`."


def _cause(cluster: Cluster, job: Object, pods: Sequence[Object], events: Sequence[Object]) -> str:
    if not (failed := end_condition(job)):
        return "".join(obstacles(job, pods, events)[:1])
    if "deadline" in explanation(failed).lower():
        return explanation(failed)
    return eviction(cluster, job, pods) or str(crash_of(job, pods, events) or explanation(failed))


def _run_status(run: Run, jobs: list[JobStatus], steps: list[JobStatus]) -> JobStatus:
    whole = replace((jobs + steps)[0], name=run.name, steps=steps)
    if run.is_sweep or len(jobs) > 1:
        whole = _sweep_status(run, replace(whole, jobs=jobs, values={}))
    if jobs and whole.state != "Succeeded":
        return whole
    for step in steps:
        if step.state != "Succeeded":
            reason = f"the step {step.name}: {step.reason}"
            return replace(whole, state=step.state, reason=reason, fix=step.fix)
    if jobs:
        return whole
    reason, fix = "its steps have ended, but the job does not exist", "Submit it again."
    return replace(whole, state="Incomplete", reason=reason, fix=fix)


def _sweep_status(run: Run, whole: JobStatus) -> JobStatus:
    counts = Counter(job.state for job in whole.jobs)
    parts = [f"{count} {state.lower()}" for state, count in sorted(counts.items())]
    reason = ", ".join(parts + [f"{run.absent} not started or removed"] * bool(run.absent))
    unfinished = [job for job in whole.jobs if job.state not in _ENDED]
    if unfinished:
        state = "Running" if counts["Running"] else unfinished[0].state
    elif counts["Failed"] > trials_of(run.jobs[-1]).max_failed or not counts["Succeeded"]:
        state = "Failed"
    elif run.absent:
        fix = "Submit it again: only a running `submit` starts more jobs."
        return replace(whole, state="Incomplete", reason=reason, fix=fix)
    else:
        return replace(whole, state="Succeeded", reason=reason, fix="")
    troubled = next((job for job in unfinished + whole.jobs if job.fix), None)
    if troubled:
        reason += f"; {troubled.name}: {troubled.reason}"
    return replace(whole, state=state, reason=reason, fix=troubled.fix if troubled else "")


def results_of(cluster: Cluster, run: Run, maximize: str | None, minimize: str | None) -> Outcome:
    """Ranked, by default as `submit` was told to. A sweep gives what it has so far."""
    if not (maximize or minimize) and run.jobs:
        submission = submission_of(run.jobs[-1])
        maximize, minimize = submission.get("maximize"), submission.get("minimize")
    objective = objective_of(run.jobs, maximize, minimize)
    all_pods = pods_by_job(cluster, run.jobs)
    jobs = [_result(cluster, job, pods) for job, pods in zip(run.jobs, all_pods, strict=True)]
    if run.absent:
        cluster.report(f"warning: {run.absent} more of its jobs have not started or were removed")
    if run.is_sweep or any(job.state == "Succeeded" for job in jobs):
        return Outcome(ranked(jobs, objective), best_of(jobs, objective))
    if jobs and jobs[0].error:
        raise JobFailed(jobs[0].error)
    [status] = statuses(cluster, [run])
    raise LaunchError(f"`{run.name}` has no results yet. {status.state}: {status.reason}")


def _result(cluster: Cluster, job: Object, pods: Sequence[Object]) -> JobResult:
    state = state_of(job, pods)
    if state == "Failed":
        return result_of(job, state, error=f"{title(job)} failed: {_cause(cluster, job, pods, [])}")
    if state != "Succeeded" or not output_names(job):
        return result_of(job, state)
    try:
        return result_of(job, state, kept_outputs(job) or outputs_from(job, pods))
    except JobFailed as error:
        return result_of(job, "Failed", error=str(error))
