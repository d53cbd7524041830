"""Makes edits in the text of one file, and changes nothing around them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter

from tfgen.checks.embedded.placeholders import mask_as_numbers
from tfgen.documents import Source, parse
from tfgen.documents.editor.nodes import Node, line_end, read_nodes
from tfgen.documents.editor.results import with_json_escapes
from tfgen.documents.editor.style import Style
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Edit, Finding, InputError, Quote, Rename, Replace
from tfgen.fixing.moves import with_moves
from tfgen.fixing.places import Place, Request, place_at

# What takes the place of `text[start:end]`, and the requests that this meets.
_Splice = tuple[int, int, str, list[Request]]


def fixed_text(source: Source, findings: list[Finding]) -> tuple[str, list[tuple[Finding, Edit]]]:
    """The new text, and the edits that are in it. One that does not fit the text is left out."""
    try:
        documents = parse(source)
    except InputError:
        text, made = _spliced(source.text, _missing_quotes(source, findings))
    else:
        source = documents[0].source if documents else source
        text, made = _fixed_documents(source.text, documents, _requests(source, findings))
        text = with_json_escapes(text)
    return text if made else source.text, [(each.finding, each.edit) for each in made]


def _requests(source: Source, findings: list[Finding]) -> list[Request]:
    """The findings' edits, less those on a line that has changed since the check."""
    last_line = source.locate(len(source.text)).line
    requests = []
    for finding in findings:
        if finding.line <= last_line:
            offset = source.start_of(finding.line) + finding.column - 1
            if source.locate(offset).source_line == finding.source_line:
                requests += [Request(offset, finding, edit) for edit in finding.edits]
    return sorted(requests, key=attrgetter("offset"))


def _missing_quotes(source: Source, findings: list[Finding]) -> Iterator[_Splice]:
    """Quotes values in a text that does not parse, finding each by its finding's position."""
    for request in _requests(source, findings):
        if isinstance(request.edit, Quote):
            word = str(request.edit.value)
            start = source.text.rfind(word, 0, request.offset + len(word))
            yield start, start + len(word), f'"{word}"', [request]


def _fixed_documents(
    text: str, documents: list[WrittenDocument], requests: list[Request]
) -> tuple[str, list[Request]]:
    offsets = [each.offset for each in requests]
    splices: list[_Splice] = []
    for document in documents:
        own = requests[bisect_left(offsets, document.start) : bisect_left(offsets, document.end)]
        if own and not document.faults:
            shifted = [each.counted_from(document.start) for each in own]
            splices.append((document.start, document.end, *_fixed_document(document.text, shifted)))
    return _spliced(text, splices)


def _fixed_document(text: str, requests: list[Request]) -> tuple[str, list[Request]]:
    """Names and values come first, since a field may have to move to a key that is misspelt."""
    root = read_nodes(text)
    places = [(place, each) for each in requests if (place := place_at(root, each.offset))]
    style = Style(text, root)
    splices = [*_renames(text, places, style), *_values(text, places, style)]
    splices += _embedded_manifests(text, places)
    return _spliced(text, splices) if splices else with_moves(text, root, places)


def _renames(text: str, places: list[tuple[Place, Request]], style: Style) -> Iterator[_Splice]:
    renames = {
        place.key.start: (place, place.key, edit, request)
        for place, request in places
        if isinstance(edit := request.edit, Rename) and place.key and place.key.value == edit.old
    }
    wanted = Counter((place.parent.start, edit.new) for place, _, edit, _ in renames.values())
    for place, key, edit, request in renames.values():
        is_free = edit.new not in place.parent.value and wanted[place.parent.start, edit.new] == 1
        if is_free and not key.anchor:
            new = style.in_place_of(text[key.start : key.end], edit.new, place.parent.is_flow)
            yield key.start, key.end, new, [request]


def _values(text: str, places: list[tuple[Place, Request]], style: Style) -> Iterator[_Splice]:
    """A value with an anchor stays, since it may be right where its aliases stand."""
    for place, request in places:
        node, edit = place.value, request.edit
        written = text[node.start : node.end]
        if node.kind != "scalar" or node.anchor or written[:1] in "!|>":
            continue
        if isinstance(edit, Quote) and node.value == edit.value:
            yield node.start, node.end, f'"{written}"', [request._replace(edit=Quote(written))]
        elif isinstance(edit, Replace) and node.value == edit.old:
            new = style.in_place_of(written, edit.new, place.parent.is_flow)
            yield node.start, node.end, new, [request]


def _embedded_manifests(text: str, places: list[tuple[Place, Request]]) -> Iterator[_Splice]:
    """The lines of a `|` block are YAML as they stand, once their placeholders are masked."""
    blocks: dict[int, tuple[Node, list[Request]]] = {}
    for place, request in places:
        node = place.value
        if node.start < request.offset and re.compile(r"(&\S+\s+)?\|").match(text, node.start):
            blocks.setdefault(node.start, (node, []))[1].append(request)
    for node, requests in blocks.values():
        start = line_end(text, node.start) + 1
        masked = mask_as_numbers(written := text[start : node.end])
        if len(masked.text) != len(written) or masked.restore(masked.text) != written:
            continue
        try:
            documents = parse(Source("", masked.text))
        except InputError:
            continue
        inner = [each.counted_from(start) for each in requests]
        new, made = _fixed_documents(masked.text, documents, inner)
        if made:
            yield start, node.end, masked.restore(new), made


def _spliced(text: str, splices: Iterable[_Splice]) -> tuple[str, list[Request]]:
    """Of two splices that overlap, the first is made."""
    pieces, made, position = [], [], 0
    for start, end, new, requests in sorted(splices, key=lambda splice: splice[0]):
        if start >= position:
            pieces += [text[position:start], new]
            made += requests
            position = end
    return "".join([*pieces, text[position:]]), made
