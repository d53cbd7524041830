"""Conditions that do not parse, name what is never there, or misjudge the job."""

from tfgen.checks.embedded.step_conditions import FAILURE, SUCCESS, StepConditions
from tfgen.checks.engine import Faults, rule
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION
from tfgen.workloads.kinds import KINDS

USE_THE_PAIR = f"Use `{SUCCESS}: {SUCCESS_CONDITION}` with `{FAILURE}: {FAILURE_CONDITION}`."
_FIXES = {
    **{kind: USE_THE_PAIR for kind, row in KINDS.items() if row.replicas},
    "JobSet": f"Use `{SUCCESS}: status.terminalState==Completed` with "
    f"`{FAILURE}: status.terminalState==Failed`.",
    "TrainJob": f"Use `{SUCCESS}: status.conditions.0.type==Complete` with `{FAILURE}: "
    "status.conditions.0.type==Failed`. For a job that is queued, use `tfgen pipeline`.",
}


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
    fix = _FIXES.get(step.target.kind)
    for key, message in conditions.syntax_errors.items():
        yield step.at("resource", key).fault(message, fix)


@rule(
    "step-condition-never-matches",
    "error",
    on="StepConditions",
    reason="The controller never writes a status that meets the condition, so the step waits "
    "for ever.",
    fix=USE_THE_PAIR,
)
def never_matches(conditions: StepConditions) -> Faults:
    for key, reason in conditions.missing_fields.items():
        fix = _FIXES.get(conditions.step.target.kind)
        yield conditions.step.at("resource", key).fault(f"{key} cannot work: {reason}", fix)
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
        yield step.at("resource").fault(message, _FIXES[step.target.kind], at_key=True)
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
    step, clauses = conditions.step, conditions.clauses
    has_only_success = clauses.get(SUCCESS) and clauses.get(FAILURE) == []
    is_judged = conditions.is_modelled or conditions.missing_fields
    if has_only_success and step.starts_job and step.is_on_current_job and not is_judged:
        message = f"with no {FAILURE} the step does not fail when the {step.target.kind} does"
        yield step.at("resource", SUCCESS).fault(message, _FIXES[step.target.kind])
    yield from conditions.faults("misses failure")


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
