"""How a step tells that a job has ended: by Argo's conditions, or by a jq program."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tfgen.pipelines.work import Work
from tfgen.workloads.conditions import (
    FAILURE_CONDITION,
    SUCCESS_CONDITION,
    Clause,
    parse_condition,
)
from tfgen.workloads.kinds import KINDS


class Conditions(NamedTuple):
    success: str
    failure: str | None


_CONDITIONS: dict[str, Conditions | None] = {
    "JobSet": Conditions("status.terminalState==Completed", "status.terminalState==Failed"),
    # Success shows only as a condition, at index 0 or, after a suspension, 1. Argo's
    # successCondition has no "or".
    "TrainJob": None,
}


def conditions_for(kind: str, work: Work) -> Conditions | None:
    """None if a resource template cannot wait for the kind."""
    if work.success:
        return Conditions(work.success, work.failure)
    return _CONDITIONS.get(kind, Conditions(SUCCESS_CONDITION, FAILURE_CONDITION))


def state_program(work: Work) -> str:
    """A jq program that gives `succeeded`, `failed` or `running` for an object of the work."""
    if work.success:
        failed = _joined(parse_condition(work.failure or ""), "or") or "false"
        succeeded = _joined(parse_condition(work.success), "and")
    else:
        types = sorted({KINDS[job.plain["kind"]].success for job in work.per_run})
        failed, succeeded = _has_condition(["Failed"]), _has_condition(types)
    return f'if {failed} then "failed" elif {succeeded} then "succeeded" else "running" end'


def _has_condition(types: Sequence[str]) -> str:
    names = ", ".join(map(json.dumps, types))
    return f'any(.status.conditions[]?; .status == "True" and (.type | IN({names})))'


def _joined(clauses: Sequence[Clause], word: str) -> str:
    return f" {word} ".join(map(_as_jq, clauses))


def _as_jq(clause: Clause) -> str:
    path = [int(step) if step.isdigit() else step for step in clause.key.split(".")]
    is_among = f". != null and (tostring | IN({', '.join(map(json.dumps, clause.values))}))"
    tests = {"exists": ". != null", "absent": ". == null", "in": is_among}
    tests["notin"] = f"({is_among}) | not"
    test = (
        tests.get(clause.operator) or f"(tonumber? {clause.operator} {clause.values[0]}) // false"
    )
    return f"((try getpath({json.dumps(path)}) catch null) | {test})"
