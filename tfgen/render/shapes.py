"""Renders jobs that differ only in text once, as a template.

The library is the slowest step for each job, and a sweep's jobs mostly differ in an argument.
Text that the library only copies is swapped for numbered blanks, which are filled in afterwards.
"""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from tfgen.documents import Object
from tfgen.jobfile.sweep import SWEEP_LABEL, VALUE_LABEL_PREFIX, VALUES_ANNOTATION

# A noncharacter: Unicode keeps it for a program's internal use.
_MARK = "\ufdd0"
_BLANK = re.compile(f"{_MARK}([0-9]+){_MARK}")
_COPIED_FIELDS = ("image", "args", "env", "workingDir")
_EXTENDED_VARIABLE = "PYTHONPATH"
_COPIED_RESOURCES = ("cpu", "memory")


def render_by_shape(
    jobs: Sequence[Object], render: Callable[[list[Object]], list[Any]]
) -> list[Any]:
    """The same as `render(jobs)`, for jobs of the form {metadata, spec}."""
    if len(jobs) < 2 or _MARK in json.dumps(jobs, ensure_ascii=False):
        return render(list(jobs))
    shapes: dict[str, Object] = {}
    members = []
    for job in jobs:
        blanks = _Blanks()
        shape = blanks.shape_of(job)
        key = json.dumps(shape)
        shapes.setdefault(key, shape)
        members.append((key, blanks.texts))
    templates = {
        key: _BLANK.split(json.dumps(objects, ensure_ascii=False))
        for key, objects in zip(shapes, render(list(shapes.values())), strict=True)
    }
    return [_filled(templates[key], texts) for key, texts in members]


def _filled(pieces: list[str], texts: list[str]) -> Any:
    escaped = [json.dumps(text)[1:-1] for text in texts]
    filled = pieces.copy()
    filled[1::2] = [escaped[int(number)] for number in pieces[1::2]]
    return json.loads("".join(filled))


class _Blanks:
    def __init__(self) -> None:
        self.texts: list[str] = []

    def shape_of(self, job: Object) -> Object:
        spec = self._pod_fields(job["spec"])
        spec["roles"] = {name: self._pod_fields(role) for name, role in spec["roles"].items()}
        return {"metadata": self._metadata(job["metadata"]), "spec": spec}

    def _metadata(self, metadata: Object) -> Object:
        """Companions are sorted by name, so only a sweep's names, which they lack, are blanks."""
        if SWEEP_LABEL not in metadata.get("labels", {}):
            return metadata
        swept = (VALUE_LABEL_PREFIX, VALUES_ANNOTATION)
        return (
            metadata
            | {"name": self._blank(metadata["name"])}
            | {
                field: {
                    key: self._blank(value) if key.startswith(swept) else value
                    for key, value in metadata.get(field, {}).items()
                }
                for field in ("labels", "annotations")
            }
        )

    def _pod_fields(self, spec: Object) -> Object:
        shape = dict(spec)
        for field in _COPIED_FIELDS:
            if isinstance(value := spec.get(field), dict):
                shape[field] = {
                    key: item if key == _EXTENDED_VARIABLE else self._blank(item)
                    for key, item in value.items()
                }
            elif field in spec:
                shape[field] = self._blank(value)
        if resources := spec.get("resources"):
            shape["resources"] = {
                key: self._blank(value) if key in _COPIED_RESOURCES else value
                for key, value in resources.items()
            }
        return shape

    def _blank(self, value: Any) -> Any:
        # The library orders variables by what they refer to, and knows `void` for "no GPUs".
        if not isinstance(value, str) or "$(" in value or value == "void":
            return value
        self.texts.append(value)
        return f"{_MARK}{len(self.texts) - 1}{_MARK}"
