"""The JSON Schema that editors use, for each kind of document that tfgen reads."""

from typing import Any

from tfgen.documents import Object
from tfgen.jobfile.kinds import GENERATOR, OVERLAY, VALIDATOR
from tfgen.jobfile.overlay import overlay_schema
from tfgen.jobfile.schema import SCHEMA, types_of

_PARAMETER = r"\$\{[^}]+\}"
_HEADER = {"apiVersion": SCHEMA["properties"]["apiVersion"], "metadata": {"type": "object"}}
_FROM = {
    "description": "Files that hold the documents, as paths or globs from this file's folder.",
    "type": ["array", "string"],
    "items": {"type": "string"},
}
_VALIDATOR_SPEC = {
    "properties": {
        "strict": {"description": "Fail on warnings too.", "type": "boolean"},
        "kubernetesVersion": {"description": "Whose schemas to use.", "type": "string"},
        "ignore": {"description": "Rules to silence.", "type": "array"},
    },
    "additionalProperties": False,
}


def for_editors() -> Object:
    """A document is taken for a job file unless its `kind` or `from` says otherwise."""
    others = [
        ({"required": ["from"]}, _document([GENERATOR, OVERLAY], {"from": _FROM})),
        (_has_kind(OVERLAY), _as_typed(_body(overlay_schema()))),
        (_has_kind(VALIDATOR), _document([VALIDATOR], {"spec": _VALIDATOR_SPEC})),
    ]
    schema: Object = _as_typed(_body(SCHEMA))
    for condition, other in reversed(others):
        schema = {"if": condition, "then": other, "else": schema}
    shared = {key: SCHEMA[key] for key in ("$schema", "title", "$defs")}
    return {**_as_typed(shared), "type": "object", **schema}


def _body(schema: Object) -> Object:
    return {key: value for key, value in schema.items() if key not in ("$schema", "title", "$defs")}


def _has_kind(kind: str) -> Object:
    return {"properties": {"kind": {"const": kind}}, "required": ["kind"]}


def _document(kinds: list[str], fields: Object) -> Object:
    properties = _HEADER | {"kind": {"enum": kinds}} | fields
    return {"properties": properties, "additionalProperties": False}


def _as_typed(schema: Any) -> Any:
    """Also allows numbers for text, `${name}`, a role in any letter case, and `null` to remove."""
    if not isinstance(schema, dict):
        return schema
    relaxed: Object = {
        key: {name: _as_typed(field) for name, field in value.items()}
        if key in ("properties", "$defs")
        else _as_typed(value)
        for key, value in schema.items()
    }
    types = types_of(schema)
    if "x-noun" in schema:
        names = {name.title(): name for name in schema["properties"]} | {"PS": "ps"}
        relaxed["patternProperties"] = {
            f"^{spelling}$": schema["properties"][name] for spelling, name in names.items()
        }
    if "string" in types:
        types += ["number", "boolean"]
        if "pattern" in schema:
            relaxed["pattern"] = f"{schema['pattern']}|{_PARAMETER}"
    elif "integer" in types or "boolean" in types:
        types += ["string"]
        relaxed["pattern"] = _PARAMETER
    if types:
        relaxed["type"] = list(dict.fromkeys([*types, "null"]))
    if "enum" in schema:
        relaxed["enum"] = [*schema["enum"], None]
    return relaxed
