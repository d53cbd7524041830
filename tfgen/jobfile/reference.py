"""The fields of a job file as people look them up."""

from dataclasses import dataclass
from typing import Any

from tfgen.documents import Object
from tfgen.jobfile.schema import (
    SCHEMA,
    all_fields,
    entry_of,
    named_fields,
    schema_at,
    types_of,
)

_SPEC = schema_at(("spec",))


@dataclass(frozen=True)
class FieldReference:
    name: str
    schema: Object
    # The example, inside the fields that lead to it.
    example: Object

    @property
    def meaning(self) -> str:
        return str(self.schema["description"])

    @property
    def children(self) -> list[str]:
        return list(named_fields(self.schema))


def field_names() -> list[str]:
    """As `--set` spells them, less the names that users choose: `storage.mode`."""
    metadata = all_fields(schema_at(("metadata",)), "metadata.")
    return ["metadata", *(name for name, _ in (*metadata, *all_fields(_SPEC)))]


def look_up(name: str) -> FieldReference | None:
    """`storage.mode`, `spec.storage.data.mode` and `roles.ps.gpu` all work, in any letter case."""
    steps = name.split(".")
    if steps[0].lower() not in ("metadata", "spec", "apiversion", "kind"):
        steps.insert(0, "spec")
    schema, path = SCHEMA, list[tuple[str, Object]]()
    has_entry_name = False
    for number, step in enumerate(steps, start=1):
        fields = {field.lower(): (field, child) for field, child in named_fields(schema).items()}
        if step.lower() in fields:
            path.append(fields[step.lower()])
            schema, has_entry_name = path[-1][1], False
        elif entry_of(schema) is not None and not has_entry_name and number < len(steps):
            has_entry_name = True
        else:
            return None
    dotted = ".".join(field for field, _ in path).removeprefix("spec.")
    return FieldReference(dotted, schema, _example(path))


def _example(path: list[tuple[str, Object]]) -> Object:
    field, schema = path[-1]
    example: Any = {field: schema["examples"][0]}
    for field, holder in reversed(path[:-1]):
        if entry_of(holder) is not None:
            example = {_entry_name(holder): example}
        elif "array" in types_of(holder):
            example = [example]
        example = {field: example}
    result: Object = example
    return result


def _entry_name(holder: Object) -> str:
    entries = holder["examples"][0].items()
    return str(next(name for name, entry in entries if isinstance(entry, dict)))
