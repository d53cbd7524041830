"""Writes the TFJobs of a migrated text in another API."""

from itertools import groupby

from tfgen.conversion import APIS, convert
from tfgen.documents import Object, Source, parse, to_json, to_yaml
from tfgen.documents.editor.nodes import column_of, read_nodes
from tfgen.documents.editor.style import Style
from tfgen.findings import Finding
from tfgen.migrate.text import with_json_escapes

OTHER_APIS = tuple(api for api in APIS if api != "tfjob")


def converted_text(source: Source, api: str) -> tuple[str, list[Finding]]:
    """A converted document is written anew, under the comments that stood above it."""
    documents = parse(source)
    results, findings = convert(documents, api)
    text = documents[0].source.text
    # What one document became has that document's place.
    groups = [list(group) for _, group in groupby(results, key=lambda each: each.locate())]
    for document, group in reversed(list(zip(documents, groups, strict=True))):
        if group != [document]:
            new = _replaced(document.text, [each.data for each in group])
            text = text[: document.start] + new + text[document.end :]
    return with_json_escapes(text), findings


def _replaced(written: str, objects: list[Object]) -> str:
    text = written.replace("\r\n", "\n")
    root = read_nodes(text)
    new = to_json(objects) if Style(text, root).is_json else to_yaml(objects)
    above = text[: root.start] + ("\n" if column_of(text, root.start) else "")
    text = above + new.removesuffix("\n") + text[root.end :]
    return text.replace("\n", "\r\n") if "\r\n" in written else text
