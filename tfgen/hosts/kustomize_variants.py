"""Keeps variants of one base apart where Kustomize's namespace and prefix do not reach."""

from collections.abc import Sequence
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.patch.companions import merged
from tfgen.patch.names import name_match, names_of

_BOARD_LABEL = "tfgen.dev/tensorboard"
_STORAGE_LABEL = "tfgen.dev/storage"


def kept_apart(documents: Sequence[Document]) -> list[Document]:
    """Makes bucket volumes and TensorBoard selectors follow a new name or namespace."""
    changes = {each: _own_selectors(each) for each in documents}
    volumes = [each for each in documents if _is_bucket_volume(each)]
    for claim in (each for each in documents if each.kind == "PersistentVolumeClaim"):
        if volume := _volume_of(claim.data, volumes):
            parts = dig(claim.data, "metadata", "namespace"), names_of(claim.data)[0]
            name = "-".join(map(str, filter(None, parts)))
            changes[claim] = {"spec": {"volumeName": name}}
            changes[volume] = {"metadata": {"name": name}, "spec": {"csi": {"volumeHandle": name}}}
    return [_changed(each, changes[each]) for each in documents]


def _changed(document: Document, change: Object) -> Document:
    data = merged(document.data, change)
    return document if data == document.data else document.with_data(data)


def _is_bucket_volume(document: Document) -> bool:
    """A PersistentVolume that tfgen made, and whose `volumeHandle` has not been edited."""
    return (
        document.kind == "PersistentVolume"
        and dig(document.data, "metadata", "labels", _STORAGE_LABEL) is not None
        and dig(document.data, "spec", "csi", "volumeHandle") in names_of(document.data)
    )


def _volume_of(claim: Object, volumes: Sequence[Document]) -> Document | None:
    name = dig(claim, "spec", "volumeName")
    found = [each for each in volumes if name in names_of(each.data)]
    return max(found, key=lambda each: name_match(claim, name, each.data), default=None)


def _own_selectors(document: Document) -> Object:
    """A TensorBoard's Deployment and Service have one name, from which both get the label."""
    label = dig(document.data, "metadata", "labels", _BOARD_LABEL)
    if document.kind not in ("Deployment", "Service") or label is None:
        return {}
    name, *former = names_of(document.data)
    if set(former) <= {name}:
        return {}
    before, _, after = name.rpartition("-tensorboard")
    relabelled: Object = _relabelled(document.data, before + after)
    return relabelled


def _relabelled(value: Any, label: str) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        key: label if key == _BOARD_LABEL else _relabelled(item, label)
        for key, item in value.items()
    }
