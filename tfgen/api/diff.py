"""What a change to job files or manifests will do in the cluster."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfgen.build import Input, Settings, build, unchecked
from tfgen.build.errors import Errors
from tfgen.build.inputs import load_version
from tfgen.build.overlays import shipped_names
from tfgen.build.reading import Reader
from tfgen.build.repository import no_documents
from tfgen.changes import formats
from tfgen.changes.comparison import Change as Change
from tfgen.changes.comparison import compare
from tfgen.changes.revision import Checkout, checked_out
from tfgen.documents import Document, Object, StrPath, open_lists
from tfgen.findings import Finding, TfgenError

_OLD_FAULT = "None, since this is the old version. What it could not build is shown as new."


@dataclass(frozen=True)
class Diff:
    """A `Change` for each object that differs, and any warnings about the new version."""

    changes: list[Change]
    findings: list[Finding]

    def to_text(self) -> str:
        return formats.as_text(self.changes)

    def to_markdown(self) -> str:
        return formats.as_markdown(self.changes)

    def to_json(self) -> str:
        return formats.as_json(self.changes)


def diff(
    *paths: Input,
    base: str | None = None,
    overlays: Sequence[Input] = (),
    settings: Settings = (),
    root: StrPath | None = None,
    api: str | None = None,
) -> Diff:
    """Compares `diff(old, new)`, or with `base` the paths as they are with that git revision.

    Both versions are built as by `generate`, with the same options. Only the new one is checked,
    so that a change may repair the old one. Raises InputError.
    """
    overlays = overlays if isinstance(overlays, list | tuple) else [overlays]
    if base is None:
        if len(paths) != 2 or paths[0] == paths[1] == "-":
            raise TfgenError("give the old version and the new one, and `-` for one at most")
        new = build(load_version(paths[1:], overlays, settings, Reader(root)), api=api)
        old = unchecked(load_version(paths[:1], overlays, settings, Reader(root)), api=api)
        notes = [] if new.documents else [no_documents(paths[1], "the new version is empty")]
    else:
        files = [each for each in paths if isinstance(each, str | os.PathLike) and each != "-"]
        if not files or len(files) != len(paths):
            raise TfgenError("with a base revision, name files or folders of its repository")
        present = [each for each in files if os.path.lexists(each)]
        new = build(load_version(present, overlays, settings, Reader(root)), api=api)
        with checked_out(base, files[0]) as checkout:
            old_overlays = [old for each in overlays for old in _overlay_in(checkout, each)]
            # A broken revision must not fail the change that repairs it.
            reader = Reader(root and checkout.counterpart(root), errors := Errors(keep_going=True))
            inputs = load_version(checkout.existing(files), old_overlays, settings, reader)
            old = unchecked(inputs, api=api, errors=errors)
        notes = [
            replace(checkout.placed(each), severity="warning", fix=_OLD_FAULT)
            for each in errors.findings
            if each.severity == "error"
        ]
    return Diff(compare(_objects(old), _objects(new.documents)), [*new.findings, *notes])


def _overlay_in(checkout: Checkout, overlay: Input) -> Sequence[Input]:
    """An overlay of the repository is taken as it was, and a new one not at all."""
    if not isinstance(overlay, str | os.PathLike) or overlay in shipped_names():
        return [overlay]
    return checkout.existing([overlay]) if checkout.counterpart(overlay) else [overlay]


def _objects(documents: Sequence[Document]) -> list[Object]:
    return [each.data for each in open_lists(documents) if each.api_version and each.kind]
