"""Conditions that do not parse, name what is never there, or misjudge the job."""

import re
from collections.abc import Iterator
from typing import Any

from tfgen.checks.embedded.placeholders import PLACEHOLDER
from tfgen.checks.embedded.step import Step
from tfgen.findings import Finding, Location, declare_rule
from tfgen.phrases import quoted
from tfgen.workloads.conditions import (
    FAILURE_CONDITION,
    SUCCESS_CONDITION,
    Clause,
    ConditionError,
    parse_condition,
    verdict,
)
from tfgen.workloads.statuses import JobShape, Run, missing_field, possible_runs

SUCCESS, FAILURE = "successCondition", "failureCondition"
USE_THE_PAIR = f"Use `{SUCCESS}: {SUCCESS_CONDITION}` with `{FAILURE}: {FAILURE_CONDITION}`."

SYNTAX = declare_rule(
    "step-condition-syntax",
    "error",
    reason="Argo reads a condition as a label selector, and only after it has made the object, so "
    "the step fails and the job runs on.",
    fix="Write clauses such as `status.a.0.b == Word` or `status.count > 0`, joined by commas.",
)
NEVER_MATCHES = declare_rule(
    "step-condition-never-matches",
    "error",
    reason="The operator never writes a status that meets the condition, so the step waits for "
    "ever.",
    fix=USE_THE_PAIR,
)
FAILS_HEALTHY_JOB = declare_rule(
    "step-fails-healthy-job",
    "error",
    reason="Argo fails the step as soon as any one comma-separated clause of `failureCondition` "
    "matches, and `!=` matches a missing field.",
    fix=USE_THE_PAIR,
)
DOES_NOT_WAIT = declare_rule(
    "step-does-not-wait",
    "warning",
    reason="A step with no `successCondition`, or one that a running job meets, succeeds while "
    "training goes on, and later steps find no model.",
    fix=USE_THE_PAIR,
)
MISSES_FAILURE = declare_rule(
    "step-misses-failure",
    "warning",
    reason="A failed job that does not meet `failureCondition` passes the step or holds it for "
    "ever.",
    fix=USE_THE_PAIR,
)
UNRELIABLE = declare_rule(
    "step-condition-unreliable",
    "warning",
    reason="A condition's place in the list and the pod counters depend on how the job ran, so a "
    "test of either misjudges some successful jobs.",
    fix=USE_THE_PAIR,
)

# Keys whose values the model of the operator knows.
_MODELLED = re.compile(r"status(?!.*\.(message|last\w+Time|selector|labelSelector)\b).*")


def check_conditions(step: Step) -> Iterator[Finding]:
    if step.action == "delete":
        return
    clauses: dict[str, list[Clause]] = {}
    for key in (SUCCESS, FAILURE):
        if key in step.mistaken or (text := _filled(step, key)) is None:
            continue
        try:
            clauses[key] = parse_condition(text)
        except ConditionError as error:
            message = f"{key} {quoted(text)} does not parse: {error}"
            yield SYNTAX.at(step.at("resource", key), message, _fix(step, SYNTAX.fix))
    if clauses.get(SUCCESS) == [] and step.starts_job and not step.is_awaited_later:
        message = f"with no {SUCCESS} the step succeeds as soon as the {step.target.kind} exists"
        fix = _fix(step, f"Add a `{SUCCESS}` and a `{FAILURE}`.")
        yield DOES_NOT_WAIT.at(step.at("resource", key=True), message, fix)
    if step.is_on_current_tfjob:
        missing = list(_missing_fields(step, clauses))
        yield from missing
        if not missing and len(clauses) == 2 and _can_be_tried(step, clauses):
            yield from _Trial(step, clauses[SUCCESS], clauses[FAILURE]).findings()


def _filled(step: Step, key: str) -> str | None:
    """The condition as Argo gets it; None if only a run decides that."""
    text = PLACEHOLDER.sub(lambda m: step.sample(m[0]) or m[0], str(step.resource.get(key) or ""))
    return None if PLACEHOLDER.search(text) else text


def _fix(step: Step, otherwise: str) -> str:
    return USE_THE_PAIR if step.target.kind == "TFJob" else otherwise


def _missing_fields(step: Step, clauses: dict[str, list[Clause]]) -> Iterator[Finding]:
    for key, parts in clauses.items():
        reasons = (missing_field(part.key, step.known_roles) for part in parts)
        if reason := next(filter(None, reasons), None):
            yield NEVER_MATCHES.at(step.at("resource", key), f"{key} cannot work: {reason}")


