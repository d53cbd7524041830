"""Copies a shipped overlay into a repository."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from tfgen.build.overlays import OVERLAY_FILE, SHIPPED, read_overlay, unmet_requirements
from tfgen.build.reading import Reader
from tfgen.documents import Document, Object, to_yaml, write_atomically
from tfgen.findings import TfgenError, raise_on_errors
from tfgen.jobfile import Overlay, parse_setting
from tfgen.jobfile.coercion import as_text
from tfgen.jobfile.consistency import consistency_faults
from tfgen.jobfile.layers import Layer, Stack
from tfgen.render.hashes import annotated

_FUNCTION = "config.kubernetes.io/function"
_LEGACY_USE = """\
# List this folder under `components:`, run `tfgen install kustomize`, and build with:
#   kubectl kustomize --enable-alpha-plugins
"""


def summary(name: str) -> str:
    return (SHIPPED / name / "kustomization.yaml").read_text("utf-8").splitlines()[0].lstrip("# ")


def export(
    name: str, folder: Path, settings: Sequence[str] = (), legacy: bool = False
) -> list[Path]:
    """Writes the Component's files and returns them. No file of the user's is replaced."""
    files = {file.name: file.read_text("utf-8") for file in sorted((SHIPPED / name).glob("*.yaml"))}
    if overlays := read_overlay(name, Reader()):
        data = _edited(overlays[0], settings)
        if legacy:
            # With this annotation Kustomize looks for no plugin.
            data = annotated(data, {_FUNCTION: None})
            use = re.compile(r"^# List this folder.*\n(#.*\n)*", re.MULTILINE)
            files["kustomization.yaml"] = use.sub(_LEGACY_USE, files["kustomization.yaml"])
        if data != overlays[0].document.data:
            lines = files[OVERLAY_FILE].splitlines(keepends=True)
            comments = "".join(takewhile(lambda line: line.startswith("#"), lines))
            files[OVERLAY_FILE] = comments + to_yaml([data])
    elif settings:
        raise TfgenError(f"the overlay `{name}` has no fields to set")

    contents = {folder / file: text.encode() for file, text in files.items()}
    for path, content in contents.items():
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            raise TfgenError(f"{path} exists already; edit or remove it, or name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)


def _edited(overlay: Overlay, settings: Sequence[str]) -> Object:
    """The overlay with the settings. Raises InputError if that leaves it faulty or incomplete."""
    layers = [parse_setting(setting) for setting in settings]
    raise_on_errors(list(unmet_requirements(overlay, layers)))
    if not layers:
        return dict(overlay.document.data)
    stack = Stack.of(Layer(overlay.document, overlay.document.as_typed()))
    for layer in layers:
        stack = stack.under(layer)
    result = Overlay(Document(stack.data, stack.locate))
    raise_on_errors(consistency_faults(result.spec, stack.locate))
    fields = {
        "metadata": as_text(stack.data["metadata"]),
        "target": result.target,
        "spec": result.spec,
    }
    return dict(overlay.document.data) | {key: value for key, value in fields.items() if value}
