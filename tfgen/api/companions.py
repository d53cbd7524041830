"""Jobs share claims and accounts, which are written once."""

from collections.abc import Iterable

from tfgen.documents import Document, dig
from tfgen.findings import Finding, declare_rule, raise_on_errors
from tfgen.jobfile.sweep import SWEEP_LABEL
from tfgen.phrases import quoted

CONFLICTING_OBJECTS = declare_rule(
    "conflicting-objects",
    "error",
    reason="Two jobs make an object of one kind and name, so one would overwrite the other.",
    fix="Give them different names, or the same settings.",
)


def written_once(parts: Iterable[Document | list[Document]]) -> list[Document]:
    """Flattens the parts: documents to pass on as they are, and the objects of one job each."""
    documents = []
    seen: dict[tuple[str, ...], Document] = {}
    sweeps = set()
    faults: list[Finding] = []
    for part in parts:
        if isinstance(part, Document):
            documents.append(part)
            continue
        sweep = _sweep_of(part)
        for document in part:
            # What works beside a sweep's jobs, such as a preparation step, comes from its first.
            if sweep in sweeps and document.kind in ("Job", "Deployment"):
                continue
            first = seen.setdefault(identity(document), document)
            if first is document:
                documents.append(document)
            elif first.data != document.data or document.kind == "TFJob":
                faults.append(_conflict(document))
        if sweep:
            sweeps.add(sweep)
    raise_on_errors(faults)
    return documents


def identity(document: Document) -> tuple[str, ...]:
    metadata = dig(document.data, "metadata")
    return document.kind, str(dig(metadata, "namespace") or ""), str(dig(metadata, "name"))


def _sweep_of(objects: list[Document]) -> tuple[str, str] | None:
    for document in objects:
        if name := dig(document.data, "metadata", "labels", SWEEP_LABEL):
            return identity(document)[1], str(name)
    return None


def _conflict(document: Document) -> Finding:
    kind, _, name = identity(document)
    if kind == "TFJob":
        message, fix = f"two jobs are named {quoted(name)}", "Rename one."
        return CONFLICTING_OBJECTS.at(document.locate(("metadata", "name")), message, fix)
    message = f"two jobs make the {kind} {quoted(name)} with different settings"
    return CONFLICTING_OBJECTS.at(document.locate(), message)
