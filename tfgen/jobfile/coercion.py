"""Gives each scalar the type that its field wants, so that text stays as it was typed."""

import json
import math
import re
from typing import Any

from tfgen.documents import Object, Plain
from tfgen.documents.scalars import resolve
from tfgen.jobfile.schema import child_of, types_of

# In a pod template, everything under these keys is text.
_KUBERNETES_TEXT = {
    *("annotations", "labels", "matchLabels", "nodeSelector", "volumeAttributes"),
    *("args", "command", "image", "key", "name", "subPath", "value", "values"),
    *("limits", "requests", "sizeLimit", "hostname", "subdomain", "path", "prefix", "server"),
}
_KUBERNETES_TEXT_ENDINGS = ("Name", "Path", "Dir")


def coerced(value: Any, schema: Object) -> Any:
    """What cannot be coerced is left for validation to report."""
    if schema.get("x-kubernetes"):
        return _kubernetes(value)
    if isinstance(value, dict):
        return {key: coerced(item, child_of(schema, key)) for key, item in value.items()}
    if isinstance(value, list):
        items = child_of(schema, 0)
        return [coerced(item, items) for item in value]
    return None if value is None else _scalar(as_text(value), schema)


def as_text(value: Any) -> Any:
    """Scalars as plain text, at any depth."""
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_text(item) for item in value]
    if value is None:
        return None
    return str(value) if isinstance(value, str) else json.dumps(value)


def _scalar(text: str, schema: Object) -> Any:
    types = types_of(schema)
    if "integer" in types and re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    if "boolean" in types and isinstance(meaning := resolve(text), bool):
        return meaning
    return next((word for word in schema.get("enum", ()) if _fold(word) == _fold(text)), text)


def _fold(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "")


def _holds_text(key: str, value: Any) -> bool:
    is_scalar = not isinstance(value, dict | list)
    return key in _KUBERNETES_TEXT or (is_scalar and key.endswith(_KUBERNETES_TEXT_ENDINGS))


def _kubernetes(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: as_text(item) if _holds_text(key, item) else _kubernetes(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_kubernetes(item) for item in value]
    meaning = resolve(value) if isinstance(value, Plain) else value
    return str(value) if isinstance(meaning, float) and not math.isfinite(meaning) else meaning
