"""The job file's JSON Schema, and walking it."""

import json
from collections.abc import Iterator
from pathlib import Path

from tfgen.documents import Object
from tfgen.findings import FieldPath

SCHEMA: Object = json.loads(Path(__file__).with_name("schema.json").read_bytes())
# By id, since every job of a sweep walks the same nodes. Holding the node keeps its id its own.
_RESOLVED: dict[int, tuple[Object, Object]] = {}


def resolved(schema: Object) -> Object:
    """The schema with its reference replaced by what that names."""
    if "$ref" not in schema:
        return schema
    if id(schema) not in _RESOLVED:
        target = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
        own = {key: value for key, value in schema.items() if key != "$ref"}
        _RESOLVED[id(schema)] = schema, target | own
    return _RESOLVED[id(schema)][1]


def types_of(schema: Object) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def entry_of(schema: Object) -> Object | None:
    """The schema of the values of a map whose keys the user chooses."""
    entry = schema.get("additionalProperties")
    return resolved(entry) if isinstance(entry, dict) else None


def child_of(schema: Object, step: str | int) -> Object:
    """The schema of a field or an item; empty if there is none."""
    if isinstance(step, int):
        return resolved(schema.get("items", {}))
    if step in schema.get("properties", {}):
        return resolved(schema["properties"][step])
    return entry_of(schema) or {}


def schema_at(path: FieldPath, root: Object = SCHEMA) -> Object:
    schema = root
    for step in path:
        schema = child_of(schema, step)
    return schema


def named_fields(schema: Object) -> Object:
    """The fields of an object, or of the objects in a list or in a map, by name."""
    holder = schema if "properties" in schema else entry_of(schema) or child_of(schema, 0)
    return {name: resolved(field) for name, field in holder.get("properties", {}).items()}


def all_fields(schema: Object, prefix: str = "") -> Iterator[tuple[str, Object]]:
    """Every field below by its dotted name, such as `storage.mode`; not each role's again."""
    for name, field in named_fields(schema).items():
        yield prefix + name, field
        if prefix != "roles.":
            yield from all_fields(field, f"{prefix}{name}.")
