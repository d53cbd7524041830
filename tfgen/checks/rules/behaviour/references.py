"""A job's references to other objects of the same input."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field, Undecided
from tfgen.checks.views import Job, Manifest, Neighbours, Pod
from tfgen.phrases import did_you_mean, listed, quoted

_KINDS = ("ConfigMap", "Secret", "PersistentVolumeClaim", "ServiceAccount")
# By the key of the map that refers to an object, the kind of that object.
_SOURCES = {
    "configMap": "ConfigMap",
    "configMapRef": "ConfigMap",
    "configMapKeyRef": "ConfigMap",
    "secret": "Secret",
    "secretRef": "Secret",
    "secretKeyRef": "Secret",
    "persistentVolumeClaim": "PersistentVolumeClaim",
}
# What is easily taken for the other.
_TWIN_KINDS = {
    "ConfigMap": "Secret",
    "Secret": "ConfigMap",
    "PersistentVolumeClaim": "PersistentVolume",
}
_NAME_FIELDS = ("name", "secretName", "claimName")
# Of the suffix that Kustomize gives a generated ConfigMap or Secret.
_HASH_LENGTH, _HASH_CHARACTERS = 10, "2456789bcdfghkmt"


class Reference(NamedTuple):
    kind: str
    name: Field
    source: Field


def _pod_references(pod: Pod) -> Iterator[Reference]:
    yield Reference("ServiceAccount", pod["serviceAccountName"], pod)
    for entry in pod["imagePullSecrets"]:
        yield Reference("Secret", entry["name"], entry)
    holders = list(pod["volumes"])
    projected = [volume["projected"] for volume in holders if "projected" in volume.value]
    holders += [each for volume in projected for each in volume["sources"]]
    for container in pod.all_containers:
        holders += [*container["envFrom"], *(each["valueFrom"] for each in container["env"])]
    for source in [each[key] for each in holders for key in each.value or () if key in _SOURCES]:
        for key in source.present(*_NAME_FIELDS):
            yield Reference(_SOURCES[source.key], source[key], source)


def _references(neighbours: Neighbours, job: Job) -> list[Reference]:
    """Those to kinds that the input has, since nothing is known of the others."""
    kinds = [
        k for k in _KINDS if neighbours.of_kind(k) or neighbours.of_kind(_TWIN_KINDS.get(k, k))
    ]
    found: list[Reference] = []
    with suppress(Undecided):
        for role in job.roles if kinds else ():
            found += _pod_references(role.pod)
    return [each for each in found if each.kind in kinds and isinstance(each.name.raw, str)]


def objects_used_by(job: Job) -> list[tuple[str, str]]:
    """The kind and name of each object of the input that the job's pods refer to."""
    named = {(each.kind, each.name.text) for each in job.neighbours.once(_references, job)}
    return sorted(each for each in named if job.neighbours.by_namespace(*each))


def _unused_names(neighbours: Neighbours, kind: str) -> set[str]:
    used = {
        reference.name.text
        for job in neighbours.jobs
        for reference in neighbours.once(_references, job)
        if reference.kind == kind
    }
    return {manifest.name for manifest in neighbours.of_kind(kind)} - used


def _unused_containing(neighbours: Neighbours, kind: str, name: str) -> list[str]:
    return sorted(other for other in neighbours.once(_unused_names, kind) if name in other)


def _unused_like(neighbours: Neighbours, kind: str, name: str) -> str | None:
    from difflib import get_close_matches

    # Objects of one team share much of their names, so only a close match counts.
    unused = sorted(neighbours.once(_unused_names, kind))
    # One with a prefix or a suffix is another object, or else a `stale-reference`.
    others = [each for each in unused if not (name in each and len(each) > len(name) + 1)]
    return next(iter(get_close_matches(name, others, n=1, cutoff=0.8)), None)


def _without_hash(name: str) -> str:
    stem, _, last = name.rpartition("-")
    return stem if len(last) == _HASH_LENGTH and set(last) <= set(_HASH_CHARACTERS) else name


def _renamed(job: Job, kind: str, name: str) -> str | None:
    """An object that no job uses, and whose name Kustomize would have made of this one."""
    job_name = _without_hash(job.name)
    for other in job.neighbours.once(_unused_containing, kind, name):
        stem = _without_hash(other)
        prefix, found, suffix = stem.partition(name)
        # A prefix or a suffix goes on the job's name too.
        is_like_job = found and job_name.startswith(prefix) and job_name.endswith(suffix)
        if is_like_job or (stem != other and stem.endswith(f"-{name}")):
            return other
    return None


