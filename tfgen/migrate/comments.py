"""Carries the comments of a job over to the objects that it was converted to."""

import io
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken

from tfgen.documents import Object, dig, leaves, to_yaml
from tfgen.documents.editor.comments import Comment
from tfgen.documents.editor.results import reads_as
from tfgen.documents.writer import NO_FOLDING
from tfgen.findings import FieldPath
from tfgen.workloads.kinds import replica_layout, replica_specs

# Where a role's own fields are in its replicated job.
_ROLE_FIELDS: dict[Any, FieldPath] = {
    "replicas": ("template", "spec", "parallelism"),
    "restartPolicy": ("template", "spec", "template", "spec", "restartPolicy"),
    "template": ("template", "spec", "template"),
}


def with_comments(old: Object, objects: list[Object], comments: list[Comment]) -> str:
    """The objects as YAML. A comment follows its field, or goes to the nearest that is left."""
    text = to_yaml(objects)
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, NO_FOLDING
    documents = list(yaml.load_all(text))
    by_place: list[tuple[FieldPath, Any]] = [((n,), each) for n, each in enumerate(objects)]
    for comment in comments:
        _attach(documents, comment, *_destination(old, by_place, comment.path))
    yaml.dump_all(documents, written := io.StringIO())
    result = written.getvalue()
    if reads_as(result, *objects) and all(each.text in result for each in comments):
        return result
    return "".join(f"{each.whole_line}\n" for each in comments) + text


def _destination(
    old: Object, new: list[tuple[FieldPath, Any]], path: FieldPath
) -> tuple[FieldPath, bool]:
    """The place for the field at `path`, and whether that is the same field.

    `new` has the objects that `old` became, each with its own path. The job is the last.
    """
    start, job = new[-1]
    if path[:1] == ("items",) and len(path) > 1 and isinstance(path[1], int):
        items = _converted_items(old["items"], job["items"])[path[1]]
        parts = [((*start, "items", index), job["items"][index]) for index in items]
        return _destination(old["items"][path[1]], parts, path[2:])
    layout = replica_layout(old.get("kind"))
    if job != old and layout and path[:2] == ("spec", layout.field):
        return _role_destination(old, new[0], path[2:])
    if job != old and path[:2] == ("spec", "runPolicy") and len(path) > 2:
        for place, each in reversed(new):
            for field, _ in leaves(each["spec"], ("spec",)):
                if field[-1] == path[-1]:
                    return (*place, *field), True
    return _followed(old, job, path, start)


def _role_destination(
    old: Object, holder: tuple[FieldPath, Any], path: FieldPath
) -> tuple[FieldPath, bool]:
    """`holder` is the JobSet, or the runtime that has its spec. `path` starts at the role."""
    start, data = holder
    inner: FieldPath = ("spec",) if data["kind"] == "JobSet" else ("spec", "template", "spec")
    start, roles = (*start, *inner, "replicatedJobs"), dig(data, *inner, "replicatedJobs")
    if not path:
        return start, True
    names = [each["name"] for each in roles]
    if (name := str(path[0]).lower()) not in names:
        return start, False
    start, role = (*start, names.index(name)), roles[names.index(name)]
    if len(path) == 1 or path[1] not in _ROLE_FIELDS:
        return start, len(path) == 1
    field = _ROLE_FIELDS[path[1]]
    own = dig(replica_specs(old), *path[:2])
    return _followed(own, dig(role, *field), path[2:], (*start, *field))


def _followed(old: Any, new: Any, path: FieldPath, start: FieldPath) -> tuple[FieldPath, bool]:
    """Goes down both values for as long as the new one has the field."""
    for step in path:
        twin = next(_twins(dig(old, step), new), None) if isinstance(old, list) else step
        if twin is None or dig(new, twin) is None:
            return start, False
        old, new, start = dig(old, step), new[twin], (*start, twin)
    return start, True


def _twins(item: Any, items: Any) -> Iterator[int]:
    for index, each in enumerate(items if isinstance(items, list) else ()):
        if each == item or (dig(item, "name") and dig(item, "name") == dig(each, "name")):
            yield index


def _converted_items(old: list[Any], new: list[Any]) -> list[range]:
    """For each item of a List, the positions of what it became."""
    ranges, start = [], 0
    for item in old:
        has_runtime = new[start] != item and dig(new, start, "kind") == "TrainingRuntime"
        ranges.append(range(start, start := start + 1 + has_runtime))
    return ranges


def _attach(documents: list[Any], comment: Comment, path: FieldPath, is_same_field: bool) -> None:
    value = dig(documents, *path)
    is_block_item = isinstance(path[-1], int) and isinstance(value, dict | list)
    is_one_line = not (is_block_item or (isinstance(value, str) and "\n" in value))
    parent, step = dig(documents, *path[:-1]), path[-1]
    if comment.is_beside and is_same_field and is_one_line and not _has_comment(parent, step):
        parent.yaml_add_eol_comment(comment.text, step, column=0)
        return
    # An item's first key shares its line with the dash, and a document's has none above it.
    if len(path) > 2 and isinstance(path[-2], int) and step == next(iter(parent)):
        path = path[:-1]
    elif len(path) == 1:
        path = (*path, next(iter(value)))
    parent, step = dig(documents, *path[:-1]), path[-1]
    # The writer indents maps by two columns, and puts a list's dashes under its key.
    column = 2 * sum(isinstance(each, str) for each in path[:-1]) - 2 * isinstance(step, int)
    text = comment.text if is_same_field else comment.whole_line
    slots = parent.ca.items.setdefault(step, [None] * 4)
    slots[1] = [*(slots[1] or []), CommentToken(f"{text}\n", CommentMark(column))]


def _has_comment(parent: Any, step: str | int) -> bool:
    slots = parent.ca.items.get(step, [None] * 4)
    return slots[0 if isinstance(step, int) else 2] is not None
