"""Carries the changes made to documents over to the text that they were read from."""

import json
import re
from collections.abc import Sequence

from tfgen.documents import Source, parse
from tfgen.documents.editor import rewrite
from tfgen.documents.reader import looks_like_json
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, InputError
from tfgen.migrate.draft import Draft
from tfgen.migrate.rules import NOT_EDITABLE

# The reader spells some of JSON's characters in this way, which only YAML knows.
_YAML_ESCAPE = re.compile(r"\\\\|\\U([0-9a-f]{8})")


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


def reads_as(text: str, *wanted: object) -> bool:
    """Whether the text holds just these documents, with no duplicate key."""
    try:
        documents = parse(Source("", text))
    except InputError:
        return False
    return tuple(each.data for each in documents if not each.faults) == wanted


def with_json_escapes(text: str) -> str:
    if not looks_like_json(text):
        return text
    return _YAML_ESCAPE.sub(
        lambda match: json.dumps(chr(int(match[1], 16)))[1:-1] if match[1] else match[0], text
    )
