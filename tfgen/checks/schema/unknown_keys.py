"""Works out what a key that the schema does not have was meant to be."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfgen.checks.fields import Fault
from tfgen.checks.schema.compiled import Schema, definition_of, element_of
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Move, Rule, declare_rule, format_path
from tfgen.phrases import closest, listed, quoted
from tfgen.spelling import corrected_key
from tfgen.workloads.kinds import replica_layout

UNKNOWN_FIELD = declare_rule(
    "unknown-field",
    "error",
    reason="kubectl refuses a field that the kind does not have, and lenient clients drop it.",
    fix="Remove the field, or correct its name.",
)
MISPLACED_FIELD = declare_rule(
    "misplaced-field",
    "error",
    reason="The field exists, but at another level. Here it is refused or dropped.",
    fix="Move the field to where it belongs.",
)
RETIRED_FIELD = declare_rule(
    "retired-field",
    "error",
    reason="The field belongs to an earlier API of the kind. Today's refuses or drops it.",
    fix="Use the field that replaced it. For a TFJob, run `tfgen migrate --write` on the file.",
)

# An unknown key is sought in the objects around it and in these, not in every corner of a pod.
_MAIN_OBJECTS = {
    *(
        "TemplateMeta",
        "ObjectMeta",
        "PodTemplateSpec",
        "PodSpec",
        "Container",
        "ResourceRequirements",
    ),
    *("Affinity", "PodSecurityContext", "SecurityContext"),
    *("apps.v1.DeploymentSpec", "batch.v1.JobSpec"),
}
# Each has the fields of a likelier place. Argo's `inline` also holds its own type.
_UNLIKELY_HOMES = ("initContainers", "sidecars", "templateDefaults", "inline")
_ANY = "*"
_JSON_TYPES: dict[type, str] = {dict: "object", list: "array"}


class SchemaFault(NamedTuple):
    """`invalid_paths` holds the fields that no rule should judge because of this fault."""

    rule: Rule
    fault: Fault
    invalid_paths: list[FieldPath]


def unknown_key_faults(
    schema: Schema, document: Document, path: FieldPath, keys: list[str]
) -> Iterator[SchemaFault]:
    node = schema.node_at(path)
    fields, owner = schema.fields_of(node), definition_of(node)
    homes: dict[FieldPath, list[str]] = defaultdict(list)
    moves: list[Move] = []
    retired = schema.crd.retired.get(owner, {}) if schema.crd else {}
    layout, role_map = replica_layout(schema.root), _role_map(schema.root)
    for key in keys:
        value = dig(document.data, *path, key)
        if key in retired:
            yield _retired(document, path, key, retired[key])
        elif meant := _respelling(key, fields):
            yield _misspelt(document, path, key, meant, fields)
        elif owner == "TemplateMeta" and key in schema.definitions["ObjectMeta"]["properties"]:
            message = f"the {schema.root} CRD does not allow {quoted(key)} in a template's metadata"
            fault = Fault(document, (*path, key), message, "Remove it.", True)
            yield SchemaFault(UNKNOWN_FIELD, fault, [])
        elif layout and key in layout.roles and path != role_map:
            homes[role_map].append(key)
            moves += _moves(document.data, path, key, role_map)
        elif found := _homes(schema, path, key, value):
            homes[found[0].path].append(key)
            if _is_certain(found):
                moves += _moves(document.data, path, key, found[0].path)
        elif meant := closest(key, fields):
            yield _misspelt(document, path, key, meant, fields)
        else:
            yield _unknown(schema, document, path, key)
    for home, misplaced in homes.items():
        yield _misplaced(document, path, misplaced, home, [m for m in moves if m.key in misplaced])


def fields_among_roles(schema: Schema, document: Document) -> Iterator[SchemaFault]:
    """Any key may name a role, so the schema cannot tell that a field is indented like one."""
    role_map = _role_map(schema.root)
    if role_map and isinstance(roles := dig(document.data, *role_map), dict):
        owners = (f"{schema.root}Spec", "RunPolicy", "ReplicaSpec")
        keys = [k for k in roles if any(k in schema.definitions[o]["properties"] for o in owners)]
        for fault in unknown_key_faults(schema, document, role_map, keys):
            yield fault._replace(
                invalid_paths=[*fault.invalid_paths, *((*role_map, key) for key in keys)]
            )


def _role_map(kind: str) -> FieldPath:
    """Where the kind has its map of roles; empty if it has none."""
    layout = replica_layout(kind)
    return ("spec", layout.field) if layout else ()


def _respelling(key: str, fields: Object) -> str | None:
    plain = key.lower().replace("_", "").replace("-", "")
    return next((field for field in fields if field.lower() == plain), None)


def _retired(document: Document, path: FieldPath, key: str, fix: str) -> SchemaFault:
    message = f"{quoted(key)} is a field of an earlier {document.kind} API"
    invalid_paths = [_role_map(document.kind)] if _respelling(key, {"replicaSpecs": None}) else []
    return SchemaFault(
        RETIRED_FIELD, Fault(document, (*path, key), message, fix, True), invalid_paths
    )


def _misspelt(
    document: Document, path: FieldPath, key: str, meant: str, fields: Object
) -> SchemaFault:
    message = f"unknown field {quoted(key)}; did you mean {quoted(meant)}?"
    fault = Fault(document, (*path, key), message, f"Rename it to {quoted(meant)}.", True)
    fault = fault.fixed_by(each for each in corrected_key(key, fields) if each.new == meant)
    is_taken = dig(document.data, *path, meant) is not None
    return SchemaFault(UNKNOWN_FIELD, fault, [] if is_taken else [(*path, meant)])


def _unknown(schema: Schema, document: Document, path: FieldPath, key: str) -> SchemaFault:
    node = schema.node_at(path)
    fields, owner = schema.fields_of(node), definition_of(node)
    message, fix = f"unknown field {quoted(key)}", None
    invalid_paths: list[FieldPath] = []
    if schema.crd and key in schema.crd.absent.get(owner, ()):
        message = f"the {schema.root} CRD does not have the pod field {quoted(key)}"
    elif owner.endswith("ResourceRequirements"):
        fix = "Put amounts under `requests` or `limits`."
        invalid_paths = [(*path, "requests"), (*path, "limits")]
    elif len(fields) <= 8:
        fix = f"Remove it. The fields here are {listed(fields, 'and')}."
    return SchemaFault(
        UNKNOWN_FIELD, Fault(document, (*path, key), message, fix, True), invalid_paths
    )


def _misplaced(
    document: Document, path: FieldPath, keys: list[str], home: FieldPath, moves: list[Move]
) -> SchemaFault:
    is_one = len(keys) == 1
    place = _described(home, _role_map(document.kind))
    message = f"{listed(keys, 'and')} {'belongs' if is_one else 'belong'} {place}"
    fix = f"Move {'it' if is_one else 'them'} there"
    was_v1_layout = home == ("spec", "runPolicy") or keys == ["schedulerName"]
    if document.kind == "TFJob" and path == ("spec",) and was_v1_layout:
        fix += ", or run `tfgen migrate --write` on the file"
    invalid_paths = [
        (*target, key)
        for target in _matches(document.data, home)
        for key in keys
        if dig(document.data, *target, key) is None
    ]
    fault = Fault(document, (*path, keys[0]), message, fix + ".", True, tuple(moves))
    return SchemaFault(MISPLACED_FIELD, fault, invalid_paths)


def _described(home: FieldPath, role_map: FieldPath) -> str:
    """Names a place from the role down, so that the same slip in two roles reads the same."""
    if home[:2] == role_map and len(home) > 2:
        role = "each role" if home[2] == _ANY else "the role"
        return f"in {role}'s `{_path_text(home[3:])}`" if home[3:] else f"directly in {role}"
    return f"in `{_path_text(home)}`" if home else "at the top level"


def _path_text(path: FieldPath) -> str:
    return format_path(path).replace(f'["{_ANY}"]', "[]")


class _Home(NamedTuple):
    """An object that has the field, with `*` for any item or role, and the steps to it."""

    path: FieldPath
    up: int
    down: int


def _homes(schema: Schema, path: FieldPath, key: str, value: Any) -> list[_Home]:
    """The nearest first."""
    homes = []
    for depth in range(len(path), -1, -1):
        start = path[:depth]
        for home, fields in _objects_from(schema, schema.node_at(start), start, start == path):
            if key in fields and _fits(value, fields[key]):
                homes.append(_Home(home, len(path) - depth, len(home) - depth))
    return sorted(homes, key=lambda home: home.up + home.down)


def _is_certain(homes: list[_Home]) -> bool:
    """Whether the nearest is one level of indentation away, or has no rival as close in scope."""
    nearest, *others = homes
    if nearest.up + nearest.down == 1:
        return all(each.up + each.down > 1 for each in others)
    return all(each.up > nearest.up for each in others)


def _moves(data: Any, path: FieldPath, key: str, home: FieldPath) -> list[Move]:
    """None if `home` stands for several containers or roles, or for none."""
    targets = _matches(data, home)
    return [Move(key, path, each) for each in targets if len(targets) == 1 and _ANY not in each]


def _objects_from(
    schema: Schema, node: Object, path: FieldPath, with_every_child: bool
) -> Iterator[tuple[FieldPath, dict[str, Object]]]:
    fields = schema.fields_of(node)
    yield path, fields
    for key, field in fields.items():
        element = element_of(field)
        child, steps = (element, (key, _ANY)) if element else (field, (key,))
        name = definition_of(child)
        is_main = name in _MAIN_OBJECTS or (schema.crd and name in schema.crd.definitions)
        if is_main and key not in _UNLIKELY_HOMES:
            yield from _objects_from(schema, child, (*path, *steps), False)
        elif with_every_child and not element:
            yield (*path, *steps), schema.fields_of(child)


def _fits(value: Any, field: Object) -> bool:
    types = field.get("type", ["object"])
    kind = _JSON_TYPES.get(type(value))
    return kind in types if kind else value is None or not {"object", "array"} & set(types)


def _matches(data: Any, pattern: FieldPath) -> list[FieldPath]:
    """The paths that `pattern` stands for in `data`; `*` stays where there is nothing to match."""
    paths: list[FieldPath] = [()]
    for step in pattern:
        paths = [(*path, each) for path in paths for each in _steps(dig(data, *path), step)]
    return paths


def _steps(value: Any, step: str | int) -> list[str | int]:
    if step != _ANY or not isinstance(value, dict | list):
        return [step]
    return list(value if isinstance(value, dict) else range(len(value)))
