"""Migrates the text of one file, and validates the result."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from tfgen.checks import check
from tfgen.documents import Source, parse
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, format_path, has_errors, in_order
from tfgen.migrate.conversion import OTHER_APIS, converted_text
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.objects import Migration, job_paths, mentions_tfjob
from tfgen.migrate.text import edited_text

# A cluster admits these, and they were as wrong in the old version.
_SAME_AS_BEFORE = ("invalid-image", "command-not-split", "missing-key")
_VARIABLE = re.compile(r"\$[({]\w+[)}]")


def migrate_source(
    source: Source, documents: Sequence[WrittenDocument], migration: Migration, validate: bool
) -> tuple[str, list[Finding]]:
    """The new text, or the old one if there are errors. Findings point into the old text."""
    # Only today's API has a schema, so a job is judged in that form whatever the target.
    as_current = _edited(source, documents, replace(migration, to="v1"))
    is_old = migration.to in OLD_TARGETS
    text, findings = _edited(source, documents, migration) if is_old else as_current
    current = Source(source.name, as_current[0])
    if validate and mentions_tfjob(source.text) and not has_errors(findings):
        results = parse(current)
        findings += _traced(
            [_weighed(each, results) for each in check(results).findings], source, current
        )
    if migration.to in OTHER_APIS and not has_errors(findings):
        text, notes = converted_text(current, migration.to)
        findings += _traced(notes, source, current)
    return source.text if has_errors(findings) else text, in_order(findings)


def _edited(
    source: Source, documents: Sequence[WrittenDocument], migration: Migration
) -> tuple[str, list[Finding]]:
    drafts = [migration.draft(document) for document in documents]
    findings = [finding for draft in drafts for finding in draft.findings]
    if has_errors(findings) or not any(draft.is_changed for draft in drafts):
        return source.text, findings
    text, faults = edited_text(list(zip(documents, drafts, strict=True)))
    return text, findings + faults


def _traced(findings: list[Finding], old: Source, new: Source) -> list[Finding]:
    """Findings in the new text, moved to the lines of the old one."""
    if not findings or old.text == new.text:
        return findings
    old_lines, new_lines = (re.split(r"\r\n?|\n", each.text) for each in (old, new))
    matcher = SequenceMatcher(None, [*map(_content, old_lines)], [*map(_content, new_lines)])
    origins = [
        max(0, min(start + offset, end - 1))
        for _, start, end, new_start, new_end in matcher.get_opcodes()
        for offset in range(new_end - new_start)
    ]
    return [_moved(each, origins[each.line - 1], old_lines, new_lines) for each in findings]


def _content(line: str) -> str:
    return line.lstrip(" \t-")


def _moved(finding: Finding, index: int, old_lines: list[str], new_lines: list[str]) -> Finding:
    old, new = old_lines[index], new_lines[finding.line - 1]
    is_same = _content(old) == _content(new)
    column = finding.column + len(old) - len(new) if is_same else len(old) - len(_content(old)) + 1
    return replace(finding, line=index + 1, column=max(column, 1), source_line=old)


def _weighed(finding: Finding, documents: Sequence[WrittenDocument]) -> Finding:
    """Only a fault of a TFJob stops the migration, not one of a neighbour or a workflow's step."""
    if finding.severity != "error":
        return finding
    above = [each for each in documents if each.source.locate(each.start).line <= finding.line]
    is_in_job = any(
        not path or f"{finding.path}.".startswith(f"{format_path(path)}.")
        for path in job_paths(above[-1] if above else documents[0])
    )
    if not is_in_job or finding.rule.startswith("step-") or finding.rule in _SAME_AS_BEFORE:
        return replace(finding, severity="warning")
    if _VARIABLE.search(finding.source_line):
        hint = "If Kustomize or envsubst fills this in later, migrate with `--no-validate`."
        return replace(finding, fix=f"{finding.fix} {hint}")
    return finding
