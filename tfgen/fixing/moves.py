"""Moves misplaced fields, with their comments, to the map where they belong."""

from collections import Counter

from tfgen.documents import Document
from tfgen.documents.editor import rewrite
from tfgen.documents.editor.draft import Draft
from tfgen.documents.editor.nodes import Node, read_nodes
from tfgen.documents.editor.results import reads_as
from tfgen.findings import FieldPath, Move
from tfgen.fixing.places import Place, Request
from tfgen.spelling import shared_start


def with_moves(
    text: str, root: Node, places: list[tuple[Place, Request]]
) -> tuple[str, list[Request]]:
    """The text of one document. It stays as it is if an alias would have to be written out."""
    moves = {
        (place.path[:-1], edit.key): (target, request)
        for place, request in places
        if isinstance(edit := request.edit, Move) and (target := _target(place, edit)) is not None
    }
    wanted = Counter((target, key) for (_, key), (target, _) in moves.items())
    # Aliases share one value here, so a move inside an anchor reaches all its uses.
    draft = Draft(Document.of(root.value, ""))
    made = []
    for (source, key), (target, request) in moves.items():
        if wanted[target, key] == 1 and draft.part(*source).has(key):
            for depth, step in enumerate(target):
                if (holder := draft.part(*target[:depth])).get(step) is None:
                    is_beside_key = target[:depth] == source
                    holder.set(str(step), {}, before=key if is_beside_key else None)
            draft.part(*source).move(key, draft.part(*target), key)
            made.append(request)
    if made:
        data = draft.result().data
        new = rewrite(text, data, draft.origin, draft.moved)
        if reads_as(new, data) and _aliases(read_nodes(new)) == _aliases(root):
            return new, made
    return text, []


def _target(place: Place, move: Move) -> FieldPath | None:
    """The path of the new map in this text, if the field can go there.

    The move's paths are those of the checked object, which may be a part of this document or be
    generated from it. So they are followed from the nearest map that holds both places.
    """
    shared = shared_start(move.old, move.new)
    up, down = move.old[shared:], move.new[shared:]
    depth = len(place.path) - 1 - len(up)
    if depth < 0 or _keys(place.path[depth:-1]) != _keys(up):
        return None
    # A field that left or entered an anchor would change the anchor's other uses.
    if any(each.anchor for each in place.holders[depth + 1 :]):
        return None
    is_written = _child(place.parent, move.key) is not None
    if is_written and _has_room(place.holders[depth], (*down, move.key)):
        return (*place.path[:depth], *down)
    return None


def _has_room(node: Node, path: FieldPath) -> bool:
    """Whether a new field can be written at the path. Missing maps can be added, but not items."""
    if child := _child(node, path[0]):
        return len(path) > 1 and not child.anchor and _has_room(child, path[1:])
    is_free = node.value is None or (isinstance(node.value, dict) and path[0] not in node.value)
    return is_free and all(isinstance(step, str) for step in path)


def _keys(path: FieldPath) -> list[str | None]:
    return [step if isinstance(step, str) else None for step in path]


def _child(node: Node, step: str | int) -> Node | None:
    if isinstance(step, int):
        return node.items[step] if step < len(node.items) else None
    return next((value for key, value in node.entries if key.value == step), None)


def _aliases(node: Node) -> int:
    children = node.items or [value for _, value in node.entries]
    return (node.kind == "alias") + sum(map(_aliases, children))
