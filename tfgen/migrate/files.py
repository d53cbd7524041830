"""Migrates the text of one file, and validates the result."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from tfgen.checks import check
from tfgen.documents import Source, parse
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, format_path, has_errors, in_order
from tfgen.migrate.objects import Migration, job_paths, mentions_tfjob
from tfgen.migrate.text import edited_text

_VARIABLE = re.compile(r"\$[({]\w+[)}]")


def migrate_source(
    source: Source, documents: Sequence[WrittenDocument], migration: Migration, validate: bool
) -> tuple[str, list[Finding]]:
    """The new text, or the old one if there are errors. Findings point into the old text."""
    text, findings = _edited(source, documents, migration)
    if validate and mentions_tfjob(source.text) and not has_errors(findings):
        # Only today's API has a schema, so a job for an old cluster is judged in that form.
        is_current = migration.to == "v1"
        current = text if is_current else _edited(source, documents, replace(migration, to="v1"))[0]
        findings += _validated(source, Source(source.name, current))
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


def _validated(old: Source, new: Source) -> list[Finding]:
    documents = parse(new)
    findings = [_weighed(finding, documents) for finding in check(documents)]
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
    if not is_in_job or finding.rule.startswith("step-"):
        return replace(finding, severity="warning")
    if _VARIABLE.search(finding.message):
        hint = "If Kustomize or envsubst fills this in later, migrate with `--no-validate`."
        return replace(finding, fix=f"{finding.fix} {hint}")
    return finding
