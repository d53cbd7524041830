"""The schema of one kind: the definitions that it needs, with their constraints, compiled once."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

import jsonschema_rs

from tfgen.checks.schema import kubernetes, tfjob
from tfgen.checks.schema.constraints import CONSTRAINTS, NEVER_EMPTY
from tfgen.checks.schema.formats import FORMATS, Format
from tfgen.checks.schema.notation import TEMPLATE_META, Crd
from tfgen.documents import Object
from tfgen.findings import FieldPath
from tfgen.workloads.kinds import KINDS

_REFERENCE = "#/$defs/"
_FORMAT_KEYWORDS: dict[str, Object] = {
    "int32": {"minimum": -(2**31), "maximum": 2**31 - 1},
    "int64": {"minimum": -(2**63), "maximum": 2**63 - 1},
    "byte": {"format": "base64"},
}
# The prefix names the variant of a format that also takes empty text.
OPTIONAL = "optional-"


def _checker(form: Format, takes_empty: bool) -> Callable[[str], bool]:
    # The jobs of one input repeat most of their names.
    return lru_cache(maxsize=4096)(lambda text: (takes_empty and not text) or form.accepts(text))


_CHECKERS = {
    prefix + name: _checker(form, takes_empty=bool(prefix))
    for name, form in FORMATS.items()
    for prefix in ("", OPTIONAL)
}


class Schema:
    """`crd` is None for a built-in kind."""

    def __init__(self, root: str, release: str, crd: Crd | None = None) -> None:
        self.root = root
        self.release = release
        self.crd = crd
        self._is_only_decoded = crd is not None and crd.is_only_decoded
        self.definitions: dict[str, Object] = {}
        self._own = {**crd.definitions, "TemplateMeta": TEMPLATE_META} if crd else {}
        self._define(root)
        self._validator = jsonschema_rs.Draft202012Validator(
            {"$ref": _REFERENCE + root, "$defs": self.definitions},
            formats=_CHECKERS,
            validate_formats=True,
        )

    def errors(self, data: Any) -> Iterator[jsonschema_rs.ValidationError]:
        return iter(()) if self._validator.is_valid(data) else self._validator.iter_errors(data)

    def node_at(self, path: FieldPath) -> Object:
        """The schema of the field at `path`."""
        node: Object = {"$ref": _REFERENCE + self.root}
        for step in path:
            fields = self.fields_of(node)
            node = fields[str(step)] if fields else element_of(node) or {}
        return node

    def fields_of(self, node: Object) -> dict[str, Object]:
        """The schemas of an object's fields; empty if `node` describes anything else."""
        name = definition_of(node)
        return self.definitions[name]["properties"] if name else {}

    def _source(self, name: str) -> Object:
        return self._own[name] if name in self._own else kubernetes.definitions(self.release)[name]

    def _define(self, name: str) -> None:
        source = self._source(name)
        fields = dict(source["properties"])
        if name == self.root and "status" in fields:
            fields["status"] = {}  # the server ignores it on creation
        if self._is_only_decoded:
            source = {"properties": fields}
        elif self.crd:
            if name != self.root and "metadata" in fields:
                fields["metadata"] = {"$ref": "TemplateMeta"}
            fields = {k: v for k, v in fields.items() if k not in self.crd.absent.get(name, ())}
        constraints = {} if self._is_only_decoded else CONSTRAINTS.get(name, {})
        if self.crd:
            constraints = {**constraints, **self.crd.constraints.get(name, {})}
        demands = {k: v.get("constraint", {}) for k, v in fields.items()} | constraints
        required = [
            k for k in source.get("required", ()) if k in fields and "hasDefault" not in demands[k]
        ]
        required += [k for k, v in demands.items() if "isRequired" in v and k not in required]
        properties: dict[str, Object] = {}
        self.definitions[name] = {
            "type": ["object", "null"],
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }
        for key, field in fields.items():
            node = self._node(field, constraints.get(key, {}), is_nullable=key not in required)
            if key not in required and key not in NEVER_EMPTY:
                _allow_empty_text(node)
            properties[key] = node

    def _node(self, source: Object, constraint: Object, is_nullable: bool) -> Object:
        constraint = source.get("constraint", {}) | constraint
        node = self._shape(source, constraint)
        node |= {k: v for k, v in constraint.items() if k not in ("items", "additionalProperties")}
        if node.pop("isRequired", False):
            node |= {"minLength": 1, "minItems": 1}
        if "$ref" in node and not is_nullable:
            node["type"] = ["object"]
        elif "type" in node and is_nullable:
            node["type"] = [*node["type"], "null"]
            if "enum" in node:
                node["enum"] = [*node["enum"], None]
        return node

    def _shape(self, source: Object, constraint: Object) -> Object:
        if "$ref" in source:
            return self._reference(kubernetes.short_name(source["$ref"]))
        if "type" not in source:
            return {}
        kind = source["type"] if isinstance(source["type"], str) else source["type"][0]
        node = {"type": [kind], **_FORMAT_KEYWORDS.get(source.get("format", ""), {})}
        if "items" in source:
            # A custom resource loses its null fields and map entries, but keeps null items.
            items = constraint.get("items", {})
            node["items"] = self._node(source["items"], items, is_nullable=not self.crd)
        elif values := source.get("additionalProperties"):
            entries = constraint.get("additionalProperties", {})
            node["additionalProperties"] = self._node(values, entries, is_nullable=True)
        return node

    def _reference(self, name: str) -> Object:
        if name == "Quantity":
            # Unlike a built-in kind, a custom resource refuses `cpu: 0.5`.
            number = "integer" if self.crd and not self._is_only_decoded else "number"
            return {"type": ["string", number], "format": "quantity", **_FORMAT_KEYWORDS["int64"]}
        if name == "IntOrString":
            return {"type": ["integer", "string"]}
        if name == "Time":
            return {"type": ["string"], "format": "timestamp"}
        if "properties" not in self._source(name):
            return {}
        if name not in self.definitions:
            self._define(name)
        return {"$ref": _REFERENCE + name}


def _allow_empty_text(node: Object) -> None:
    if "enum" in node:
        node["enum"] = [*node["enum"], ""]
    if node.get("format") not in (None, "quantity", "timestamp"):
        node["format"] = OPTIONAL + node["format"]


def definition_of(node: Object) -> str:
    """The name of the definition that `node` refers to, if it does."""
    return str(node.get("$ref", "")).removeprefix(_REFERENCE)


def element_of(node: Object) -> Object | None:
    """The schema of a list's items or of a map's values."""
    return node.get("items") or node.get("additionalProperties") or None


@cache
def schema_for(api_version: str, kind: str, release: str) -> Schema | None:
    if (api_version, kind) == (tfjob.API_VERSION, "TFJob"):
        return Schema("TFJob", release, tfjob.CRD)
    if root := kubernetes.built_in_kinds(release, kind).get((api_version, kind)):
        return Schema(root, release)
    if not (kind in KINDS or kind.endswith("TrainingRuntime")):
        return None
    # Imported here, so that a run on TFJobs does not load the other kinds.
    from tfgen.checks.schema.other_kinds import CRDS

    crd = CRDS.get((api_version, kind))
    return crd and Schema(kind, release, crd)
