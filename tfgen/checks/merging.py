"""One cause gives one finding, however many roles or jobs it reaches."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tfgen.checks.fields import Fault
from tfgen.documents import dig
from tfgen.findings import Finding, Rule, in_order
from tfgen.phrases import listed
from tfgen.workloads.kinds import replica_layout


def merge_roles(faults: Iterable[tuple[Rule, Fault]]) -> list[Finding]:
    """The findings, with the same fault in several roles of a job reported at the first."""
    groups: dict[object, list[tuple[Rule, Fault]]] = defaultdict(list)
    for rule, fault in faults:
        path, depth = fault.path, _role_depth(fault)
        place = ("role", *_without_indexes(path[depth:])) if depth else path
        groups[rule.id, fault.message, fault.document, place].append((rule, fault))
    return [finding for group in groups.values() for finding in _merged(group)]


def _without_indexes(path: tuple[str | int, ...]) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def _role_depth(fault: Fault) -> int:
    """The length of the path to the role that the fault is in; 0 if it is in none."""
    layout = replica_layout(fault.document.kind)
    roles = layout.field if layout else "replicatedJobs"
    return fault.path.index(roles) + 2 if roles in fault.path[:-1] else 0


def _role_of(fault: Fault) -> str | int | None:
    if not (depth := _role_depth(fault)):
        return None
    key, name = fault.path[depth - 1], dig(fault.document.data, *fault.path[:depth], "name")
    return name if isinstance(key, int) and isinstance(name, str) else key


def _merged(group: list[tuple[Rule, Fault]]) -> Iterable[Finding]:
    first, *others = dict.fromkeys(_role_of(fault) for _, fault in group)
    for rule, fault in group:
        if _role_of(fault) == first:
            location = fault.document.locate(fault.path, fault.at_key)
            finding = rule.at(location, fault.message, fault.fix, fault.edits)
            # An anchor or a job file gives several roles one line, and so one place to edit.
            elsewhere = dict.fromkeys(
                _role_of(other)
                for _, other in group
                if _role_of(other) in others
                and other.document.locate(other.path, other.at_key).line != location.line
            )
            also = f" The same goes for {listed(elsewhere, 'and')}." if elsewhere else ""
            yield replace(finding, fix=finding.fix + also)


def merge_documents(findings_by_document: Iterable[list[Finding]]) -> list[Finding]:
    """Without those that repeat a rule at one spot of the source, as the jobs of a sweep do."""
    kept: dict[object, Finding] = {}
    earlier_spots: set[object] = set()
    for findings in findings_by_document:
        spots = [(f.rule, f.file, f.line, f.column, f.source_line or f) for f in findings]
        for spot, finding in zip(spots, findings, strict=True):
            if spot not in earlier_spots:
                kept.setdefault((spot, finding.message), finding)
        earlier_spots.update(spots)
    return in_order(kept.values())
