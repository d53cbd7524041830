"""One job for each combination of a sweep's values."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Finding, raise_on_errors
from tfgen.jobfile.coercion import as_text
from tfgen.jobfile.layers import Layer, Stack
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.jobfile.setting import nested, parse_path
from tfgen.phrases import described, quoted
from tfgen.workloads.sweeps import SWEEP_LABEL as SWEEP_LABEL
from tfgen.workloads.sweeps import TRIALS_ANNOTATIONS, VALUES_ANNOTATION, sweep_id, written

SWEEP_ID = "sweep.id"
VALUE_LABEL_PREFIX = "sweep.tfgen.dev/"

_SWEEP: FieldPath = ("spec", "sweep")
LABEL_TEXT = re.compile(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", re.ASCII)


class _Choice(NamedTuple):
    """One value of one swept field."""

    field: str
    text: Any
    layer: Layer


def combinations(stack: Stack) -> Iterator[tuple[Stack, Object]]:
    """Each job's layers and swept values. Without a sweep there is one job, with no values."""
    sweep = dig(stack.data, *_SWEEP)
    if not isinstance(sweep, dict) or not sweep:
        yield stack, {}
        return
    spellings = {parse_path(key): key for key in sorted(sweep, reverse=True)}
    raise_on_errors([fault for key in sweep for fault in _faults(stack, sweep, key, spellings)])
    spec = {key: value for key, value in stack.data["spec"].items() if key != "sweep"}
    base = Stack(stack.layers, stack.data | {"spec": spec}, stack.faults)
    axes = [
        [_choice(stack, key, index, value) for index, value in enumerate(sweep[key])]
        for key in sorted(sweep)
    ]
    for choices in itertools.product(*axes):
        job = base
        for choice in choices:
            job = job.under(choice.layer)
        yield job, {choice.field: choice.text for choice in choices}


def member_metadata(metadata: Object, values: Object, trials: Object) -> Object:
    """The name depends on the job's own values alone, so adding a value renames no other job."""
    annotations = {VALUES_ANNOTATION: written(values)} | {
        TRIALS_ANNOTATIONS[field]: str(count) for field, count in trials.items()
    }
    labels = {
        VALUE_LABEL_PREFIX + field: value
        for field, value in values.items()
        if isinstance(value, str) and LABEL_TEXT.fullmatch(field) and LABEL_TEXT.fullmatch(value)
    }
    return metadata | {
        "name": f"{metadata['name']}-{sweep_id(values)}",
        "labels": metadata.get("labels", {}) | labels | {SWEEP_LABEL: metadata["name"]},
        "annotations": metadata.get("annotations", {}) | annotations,
    }


def swept_name(path: FieldPath) -> str:
    return ".".join(map(str, path)).removeprefix("spec.")


def _choice(stack: Stack, key: str, index: int, value: Any) -> _Choice:
    path = parse_path(key)
    data = nested(path, value)

    def locate(field: FieldPath, is_key: bool) -> Any:
        is_fault_in_path = is_key and len(field) <= len(path)
        inner = () if is_fault_in_path else (index, *field[len(path) :])
        return stack.locate((*_SWEEP, key, *inner), is_key)

    source = stack.layer_of((*_SWEEP, key)).document.source
    return _Choice(
        swept_name(path), as_text(value), Layer(Document(data, locate, source=source), data)
    )


def _faults(
    stack: Stack, sweep: Object, key: str, spellings: dict[FieldPath, str]
) -> Iterator[Finding]:
    field, values, path = (*_SWEEP, key), sweep[key], parse_path(key)
    is_about_sweep = path[:2] in (_SWEEP, ("spec", "trials"))
    if is_about_sweep or path in (("spec",), ("metadata",), ("metadata", "name")):
        message = f"{quoted(key)} cannot be swept"
        yield INVALID_SETTING.at(stack.locate(field, key=True), message, "Remove it.")
    if (other := spellings[path]) != key:
        message = f"{quoted(other)} and {quoted(key)} are the same field"
        yield CONFLICTING_SETTINGS.at(stack.locate(field, key=True), message)
    if not isinstance(values, list) or not values:
        found = "an empty list" if values == [] else described(values)
        message = f"the sweep of {quoted(key)} must be a list of values, but is {found}"
        fix = "Write the path with dots and the values as a list: `args.epochs: [5, 10]`."
        yield INVALID_SETTING.at(stack.locate(field), message, fix)
        return
    seen = set()
    for index, value in enumerate(values):
        if (text := json.dumps(as_text(value), sort_keys=True)) in seen:
            message = f"the sweep of {quoted(key)} has {quoted(as_text(value))} twice"
            yield INVALID_SETTING.at(stack.locate((*field, index)), message, "Remove one.")
            return
        seen.add(text)
