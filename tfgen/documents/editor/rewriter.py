"""Walks a document's text beside the data that it should hold, and rewrites where they differ.

The walk is in reading order, so each anchor's new value is known before its aliases. An alias or
a merge key stays if it still gives the wanted value, and is written out if it does not.
"""

import re
from collections.abc import Callable
from typing import Any

from tfgen.documents.editor.layout import (
    FlowLayout,
    Piece,
    comment_beside,
    comments_as_lines,
    dash_of,
    joined,
    lines_above,
)
from tfgen.documents.editor.nodes import (
    MERGE_KEY,
    Node,
    column_of,
    line_end,
    merged_maps,
    read_nodes,
)
from tfgen.documents.editor.style import Style, shifted
from tfgen.findings import FieldPath

# From a field's path in the new data to the path that it had in the text.
Origin = Callable[[FieldPath], FieldPath]


def rewrite(text: str, wanted: Any, origin: Origin, moved: frozenset[FieldPath]) -> str:
    """The text of one document, changed to hold `wanted`.

    `moved` has the old paths of the fields that went to another map; their comments go along.
    """
    newline = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
    text = re.sub(r"\r\n?", "\n", text)
    root = read_nodes(text)
    body = _Rewriter(text, root, origin, moved).edited(root, wanted, (), root.is_flow)
    assert body is not None
    return (text[: root.start] + body + text[root.end :]).replace("\n", newline)


