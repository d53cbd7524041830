"""Finds the TFJobs in documents, wherever they stand, and migrates each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tfgen.checks.embedded.placeholders import mask
from tfgen.checks.embedded.positions import TextField
from tfgen.checks.embedded.sites import Site, find_sites, template_paths
from tfgen.documents import Document, Source, is_list, parse
from tfgen.documents.editor.draft import Draft
from tfgen.findings import FieldPath, Finding, InputError, Location, has_errors, in_order
from tfgen.migrate.dialects import CURRENT, dialect_of, is_tfjob
from tfgen.migrate.downgrade import downgrade
from tfgen.migrate.labels import (
    COMMON_LABELS,
    OWN_LABELS,
    labels_written,
    relabel,
    relabel_selector,
)
from tfgen.migrate.rules import NOT_EDITABLE
from tfgen.migrate.steps import upgrade_flags, upgrade_step
from tfgen.migrate.text import edited_text
from tfgen.migrate.upgrade import upgrade

_TFJOB_KIND = re.compile(r"""kind["']?\s*:\s*["']?tfjob\b""", re.IGNORECASE)
_OLD_API = re.compile(r"(mlkube\.io|tensorflow\.org|kubeflow\.org)/v1(alpha|beta)\d")


def migrate_documents(documents: Sequence[Document]) -> tuple[list[Document], list[Finding]]:
    """The documents with their TFJobs in today's API, and the notes and errors on the way.

    A document that needs no change comes back as the same object. Nothing is validated.
    """
    migration = Migration(own_labels=labels_written([each.data for each in documents]))
    drafts = [migration.draft(document) for document in documents]
    findings = in_order(finding for draft in drafts for finding in draft.findings)
    return [draft.result() for draft in drafts], findings


def mentions_tfjob(text: str) -> bool:
    return bool(_TFJOB_KIND.search(text))


@dataclass(frozen=True)
class Migration:
    """`own_labels` are those that the input's pod templates set, so that selectors keep them."""

    to: str = "v1"
    own_labels: set[str] = field(default_factory=set)

    def draft(self, document: Document, is_patch: bool = False) -> Draft:
        draft = Draft(document)
        for each in objects_in(draft):
            if is_tfjob(each.get()):
                self._migrate_job(each, is_patch)
                continue
            for site in find_sites(each.get()):
                self._migrate_site(each, site)
            for path in template_paths(each.get()) if self.to == "v1" else ():
                upgrade_flags(each.part(*path))
            if self.to == "v1" and each.get("apiVersion") != "tfgen.dev/v1":
                relabel(each.part("spec"), OWN_LABELS, self.own_labels)
        return draft

    def _migrate_job(self, job: Draft, is_patch: bool) -> None:
        if (dialect := dialect_of(job)) is None:
            return
        own_labels = labels_written(job.get())
        is_there = job.get("apiVersion") == f"kubeflow.org/{self.to}" != CURRENT
        if (
            is_there
            and job.fields("spec", "tfReplicaSpecs")
            and not job.part("spec").has("runPolicy")
        ):
            downgrade(job, self.to, own_labels, writes_defaults=False)
            return
        upgrade(job, dialect, own_labels, writes_defaults=not is_patch)
        if self.to != "v1":
            downgrade(job, self.to, own_labels, writes_defaults=not is_patch)

    def _migrate_site(self, holder: Draft, site: Site) -> None:
        parent, manifest = holder.part(*site.path[:-1]), holder.get(*site.path)
        if isinstance(manifest, str) and mentions_tfjob(manifest):
            self._migrate_text(holder, site.path, is_patch=parent.get("action") == "patch")
        elif is_tfjob(manifest):
            self._migrate_job(holder.part(*site.path), is_patch=False)
        else:
            return
        if self.to != "v1":
            return
        if site.host == "argo":
            upgrade_step(holder.part(*site.path[:-2]))
        elif parent.has("primaryPodLabels"):
            labels = OWN_LABELS | COMMON_LABELS
            relabel_selector(parent.part("primaryPodLabels"), labels, self.own_labels)

    def _migrate_text(self, holder: Draft, path: FieldPath, is_patch: bool) -> None:
        parent, key = holder.part(*path[:-1]), str(path[-1])
        masked = mask(parent.get(key))
        try:
            documents = parse(Source("", masked.text))
        except InputError as error:
            if _OLD_API.search(masked.text):
                cause = masked.restore(error.findings[0].message)
                message = f"the manifest is not YAML until its placeholders are filled: {cause}"
                fix = "Let each placeholder stand for one whole value, and migrate again."
                parent.report(NOT_EDITABLE, key, message, fix)
            return
        text_field = TextField(holder.original(), path)
        drafts = [self.draft(_Placed(text_field, each), is_patch) for each in documents]
        findings = [finding for draft in drafts for finding in draft.findings]
        if not has_errors(findings):
            text, faults = edited_text(list(zip(documents, drafts, strict=True)))
            findings += faults
            if any(draft.is_changed for draft in drafts):
                parent.set(key, masked.restore(text))
        holder.findings.extend(
            replace(each, message=masked.restore(each.message), fix=masked.restore(each.fix))
            for each in findings
        )


def objects_in(draft: Draft) -> Iterator[Draft]:
    """The object, or the items of a List."""
    if isinstance(draft.get(), list):
        for item in draft.children():
            yield from objects_in(item)
    elif is_list(draft.get()):
        if draft.get("kind") == "TFJobList" and _OLD_API.match(str(draft.get("apiVersion"))):
            draft.set("apiVersion", "v1")
            draft.set("kind", "List")
        yield from objects_in(draft.part("items"))
    elif draft.fields():
        yield draft


def job_paths(document: Document) -> Iterator[FieldPath]:
    """Where the document holds TFJobs, as objects or as text."""
    for each in objects_in(Draft(document)):
        if is_tfjob(each.get()):
            yield each.path
        for site in find_sites(each.get()):
            manifest = each.get(*site.path)
            if is_tfjob(manifest) or (isinstance(manifest, str) and mentions_tfjob(manifest)):
                yield (*each.path, *site.path)


class _Placed(Document):
    """A document read from a string, whose findings point into the file that holds the string."""

    def __init__(self, text_field: TextField, document: Document) -> None:
        def locate(path: FieldPath, key: bool) -> Location:
            inner = document.locate(path, key)
            return text_field.locate_line(inner.line, inner.column, path)

        super().__init__(document.data, locate)
        self._inner = document

    def as_typed(self) -> Any:
        return self._inner.as_typed()
