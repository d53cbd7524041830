"""Declares rules, and runs those that are about a subject."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from tfgen.checks.fields import Fault, Undecided
from tfgen.findings import Rule, Severity, declare_rule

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
    """Declares a rule. The function is called with each subject of the type named by `on`.

    That is the name of a schema definition, such as `TFJob`, `ReplicaSpec`, `PodSpec`,
    `Container` or `Toleration`; `Manifest` for every object; or any name given to `apply_rules`.
    With `needs`, it is called only if the subject has one of these fields, which saves time.
    """
    declared = declare_rule(id, severity, reason=reason, fix=fix)

    def register(check: Check) -> Check:
        for subject in (on,) if isinstance(on, str) else on:
            RULES_BY_SUBJECT[subject].append(Entry(declared, check, frozenset(needs)))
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
