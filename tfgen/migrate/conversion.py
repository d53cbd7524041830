"""Writes the jobs of a migrated text in another API."""

from collections.abc import Sequence
from itertools import groupby

from tfgen.conversion import APIS, IsEnforced, convert
from tfgen.documents import Object, to_json, to_yaml
from tfgen.documents.editor.comments import comments_in
from tfgen.documents.editor.nodes import column_of, read_nodes
from tfgen.documents.editor.results import with_json_escapes
from tfgen.documents.editor.style import Style
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding

OTHER_APIS = tuple(api for api in APIS if api != "tfjob")


def converted_text(
    documents: Sequence[WrittenDocument], api: str, is_enforced: IsEnforced
) -> tuple[str, list[Finding]]:
    """The text that holds the documents. A converted one is written anew, with its comments."""
    results, findings = convert(documents, api, is_enforced)
    text, pieces, position = documents[0].source.text, [], 0
    # What one document became has that document's place.
    groups = [list(group) for _, group in groupby(results, key=lambda each: each.locate())]
    for document, group in zip(documents, groups, strict=True):
        if group != [document]:
            new = _replaced(document, [each.data for each in group])
            pieces += [text[position : document.start], new]
            position = document.end
    return with_json_escapes("".join([*pieces, text[position:]])), findings


def _replaced(document: WrittenDocument, objects: list[Object]) -> str:
    text = document.text.replace("\r\n", "\n")
    root = read_nodes(text)
    if comments := comments_in(text, root):
        from tfgen.migrate.comments import with_comments

        new = with_comments(document.data, objects, comments)
    else:
        new = to_json(objects) if Style(text, root).is_json else to_yaml(objects)
    above = text[: root.start] + ("\n" if column_of(text, root.start) else "")
    text = above + new.removesuffix("\n") + text[root.end :]
    return text.replace("\n", "\r\n") if "\r\n" in document.text else text
