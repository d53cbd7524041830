"""Argo CD runs `prepare` steps in sync waves before their job's, and must create what they use.

The library sees to a job's own claims and code. This does the same for the rest of the input: a
claim that another job makes too, or the user's ConfigMaps and Secrets.
"""

from collections.abc import Iterator, Sequence

from tfgen.documents import Document, Object, dig, leaves
from tfgen.render.hashes import annotated
from tfgen.workloads.steps import step_field

SYNC_WAVE = "argocd.argoproj.io/sync-wave"
_Key = tuple[str, str, str]
_SECRETS = ("Secret", "SealedSecret", "ExternalSecret")
# The end of a path in a pod's spec, and the kinds of object that the value there may name.
_REFERENCES: dict[tuple[str | int, ...], tuple[str, ...]] = {
    ("spec", "serviceAccountName"): ("ServiceAccount",),
    ("persistentVolumeClaim", "claimName"): ("PersistentVolumeClaim",),
    ("secret", "secretName"): _SECRETS,
    **{(key, "name"): _SECRETS for key in ("secret", "secretRef", "secretKeyRef")},
    **{(key, "name"): ("ConfigMap",) for key in ("configMap", "configMapRef", "configMapKeyRef")},
}


def moved_before_steps(documents: Sequence[Document]) -> dict[Document, Document]:
    """A new version of each object that is in a later wave than a step that uses it."""
    waves: dict[_Key, int] = {}
    for step in (each.data for each in documents if step_field(each.data) == "prepare"):
        for kind, name in _used_by(step):
            key = kind, _key(step)[1], name
            waves[key] = min(_wave(step), waves.get(key, _wave(step)))
    for claim in (each.data for each in documents if waves and _key(each.data) in waves):
        if volume := dig(claim, "spec", "volumeName"):
            waves["PersistentVolume", "", str(volume)] = waves[_key(claim)]
    return {
        each: each.with_data(annotated(each.data, {SYNC_WAVE: str(wave)}))
        for each in documents
        if waves and (wave := waves.get(_key(each.data))) is not None and wave < _wave(each.data)
    }


def _used_by(step: Object) -> Iterator[tuple[str, str]]:
    for path, value in leaves(dig(step, "spec", "template")):
        kinds = _SECRETS if "imagePullSecrets" in path else _REFERENCES.get(path[-2:], ())
        yield from ((kind, str(value)) for kind in kinds)


def _key(data: Object) -> _Key:
    namespace, name = (dig(data, "metadata", field) or "" for field in ("namespace", "name"))
    return str(dig(data, "kind")), str(namespace), str(name)


def _wave(data: Object) -> int:
    try:
        return int(str(dig(data, "metadata", "annotations", SYNC_WAVE)))
    except ValueError:
        return 0
