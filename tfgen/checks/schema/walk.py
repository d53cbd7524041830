"""Finds the subjects of rules in an object, by following its schema."""

from collections.abc import Sequence
from functools import cache

from tfgen.checks.fields import Field
from tfgen.checks.schema.compiled import Schema, definition_of, element_of
from tfgen.checks.views import Container, Job, Manifest, Pod, Role

_VIEWS: dict[str, type[Field]] = {"PodSpec": Pod, "Container": Container}
_ROLE_DEFINITIONS = ("ReplicaSpec", "ReplicatedJob")


def subjects(schema: Schema, root: Manifest) -> list[tuple[str, Field]]:
    """`root` and each object under it, with every name that a rule's `on` may use for it."""
    found: list[tuple[str, Field]] = [(schema.root, root)]
    for name, field in found:  # grows as it is read
        children = _object_fields(schema, name)
        for key, value in field.raw.items() if children else ():
            if key not in children or not isinstance(value, (dict, list)):
                continue
            definition, is_collection = children[key]
            if is_collection:
                items = _items(Field(value, field, key), definition)
                found += [(definition, item) for item in items if isinstance(item.raw, dict)]
            else:
                found.append((definition, _object(field, key, definition)))
    roles = [field for name, field in found if name in _ROLE_DEFINITIONS]
    role_names = [f"{name}.role" for name in (*root.groups, schema.root)]
    return [
        *[(group, root) for group in root.groups],
        # A rule for a whole claim is not for the template of one.
        *[each for each in found if each[0] != "PersistentVolumeClaim" or each[1] is root],
        *[(name, role) for role in roles for name in role_names],
    ]


# These two reuse the views that a job and its roles hold, which remember what they work out.
def _items(collection: Field, definition: str) -> Sequence[Field]:
    if definition in _ROLE_DEFINITIONS and (job := collection.enclosing(Job)) is not None:
        return job.roles
    if collection.key == "containers" and isinstance(collection.parent, Pod):
        return collection.parent.containers
    return collection.children(_VIEWS.get(definition, Field))


def _object(owner: Field, key: str, definition: str) -> Field:
    if definition == "PodSpec" and (role := owner.enclosing(Role)) is not None:
        return role.pod
    return _VIEWS.get(definition, Field)(owner.raw[key], owner, key)


@cache
def _object_fields(schema: Schema, name: str) -> dict[str, tuple[str, bool]]:
    """The fields that hold objects: their definition, and whether there are many."""
    return {
        key: (definition, element_of(node) is not None)
        for key, node in schema.definitions[name]["properties"].items()
        if (definition := definition_of(element_of(node) or node))
    }
