"""The labels that a job's pods have, and what selects or reads others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import UNKNOWN, Field
from tfgen.checks.views import Job, Manifest, Neighbours, Role
from tfgen.documents import dig
from tfgen.phrases import quoted
from tfgen.workloads.kinds import OPERATOR_LABEL

_OPERATOR_LABELS = [
    OPERATOR_LABEL + name for name in ("operator-name", "job-name", "replica-type", "replica-index")
]
_RENAMED_LABELS = {
    old.replace("-", separator): OPERATOR_LABEL + new
    for separator in "-_"
    for old, new in (
        ("tf-job-name", "job-name"),
        ("tf-job-key", "job-name"),
        ("tf-job-role", "job-role"),
        ("tf-replica-type", "replica-type"),
        ("tf-replica-index", "replica-index"),
    )
}
# Other controllers use these too, so they count only where a replica reads its own label.
_RENAMED_COMMON_LABELS = {
    "job_type": OPERATOR_LABEL + "replica-type",
    "task_index": OPERATOR_LABEL + "replica-index",
    **{n: OPERATOR_LABEL + n for n in ("job-name", "job-role", "replica-type", "replica-index")},
}
_POD_METADATA = {
    "Pod": ("metadata",),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "metadata"),
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"),
        ("spec", "template", "metadata"),
    ),
}
_READERS = (
    *("LabelSelector", "ServiceSpec", "ObjectFieldSelector"),
    *("PodAffinityTerm", "TopologySpreadConstraint"),
)

# By key, the values that it has.
Labels = dict[str, set[Any]]


class _Use(NamedTuple):
    """A mention of a pod's label. One that only reads the label has no `values`."""

    field: Field
    key: str
    values: list[Field]
    is_own: bool = False


def _uses(owner: Field) -> Iterator[_Use]:
    if (path := owner["fieldPath"]).is_set:
        source, _, key = path.text.removesuffix("']").partition("['")
        if source == "metadata.labels" and owner.enclosing(Role) is not None:
            yield _Use(path, key, [], is_own=True)
    elif owner["topologyKey"].is_set:
        for each in (*owner["matchLabelKeys"], *owner["mismatchLabelKeys"]):
            if owner.enclosing(Role) is not None:
                yield _Use(each, each.text, [], is_own=True)
    elif _selects_pods(owner):
        for entry in (*owner["matchLabels"], *owner["selector"]):
            yield _Use(entry, entry.key, [entry])
        for term in owner["matchExpressions"]:
            yield _Use(term["key"], term["key"].text, list(term["values"]))


def _selects_pods(owner: Field) -> bool:
    """Other selectors choose namespaces, volumes, roles or a workload's own template."""
    kind = _manifest_of(owner).kind
    return owner.key in ("labelSelector", "podSelector") or kind in (
        "Service",
        "PodDisruptionBudget",
    )


def _manifest_of(field: Field) -> Manifest:
    manifest = field.enclosing(Manifest)
    assert manifest is not None
    return manifest


def _gathered(all_metadata: Iterable[Any]) -> Labels:
    found: Labels = defaultdict(set)
    for labels in (dig(metadata, "labels") for metadata in all_metadata):
        for key, value in labels.items() if isinstance(labels, dict) else ():
            found[key].add(value if isinstance(value, str) else UNKNOWN)
    return found


def _template_metadata(job: Job) -> list[Any]:
    is_known = isinstance(dig(job.raw, *job.roles_path), dict | list)
    return (
        [dig(role.raw, *role.template_path, "metadata") for role in job.roles] if is_known else []
    )


def _labels_of_pods(neighbours: Neighbours) -> Labels:
    found = [each for job in neighbours.jobs for each in _template_metadata(job)]
    for kind, path in _POD_METADATA.items():
        found += [dig(manifest.raw, *path) for manifest in neighbours.of_kind(kind)]
    return _gathered(found)


def _labels_of_jobs(neighbours: Neighbours) -> Labels:
    return _gathered(dig(job.raw, "metadata") for job in neighbours.jobs)


def _values_on_pods(use: _Use) -> set[Any]:
    """The values that templates give the label, in the pods that the use can mean."""
    manifest, role = _manifest_of(use.field), use.field.enclosing(Role)
    if use.is_own and role is not None:
        return _gathered([role.pod.metadata.value])[use.key]
    return manifest.neighbours.once(_labels_of_pods).get(use.key, set())


def _values_on_jobs(use: _Use) -> set[Any]:
    manifest = _manifest_of(use.field)
    if isinstance(manifest, Job):
        return _gathered([manifest["metadata"].value])[use.key]
    return manifest.neighbours.once(_labels_of_jobs).get(use.key, set())


@rule(
    "operator-label-replaced",
    "warning",
    on="OperatorJob.role",
    mentions=("training.kubeflow.org/",),
    reason="The operator labels each pod with its job, role and index, over the template's labels.",
    fix="Remove the label, or use a key of your own.",
)
def operator_label_replaced(role: Role) -> Faults:
    labels = role.pod.metadata["labels"]
    for key in labels.present(*_OPERATOR_LABELS):
        yield labels[key].fault(f"the operator replaces the label `{key}`", at_key=True)


@rule(
    "renamed-label",
    "warning",
    on=_READERS,
    reason="The operator's pod labels now start with `training.kubeflow.org/`. A selector on the "
    "old ones matches nothing, and the downward API reads them as empty.",
    fix="Use the new label; `tfgen migrate` writes it.",
)
def renamed_label(owner: Field) -> Faults:
    for use in _uses(owner):
        new = _RENAMED_LABELS.get(use.key) or (use.is_own and _RENAMED_COMMON_LABELS.get(use.key))
        if new and not _values_on_pods(use):
            message = f"the operator no longer sets the label {quoted(use.key)}"
            yield use.field.fault(message, f"Use `{new}`.")


@rule(
    "operator-label-value",
    "warning",
    on=("LabelSelector", "ServiceSpec"),
    reason="The operator writes `replica-type` in lower case, and `job-role` only as `master`, so "
    "a selector with another value matches no pod.",
    fix="Use the value that the operator writes.",
)
def operator_label_value(owner: Field) -> Faults:
    for use in _uses(owner):
        for value in use.values:
            if use.key == OPERATOR_LABEL + "replica-type" and value.text != value.text.lower():
                fix = f"Write {quoted(value.text.lower())}."
            elif use.key == OPERATOR_LABEL + "job-role" and value.text != "master":
                fix = f"Write `master`, or select by `{OPERATOR_LABEL}replica-type`."
            else:
                continue
            if use.key in _OPERATOR_LABELS or value.text not in _values_on_pods(use):
                yield value.fault(f"no pod's `{use.key}` is {quoted(value.text)}", fix)


@rule(
    "label-only-on-job",
    "warning",
    on=_READERS,
    reason="The operator does not copy a job's labels to its pods, so nothing can select the "
    "pods by them, and the downward API reads them as empty.",
    fix=f"Add it to each role's `template.metadata.labels`, or use `{OPERATOR_LABEL}job-name`.",
)
def label_only_on_job(owner: Field) -> Faults:
    for use in _uses(owner):
        if use.key.startswith(OPERATOR_LABEL) or use.key in _RENAMED_LABELS:
            continue
        on_jobs = _values_on_jobs(use)
        wanted = {value.text for value in use.values} or on_jobs
        if wanted & on_jobs:
            on_pods = _values_on_pods(use)
            if not (on_pods & {*wanted, UNKNOWN} if use.values else on_pods):
                yield use.field.fault(f"the label {quoted(use.key)} is on the job, not its pods")
