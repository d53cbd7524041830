"""Names in a workflow or an experiment that YAML reads as booleans or numbers, such as `n`."""

import copy
import json
from collections.abc import Iterator
from typing import Any

from tfgen.documents import Document, dig
from tfgen.findings import FieldPath

_NAME_FIELDS = ("name", "entrypoint", "onExit", "template", "reference")
# What these hold has a schema of its own, or none.
_OPAQUE = ("trialSpec", "withItems", "plugin", "value", "default", "volumeClaimTemplates")


def mistyped_names(document: Document) -> dict[FieldPath, str]:
    """Each such name as it was typed, by its path."""
    paths = list(_paths(dig(document.data, "spec"), ("spec",)))
    typed = document.as_typed() if paths else None
    names = {path: dig(typed, *path) for path in paths}
    return {path: str(n) if isinstance(n, str) else json.dumps(n) for path, n in names.items()}


def with_names_as_text(document: Document) -> Document:
    """The document as it was meant, so that a reference to such a name is not reported too."""
    if not (names := mistyped_names(document)):
        return document
    data = copy.deepcopy(document.data)
    for path, name in names.items():
        dig(data, *path[:-1])[path[-1]] = name
    return document.with_data(data)


def _paths(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _paths(item, (*path, index))
    for key, item in value.items() if isinstance(value, dict) else ():
        if key in _NAME_FIELDS and isinstance(item, int | float):
            yield (*path, key)
        elif key not in _OPAQUE:
            yield from _paths(item, (*path, key))
