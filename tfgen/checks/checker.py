"""Takes documents through their schema and then through the rules."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

import tfgen.checks.rules  # noqa: F401 (importing them declares them)
from tfgen.checks.engine import apply_rules
from tfgen.checks.fields import Fault, masked
from tfgen.checks.identity import identity_fault
from tfgen.checks.merging import merge_documents, merge_roles
from tfgen.checks.reports import Report
from tfgen.checks.schema.compiled import Schema, schema_for
from tfgen.checks.schema.faults import schema_faults
from tfgen.checks.schema.kubernetes import release_of
from tfgen.checks.schema.walk import subjects
from tfgen.checks.views import Job, Manifest, Neighbours
from tfgen.documents import Document, dig
from tfgen.findings import FieldPath, Finding, Rule
from tfgen.progress import tracked

IGNORE_ANNOTATION = "tfgen.dev/ignore"
NOT_AN_OBJECT = "not Kubernetes"
_GROUPS_THAT_EMBED = ("argoproj.io/", "kubeflow.org/")


class _Shaped(NamedTuple):
    """An object that has been through its schema."""

    schema: Schema
    manifest: Manifest
    faults: list[tuple[Rule, Fault]]


class Checker:
    """One run over one input."""

    def __init__(self, kubernetes_version: str | None = None, ignore: Collection[str] = ()) -> None:
        self.release = release_of(kubernetes_version)
        self.neighbours = Neighbours(int(self.release.removeprefix("1.")))
        self._ignore = set(ignore)
        self._faults: list[tuple[Rule, Fault]] = []
        self._findings: list[Finding] = []

    def run(self, documents: Iterable[Document]) -> Report:
        # Rules look at an object's neighbours, so every object is shaped before any is judged.
        objects = list(_flattened(documents))
        entries = [
            (each, self._shape(each))
            for each in tracked(objects, "Checking schemas:", len(objects))
        ]
        for _, shaped in entries:
            if shaped:
                self.neighbours.add(shaped.manifest)
        findings, not_checked = [], Counter[str]()
        for document, shaped in tracked(entries, "Checking rules:", len(entries)):
            self._faults, self._findings = [], list(document.faults)
            if shaped:
                self._judge(shaped)
                self._check_host(document)
            elif not (self._check_identity(document) or self._check_host(document)):
                is_object = document.api_version and document.kind
                not_checked[document.kind if is_object else NOT_AN_OBJECT] += 1
                if not is_object:
                    continue  # other tools' YAML may have tags, and rules of its own
            ignored = self._ignore | ignored_by(document)
            found = self._findings + merge_roles(f for f in self._faults if f[0].id not in ignored)
            findings.append([finding for finding in found if finding.rule not in ignored])
        return Report(merge_documents(findings), len(entries) - not_checked.total(), not_checked)

    def check_object(
        self,
        document: Document,
        unknown: Collection[FieldPath] = (),
        unknown_text: Collection[FieldPath] = (),
    ) -> Manifest | None:
        """Checks an object found inside the current document, and gives the view that rules saw.

        Nothing is demanded of the fields in `unknown`. Those in `unknown_text` are text whose
        value is not known yet. An object with no schema gives None.
        """
        self._findings += document.faults
        shaped = self._shape(document, unknown, unknown_text)
        if shaped is None:
            if not {("apiVersion",), ("kind",)} & {*unknown, *unknown_text}:
                self._check_identity(document)
            return None
        self._judge(shaped)
        return shaped.manifest

    def apply(self, on: str, subject: object) -> None:
        """Runs the rules that were declared with this `on`."""
        self._faults += apply_rules(on, subject)

    def report(self, findings: Iterable[Finding]) -> None:
        self._findings += findings

    def _shape(
        self,
        document: Document,
        unknown: Collection[FieldPath] = (),
        unknown_text: Collection[FieldPath] = (),
    ) -> _Shaped | None:
        schema = schema_for(document.api_version, document.kind, self.release)
        if schema is None:
            return None
        faults, spoilt, strays = schema_faults(schema, document, unknown, unknown_text)
        manifest = (Job if schema.is_tfjob else Manifest)(document, self.neighbours)
        manifest.raw = masked(document.data, [*unknown, *unknown_text, *spoilt], strays)
        return _Shaped(schema, manifest, faults)

    def _judge(self, shaped: _Shaped) -> None:
        faults = shaped.faults + apply_rules("Manifest", shaped.manifest)
        for definition, subject in subjects(shaped.schema, shaped.manifest):
            faults += apply_rules(definition, subject)
        ignored = ignored_by(shaped.manifest.document)
        self._faults += [(rule, fault) for rule, fault in faults if rule.id not in ignored]

    def _check_identity(self, document: Document) -> bool:
        if found := identity_fault(document, self.release):
            self._faults.append(found)
        return found is not None

    def _check_host(self, document: Document) -> bool:
        if not _may_embed(document):
            return False
        return bool(import_module("tfgen.checks.embedded").check_host(document, self))


def _may_embed(document: Document) -> bool:
    """A quick test, which spares most runs the import of the rules for pipelines."""
    if document.kind == "ConfigMap":  # Katib keeps trial templates in them
        return "kubeflow.org/" in str(dig(document.data, "data"))
    return document.kind != "TFJob" and document.api_version.startswith(_GROUPS_THAT_EMBED)


def ignored_by(document: Document) -> set[str]:
    """The rules that the object's annotation silences."""
    text = dig(document.data, "metadata", "annotations", IGNORE_ANNOTATION)
    return set(text.replace(",", " ").split()) if isinstance(text, str) else set()


def _flattened(documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, with each List replaced by its items."""
    for document in documents:
        if parts := document.list_items():
            parts[0].faults = document.faults
            yield from _flattened(parts)
        else:
            yield document
