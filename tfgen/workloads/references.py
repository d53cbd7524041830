"""The objects that a pod needs, by kind and name."""

from collections.abc import Iterator
from typing import Any

from tfgen.workloads.objects import Object, dig

# By the key of a map that refers to an object: its kind.
SOURCE_KINDS = {
    "configMap": "ConfigMap",
    "configMapRef": "ConfigMap",
    "configMapKeyRef": "ConfigMap",
    "secret": "Secret",
    "secretRef": "Secret",
    "secretKeyRef": "Secret",
    "persistentVolumeClaim": "PersistentVolumeClaim",
}
# By a key whose value is an object's name: its kind.
NAME_KINDS = {
    "serviceAccountName": "ServiceAccount",
    "priorityClassName": "PriorityClass",
    "runtimeClassName": "RuntimeClass",
    "storageClassName": "StorageClass",
}


def references(spec: Any) -> Iterator[tuple[str, str]]:
    """Anywhere in the spec of a pod, a job or a claim, apart from those marked `optional`."""
    if isinstance(spec, list):
        for item in spec:
            yield from references(item)
    for key, value in spec.items() if isinstance(spec, dict) else ():
        if key in SOURCE_KINDS and isinstance(value, dict):
            yield from _named(SOURCE_KINDS[key], value)
        elif key == "imagePullSecrets":
            yield from (found for each in value or [] for found in _named("Secret", each))
        elif key in NAME_KINDS and value:
            yield NAME_KINDS[key], value
        elif key != "metadata":
            yield from references(value)


def _named(kind: str, source: Object) -> list[tuple[str, str]]:
    name = dig(source, "name") or dig(source, "secretName") or dig(source, "claimName")
    return [(kind, name)] if name and not source.get("optional") else []
