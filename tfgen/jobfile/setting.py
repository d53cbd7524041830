"""`--set PATH=VALUE`, and the field paths that it shares with sweeps."""

import re
from functools import lru_cache
from typing import Any

from tfgen.documents import Document, Object, Plain, Source, parse
from tfgen.documents.scalars import resolve_as_typed
from tfgen.findings import FieldPath, InputError, Location
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA, child_of, entry_of, schema_at, types_of
from tfgen.limits import MAX_NESTING
from tfgen.phrases import quoted

# Maps in a pod template whose keys have dots.
_DOTTED_MAPS = ("labels", "annotations", "nodeSelector")


@lru_cache(maxsize=256)
def parse_path(text: str) -> FieldPath:
    r"""A path starts inside `spec`, except for `metadata.…`.

    A dot is part of a key when written `\.`, and in the keys of a map of plain values, such as
    `args.model.depth` or `scheduling.nodeSelector.example.com/pool`.
    """
    steps = [
        step.replace("\\.", ".") for step in re.split(r"(?<!\\)\.", text, maxsplit=MAX_NESTING)
    ]
    if steps[0] not in ("metadata", "spec"):
        steps.insert(0, "spec")
    if steps[:2] == ["spec", "roles"] and len(steps) > 2:
        steps[2] = steps[2].lower()
    schema = SCHEMA
    for depth, step in enumerate(steps[:-1], start=1):
        schema = child_of(schema, step)
        entry = entry_of(schema)
        is_plain = entry and ("object" not in types_of(entry) or step == "args")
        if is_plain or (not entry and step in _DOTTED_MAPS):
            return (*steps[:depth], ".".join(steps[depth:]))
    return tuple(steps)


def nested(path: FieldPath, value: Any) -> Object:
    """The maps that lead to the value."""
    return {str(path[0]): nested(path[1:], value) if path[1:] else value}


def parse_setting(setting: str) -> Layer:
    """`null` removes a field; `[…]` and `{…}` are YAML where the field is not text."""
    name = f"--set {setting}".encode(errors="replace").decode()
    path_text, equals, text = setting.partition("=")
    if not equals or not path_text or name != f"--set {setting}":
        message = f"{quoted(name)} is not of the form PATH=VALUE, in UTF-8"
        fix = "Write, for example, `--set roles.worker=8`."
        raise InputError([INVALID_SETTING.at(Location(name), message, fix)])
    path = parse_path(path_text)
    data = nested(path, _value(text, schema_at(path), name))
    return Layer(Document.of(data, name), data)


def _is_map_of_fields(text: str, schema: Object) -> bool:
    """Such as `{secret: hub, key: token}` for a variable. JSON, with its quoted keys, is text."""
    keys = set(re.findall(r"[{,] *([^\s:,{]+): ", text)) - {"key"}
    return text.startswith("{") and bool(keys) and keys <= schema.get("properties", {}).keys()


def _value(text: str, schema: Object, name: str) -> Any:
    # An account's name cannot start with a brace, but any other text can.
    is_text = "string" in types_of(schema) and not ("pattern" in schema and "properties" in schema)
    is_list = text.startswith("[") and "array" in types_of(schema)
    if is_list or _is_map_of_fields(text, schema) or (text.startswith(("[", "{")) and not is_text):
        document = parse(Source(name, text))[0]
        if document.faults:
            raise InputError(document.faults)
        return document.as_typed()
    if text == "null":
        return None
    return Plain(text) if isinstance(resolve_as_typed(text), Plain) else text
