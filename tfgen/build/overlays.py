"""What `--overlay` names: a shipped overlay, a file, or a Kustomize Component."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfgen.build.reading import Input, Reader
from tfgen.bundled import bundled_folder
from tfgen.documents import Document, Source, Tree, dig, parse, real_path
from tfgen.documents.files import KUSTOMIZATIONS
from tfgen.documents.reader import UNREADABLE
from tfgen.findings import Finding, InputError, Location
from tfgen.jobfile import Overlay, is_overlay
from tfgen.jobfile.kinds import API_VERSION, OVERLAY
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import INVALID_SETTING, MISSING_SETTING
from tfgen.jobfile.schema import schema_at
from tfgen.jobfile.setting import parse_path
from tfgen.phrases import did_you_mean, quoted

SHIPPED = bundled_folder("overlays")
OVERLAY_FILE = "overlay.yaml"
# Names the fields that an overlay leaves to its user.
REQUIRES = "tfgen.dev/requires"
_PATH_FIELDS = ("resources", "bases", "components", "generators", "transformers", "validators")


class Component(Overlay):
    """An overlay that only the real Kustomize can apply. It merges nothing into a job file."""

    def __init__(self, kustomization: Path) -> None:
        super().__init__(
            Document.of({"apiVersion": API_VERSION, "kind": OVERLAY}, str(kustomization))
        )
        self.kustomization = kustomization


def shipped_names() -> list[str]:
    return sorted(each.parent.name for each in SHIPPED.glob("*/kustomization.yaml"))


def kustomization_in(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / name for name in KUSTOMIZATIONS)), None)


def read_overlay(given: Input, reader: Reader) -> list[Overlay]:
    """A shipped overlay's name always means that overlay; `./gpu` is a folder."""
    if isinstance(given, str) and given in shipped_names():
        documents = _shipped(given)
    elif not isinstance(given, str | os.PathLike):
        documents = reader.read(given)
    elif given != "-" and not os.path.exists(given):  # noqa: PTH110 (Path raises on a long name)
        message = f"there is no such overlay or file{did_you_mean(str(given), shipped_names())}"
        fix = "Give a name from `tfgen overlay list`, a TFJobOverlay file or a Component's folder."
        raise InputError([UNREADABLE.at(Location(str(given)), message, fix)])
    elif kustomization := kustomization_in(Path(given)):
        if (own := _own_overlays(kustomization, reader)) is None:
            return [Component(kustomization)]
        documents = own
    elif not (documents := reader.read(given)):
        reader.errors.end_stage()
        raise InputError([MISSING_SETTING.at(Location(str(given)), "there is no overlay here")])
    documents = reader.resolved(documents)
    reader.errors.end_stage()
    return [_overlay(each) for each in documents]


def unmet_requirements(overlay: Overlay, settings: Sequence[Layer]) -> Iterator[Finding]:
    required = dig(overlay.document.data, "metadata", "annotations", REQUIRES) or ""
    for field in str(required).replace(",", " ").split():
        path = parse_path(field)
        if all(dig(layer.data, *path) is None for layer in (overlay.layer, *settings)):
            example = f"--set {field}={dig(schema_at(path), 'examples', 0) or 'VALUE'}"
            message = f"the overlay {quoted(overlay.name)} needs a value for {quoted(field)}"
            fix = (
                f"Add `{example}` to `tfgen generate` or `tfgen overlay export {overlay.name}`, "
                "or write the field under the overlay's `spec`."
            )
            yield MISSING_SETTING.at(overlay.document.locate(path, True), message, fix)


def _shipped(name: str) -> list[Document]:
    file = SHIPPED / name / OVERLAY_FILE
    # `references` has none: it only matters once Kustomize renames things.
    return [*parse(Source(f"<overlay {name}>", file.read_text("utf-8")))] if file.exists() else []


def _overlay(document: Document) -> Overlay:
    if not is_overlay(document):
        message = f"an overlay is a TFJobOverlay, but this is {quoted(document.kind)}"
        fix = "Give it `kind: TFJobOverlay`, or name the folder of a Component that holds it."
        raise InputError([INVALID_SETTING.at(document.locate(("kind",)), message, fix)])
    return Overlay(document)


def _own_overlays(kustomization: Path, reader: Reader) -> list[Document] | None:
    """The overlays of a Component that does nothing but run them, such as an exported one."""
    tree = Tree.around(kustomization.parent, reader.root)
    component = _first_document(kustomization, reader)
    if component.kind != "Component":
        message = "this kustomization is not a Component, so it cannot be an overlay"
        fix = "Write `apiVersion: kustomize.config.k8s.io/v1alpha1` and `kind: Component`."
        raise InputError([INVALID_SETTING.at(component.locate(("kind",)), message, fix)])
    _require_confined(component, tree, reader, set())
    names = component.data.get("transformers")
    if component.data.keys() - {"apiVersion", "kind", "metadata", "transformers"}:
        return None
    if not isinstance(names, list) or any("\n" in str(name) for name in names):
        return None
    files = [kustomization.parent / str(name) for name in names]
    if not all(map(os.path.isfile, files)):
        return None
    documents = reader.read(files)
    reader.errors.end_stage()
    return documents if all(map(is_overlay, documents)) else None


def _first_document(kustomization: Path, reader: Reader) -> Document:
    documents = reader.read_found(kustomization, kustomization.parent)
    reader.errors.end_stage()
    return documents[0] if documents else Document.of({}, str(kustomization))


def _require_confined(listing: Document, tree: Tree, reader: Reader, seen: set[Path]) -> None:
    """Kustomize keeps a file within its kustomization's folder, but follows a folder anywhere."""
    # A Component that the user named outside `--root` may still read its own files.
    own = Tree(real_path(listing.folder))
    for field in _PATH_FIELDS:
        entries = dig(listing.data, field)
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if not isinstance(entry, str) or "\n" in entry:
                continue
            path = listing.folder / entry
            (own if own.holds(path) else tree).confined(path, entry, listing, (field, index))
            if os.path.isdir(path) and real_path(path) not in seen:  # noqa: PTH112
                seen.add(real_path(path))
                if inner := kustomization_in(path):
                    _require_confined(_first_document(inner, reader), tree, reader, seen)
