"""Short ways to write a schema: the types of fields, and constraints on their values."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from tfgen.documents import Object

# Not JSON Schema: marks a field that must be set, and not be empty.
REQUIRED: Object = {"isRequired": True}
# Not JSON Schema: marks a field that has a default, though Kubernetes' schema demands it.
DEFAULTED: Object = {"hasDefault": True}
NOT_NEGATIVE = {"minimum": 0}
POSITIVE = {"minimum": 1}


class Crd(NamedTuple):
    """A custom resource, in the form of Kubernetes' own definitions, which it may refer to."""

    # The first is the whole object's.
    definitions: Mapping[str, Object]
    # By definition: the fields that the CRD's copy of a Kubernetes type lacks.
    absent: Mapping[str, tuple[str, ...]]
    # By definition: the fields of the kind's earlier APIs, each with what to do about it.
    retired: Mapping[str, Mapping[str, str]]
    # By definition and field: what replaces the usual constraint on a Kubernetes type.
    constraints: Mapping[str, Mapping[str, Object]] = MappingProxyType({})
    # True if only Go's decoder reads the Kubernetes types in it, so that just their shapes count.
    is_only_decoded: bool = False


def one_of(*values: str) -> Object:
    return {"enum": list(values)}


def form(name: str) -> Object:
    """`name` is a key of FORMATS."""
    return {"format": name}


def between(least: int, most: int) -> Object:
    return {"minimum": least, "maximum": most}


def at_most(items: int) -> Object:
    return {"maxItems": items}


def each(constraint: Object) -> Object:
    return {"items": constraint}


def keys(name: str) -> Object:
    return {"propertyNames": form(name)}


LABELS = keys("label-key") | {"additionalProperties": form("label-value")}
ANNOTATIONS = keys("annotation-key")


def _field(shape: Object, constraints: tuple[Object, ...]) -> Object:
    return shape | {"constraint": {k: v for part in constraints for k, v in part.items()}}


def text(*constraints: Object) -> Object:
    return _field({"type": "string"}, constraints)


def boolean() -> Object:
    return {"type": "boolean"}


def int32(*constraints: Object) -> Object:
    return _field({"type": "integer", "format": "int32"}, constraints)


def int64(*constraints: Object) -> Object:
    return _field({"type": "integer", "format": "int64"}, constraints)


def ref(definition: str, *constraints: Object) -> Object:
    return _field({"$ref": definition}, constraints)


def list_of(items: Object, *constraints: Object) -> Object:
    return _field({"type": "array", "items": items}, constraints)


def map_of(values: Object, *constraints: Object) -> Object:
    return _field({"type": "object", "additionalProperties": values}, constraints)


def fields(**properties: Object) -> Object:
    return {"type": "object", "properties": properties}


def resource(spec: str) -> Object:
    """A whole object, whose `spec` has this definition."""
    return fields(
        apiVersion=text(),
        kind=text(),
        metadata=ref("ObjectMeta"),
        spec=ref(spec, REQUIRED),
        status={},
    )


# In a CRD, the `metadata` of a template has only these fields.
TEMPLATE_META = fields(
    name=text(),
    namespace=text(),
    labels=map_of(text(), LABELS),
    annotations=map_of(text(), ANNOTATIONS),
    finalizers=list_of(text(form("label-key"))),
)
