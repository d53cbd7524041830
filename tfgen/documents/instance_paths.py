"""The field that a JSON Schema error is about."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tfgen.documents.document import dig
from tfgen.findings import FieldPath


def path_of_error(error: Any, data: Any) -> FieldPath:
    """The validator leaves out an empty key, and gives one that looks like a number as a number."""
    paths = list(_paths(data, error.instance_path))
    if len(paths) == 1:
        return paths[0]
    # By their text, since NaN does not equal itself.
    return next(
        (path for path in paths if repr(dig(data, *path)) == repr(error.instance)), paths[0]
    )


def _paths(value: Any, steps: Sequence[str | int]) -> Iterator[FieldPath]:
    if not steps:
        yield ()
    for key in _keys(value, steps[0]) if steps else ():
        yield from ((key, *rest) for rest in _paths(value[key], steps[1:]))
    if isinstance(value, dict) and "" in value and not (steps and steps[0] == ""):
        yield from (("", *rest) for rest in _paths(value[""], steps))


def _keys(value: Any, step: str | int) -> list[str | int]:
    if isinstance(value, list):
        return [step] if isinstance(step, int) and step < len(value) else []
    if not isinstance(value, dict):
        return []
    if isinstance(step, int):
        return [key for key in value if re.fullmatch(rf"\+?0*{step}", key)]
    return [step] if step in value else []
