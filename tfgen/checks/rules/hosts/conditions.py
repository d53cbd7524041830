"""Conditions that do not parse, name what is never there, or misjudge the job."""

from tfgen.checks.embedded.step_conditions import FAILURE, SUCCESS, StepConditions
from tfgen.checks.engine import Faults, rule
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION

USE_THE_PAIR = f"Use `{SUCCESS}: {SUCCESS_CONDITION}` with `{FAILURE}: {FAILURE_CONDITION}`."


@rule(
    "step-condition-syntax",
    "error",
    on="StepConditions",
    reason="Argo reads a condition as a label selector, and only after it has made the object, so "
    "the step fails and the job runs on.",
    fix="Write clauses such as `status.a.0.b == Word` or `status.count > 0`, joined by commas.",
)
def syntax(conditions: StepConditions) -> Faults:
    step = conditions.step
    fix = USE_THE_PAIR if step.target.kind == "TFJob" else None
    for key, message in conditions.syntax_errors.items():
        yield step.at("resource", key).fault(message, fix)


@rule(
    "step-condition-never-matches",
    "error",
    on="StepConditions",
    reason="The operator never writes a status that meets the condition, so the step waits for "
    "ever.",
    fix=USE_THE_PAIR,
)
def never_matches(conditions: StepConditions) -> Faults:
    for key, reason in conditions.missing_fields.items():
        yield conditions.step.at("resource", key).fault(f"{key} cannot work: {reason}")
    yield from conditions.faults("never matches")


@rule(
    "step-fails-healthy-job",
    "error",
    on="StepConditions",
    reason="Argo fails the step as soon as any one comma-separated clause of `failureCondition` "
    "matches, and `!=` matches a missing field.",
    fix=USE_THE_PAIR,
)
def fails_healthy_job(conditions: StepConditions) -> Faults:
    return conditions.faults("fails healthy job")


@rule(
    "step-does-not-wait",
    "warning",
    on="StepConditions",
    reason="A step with no `successCondition`, or one that a running job meets, succeeds while "
    "training goes on, and later steps find no model.",
    fix=USE_THE_PAIR,
)
def does_not_wait(conditions: StepConditions) -> Faults:
    step = conditions.step
    if conditions.clauses.get(SUCCESS) == [] and step.starts_job and not step.is_awaited_later:
        message = f"with no {SUCCESS} the step succeeds as soon as the {step.target.kind} exists"
        fix = None if step.target.kind == "TFJob" else f"Add a `{SUCCESS}` and a `{FAILURE}`."
        yield step.at("resource").fault(message, fix, at_key=True)
    yield from conditions.faults("does not wait")


@rule(
    "step-misses-failure",
    "warning",
    on="StepConditions",
    reason="A failed job that does not meet `failureCondition` passes the step or holds it for "
    "ever.",
    fix=USE_THE_PAIR,
)
def misses_failure(conditions: StepConditions) -> Faults:
    return conditions.faults("misses failure")


@rule(
    "step-condition-unreliable",
    "warning",
    on="StepConditions",
    reason="A condition's place in the list and the pod counters depend on how the job ran, so a "
    "test of either misjudges some successful jobs.",
    fix=USE_THE_PAIR,
)
def unreliable(conditions: StepConditions) -> Faults:
    return conditions.faults("unreliable")
