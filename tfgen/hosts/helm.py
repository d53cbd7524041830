"""The Helm post-renderer."""

import re
import textwrap
from collections.abc import Sequence

from tfgen.build import Host, Inputs, build
from tfgen.build.reading import Reader
from tfgen.documents import Document, Source, StrPath, dig, parse, to_yaml
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding
from tfgen.hosts.stream import joined, on_its_own
from tfgen.patch.reach import embedded_kinds
from tfgen.render.hashes import annotated
from tfgen.workloads.kinds import is_operator_job

# Helm 4 says which template made an object with the annotation, and Helm 3 with the comment.
_TEMPLATE_ANNOTATION = "postrenderer.helm.sh/postrender-filename"
_TEMPLATE_COMMENT = re.compile(r"^# Source: .*\n", re.MULTILINE)


def post_render(
    stdin: Source,
    overlays: Sequence[StrPath] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    api: str | None = None,
) -> tuple[str, list[Finding]]:
    """The chart's manifests and the warnings. An unchanged object keeps its exact text."""
    chart = _Chart(_documents(stdin))
    inputs = Inputs.of(chart.originals.values(), overlays, settings, Reader(root))
    result = build(inputs, api=api, host=chart)
    texts = (_text(each, chart.originals.get(each.source)) for each in result.documents)
    return joined(texts), result.findings


class _Chart(Host):
    """tfgen checks the jobs, and what it has made or changed. The rest is the chart's business."""

    def __init__(self, documents: Sequence[WrittenDocument]) -> None:
        self.originals: dict[Source | None, WrittenDocument] = {d.source: d for d in documents}

    def is_checked(self, document: Document) -> bool:
        original = self.originals.get(document.source)
        return not original or original.data != document.data or _holds_job(document)


def _holds_job(document: Document) -> bool:
    """A training job or a runtime, or an object that embeds a job, such as a workflow."""
    is_newer = document.api_version.startswith(("jobset.x-k8s.io/", "trainer.kubeflow.org/"))
    return is_newer or is_operator_job(document.data) or bool(embedded_kinds(document))


def as_refused_document(report: str) -> str:
    """A document that is no object. Helm 4 hides stderr, but fails on this and quotes it whole."""
    return "|\n" + textwrap.indent(f"tfgen refused this release:\n\n{report}", "  ")


def _documents(stdin: Source) -> list[WrittenDocument]:
    """The chart's documents, each with the comments above it."""
    documents, start = [], 0
    for each in parse(stdin):
        text = stdin.text[start : each.end]
        start = each.end
        documents.append(on_its_own(text, each.data))
    return documents


def _text(document: Document, original: WrittenDocument | None) -> str:
    if original is None:
        return to_yaml([document.data])
    if document is original or document.data == original.data:
        return original.source.text
    template = dig(original.data, "metadata", "annotations", _TEMPLATE_ANNOTATION)
    comments = _TEMPLATE_COMMENT.findall(original.source.text)
    data = annotated(document.data, {_TEMPLATE_ANNOTATION: template} if template else {})
    return "".join(comments[-1:]) + to_yaml([data])