@rule(
    "stale-reference",
    "warning",
    on="Job",
    reason="Kustomize adds prefixes and hashes to names, but does not know where a job refers to "
    "them unless it is told.",
    fix="Use the new name, or give Kustomize a `nameReference` configuration for the job's kind.",
)
def stale_reference(job: Job) -> Faults:
    neighbours = job.neighbours
    for kind, name, _ in neighbours.once(_references, job):
        is_absent = name.text not in ("", "default") and not neighbours.by_namespace(
            kind, name.text
        )
        if is_absent and (renamed := _renamed(job, kind, name.text)):
            yield name.fault(f"there is no {kind} {quoted(name.text)} here, only {quoted(renamed)}")


@rule(
    "unknown-reference",
    "warning",
    on="Job",
    reason="The input has no object of this name, but has one that is like it: a claim, a Secret, "
    "a ConfigMap, an account, a class or a queue.",
    fix="Correct the name. If the object is made elsewhere, ignore this rule.",
)
def unknown_reference(job: Job) -> Faults:
    neighbours = job.neighbours
    for kind, name, _ in neighbours.once(_references, job):
        if name.text in ("", "default") or neighbours.by_namespace(kind, name.text):
            continue
        missing = f"there is no {kind} {quoted(name.text)} here"
        twin = _TWIN_KINDS.get(kind, "")
        if name.text in neighbours.once(_unused_names, twin):
            yield name.fault(f"{missing}, only a {twin}", f"Name a {kind} here.")
        elif meant := neighbours.once(_unused_like, kind, name.text):
            yield name.fault(f"{missing}; did you mean {quoted(meant)}?")


@rule(
    "other-namespace",
    "warning",
    on="Job",
    reason="A pod can use only the claims, ConfigMaps, Secrets and accounts of its own namespace.",
    fix="Put both objects in one namespace.",
)
def other_namespace(job: Job) -> Faults:
    for kind, name, _ in job.neighbours.once(_references, job):
        places = job.neighbours.by_namespace(kind, name.text)
        if places and job.namespace and "" not in places and job.namespace not in places:
            yield name.fault(
                f"the {kind} {quoted(name.text)} is in the namespace {listed(places, 'and')}, "
                f"and the job in {quoted(job.namespace)}"
            )


def keys_of(holder: Manifest) -> list[str]:
    """Of a ConfigMap or a Secret. One with none is left for a controller or a person to fill."""
    return [entry.key for part in ("data", "stringData", "binaryData") for entry in holder[part]]


@rule(
    "missing-key",
    "error",
    on="Job",
    reason="A pod does not start until each key that it reads exists, unless it is `optional`.",
    fix="Add the key, or correct its name.",
)
def missing_key(job: Job) -> Faults:
    for kind, name, source in job.neighbours.once(_references, job):
        wanted = [each["key"] for each in (source, *source["items"]) if each["key"].is_set]
        target = job.neighbours.find(kind, name.text, job.namespace) if wanted else None
        if target is None or source["optional"]:
            continue
        keys = keys_of(target)
        for key in wanted if keys else ():
            if key.text not in keys:
                message = f"the {kind} {quoted(name.text)} has no key {quoted(key.text)}"
                yield key.fault(message + did_you_mean(key.text, keys))


@rule(
    "duplicate-object",
    "warning",
    on="Manifest",
    reason="Of two objects with one kind, namespace and name, the second replaces the first or is "
    "refused.",
    fix="Rename one of the two.",
)
def duplicate_object(manifest: Manifest) -> Faults:
    namesakes = manifest.neighbours.by_namespace(manifest.kind, manifest.name)
    # Two steps of a workflow may well apply one object.
    own = (each for each in namesakes.get(manifest.namespace, ()) if not each.is_embedded)
    twins = list(islice(own, 2))
    if len(twins) > 1 and twins[1] is manifest:
        first, second = (each.document.locate() for each in twins)
        # Separate files are often alternatives, such as a base and its patch.
        if first.file == second.file:
            message = f"the {manifest.kind} {quoted(manifest.name)} is already on line {first.line}"
            yield manifest["metadata"]["name"].fault(message)
