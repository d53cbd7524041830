"""Migrates the text of one file, and validates the result."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tfgen.config import Configs
from tfgen.config.checking import ConfiguredChecks
from tfgen.documents import Document, Source, parse
from tfgen.documents.editor.draft import Draft
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, format_path, has_errors, in_order
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS
from tfgen.migrate.conversion import OTHER_APIS, converted_text
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.left_jobs import left_jobs
from tfgen.migrate.objects import Migration, job_paths, mentions_tfjob, objects_in
from tfgen.migrate.text import edited_text
from tfgen.migrate.tracing import Tracer

# A cluster admits these, and they were as wrong in the old version.
_SAME_AS_BEFORE = ("invalid-image", "command-not-split", "missing-key", "pytorch-no-rendezvous")
_VARIABLE = re.compile(r"\$[({]\w+[)}]")
_CONVERTIBLE_KINDS = tuple(FRAMEWORK_KINDS.values())
_CONVERTIBLE = re.compile(rf"""kind["']?\s*:\s*["']?({"|".join(_CONVERTIBLE_KINDS)})\b""")


def mentions_job(text: str, to: str) -> bool:
    """Whether the text may hold a job that this migration changes."""
    return mentions_tfjob(text) or (to in OTHER_APIS and bool(_CONVERTIBLE.search(text)))


def migrate_source(
    source: Source,
    documents: Sequence[WrittenDocument],
    migration: Migration,
    validate: bool,
    configs: Configs,
) -> tuple[str, list[Finding]]:
    """The new text, or the old one if there are errors. Findings point into the old text."""
    # Only today's API has a schema, so a job is judged in that form whatever the target.
    as_current = _edited(source, documents, replace(migration, to="v1"))
    is_old = migration.to in OLD_TARGETS
    text, findings = _edited(source, documents, migration) if is_old else as_current
    findings += [each for document in documents for each in left_jobs(document, migration.to)]
    checks = ConfiguredChecks(configs, documents)
    findings, _ = checks.apply_to_warnings(findings)
    if has_errors(findings) or not validate:
        return source.text if has_errors(findings) else text, in_order(findings)
    is_current = as_current[0] == source.text
    results = documents if is_current else parse(Source(source.name, as_current[0]))
    tracer = Tracer(documents, results)
    if mentions_job(source.text, migration.to):
        for each in replace(checks, written=results).check(results).findings:
            findings.append(tracer.traced(_weighed(each, tracer.document_of(each), migration.to)))
    if migration.to in OTHER_APIS and not has_errors(findings):
        text, notes = converted_text(results, migration.to, checks.is_enforced)
        findings += checks.apply_to_warnings(list(map(tracer.traced, notes)))[0]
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


def _weighed(finding: Finding, document: Document, to: str) -> Finding:
    """Only a fault of a job stops the migration, not one of a neighbour or a workflow's step."""
    if finding.severity != "error":
        return finding
    jobs = list(job_paths(document))
    if to in OTHER_APIS:
        objects = objects_in(Draft(document))
        jobs += [each.path for each in objects if each.get("kind") in _CONVERTIBLE_KINDS]
    is_in_job = any(
        not path or f"{finding.path}.".startswith(f"{format_path(path)}.") for path in jobs
    )
    if (
        not is_in_job
        or finding.rule.startswith(("step-", "policy-"))
        or finding.rule in _SAME_AS_BEFORE
    ):
        return replace(finding, severity="warning")
    if _VARIABLE.search(finding.source_line):
        hint = "If Kustomize or envsubst fills this in later, migrate with `--no-validate`."
        return replace(finding, fix=f"{finding.fix} {hint}")
    return finding
