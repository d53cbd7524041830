"""A step's `successCondition` and `failureCondition`, tried on every way that its job can run."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from tfgen.checks.embedded.placeholders import PLACEHOLDER
from tfgen.checks.embedded.step import CONDITIONS, WorkflowStep
from tfgen.checks.fields import Fault
from tfgen.phrases import quoted
from tfgen.workloads.conditions import Clause, ConditionError, parse_condition, verdict
from tfgen.workloads.kinds import replica_layout
from tfgen.workloads.statuses import JobShape, Run, missing_field, possible_runs, unknown_condition

SUCCESS, FAILURE = CONDITIONS
# From the gravest to the mildest.
Flaw = Literal[
    "fails healthy job", "never matches", "does not wait", "misses failure", "unreliable"
]

# Keys whose values the model of the operator knows.
_MODELLED = re.compile(r"status(?!.*\.(message|last\w+Time|selector|labelSelector)\b).*")
_STATE = re.compile(r"status\.(conditions\.\d+\.type|terminalState)")


class StepConditions:
    """`clauses` and `syntax_errors` leave out a condition whose text only a run decides."""

    def __init__(self, step: WorkflowStep) -> None:
        self.step = step
        self.clauses: dict[str, list[Clause]] = {}
        self.syntax_errors: dict[str, str] = {}
        for key in CONDITIONS:
            written = str(step.resource.get(key) or "")
            text = PLACEHOLDER.sub(lambda match: step.sample(match[0]) or match[0], written)
            if key in step.mistaken or PLACEHOLDER.search(text):
                continue
            try:
                self.clauses[key] = parse_condition(text)
            except ConditionError as error:
                self.syntax_errors[key] = f"{key} {quoted(text)} does not parse: {error}"

    @cached_property
    def missing_fields(self) -> dict[str, str]:
        """By condition, why the job's status never has a field or a state that it reads."""
        found = {}
        kind = self.step.target.kind
        for key, clauses in self.clauses.items() if self.step.is_on_current_job else ():
            reasons = [missing_field(c.key, self.step.known_roles, kind) for c in clauses]
            named = [c for c in clauses if c.operator == "in" and _STATE.fullmatch(c.key)]
            states = [unknown_condition(clause.values, kind) for clause in named]
            # Success needs every clause, and failure only one.
            if key == SUCCESS or (len(states) == len(clauses) and all(states)):
                reasons += states
            if reason := next(filter(None, reasons), None):
                found[key] = reason
        return found

    @property
    def is_modelled(self) -> bool:
        """Whether tfgen knows every status that the kind goes through."""
        layout = replica_layout(self.step.target.kind)
        return self.step.is_on_current_job and layout is not None and layout.container is not None

    def faults(self, flaw: Flaw) -> Iterator[Fault]:
        """Only the gravest flaw gives a fault, since one fix mends them all."""
        if self._gravest is not None and self._gravest[0] == flaw:
            yield self._gravest[1]

    @cached_property
    def _gravest(self) -> tuple[Flaw, Fault] | None:
        if not self._can_be_simulated():
            return None
        simulation = _Simulation(self.step, self.clauses[SUCCESS], self.clauses[FAILURE])
        for flaw, key, message in simulation.flaws():
            return flaw, self.step.at("resource", key).fault(message)
        return None

    def _can_be_simulated(self) -> bool:
        step = self.step
        if not self.is_modelled or self.missing_fields or len(self.clauses) < 2:
            return False
        clauses = self.clauses[SUCCESS] + self.clauses[FAILURE]
        if not self.clauses[SUCCESS] or not all(_MODELLED.fullmatch(c.key) for c in clauses):
            return False
        if not any("replicaStatuses" in clause.key for clause in clauses):
            return True
        unknown = step.manifest.unknown | step.manifest.unknown_text if step.manifest else set()
        # What lies deeper is in a pod template, and does not change the counters.
        is_counted = not any(path[:1] == ("spec",) and len(path) <= 4 for path in unknown)
        return is_counted and step.known_roles is not None


class _Simulation:
    """Polls each possible run of the job as Argo would."""

    def __init__(self, step: WorkflowStep, success: list[Clause], failure: list[Clause]) -> None:
        self._step = step
        self._success = success
        self._failure = failure
        shape = JobShape({"Worker": 1}, kind=step.target.kind)
        shape = JobShape.of(step.target.data) if step.known_roles else shape
        self._runs = list(possible_runs(shape))

    def flaws(self) -> Iterator[tuple[Flaw, str, str]]:
        """Each with the condition that has it and a message, the gravest first."""
        yield from self._impossible()
        yield from self._premature()
        yield from self._missed_failures()
        yield from self._unreliable()

    def _impossible(self) -> Iterator[tuple[Flaw, str, str]]:
        outcome, status = self._outcome(self._runs[0])
        if outcome == "failed":
            clause = next(c for c in self._failure if c.matches({"status": status}))
            message = (
                f"{FAILURE} fails a healthy job: one matching clause is enough, "
                f"and {quoted(clause.text)} matches"
            )
            yield "fails healthy job", FAILURE, message
        if not any(all(c.matches(job) for c in self._success) for job in self._seen(True)):
            message = f"no successful run of this job meets {self._named(SUCCESS)}"
            yield "never matches", SUCCESS, message
        may_fail = any(c.matches(job) for job in self._seen(False) for c in self._failure)
        if self._failure and not may_fail and not self._waits_for_retries():
            message = f"no failed run of this job meets {self._named(FAILURE)}"
            yield "never matches", FAILURE, message

    def _premature(self) -> Iterator[tuple[Flaw, str, str]]:
        for run in self._runs:
            outcome, status = self._outcome(run)
            is_early = outcome == "succeeded" and status is not run.statuses[-1]
            # Workers that need no leader end together, so the first of them is as good as any.
            is_orderly = run.shape.deciding_role != "Worker" or run.shape.needs_all_workers
            if run.succeeds and is_early and (run is self._runs[0] or is_orderly):
                message = f"{self._named(SUCCESS)} is met before the job ends when {run.story}"
                yield "does not wait", SUCCESS, message

    def _missed_failures(self) -> Iterator[tuple[Flaw, str, str]]:
        for run in self._runs:
            outcome, _ = self._outcome(run)
            if not run.succeeds and outcome != "failed":
                result = "succeeds" if outcome == "succeeded" else "waits for ever"
                cause = self._named(FAILURE) if self._failure else f"no {FAILURE}"
                message = f"with {cause} the step {result} when {run.story}"
                yield "misses failure", FAILURE if self._failure else SUCCESS, message

    def _unreliable(self) -> Iterator[tuple[Flaw, str, str]]:
        for run in self._runs:
            outcome, _ = self._outcome(run)
            if run.succeeds and outcome == "failed":
                message = f"{self._named(FAILURE)} fails the step when {run.story}"
                yield "unreliable", FAILURE, message
            elif run.succeeds and outcome == "waiting":
                yield "unreliable", SUCCESS, f"{self._named(SUCCESS)} is never met when {run.story}"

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
