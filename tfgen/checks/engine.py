"""Declares rules, and runs those that are about a subject."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from tfgen.checks.fields import Fault, Undecided
from tfgen.findings import DECLARED_RULES, Rule, Severity, declare_rule

Faults = Iterator[Fault]
Check = TypeVar("Check", bound=Callable[[Any], Faults])


class Entry(NamedTuple):
    rule: Rule
    check: Callable[[Any], Faults]
    needs: frozenset[str]


RULES_BY_SUBJECT: dict[str, list[Entry]] = defaultdict(list)


def rule(
    id: str,
    severity: Severity,
    *,
    on: str | tuple[str, ...],
    needs: tuple[str, ...] = (),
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

    With `needs`, it is called only if the subject has one of these fields, which saves time.
    """
    declare_rule(id, severity, reason=reason, fix=fix)
    return extends(id, on=on, needs=needs)


def extends(
    id: str, *, on: str | tuple[str, ...], needs: tuple[str, ...] = ()
) -> Callable[[Check], Check]:
    """Adds a function to a rule that is declared already, for another type of subject."""

    def register(check: Check) -> Check:
        for subject in (on,) if isinstance(on, str) else on:
            RULES_BY_SUBJECT[subject].append(Entry(DECLARED_RULES[id], check, frozenset(needs)))
        return check

    return register


def apply_rules(on: str, subject: Any) -> list[tuple[Rule, Fault]]:
    found = []
    for declared, check, needs in RULES_BY_SUBJECT.get(on, ()):
        if needs and subject.raw.keys().isdisjoint(needs):
            continue
        try:
            for fault in check(subject):
                found.append((declared, fault))
        except Undecided:
            continue
    return found