def _can_be_tried(step: Step, clauses: dict[str, list[Clause]]) -> bool:
    parts = clauses[SUCCESS] + clauses[FAILURE]
    if not clauses[SUCCESS] or not all(_MODELLED.fullmatch(part.key) for part in parts):
        return False
    if not any("replicaStatuses" in part.key for part in parts):
        return True
    unknown = step.manifest.unknown | step.manifest.unknown_text if step.manifest else set()
    # What lies deeper is in a pod template, and does not change the counters.
    is_counted = not any(path[:1] == ("spec",) and len(path) <= 4 for path in unknown)
    return is_counted and step.known_roles is not None


class _Trial:
    """Polls each possible run of the job as Argo would."""

    def __init__(self, step: Step, success: list[Clause], failure: list[Clause]) -> None:
        self._step = step
        self._success = success
        self._failure = failure
        shape = JobShape.of(step.target.data) if step.known_roles else JobShape({"Worker": 1})
        self._runs = list(possible_runs(shape))

    def findings(self) -> Iterator[Finding]:
        """At most one, the gravest: the pair mends them all."""
        checks = self._impossible, self._premature, self._missed_failures, self._unreliable
        if finding := next((finding for check in checks for finding in check()), None):
            yield finding

    def _impossible(self) -> Iterator[Finding]:
        ordinary = self._runs[0]
        outcome, status = self._outcome(ordinary)
        if outcome == "failed":
            clause = next(c for c in self._failure if c.matches({"status": status}))
            message = (
                f"{FAILURE} fails a healthy job: one matching clause is enough, "
                f"and {quoted(clause.text)} matches"
            )
            yield FAILS_HEALTHY_JOB.at(self._at(FAILURE), message)
        if not any(all(c.matches(job) for c in self._success) for job in self._seen(True)):
            message = f"no successful run of this job meets {self._named(SUCCESS)}"
            yield NEVER_MATCHES.at(self._at(SUCCESS), message)
        may_fail = any(c.matches(job) for job in self._seen(False) for c in self._failure)
        if self._failure and not may_fail and not self._waits_for_retries():
            message = f"no failed run of this job meets {self._named(FAILURE)}"
            yield NEVER_MATCHES.at(self._at(FAILURE), message)

    def _premature(self) -> Iterator[Finding]:
        for run in self._runs:
            outcome, status = self._outcome(run)
            is_early = outcome == "succeeded" and status is not run.statuses[-1]
            # Workers that need no leader end together, so the first of them is as good as any.
            is_orderly = run.shape.deciding_role != "Worker" or run.shape.needs_all_workers
            if run.succeeds and is_early and (run is self._runs[0] or is_orderly):
                message = f"{self._named(SUCCESS)} is met before the job ends when {run.story}"
                yield DOES_NOT_WAIT.at(self._at(SUCCESS), message)

    def _missed_failures(self) -> Iterator[Finding]:
        for run in self._runs:
            outcome, _ = self._outcome(run)
            if not run.succeeds and outcome != "failed":
                result = "succeeds" if outcome == "succeeded" else "waits for ever"
                cause = self._named(FAILURE) if self._failure else f"no {FAILURE}"
                message = f"with {cause} the step {result} when {run.story}"
                yield MISSES_FAILURE.at(self._at(FAILURE if self._failure else SUCCESS), message)

    def _unreliable(self) -> Iterator[Finding]:
        for run in self._runs:
            outcome, _ = self._outcome(run)
            if run.succeeds and outcome == "failed":
                message = f"{self._named(FAILURE)} fails the step when {run.story}"
                yield UNRELIABLE.at(self._at(FAILURE), message)
            elif run.succeeds and outcome == "waiting":
                message = f"{self._named(SUCCESS)} is never met when {run.story}"
                yield UNRELIABLE.at(self._at(SUCCESS), message)

    def _waits_for_retries(self) -> bool:
        """Restarted pods may be counted as failed in any number, for a moment."""
        counts = any("replicaStatuses" in clause.key for clause in self._failure)
        return counts and bool(self._runs[0].shape.restarted_roles)

    def _outcome(self, run: Run) -> tuple[str, Any]:
        for status in run.statuses:
            outcome = verdict(self._success, self._failure, {"status": status})
            if outcome != "waiting":
                return outcome, status
        return "waiting", None

    def _seen(self, succeeds: bool) -> Iterator[Any]:
        """The job at every moment of the runs that end this way."""
        for run in self._runs:
            if run.succeeds == succeeds:
                yield from ({"status": status} for status in run.statuses)

    def _named(self, key: str) -> str:
        return f"{key} {quoted(self._step.resource[key])}"

    def _at(self, key: str) -> Location:
        return self._step.at("resource", key)
