"""The labels that the operator puts on pods were renamed, so what selects by them must follow."""

import re
from collections.abc import Callable, Iterator, Set
from typing import Any

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import BEHAVIOUR_CHANGED, NEEDS_DECISION, REWRITTEN
from tfgen.phrases import quoted
from tfgen.workloads.kinds import OPERATOR_LABEL

_JOB, _TYPE, _INDEX, _ROLE, _OPERATOR = (
    OPERATOR_LABEL + name
    for name in ("job-name", "replica-type", "replica-index", "job-role", "operator-name")
)
# Names that only the TFJob operator used.
OWN_LABELS = {
    "tf-job-name": _JOB,
    "tf_job_name": _JOB,
    "tf-replica-type": _TYPE,
    "tf-replica-index": _INDEX,
    "tf-job-role": _ROLE,
}
# Names that others use too, so they count only where nothing else can be meant.
COMMON_LABELS = {
    "job_type": _TYPE,
    "task_index": _INDEX,
    "job-name": _JOB,
    "replica-type": _TYPE,
    "replica-index": _INDEX,
    "job-role": _ROLE,
}
_OPERATOR_LABELS = {
    "group-name": "kubeflow.org",
    "group_name": "kubeflow.org",
    "controller-name": "tf-operator",
    "kubeflow.org": "",
}
_UNMATCHED_LABELS = ("runtime_id", "tf_job_key")
_LABEL_REFERENCE = re.compile(r"metadata\.labels\['(.*)'\]")
_SELECTORS = {"labelSelector", "podSelector", "selector"}
_KEY_LISTS = ("matchLabelKeys", "mismatchLabelKeys")

Renames = dict[str, str]


def labels_written(value: Any) -> set[str]:
    """The labels that pod templates set themselves, and that so outlive the operator's."""
    if isinstance(value, list):
        return {label for item in value for label in labels_written(item)}
    if not isinstance(value, dict):
        return set()
    metadata = value.get("metadata")
    is_pod = isinstance(value.get("spec"), dict) and "containers" in value["spec"]
    labels = metadata.get("labels") if is_pod and isinstance(metadata, dict) else None
    return set(labels if isinstance(labels, dict) else ()) | labels_written(list(value.values()))


def relabel(scope: Draft, renames: Renames, keep: Set[str], job_name: Any = None) -> None:
    """Rewrites the selectors and downward API references under `scope`, less those in `keep`."""
    renames = {old: new for old, new in renames.items() if old not in keep}
    for place in _maps_under(scope):
        if place.name in _SELECTORS:
            relabel_selector(place, renames, keep, job_name)
        reference = _LABEL_REFERENCE.fullmatch(str(place.get("fieldPath")))
        if reference and (old := reference[1]) in renames:
            place.set("fieldPath", f"metadata.labels['{renames[old]}']")
            _note(place, "fieldPath", old, renames[old])
        for field in filter(place.has, _KEY_LISTS):
            keys = place.get(field)
            for index, old in enumerate(keys if isinstance(keys, list) else []):
                if isinstance(old, str) and old in renames:
                    keys[index] = renames[old]
                    _note(place, field, old, renames[old])


def relabel_selector(
    selector: Draft, renames: Renames, keep: Set[str] = frozenset(), job_name: Any = None
) -> None:
    """A label selector, or a plain map of labels such as a Service's."""
    pairs = selector.part("matchLabels") if selector.has("matchLabels") else selector
    terms = selector.children("matchExpressions")
    used = [*pairs.fields(), *(str(term.get("key")) for term in terms)]
    # `job-name` is also the label of a batch Job's pods.
    names = [pairs.get("job-name"), *(term.get("values", 0) for term in terms)]
    is_ours = any(
        key in OWN_LABELS or key.startswith(OPERATOR_LABEL) for key in used if key in renames
    )
    if "job-name" in used and not is_ours and (job_name is None or job_name not in names):
        renames = {old: new for old, new in renames.items() if old != "job-name"}
    for old in pairs.fields():
        if old in renames:
            _rename_pair(pairs, old, renames[old], _value_rule(renames[old]))
    for term in terms:
        if (old := str(term.get("key"))) in renames:
            term.set("key", renames[old])
            if isinstance(term.get("values"), list):
                term.set("values", list(map(_value_rule(renames[old]), term.get("values"))))
            _note(term, "key", old, renames[old])
    if _JOB in renames.values() and (is_ours or job_name is not None):
        _retire_operator_labels(pairs, keep)


def _retire_operator_labels(pairs: Draft, keep: Set[str]) -> None:
    for old in [key for key in pairs.fields() if key not in keep]:
        if old in _OPERATOR_LABELS and pairs.get(old) == _OPERATOR_LABELS[old]:
            _rename_pair(pairs, old, _OPERATOR, lambda _: "tfjob-controller")
        elif old in _UNMATCHED_LABELS:
            message = f"pods no longer carry the label {quoted(old)}, so this selects none"
            pairs.report(BEHAVIOUR_CHANGED, old, message, f"Select by `{_JOB}`.")


def _rename_pair(pairs: Draft, old: str, new: str, convert: Callable[[Any], Any]) -> None:
    value = convert(pairs.get(old))
    if pairs.has(new) and pairs.get(new) != value:
        message = f"{quoted(old)} is now {quoted(new)}, which this selector gives another value"
        pairs.report(NEEDS_DECISION, old, message, "Remove the one that you do not mean.")
        return
    _note(pairs, old, old, new)
    if pairs.has(new):
        pairs.remove(old)
    else:
        pairs.rename(old, new)
        pairs.set(new, value)


def _value_rule(label: str) -> Callable[[Any], Any]:
    """v1alpha1 wrote the replica type in capitals."""
    old_types = ("MASTER", "WORKER", "PS")
    return lambda value: value.lower() if label == _TYPE and value in old_types else value


def _note(place: Draft, key: str, old: str, new: str) -> None:
    place.report(REWRITTEN, key, f"the operator's pod label {quoted(old)} became {quoted(new)}")


def _maps_under(scope: Draft) -> Iterator[Draft]:
    if scope.fields():
        yield scope
    for key in scope.fields():
        if isinstance(scope.get(key), dict):
            yield from _maps_under(scope.part(key))
        else:
            for item in scope.children(key):
                yield from _maps_under(item)
