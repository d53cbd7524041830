"""What the plugins share: objects arrive from a host, and only tfgen's own are judged."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from tfgen.checks import Policy, check
from tfgen.conversion import convert
from tfgen.documents import Document, Source, dig, parse
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, in_order, raise_on_errors
from tfgen.patch.families import is_tfjob


def on_its_own(text: str, data: object) -> WrittenDocument:
    """One object of a host's stream, where line numbers would mean nothing to the user."""
    name = f"<{dig(data, 'kind')} {dig(data, 'metadata', 'name')}>".replace("/", "-")
    return parse(Source(name, text))[0]


def joined(texts: Iterable[str]) -> str:
    """YAML documents as one stream."""
    ended = (text if text.endswith("\n") else f"{text}\n" for text in texts)
    return "".join(text if re.match(r"---\s", text) else f"---\n{text}" for text in ended)


def holds_tfjob(document: Document) -> bool:
    """A TFJob, or an object that may embed one, such as a workflow."""
    is_host = document.api_version.startswith(("argoproj.io/", "kubeflow.org/"))
    return is_tfjob(document) or (is_host and "TFJob" in str(document.data))


def finished(
    documents: Sequence[Document],
    is_judged: Callable[[Document], bool],
    findings: Iterable[Finding] = (),
    api: str = "tfjob",
    ignore: Collection[str] = (),
) -> tuple[list[Document], list[Finding]]:
    """The documents in that API, and the warnings. Raises InputError.

    The documents that are not judged are only seen by the rules about references.
    """
    context = [each for each in documents if not is_judged(each)]
    report = check(filter(is_judged, documents), Policy(ignore=ignore), context)
    found = [*findings, *report.findings]
    raise_on_errors(found)
    converted, notes = convert(documents, api)
    raise_on_errors(found + notes)
    return converted, in_order(found + notes)
