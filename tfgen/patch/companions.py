"""Jobs share claims and accounts, which are written once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.findings import Finding, InputError, declare_rule, raise_on_errors
from tfgen.patch.sweep_steps import with_distinct_steps
from tfgen.patch.sync_waves import moved_before_steps
from tfgen.phrases import quoted
from tfgen.workloads.kinds import is_operator_job
from tfgen.workloads.steps import is_step
from tfgen.workloads.sweeps import sweep_name

CONFLICTING_OBJECTS = declare_rule(
    "conflicting-objects",
    "error",
    reason="Two jobs make an object of one kind and name, so one would overwrite the other.",
    fix="Give them different names, or the same settings.",
)


def written_once(parts: Sequence[Document | list[Document]]) -> list[Document]:
    """Flattens the parts: documents to pass on as they are, and the objects of one job each."""
    documents = []
    seen: dict[tuple[str, ...], Document] = {}
    common_labels: dict[Document, Object] = {}
    sweeps = set()
    faults: list[Finding] = []
    for part in _with_sweep_steps(_with_sync_waves(parts)):
        if isinstance(part, Document):
            documents.append(part)
            continue
        sweep = _sweep_of(part)
        for document in part:
            # What works beside a sweep's jobs, such as TensorBoard, comes from its first.
            is_beside = document.kind in ("Job", "Deployment") and not is_step(document.data)
            if sweep in sweeps and is_beside:
                continue
            first = seen.setdefault(identity(document), document)
            if first is document:
                documents.append(document)
            elif is_operator_job(document.data) or not _are_alike(first.data, document.data):
                faults.append(_conflict(document))
            elif _labels(first.data) != _labels(document.data):
                # A shared claim or account has the labels on which its jobs agree.
                agreed = common_labels.setdefault(first, dict(_labels(first.data)))
                common_labels[first] = dict(agreed.items() & _labels(document.data).items())
        if sweep:
            sweeps.add(sweep)
    raise_on_errors(faults)
    new = {each: each.with_data(with_labels(each.data, own)) for each, own in common_labels.items()}
    generated = {key: new.get(each, each) for key, each in seen.items()}
    return _merged_with_input([new.get(each, each) for each in documents], generated)


def _labels(data: Object) -> Object:
    labels = dig(data, "metadata", "labels")
    return labels if isinstance(labels, dict) else {}


def with_labels(data: Object, labels: Object) -> Object:
    """The object with exactly these labels."""
    metadata = data["metadata"] | {"labels": dict(sorted(labels.items()))}
    if not labels:
        del metadata["labels"]
    return data | {"metadata": metadata}


def _are_alike(first: Object, second: Object) -> bool:
    return with_labels(first, {}) == with_labels(second, {})


def _with_sync_waves(parts: Sequence[Document | list[Document]]) -> list[Document | list[Document]]:
    moved = moved_before_steps([d for p in parts for d in (p if isinstance(p, list) else [p])])
    return [[moved.get(d, d) for d in p] if isinstance(p, list) else moved.get(p, p) for p in parts]


def _with_sweep_steps(
    parts: Sequence[Document | list[Document]],
) -> list[Document | list[Document]]:
    sweeps: dict[tuple[str, str], dict[int, list[Document]]] = defaultdict(dict)
    for place, part in enumerate(parts):
        if isinstance(part, list) and (sweep := _sweep_of(part)):
            sweeps[sweep][place] = part
    changed: dict[int, Document | list[Document]] = {}
    for jobs in sweeps.values():
        changed.update(zip(jobs, with_distinct_steps(list(jobs.values())), strict=True))
    return [changed.get(place, part) for place, part in enumerate(parts)]


def merged(old: Any, new: Any) -> Any:
    """Maps merged by key. Nulls stay."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def _merged_with_input(
    documents: list[Document], generated: dict[tuple[str, ...], Document]
) -> list[Document]:
    """A companion that the input has already is merged into that one, in the earlier place."""
    results: dict[int, Document] = {}
    for given in documents:
        twin = generated.get(identity(given), given)
        if twin is not given:
            data = merged(given.data, merged(twin.data, given.data))
            is_other_job = is_operator_job(given.data) and given.data != twin.data
            if is_other_job or not _are_alike(data, merged(given.data, twin.data)):
                raise InputError([_conflict(twin, "this job and the input")])
            results[id(given)] = results[id(twin)] = (
                given if data == given.data else given.with_data(data)
            )
    return list(dict.fromkeys(results.get(id(each), each) for each in documents))


def identity(document: Document) -> tuple[str, ...]:
    metadata = dig(document.data, "metadata")
    return document.kind, str(dig(metadata, "namespace") or ""), str(dig(metadata, "name"))


def _sweep_of(objects: list[Document]) -> tuple[str, str] | None:
    for document in objects:
        if name := sweep_name(document.data):
            return identity(document)[1], str(name)
    return None


def _conflict(document: Document, makers: str = "two jobs") -> Finding:
    kind, _, name = identity(document)
    if is_operator_job(document.data):
        message, fix = f"two jobs are named {quoted(name)}", "Rename one."
        return CONFLICTING_OBJECTS.at(document.locate(("metadata", "name")), message, fix)
    message = f"{makers} make the {kind} {quoted(name)} with different settings"
    return CONFLICTING_OBJECTS.at(document.locate(), message)
