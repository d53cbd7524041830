"""Argo's `successCondition` and `failureCondition`: label selectors whose keys are field paths."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tfgen.phrases import quoted
from tfgen.workloads.objects import dig

Operator = Literal["exists", "absent", "in", "notin", ">", "<"]
Verdict = Literal["succeeded", "failed", "waiting"]


def at_any_index(condition_type: str, places: int) -> str:
    """A `failureCondition` that finds the type anywhere in the list: Argo cannot search one."""
    return ",".join(f"status.conditions.{i}.type=={condition_type}" for i in range(places))


# These work only as a pair: a failed job has a completion time too, and Argo tests failure first.
SUCCESS_CONDITION = "status.completionTime"
FAILURE_CONDITION = at_any_index("Failed", 6)

_CLAUSE_END = re.compile(r",(?![^()]*\))")
_WORD = r"[^\s=!(),<>]"
_CLAUSE = re.compile(
    rf"!\s*(?P<absent>{_WORD}+)"
    rf"|(?P<key>{_WORD}+)"
    rf"(?:\s*(?P<sign>==|=|!=|>|<)\s*(?P<value>{_WORD}*)"
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?"
)
_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_KEY = re.compile(rf"(?:{_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}")
_VALUE = re.compile(f"(?:{_NAME})?")
_OPERATOR_BY_SIGN: dict[str, Operator] = {
    **dict.fromkeys(("=", "==", "in"), "in"),
    **dict.fromkeys(("!=", "notin"), "notin"),
    ">": ">",
    "<": "<",
    "": "exists",
}
_UNSUPPORTED = {
    r"#": "`#` queries and list lengths are not supported",
    r"\|\||\bor\b": "there is no `or`",
    r"&&|\band\b": "there is no `and`",
    r"[<>]=": "there is no `>=` or `<=`",
    r"[\[\]]": "a list index is written `.0`, without brackets",
    r"[\"']": "values take no quotes",
    r"[*@?{}$]": "wildcards and JSONPath are not supported",
}


class ConditionError(ValueError):
    """Argo cannot parse the condition; the message says why."""


@dataclass(frozen=True)
class Clause:
    """One comma-separated part of a condition. `==` is read as `in`, and `!=` as `notin`."""

    text: str
    key: str
    operator: Operator
    values: tuple[str, ...] = ()

    def matches(self, live: Any) -> bool:
        found = text_at(live, self.key)
        match self.operator:
            case "exists":
                return found is not None
            case "absent":
                return found is None
            case "in":
                return found in self.values
            case "notin":
                return found not in self.values
        if found is None or not re.fullmatch(r"[-+]?[0-9]+", found):
            return False
        difference = int(found) - int(self.values[0])
        return difference > 0 if self.operator == ">" else difference < 0


def parse_condition(text: str) -> list[Clause]:
    """Raises ConditionError where Argo would fail the step, which is after it made the object."""
    if not text.strip():
        return []
    try:
        return [_clause(part.strip()) for part in _CLAUSE_END.split(text)]
    except ConditionError as error:
        causes = (why for pattern, why in _UNSUPPORTED.items() if re.search(pattern, text))
        raise ConditionError(next(causes, str(error))) from None


def verdict(success: Sequence[Clause], failure: Sequence[Clause], live: Any) -> Verdict:
    """What one poll decides: any failure clause fails the step, then all success ones pass it."""
    if any(clause.matches(live) for clause in failure):
        return "failed"
    return "succeeded" if all(clause.matches(live) for clause in success) else "waiting"


def _clause(text: str) -> Clause:
    match = _CLAUSE.fullmatch(text)
    if not match:
        raise ConditionError(f"{quoted(text)} is not a field, an operator and a value")
    key = match["absent"] or match["key"]
    if not _KEY.fullmatch(key):
        raise ConditionError(f"{quoted(key)} is not a dotted path of at most 63 characters")
    if match["absent"]:
        return Clause(text, key, "absent")
    operator = _OPERATOR_BY_SIGN[match["sign"] or match["word"] or ""]
    if operator == "exists":
        return Clause(text, key, operator)
    values = tuple(value.strip() for value in (match["value"] or match["values"] or "").split(","))
    for value in values:
        if not _VALUE.fullmatch(value):
            raise ConditionError(f"{quoted(value)} is not one word of letters, digits and `-_.`")
        if operator in "<>" and not (value.isdigit() and int(value) < 2**63):
            raise ConditionError(f"`{operator}` compares only with a whole number")
    return Clause(text, key, operator, values)


def text_at(live: Any, key: str) -> str | None:
    for step in key.split("."):
        live = dig(live, int(step) if isinstance(live, list) and step.isdigit() else step)
    return live if live is None or isinstance(live, str) else json.dumps(live)
