"""Carries the changes made to documents over to the text that they were read from."""

from collections.abc import Sequence

from tfgen.documents.editor import rewrite
from tfgen.documents.editor.draft import Draft
from tfgen.documents.editor.results import reads_as, with_json_escapes
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding
from tfgen.migrate.rules import NOT_EDITABLE


def edited_text(drafts: Sequence[tuple[WrittenDocument, Draft]]) -> tuple[str, list[Finding]]:
    """The whole text that holds the documents, with only the changed ones edited."""
    source = drafts[0][0].source.text if drafts else ""
    faults: list[Finding] = []
    pieces, position = [], 0
    for document, draft in drafts:
        if not draft.is_changed:
            continue
        wanted = draft.result().data
        text = rewrite(document.text, wanted, draft.origin, draft.moved)
        if document.faults:
            faults += document.faults
        elif not reads_as(text, wanted):
            message = "the document's layout is one that cannot be edited in place"
            faults.append(NOT_EDITABLE.at(draft.document.locate(), message))
        pieces += [source[position : document.start], text]
        position = document.end
    return with_json_escapes("".join([*pieces, source[position:]])), faults
