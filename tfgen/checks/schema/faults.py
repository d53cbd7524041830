"""Turns the schema validator's errors into faults that say what to do."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from tfgen.checks.fields import Fault
from tfgen.checks.schema.compiled import OPTIONAL, Schema, element_of
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.schema.unknown_keys import SchemaFault, fields_among_roles, unknown_key_faults
from tfgen.documents import Document, Object, dig
from tfgen.documents.instance_paths import path_of_error
from tfgen.findings import Edit, FieldPath, Quote, Replace, Rule, declare_rule
from tfgen.phrases import described, did_you_mean, listed, quoted
from tfgen.spelling import corrected_value

WRONG_TYPE = declare_rule(
    "wrong-type",
    "error",
    reason="The API server converts nothing: text, numbers, booleans, lists and maps are distinct.",
    fix="Give the field a value of its type.",
)
MISSING_FIELD = declare_rule(
    "missing-field",
    "error",
    reason="The API server or the operator refuses the object, or its pods, without this field.",
    fix="Add the field.",
)
UNKNOWN_VALUE = declare_rule(
    "unknown-value",
    "error",
    reason="The field takes one of a few words, in exact letter case. Pods with another are "
    "refused; a job with another is admitted, and the setting is not obeyed.",
    fix="Use one of the field's values.",
)
OUT_OF_RANGE = declare_rule(
    "out-of-range",
    "error",
    reason="The number, or the length of the list, is outside what the field allows.",
    fix="Use a value within the range.",
)
INVALID_FORMAT = declare_rule(
    "invalid-format",
    "error",
    reason="Names, labels, keys, paths and addresses each have a form that the API server demands.",
    fix="Change the text to fit the form.",
)
INVALID_QUANTITY = declare_rule(
    "invalid-quantity",
    "error",
    reason="An amount is a number with one of Kubernetes' units, which have no `B`.",
    fix=f"Use {FORMATS['quantity'].demand}.",
)

_TYPE_NOUNS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map",
}
_AMOUNT = r"(?i)([0-9.]+) *([kmgtp])(i?)b?"
_Verdict = tuple[Rule, str, str | None]


class SchemaResult(NamedTuple):
    """Rules must not judge the `invalid_paths`, nor see the `unknown_keys`."""

    faults: list[tuple[Rule, Fault]]
    invalid_paths: list[FieldPath]
    unknown_keys: list[FieldPath]


def schema_faults(
    schema: Schema,
    document: Document,
    unknown: Collection[FieldPath] = (),
    unknown_text: Collection[FieldPath] = (),
) -> SchemaResult:
    """At most one fault for each field, and none for a field that an unknown key stands for."""
    errors = [(path_of_error(each, document.data), each) for each in schema.errors(document.data)]
    if not errors:
        return SchemaResult([], [], [])
    faults = list(fields_among_roles(schema, document))
    closed = {*unknown, *(path for fault in faults for path in fault.invalid_paths)}
    unknown_keys: list[FieldPath] = []
    for path, error in errors:
        if error.kind.name == "additionalProperties" and not _is_within(path, closed):
            faults += unknown_key_faults(schema, document, path, _unexpected(error))
            unknown_keys += [(*path, key) for key in _unexpected(error)]

    invalid_paths = [path for fault in faults for path in fault.invalid_paths]
    settled = {*unknown, *invalid_paths}
    settled |= {
        path[:depth] for path in invalid_paths for depth in _missing_depths(document.data, path)
    }
    unknown_names = {path[-1] for path in unknown_keys}
    for path, error in sorted(errors, key=lambda entry: entry[1].kind.name != "type"):
        keyword = error.kind.name
        if keyword == "additionalProperties" or (path in unknown_text and keyword != "type"):
            continue
        fault = _field_fault(schema, document, path, error)
        if not _is_within(field := fault.invalid_paths[0], settled):
            settled.add(field)
            invalid_paths.append(field)
            if not (keyword == "required" and field[-1] in unknown_names):
                faults.append(fault)
    return SchemaResult([(each.rule, each.fault) for each in faults], invalid_paths, unknown_keys)


def _unexpected(error: ValidationError) -> list[str]:
    keys = set(error.kind.as_dict()["unexpected"])
    assert isinstance(error.instance, dict)
    return [key for key in error.instance if key in keys]


def _is_within(path: FieldPath, others: Collection[FieldPath]) -> bool:
    return any(path[:depth] in others for depth in range(len(path) + 1))


def _missing_depths(data: Any, path: FieldPath) -> Iterator[int]:
    return (depth for depth in range(len(path)) if dig(data, *path[:depth]) is None)


def _field_fault(
    schema: Schema, document: Document, path: FieldPath, error: ValidationError
) -> SchemaFault:
    details: Object = error.kind.as_dict()
    at_key = error.kind.name == "propertyNames"
    if at_key:
        key = str(error.kind.error.instance)  # type: ignore[attr-defined]
        verdict = _bad_format(key, schema.node_at(path)["propertyNames"]["format"])
        path = (*path, key)
    elif error.kind.name == "required":
        path = (*path, details["property"])
        verdict = MISSING_FIELD, f"{_label(path)} is missing", f"Add {_label(path)}."
    else:
        verdict = _verdict(error.kind.name, schema.node_at(path), path, document)
    rule, message, fix = verdict
    fault = Fault(document, path, message, fix, at_key)
    if not at_key:
        fault = fault.fixed_by(_edits(rule, schema.node_at(path), document, path))
    return SchemaFault(rule, fault, [path])


def _edits(rule: Rule, node: Object, document: Document, path: FieldPath) -> Iterator[Edit]:
    value = dig(document.data, *path)
    if rule is UNKNOWN_VALUE:
        yield from corrected_value(value, node["enum"])
    elif rule is INVALID_QUANTITY:
        # Without the `i`, it is open whether a power of 1000 or of 1024 was meant.
        if (match := re.fullmatch(_AMOUNT, value.strip())) and match[3]:
            yield Replace(value, f"{match[1]}{match[2].upper()}i")
    elif rule is WRONG_TYPE:
        types = {*node.get("type", ())} - {"null"}
        if isinstance(value, int | float) and types == {"string"} and "enum" not in node:
            yield Quote(value)
        elif isinstance(value, str) and (unquoted := _unquoted(value, types)) is not None:
            yield Replace(value, unquoted)


def _unquoted(text: str, types: Collection[str]) -> int | bool | None:
    """The number or boolean that the field takes, if the text spells one."""
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    is_number = "integer" in types and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text)
    return int(text) if is_number else None


def _verdict(keyword: str, node: Object, path: FieldPath, document: Document) -> _Verdict:
    value, label = dig(document.data, *path), _label(path)
    if (
        value is None
        or keyword in ("minLength", "minItems")
        or (value == "" and "minLength" in node and keyword != "type")
    ):
        return MISSING_FIELD, f"{label} is empty", "Give it a value."
    if keyword == "type":
        types = [each for each in node.get("type", ["object"]) if each != "null"]
        expected = " or ".join(_TYPE_NOUNS[each] for each in types)
        message = f"{label} must be {expected}, but is {described(value)}"
        fix = node.get("typeFix") or _type_fix(node, value, dig(document.as_typed(), *path))
        return WRONG_TYPE, message, fix
    if keyword == "enum":
        choices = [choice for choice in node["enum"] if choice]
        message = f"{label} cannot be {quoted(value)}{did_you_mean(str(value), choices)}"
        return UNKNOWN_VALUE, message, f"Use {listed(choices)}."
    if keyword == "format":
        return _bad_format(value, node["format"])
    if keyword == "maxItems":
        message = f"{label} has {len(value)} items, and may have {node['maxItems']}"
        return OUT_OF_RANGE, message, "Remove some."
    if keyword == "maxLength":
        message = f"{label} has {len(value):,} characters, and may have {node['maxLength']:,}"
        return OUT_OF_RANGE, message, "Shorten it."
    bound = f"{'at least' if keyword == 'minimum' else 'at most'} {node[keyword]}"
    fix = f"Use {bound}."
    if node.get("maximum") == 0o777:
        fix = "Write a file mode in octal with a leading zero, such as `0644`."
    return OUT_OF_RANGE, f"{label} is {quoted(value)}, and must be {bound}", fix


def _label(path: FieldPath) -> str:
    if isinstance(path[-1], int):
        return f"an item of {quoted(path[-2])}"
    return quoted(path[-1])


def _bad_format(text: str, name: str) -> _Verdict:
    form = FORMATS[name.removeprefix(OPTIONAL)]
    message = f"{quoted(text)} is not {form.noun}"
    if name != "quantity":
        return INVALID_FORMAT, message, f"Use {form.demand}."
    match = re.fullmatch(_AMOUNT, text.strip())
    fix = f"Write {quoted(match[1] + match[2].upper() + 'i')}." if match else None
    return INVALID_QUANTITY, message, fix


def _type_fix(node: Object, value: Any, as_typed: Any) -> str | None:
    types = node.get("type", ["object"])
    is_scalar = not isinstance(value, dict | list)
    if "string" in types and is_scalar:
        typed = as_typed if isinstance(as_typed, str) else json.dumps(value)
        return f'Put it in quotes: `"{typed}"`.'
    if "string" in types and isinstance(value, dict) and len(value) == 1:
        return "If this is text that holds `: `, put it in quotes."
    if isinstance(value, str) and _unquoted(value, types) is not None:
        return f"Remove the quotes: {quoted(value)}."
    if "array" in types:
        holds_text = "string" in (element_of(node) or {}).get("type", ())
        if holds_text and isinstance(value, str):
            return f"Write a list, such as {quoted(value.split())}."
        return "Write a list: start each item with `- `."
    if "object" in types and isinstance(value, list):
        return "Write `key: value` entries, with no `- ` before them."
    return None