class _Rewriter:
    def __init__(self, text: str, root: Node, origin: Origin, moved: frozenset[FieldPath]) -> None:
        self._text = text
        self._root = root
        self._origin = origin
        self._moved = moved
        self._style = Style(text, root)
        self._anchors: dict[str, Any] = {}

    def edited(self, node: Node, wanted: Any, path: FieldPath, in_flow: bool) -> str | None:
        """The node's new text, or None if it has to be written afresh."""
        written = self._text[node.start : node.end]
        if node.kind == "alias":
            return written if self._anchors.get(node.anchor or "", ...) == wanted else None
        text = None
        if node.value == wanted and node.is_self_contained:
            text = written
        elif node.kind == "scalar":
            if written and not isinstance(wanted, dict | list):
                is_same = node.value == wanted
                text = written if is_same else self._style.in_place_of(written, wanted, in_flow)
        elif isinstance(wanted, dict) and node.kind == "map" and (wanted or node.is_flow):
            text = (self._flow_map if node.is_flow else self._block_map)(node, wanted, path)
        elif isinstance(wanted, dict | list) and node.kind == "list":
            text = self._list(node, wanted, path)
        if text is not None and node.anchor:
            self._anchors[node.anchor] = wanted
        return text

    def _plan(
        self, node: Node, wanted: dict[str, Any], path: FieldPath
    ) -> list[tuple[int | None, str | None]]:
        """The map's entries in order: where each stood, and its key if it stays."""
        parent = self._origin(path)
        origins = {name: self._origin((*path, name)) for name in wanted}
        new_names = {old[-1]: name for name, old in origins.items() if old[:-1] == parent}
        plan: list[tuple[int | None, str | None]] = []
        inherited: dict[str, Any] = {}
        for index, (key, value) in enumerate(node.entries):
            if key.value == MERGE_KEY and key.value not in wanted:
                offered = self._offered_by(value)
                stays = offered is not None and offered.keys() <= wanted.keys()
                inherited = offered if offered and stays else {}
                plan.append((index, MERGE_KEY if stays else None))
            else:
                plan.append((index, new_names.get(key.value)))
        position = int(bool(plan) and plan[0][1] == MERGE_KEY)
        for name, value in wanted.items():
            names = [each for _, each in plan]
            if name in names:
                position = names.index(name) + 1
            elif inherited.get(name, ...) != value:
                plan.insert(position, (None, name))
                position += 1
        return plan

    def _offered_by(self, merge: Node) -> dict[str, Any] | None:
        """The fields that a merge key now brings; None if one of its anchors is gone."""
        maps = [
            self._anchors.get(each.anchor or "") if each.kind == "alias" else each.value
            for each in merge.items or [merge]
        ]
        present = [each for each in maps if isinstance(each, dict)]
        return merged_maps(present) if len(present) == len(maps) else None

    def _key(self, key: Node, name: str, in_flow: bool) -> str:
        written = self._text[key.start : key.end]
        return written if key.value == name else self._style.in_place_of(written, name, in_flow)

    def _merge_entry(self, key: Node, value: Node, end: int) -> str:
        if value.kind == "map" and value.anchor:
            self._anchors[value.anchor] = value.value
        return self._text[key.start : end]

    def _block_map(self, node: Node, wanted: dict[str, Any], path: FieldPath) -> str:
        text, column = self._text, column_of(self._text, node.start)
        pieces = []
        for index, name in self._plan(node, wanted, path):
            if index is None:
                assert name is not None
                pieces.append(self._new_entry(name, wanted[name], (*path, name), column))
                continue
            key, value = node.entries[index]
            piece = Piece("", lines_above(text, node, index))
            if name is None and (*self._origin(path), key.value) in self._moved:
                piece.above = [line for line in piece.above if not line.strip()]
            elif name is None:
                piece.above += comments_as_lines(comment_beside(text, key, value), column)
            elif name in wanted:
                rest = self._after_key(key, value, wanted[name], (*path, name))
                piece.body = self._key(key, name, False) + rest
            else:
                piece.body = self._merge_entry(key, value, line_end(text, value.end))
            pieces.append(piece)
        return joined(pieces, column)

    def _after_key(self, key: Node, value: Node, wanted: Any, path: FieldPath) -> str:
        text, column = self._text, column_of(self._text, key.start)
        edited = self.edited(value, wanted, path, False)
        if edited is None:
            first, newline, rest = shifted(self._style.after_key(wanted), column).partition("\n")
            return ":" + first + comment_beside(text, key, value) + newline + rest
        lead = text[key.end : value.start]
        if value.is_block and isinstance(wanted, dict) and column_of(text, value.start) == column:
            # A list may stand flush with its key, but the map that it became may not.
            return shifted(lead + edited, len(self._style.step))
        return lead + edited + text[value.end : line_end(text, value.end)]

    def _new_entry(self, name: str, wanted: Any, path: FieldPath, column: int) -> Piece:
        """An entry that this map lacked. One that comes from elsewhere keeps its text."""
        text, label = self._text, self._style.scalar(name, False)
        fresh = ":" + shifted(self._style.after_key(wanted), column)
        if self._origin(path) in self._moved and (found := self._find(self._origin(path))):
            parent, index = found
            key, value = parent.entries[index]
            above = [line.strip() for line in lines_above(text, parent, index) if line.strip()]
            if value.is_self_contained:
                rest = self._after_key(key, value, wanted, path)
                fresh = shifted(rest, column - column_of(text, key.start))
            elif "\n" not in fresh:
                fresh += comment_beside(text, key, value)
            return Piece(label + fresh, [" " * column + line for line in above])
        if isinstance(wanted, dict) and wanted:
            inner = column + len(self._style.step)
            pieces = [self._new_entry(k, item, (*path, k), inner) for k, item in wanted.items()]
            fresh = ":\n" + " " * inner + joined(pieces, inner)
        return Piece(label + fresh)

    def _find(self, path: FieldPath) -> tuple[Node, int] | None:
        """The block map in which the field is written, and its position there."""
        parent, node, index = self._root, self._root, 0
        for step in path:
            keys: list[Any] = [key.value for key, _ in node.entries] or [*range(len(node.items))]
            if step not in keys:
                return None
            parent, index = node, keys.index(step)
            node = node.entries[index][1] if node.entries else node.items[index]
        return (parent, index) if parent.entries and parent.is_block else None

    def _flow_map(self, node: Node, wanted: dict[str, Any], path: FieldPath) -> str:
        layout = FlowLayout(self._text, node)
        members: list[tuple[int | None, str]] = []
        for index, name in self._plan(node, wanted, path):
            if name is None:
                continue
            if index is None:
                value_text = self._style.flow(wanted[name], layout.indentation)
                members.append((index, f"{self._style.scalar(name, True)}: {value_text}"))
                continue
            key, value = node.entries[index]
            if name not in wanted:
                members.append((index, self._merge_entry(key, value, value.end)))
                continue
            edited = self.edited(value, wanted[name], (*path, name), True)
            rest = (
                ": " + self._style.flow(wanted[name], layout.indentation)
                if edited is None
                else self._text[key.end : value.start] + edited
            )
            members.append((index, self._key(key, name, True) + rest))
        return layout.joined(members, "{}")

    def _list(self, node: Node, wanted: Any, path: FieldPath) -> str | None:
        """A list that stays one and may grow, or that becomes a map of its items."""
        steps = list(wanted) if isinstance(wanted, dict) else list(range(len(wanted)))
        sources = [self._origin((*path, step))[-1] for step in steps]
        members = [
            (step, source if isinstance(source, int) and source < len(node.items) else None)
            for step, source in zip(steps, sources, strict=True)
        ]
        if not members or (isinstance(wanted, dict) and any(i is None for _, i in members)):
            return None
        if node.is_flow:
            return self._flow_items(node, wanted, path, members)
        column = column_of(self._text, node.start)
        pieces = [
            Piece(shifted(self._style.block([wanted[step]]), column))
            if index is None
            else self._block_item(node, index, wanted[step], (*path, step))
            for step, index in members
        ]
        return joined(pieces, column)

    def _block_item(self, node: Node, index: int, wanted: Any, path: FieldPath) -> Piece:
        text, item, step = self._text, node.items[index], path[-1]
        dash, column = dash_of(text, node, index), column_of(text, node.start)
        label = "-" if isinstance(step, int) else self._style.scalar(step, False) + ":"
        lead = text[dash + 1 : item.start]
        edited = self.edited(item, wanted, path, False)
        if edited is None:
            body = (
                shifted(self._style.block([wanted] if label == "-" else {step: wanted}), column)
                + (text[item.end : line_end(text, item.end)])
            )
        else:
            if label != "-" and item.is_block and "\n" not in lead:
                lead = "\n" + " " * column_of(text, item.start)
            elif label != "-":
                lead = re.sub(r"\A +\n", "\n", lead)
            body = label + lead + edited + text[item.end : line_end(text, item.end)]
        return Piece(body, lines_above(text, node, index))

    def _flow_items(
        self, node: Node, wanted: Any, path: FieldPath, members: list[tuple[Any, int | None]]
    ) -> str:
        layout = FlowLayout(self._text, node)
        texts = []
        for step, index in members:
            edited = None
            if index is not None:
                edited = self.edited(node.items[index], wanted[step], (*path, step), True)
            label = "" if isinstance(step, int) else self._style.scalar(step, True) + ": "
            fresh = self._style.flow(wanted[step], layout.indentation)
            texts.append((index, label + (fresh if edited is None else edited)))
        return layout.joined(texts, "{}" if isinstance(wanted, dict) else "[]")
