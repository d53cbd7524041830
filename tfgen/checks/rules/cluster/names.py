"""Classes, queues, runtimes and kinds of job that the cluster does not have."""

from collections.abc import Iterator

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import QUEUE_LABEL
from tfgen.checks.schema.trainer import RUNTIME_KINDS
from tfgen.checks.views import Job, Manifest, Neighbours, Pod
from tfgen.phrases import closest, did_you_mean, listed, quoted
from tfgen.workloads.kinds import KINDS

_SUBJECTS = ("Manifest", "PodSpec", "PersistentVolumeClaimSpec")
_KUEUE_LABELS = {
    QUEUE_LABEL: "LocalQueue",
    "kueue.x-k8s.io/priority-class": "WorkloadPriorityClass",
}
_NAMESPACED = ("LocalQueue", "TrainingRuntime")
_ALWAYS_THERE = {
    "PriorityClass": ("system-cluster-critical", "system-node-critical"),
    "Queue": ("default",),
}
_CONVERTED_KINDS = {"jobset": "JobSet", "trainjob": "TrainJob"}
_MOST_LISTED = 6


def _references(subject: Field) -> Iterator[tuple[str, Field]]:
    """Each kind, with a field that may name an object of it."""
    if isinstance(subject, Pod):
        yield "PriorityClass", subject["priorityClassName"]
        yield "RuntimeClass", subject["runtimeClassName"]
    elif not isinstance(subject, Manifest):
        # Such a claim binds to a volume that exists, and its class is only a label.
        if not (subject["volumeName"] or subject["selector"]):
            yield "StorageClass", subject["storageClassName"]
    else:
        yield from ((kind, subject.labels[key]) for key, kind in _KUEUE_LABELS.items())
        if isinstance(subject, Job):
            gang = subject.run_policy["schedulingPolicy"]
            yield from (("Queue", gang["queue"]), ("PriorityClass", gang["priorityClass"]))


def _known_names(neighbours: Neighbours, kind: str, namespace: str) -> list[str]:
    objects = neighbours.of_kind(kind)
    if namespace and kind in _NAMESPACED:
        objects = [each for each in objects if each.namespace in ("", namespace)]
    names = [each.name for each in objects]
    if kind == "StorageClass":
        volumes = neighbours.of_kind("PersistentVolume")
        names += filter(None, (each["spec"]["storageClassName"].text for each in volumes))
    return sorted(set(names))


def _is_listed_in_full(neighbours: Neighbours, kind: str, namespace: str) -> bool:
    """A snapshot leaves out what it may not read, and may hold just one namespace."""
    if not (neighbours.has_facts_of(kind) and kind in _NAMESPACED):
        return neighbours.has_facts_of(kind)
    own = [each for each in neighbours.of_kind(kind) if each.namespace == namespace]
    return not neighbours.facts.isdisjoint([*own, neighbours.find("Namespace", namespace)])


def _absent(subject: Field) -> Iterator[tuple[str, Field, list[str], bool]]:
    """The references that lead nowhere, each with the known names and whether those are all."""
    owner = subject.enclosing(Manifest)
    assert owner is not None
    neighbours = owner.neighbours
    for kind, name in _references(subject) if neighbours.has_cluster_objects else ():
        if name.is_unknown or not name.text or name.text in _ALWAYS_THERE.get(kind, ()):
            continue
        namespace = owner.target_namespace
        known = neighbours.once(_known_names, kind, namespace)
        if name.text not in known:
            is_sure = neighbours.once(_is_listed_in_full, kind, namespace)
            # Volumes that are made by hand may have a class that is no StorageClass.
            is_sure &= kind != "StorageClass" or closest(name.text, known) is not None
            yield kind, name, known, is_sure


def _choices(kind: str, known: list[str]) -> str:
    return f"Use {listed(known[:_MOST_LISTED])}." if known else f"Have the {kind} created."


@rule(
    "not-in-cluster",
    "error",
    on=_SUBJECTS,
    reason="The cluster's facts list no such class, queue, runtime or kind of job. The job or its "
    "pods are refused, or wait for ever.",
    fix="Correct the name. If it is new, take a new snapshot with `tfgen cluster snapshot`.",
)
def not_in_cluster(subject: Field) -> Faults:
    for kind, name, known, is_sure in _absent(subject):
        if is_sure:
            place = "the job's namespace" if kind in _NAMESPACED else "the cluster"
            message = f"{place} has no {kind} {quoted(name.text)}{did_you_mean(name.text, known)}"
            yield name.fault(message, _choices(kind, known))


@extends("unknown-reference", on=_SUBJECTS)
def likely_absent(subject: Field) -> Faults:
    for kind, name, known, is_sure in _absent(subject):
        owner = name.enclosing(Manifest)
        assert owner is not None
        is_listed = owner.neighbours.once(_is_listed_in_full, kind, owner.target_namespace)
        if not is_sure and (is_listed or closest(name.text, known)):
            message = f"there is no {kind} {quoted(name.text)} here{did_you_mean(name.text, known)}"
            yield name.fault(message, _choices(kind, known))
        elif not is_sure and (places := owner.neighbours.by_namespace(kind, name.text)):
            message = f"the {kind} {quoted(name.text)} is in the namespace {listed(places, 'and')}"
            yield name.fault(message, "Put both objects in one namespace.")


def _served(neighbours: Neighbours) -> dict[str, list[str]]:
    """The apiVersions of each kind of job; empty unless the facts list some."""
    definitions = neighbours.of_kind("CustomResourceDefinition")
    jobs = [each for each in definitions if each["spec"]["names"]["kind"].text in KINDS]
    served: dict[str, list[str]] = {}
    for spec in () if neighbours.facts.isdisjoint(jobs) else (each["spec"] for each in jobs):
        versions = [f"{spec['group'].text}/{each['name'].text}" for each in spec["versions"]]
        served.setdefault(spec["names"]["kind"].text, []).extend(versions)
    return served


@extends("not-in-cluster", on="Manifest")
def kind_not_served(job: Manifest) -> Faults:
    if job.kind not in KINDS or job.kind == "Job" or not (served := job.neighbours.once(_served)):
        return
    kind = _CONVERTED_KINDS.get(job.annotations["tfgen.dev/api"].text, job.kind)
    if kind not in served:
        fix = f"Have {KINDS[kind].provider} installed, or use {listed(served)}."
        yield job["kind"].fault(f"the cluster does not serve the kind {kind}", fix)
    elif kind == job.kind and job.document.api_version not in served[kind]:
        message = f"the cluster serves the {kind} only as {listed(served[kind])}"
        yield job["apiVersion"].fault(message, "Write the job for that version.")


@extends("not-in-cluster", on="TrainJob")
def runtime_not_in_cluster(job: Manifest) -> Faults:
    reference, neighbours = job["spec"]["runtimeRef"], job.neighbours
    kind, name = reference["kind"].text or "ClusterTrainingRuntime", reference["name"]
    known = [each.name for other in RUNTIME_KINDS for each in neighbours.of_kind(other)]
    # A runtime of another kind or namespace has a rule of its own.
    if _is_listed_in_full(neighbours, kind, job.target_namespace) and name.text not in known:
        own = _known_names(neighbours, kind, job.target_namespace)
        message = f"the cluster has no {kind} {quoted(name.text)}{did_you_mean(name.text, own)}"
        yield name.fault(message, _choices(kind, own))
