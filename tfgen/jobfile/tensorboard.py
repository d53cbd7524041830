"""TensorBoard is another pod, so its logs must be where another pod can read them."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from tfgen.documents import Object, dig
from tfgen.documents.document import Locator
from tfgen.findings import Finding
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.jobfile.validation import missing
from tfgen.phrases import quoted

_FIELD = ("spec", "tensorboard", "logDir")
_PRIVATE_MODES = ("per-replica", "scratch", "config-map", "secret")
_FIX = "Put it on a `shared`, `single-node`, `claim`, `nfs` or `bucket` volume, or give a URL."


def tensorboard_faults(spec: Object, locate: Locator) -> Iterator[Finding]:
    """For a whole job whose storage is valid."""
    if spec.get("tensorboard") is None:
        return
    folder = spec["tensorboard"].get("logDir")
    if folder is None:
        yield missing(_FIELD, locate, "")
        return
    scopes = [spec, *filter(None, (spec.get("roles") or {}).values())]
    # A fragment or a mixin may mount what the job file does not show.
    has_own_mounts = spec.get("mixins") or any(
        "volumeMounts" in str(scope.get("podTemplate")) for scope in scopes
    )
    if not folder.startswith("/") or has_own_mounts:
        return
    holders = [
        (len(volume["mountPath"]), name, volume["mode"])
        for scope in scopes
        for name, own in (scope.get("storage") or {}).items()
        if own and (volume := (dig(spec, "storage", name) or {}) | own).get("mountPath")
        if PurePosixPath(folder).is_relative_to(volume["mountPath"])
    ]
    if not holders:
        message = f"{quoted(folder)} is on none of the job's volumes"
        yield CONFLICTING_SETTINGS.at(locate(_FIELD, False), message, _FIX)
        return
    _, name, mode = max(holders)
    if mode in _PRIVATE_MODES:
        message = (
            f"TensorBoard cannot see what pods write to the {quoted(mode)} volume {quoted(name)}"
        )
        yield CONFLICTING_SETTINGS.at(locate(_FIELD, False), message, _FIX)
