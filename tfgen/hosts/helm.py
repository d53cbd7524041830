"""The Helm post-renderer."""

import re
import textwrap
from collections.abc import Sequence

from tfgen.build.expansion import expand, unused_overlays
from tfgen.build.inputs import followed
from tfgen.build.overlays import read_overlay
from tfgen.documents import Document, Source, StrPath, dig, parse, to_yaml
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding
from tfgen.hosts.stream import finished, holds_tfjob, joined, on_its_own
from tfgen.jobfile import Overlay, is_overlay
from tfgen.render.hashes import annotated

# Helm 4 says which template made an object with the annotation, and Helm 3 with the comment.
_TEMPLATE_ANNOTATION = "postrenderer.helm.sh/postrender-filename"
_TEMPLATE_COMMENT = re.compile(r"^# Source: .*\n", re.MULTILINE)


def post_render(
    stdin: Source,
    overlays: Sequence[StrPath] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    api: str = "tfjob",
) -> tuple[str, list[Finding]]:
    """The chart's manifests and the warnings. What tfgen leaves alone keeps its very text."""
    chart = {each.source: each for each in _documents(stdin)}
    own = [each for one in chart.values() if is_overlay(one) for each in followed(one, root)]
    applied = [
        *map(Overlay, own),
        *(each for name in overlays for each in read_overlay(name, root)),
    ]
    given = [each for each in chart.values() if not is_overlay(each)]
    expanded = expand(given, overlays=applied, settings=settings, root=root)

    def original(document: Document) -> WrittenDocument | None:
        return chart.get(document.source) if document.source else None

    def is_judged(document: Document) -> bool:
        before = original(document)
        return not before or before.data != document.data or holds_tfjob(document)

    unused = unused_overlays(applied, [*given, *expanded])
    results, findings = finished(expanded, is_judged, unused, api)
    return joined(_text(each, original(each)) for each in results), findings


def as_refused_document(report: str) -> str:
    """A document that is no object. Helm 4 hides stderr, but fails on this and quotes it whole."""
    return "|\n" + textwrap.indent(f"tfgen refused this release:\n\n{report}", "  ")


def _documents(stdin: Source) -> list[WrittenDocument]:
    """Each with the comments above it."""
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
