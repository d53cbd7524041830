"""Finds the subjects of rules in an object, by following its schema."""

from functools import cache

from tfgen.checks.fields import Field
from tfgen.checks.schema.compiled import Schema, definition_of, element_of
from tfgen.checks.views import Container, Pod, Role

_VIEWS: dict[str, type[Field]] = {"ReplicaSpec": Role, "PodSpec": Pod, "Container": Container}


def subjects(schema: Schema, root: Field) -> list[tuple[str, Field]]:
    """Each object under `root`, and `root` itself, with the name of its definition."""
    found = [(schema.root, root)]
    for name, field in found:  # grows as it is read
        children = _object_fields(schema, name)
        for key, value in field.raw.items():
            if key not in children or type(value) not in (dict, list):
                continue
            definition, is_collection = children[key]
            view = _VIEWS.get(definition, Field)
            if is_collection:
                items = Field(value, field, key).children(view)
                found += [(definition, item) for item in items if type(item.raw) is dict]
            else:
                found.append((definition, view(value, field, key)))
    return found


@cache
def _object_fields(schema: Schema, name: str) -> dict[str, tuple[str, bool]]:
    """The fields that hold objects: their definition, and whether there are many."""
    return {
        key: (definition, element_of(node) is not None)
        for key, node in schema.definitions[name]["properties"].items()
        if (definition := definition_of(element_of(node) or node))
    }
