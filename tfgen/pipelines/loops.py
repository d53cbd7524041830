"""Turns many similar objects into one template, and the list of values that differ.

`{"args": ["--rate=0.1"]}` and `{"args": ["--rate=0.2"]}` become `{"args": ["--rate=<value_1>"]}`
and the items `{"value_1": "0.1"}` and `{"value_1": "0.2"}`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from tfgen.documents import Object
from tfgen.pipelines.placeholders import Integer, ItemField, Text, Variable
from tfgen.workloads.sweeps import sweep_id, swept_values

# An item holds only characters that no host escapes or expands. Any other stays in the template,
# as does what follows a brace, because `{` before `{{item}}` would confuse Argo.
_SAFE = r"\w ./:=,@+-"
_FIXED_TEXT = re.compile(rf"(\{{[{_SAFE}]*|[^{_SAFE}])")

Shape = tuple[Any, ...]


class Folded(NamedTuple):
    template: Any
    items: list[Object]
    # For each item, the position of the object that it stands for.
    positions: list[int]


class _Unlike(Exception):
    """The values cannot share a template. Those with equal `shapes` may."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.shapes = shapes


def item_labels(job: Object) -> Object:
    """The names that a job's item should use, with the values that they stand for."""
    values = swept_values(job)
    return values | {"id": sweep_id(values)}


def fold(values: Sequence[Any], labels: Sequence[Mapping[str, Any]]) -> list[Folded]:
    """One template for each shape. A field that equals one of the `labels` is named after it."""
    done, waiting = [], [list(range(len(values)))]
    while waiting:
        positions = waiting.pop()
        folder = _Folder([labels[each] for each in positions])
        try:
            template = folder.merged([values[each] for each in positions])
        except _Unlike as unlike:
            groups = defaultdict(list)
            for shape, position in zip(unlike.shapes, positions, strict=True):
                groups[shape].append(position)
            waiting += groups.values()
        else:
            done.append(Folded(template, folder.items(), positions))
    return sorted(done, key=lambda each: each.positions)


class _Folder:
    """A column is the value at one place in each of the objects."""

    def __init__(self, labels: list[Mapping[str, Any]]) -> None:
        self._count = len(labels)
        self._labelled = {
            tuple(str(each.get(key)) for each in labels): re.sub("[^a-z0-9]+", "_", key.lower())
            for key in labels[0]
        }
        self._fields: dict[tuple[Any, ...], str] = {}

    def items(self) -> list[Object]:
        fields = self._fields.items()
        return [{name: column[row] for column, name in fields} for row in range(self._count)]

    def merged(self, column: Sequence[Any]) -> Any:
        first = column[0]
        if column.count(first) == len(column):
            return first
        shapes = list(map(_shape, column))
        if shapes.count(shapes[0]) < len(shapes):
            raise _Unlike(shapes)
        if isinstance(first, dict):
            return {key: self.merged([each[key] for each in column]) for key in first}
        if isinstance(first, list):
            return [self.merged(each) for each in zip(*column, strict=True)]
        if isinstance(first, int):
            return Integer(self._field(tuple(column)))
        columns = zip(*map(_pieces, column), strict=True)
        return Text(tuple(part for each in columns for part in self._text(each) if part))

    def _text(self, column: tuple[Any, ...]) -> list[str | Variable]:
        """The words that all start and end with stay in the template."""
        if column.count(column[0]) == len(column):
            return [column[0]]
        start = _common_start(column)
        rests = [each[len(start) :] for each in column]
        end = _common_start([each[::-1] for each in rests])[::-1]
        return [start, self._field(tuple(each.removesuffix(end) for each in rests)), end]

    def _field(self, column: tuple[Any, ...]) -> ItemField:
        if column not in self._fields:
            name = self._labelled.get(tuple(map(str, column)), "value")[:40].strip("_")
            if name == "value" or name in self._fields.values():
                name = f"{name}_{len(self._fields) + 1}"
            self._fields[column] = name
        return ItemField(self._fields[column])


def _common_start(texts: Sequence[str]) -> str:
    """Up to the last whole word."""
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return re.sub(r"(?<![\w.])[\w.]+\Z", "", "".join(first for first, _ in pairs))


def _shape(value: Any) -> Shape:
    """Equal for values that can share a template, as far as their top level shows."""
    if isinstance(value, dict):
        return dict, *value
    if isinstance(value, list):
        return list, len(value)
    if isinstance(value, str | Text):
        return str, *_pieces(value)[1::2]
    return (int,) if type(value) is int and value >= 0 else (type(value), value)


def _pieces(text: str | Text) -> list[str | Variable]:
    """In turn, text that an item may hold, and what must stay in the template."""
    if isinstance(text, str):
        return list(_FIXED_TEXT.split(text))
    pieces: list[Any] = [""]
    for part in text.parts:
        first, *others = _FIXED_TEXT.split(part) if isinstance(part, str) else ["", part, ""]
        pieces[-1] += first
        pieces += others
    return pieces
