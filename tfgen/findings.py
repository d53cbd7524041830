"""The one way in which every stage, from reading to writing, reports a fault."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

FieldPath = tuple[str | int, ...]
Severity = Literal["error", "warning"]


class Location(NamedTuple):
    """A place in the user's input. Line and column count from 1."""

    file: str
    line: int = 1
    column: int = 1
    path: FieldPath = ()
    source_line: str = ""


class Rename(NamedTuple):
    """Gives the key that a finding points at another name."""

    old: str
    new: str


class Replace(NamedTuple):
    """Gives the field that a finding points at another value."""

    old: str
    new: str | int | bool


class Quote(NamedTuple):
    """Puts quotes around the value that a finding points at, which now reads as `value`."""

    value: str | float


class Move(NamedTuple):
    """Moves a field from the map that a finding points into. Both paths lead to maps."""

    key: str
    old: FieldPath
    new: FieldPath


Edit = Rename | Replace | Quote | Move


@dataclass(frozen=True)
class Finding:
    """One fault: what is wrong, where, and what to do about it.

    It has `edits`, which `validate --fix` makes, only if the fault has one right answer.
    """

    rule: str
    severity: Severity
    message: str
    fix: str
    file: str
    line: int
    column: int
    path: str
    source_line: str = field(default="", compare=False, repr=False)
    edits: tuple[Edit, ...] = field(default=(), compare=False, repr=False)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}"
        return f"{place}: {self.severity}: {self.message} [{self.rule}]\n  fix: {self.fix}"


class Rule(NamedTuple):
    """A kind of fault. `tfgen explain` and the rules page print `reason` and `fix`."""

    id: str
    severity: Severity
    reason: str
    fix: str

    def at(
        self, location: Location, message: str, fix: str | None = None, edits: Iterable[Edit] = ()
    ) -> Finding:
        """A finding of this rule; `fix` replaces the general one with a specific one."""
        return Finding(
            self.id,
            self.severity,
            message,
            fix or self.fix,
            location.file,
            location.line,
            location.column,
            format_path(location.path),
            location.source_line,
            tuple(edits),
        )


DECLARED_RULES: dict[str, Rule] = {}


def declare_rule(id: str, severity: Severity, *, reason: str, fix: str) -> Rule:
    if id in DECLARED_RULES:
        raise ValueError(f"the rule id {id} is taken")
    DECLARED_RULES[id] = Rule(id, severity, reason, fix)
    return DECLARED_RULES[id]


class TfgenError(Exception):
    """An expected failure, whose message is meant for the user."""


class InputError(TfgenError):
    """The input has errors. `findings` holds them all, and any warnings."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = in_order(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Without repeats, by file and position."""
    return sorted(dict.fromkeys(findings), key=lambda f: (f.file, f.line, f.column))


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def raise_on_errors(findings: list[Finding]) -> None:
    if has_errors(findings):
        raise InputError(findings)


def format_path(path: FieldPath) -> str:
    """For example `spec.containers[0].resources.limits["nvidia.com/gpu"]`."""
    text = ""
    for step in path:
        if isinstance(step, str) and re.fullmatch(r"[\w$/-]+", step):
            text += f".{step}"
        else:
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
    return text.removeprefix(".")
