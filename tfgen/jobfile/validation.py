"""Checks a job file against its schema, and says how to mend each fault."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import jsonschema_rs

from tfgen.documents import Object, dig
from tfgen.documents.document import Locator
from tfgen.documents.instance_paths import path_of_error
from tfgen.findings import FieldPath, Finding, format_path
from tfgen.jobfile.crowding import crowded_fields
from tfgen.jobfile.rules import INVALID_SETTING, MISSING_SETTING
from tfgen.jobfile.schema import child_of, entry_of, resolved, schema_at, types_of
from tfgen.jobfile.unknown_fields import unknown_field
from tfgen.limits import LIMIT_EXCEEDED
from tfgen.phrases import closest, described, did_you_mean, listed, quoted
from tfgen.spelling import corrected_value

_TYPE_NOUNS = {
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map",
}


def field_name(path: FieldPath) -> str:
    """The path as `--set` takes it."""
    return quoted(format_path(path[1:] if path[:1] == ("spec",) and path[1:] else path))


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


class Validator:
    def __init__(self, schema: Object) -> None:
        self.schema = schema

    @cached_property
    def _compiled(self) -> Any:
        return jsonschema_rs.validator_for(self.schema)

    def accepts(self, data: Object) -> bool:
        return bool(self._compiled.is_valid(without_nulls(data)))

    def faults(self, data: Object, locate: Locator) -> list[Finding]:
        """At most one for each field. `data` is coerced already; its nulls count as absent."""
        data = without_nulls(data)
        by_field: dict[FieldPath, Finding] = {}
        for path, count, limit in crowded_fields(data):
            message = f"{field_name(path)} has {count:,} entries, and the limit is {limit:,}"
            by_field[path] = LIMIT_EXCEEDED.at(locate(path, True), message, "Give the job fewer.")
        for error in self._compiled.iter_errors(data):
            path = path_of_error(error, data)
            for field, finding in self._explained(error, data, path, locate):
                by_field.setdefault(field, finding)
        return list(by_field.values())

    def _explained(
        self, error: Any, data: Object, path: FieldPath, locate: Locator
    ) -> Iterator[tuple[FieldPath, Finding]]:
        schema, value, kind = schema_at(path, self.schema), dig(data, *path), error.kind.name
        if kind == "additionalProperties":
            for key in sorted(value.keys() - schema["properties"].keys()):
                yield (*path, key), unknown_field((*path, key), self.schema, locate)
        elif kind == "required":
            unknown_keys = value.keys() - schema["properties"].keys()
            for key in sorted(set(schema["required"]) - value.keys()):
                # A misspelt key is one fault, not two.
                if not any(closest(each, schema["properties"]) == key for each in unknown_keys):
                    yield (*path, key), missing((*path, key), locate)
        elif "propertyNames" in error.schema_path or kind == "propertyNames":
            yield from _bad_names(value, path, resolved(schema["propertyNames"]), locate)
        else:
            yield path, _bad_value(kind, value, path, schema, locate)


def missing(path: FieldPath, locate: Locator, why: str = "") -> Finding:
    example = schema_at(path).get("examples")
    fix = f"Add it, as in `{path[-1]}: {inline(example[0])}`." if example else None
    return MISSING_SETTING.at(locate(path, True), f"{field_name(path)} is required{why}", fix)


def empty_entries(
    value: Any, schema: Object, locate: Locator, path: FieldPath = ()
) -> list[Finding]:
    """An entry such as `LOG_LEVEL:` with nothing after it would otherwise vanish."""
    if not isinstance(value, dict):
        return []
    is_map = entry_of(schema) is not None or "x-noun" in schema
    faults = []
    for key, item in value.items():
        field = (*path, key)
        if item is None and is_map:
            fix = "Give it a value (`''` for empty text), or remove it."
            faults.append(
                INVALID_SETTING.at(locate(field, True), f"{field_name(field)} is empty", fix)
            )
        elif "x-noun" not in schema:  # under a role, null removes the job's entry
            faults += empty_entries(item, child_of(schema, key), locate, field)
    return faults


def _bad_names(
    value: Object, path: FieldPath, schema: Object, locate: Locator
) -> Iterator[tuple[FieldPath, Finding]]:
    for key in value:
        if not re.fullmatch(schema["pattern"], key) or len(key) > schema.get("maxLength", len(key)):
            message = f"{quoted(key)} is not a valid name in {field_name(path)}"
            fix = f"Use {schema['x-expects']}."
            yield (*path, key), INVALID_SETTING.at(locate((*path, key), True), message, fix)


def _bad_value(kind: str, value: Any, path: FieldPath, schema: Object, locate: Locator) -> Finding:
    name, fix = field_name(path), _example_fix(path, schema)
    if "enum" in schema and isinstance(value, str):
        message = f"{name} cannot be {quoted(value)}{did_you_mean(value, schema['enum'])}"
        fix = f"Use {listed(schema['enum'])}."
    elif kind == "type":
        wanted = " or ".join(_TYPE_NOUNS[each] for each in types_of(schema))
        message = f"{name} must be {wanted}, but is {described(value)}"
    elif kind in ("minimum", "maximum"):
        message = f"{name} is {value}, and its {kind} is {schema[kind]}"
    elif kind == "pattern":
        message, fix = f"{name} cannot be {quoted(value)}", f"Use {schema['x-expects']}."
    elif kind == "uniqueItems":
        message, fix = f"{name} has an item twice: {quoted(value)}", "Remove one."
    elif kind in ("maxLength", "maxItems"):
        message, fix = (
            f"{name} is {len(value)} long, and the limit is {schema[kind]}",
            "Shorten it.",
        )
    else:
        message = f"{name} is empty"
    if isinstance(value, str) and (reference := re.search(r"\$\{([\w-]+)\}", value)):
        fix = f"Declare {quoted(reference[1])} under `parameters`."
    edits = corrected_value(value, schema.get("enum", ()))
    return INVALID_SETTING.at(locate(path, False), message, fix, edits)


def _example_fix(path: FieldPath, schema: Object) -> str | None:
    if "examples" not in schema:
        return "Put it in quotes." if types_of(schema) == ["string"] else None
    return f"Write it as in `{path[-1]}: {inline(schema['examples'][0])}`."


def inline(example: Any) -> str:
    return re.sub(r'"([A-Za-z/][\w./-]*)"', r"\1", json.dumps(example))
