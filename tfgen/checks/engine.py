"""Declares rules, and runs those that are about a subject."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from tfgen.checks.fields import Fault, Undecided
from tfgen.findings import DECLARED_RULES, Rule, Severity, declare_rule

Faults = Iterator[Fault]
Check = TypeVar("Check", bound=Callable[[Any], Faults])


class Entry(NamedTuple):
    rule: Rule
    check: Callable[[Any], Faults]
    needs: frozenset[str]
    mentions: frozenset[str]


RULES_BY_SUBJECT: dict[str, list[Entry]] = defaultdict(list)
_ALL_MENTIONS: set[str] = set()


def rule(
    id: str,
    severity: Severity,
    *,
    on: str | tuple[str, ...],
    needs: tuple[str, ...] = (),
    mentions: tuple[str, ...] = (),
    reason: str,
    fix: str,
) -> Callable[[Check], Check]:
    """Declares a rule. The function is called with each subject of the type named by `on`:

    - a schema definition, such as `TFJob`, `PodSpec`, `Container` or `Toleration`;
    - `Manifest` for every object, and `Job` for a training job of any kind;
    - `ReplicaJob` for a job with a map of roles and a `runPolicy`, and `OperatorJob` for those
      of them whose controller looks for a named container, which is all but the MPIJob;
    - a role of such a job, as in `Job.role`, `OperatorJob.role` or `TFJob.role`;
    - a part of a workflow or an experiment: `Host`, `Workflow`, `WorkflowStep`,
      `StepConditions` or `Trial`; or the whole object, as `ArgoObject` or `Experiment`.

    Two options save time. With `needs`, it is called only if the subject has one of these fields.
    With `mentions`, only if a key or a value anywhere in the object contains one of these texts,
    in any letter case.
    """
    declare_rule(id, severity, reason=reason, fix=fix)
    return extends(id, on=on, needs=needs, mentions=mentions)


def extends(
    id: str,
    *,
    on: str | tuple[str, ...],
    needs: tuple[str, ...] = (),
    mentions: tuple[str, ...] = (),
) -> Callable[[Check], Check]:
    """Adds a function to a rule that is declared already, for another type of subject."""

    def register(check: Check) -> Check:
        texts = frozenset(map(str.lower, mentions))
        for subject in (on,) if isinstance(on, str) else on:
            RULES_BY_SUBJECT[subject].append(
                Entry(DECLARED_RULES[id], check, frozenset(needs), texts)
            )
        _ALL_MENTIONS.update(texts)
        _rules_for.cache_clear()
        return check

    return register


@lru_cache(maxsize=64)
def _rules_for(mentioned: frozenset[str]) -> dict[str, list[Entry]]:
    return {
        on: [each for each in entries if not each.mentions or each.mentions & mentioned]
        for on, entries in RULES_BY_SUBJECT.items()
    }


def apply_rules(whole: object, subjects: Iterable[tuple[str, Any]]) -> list[tuple[Rule, Fault]]:
    """`whole` is an object's data, and each of its subjects comes after the name of its type."""
    # Each key and value once, since the roles of a job repeat most of them.
    text, found = " ".join({*str(whole).lower().split("'")}), []
    rules = _rules_for(frozenset([each for each in _ALL_MENTIONS if each in text]))
    for on, subject in subjects:
        for declared, check, needs, _ in rules.get(on, ()):
            if needs and needs.isdisjoint(subject.raw):
                continue
            try:
                for fault in check(subject):
                    found.append((declared, fault))
            except Undecided:
                continue
    return found
