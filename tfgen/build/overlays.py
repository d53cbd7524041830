"""What `--overlay` names: a shipped overlay, a file, or a Kustomize Component."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tfgen.build.inputs import followed, read_all
from tfgen.bundled import bundled_folder
from tfgen.documents import Document, Source, StrPath, dig, parse, read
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


def read_overlay(name: StrPath, root: StrPath | None = None) -> list[Overlay]:
    """A shipped overlay's name always means that overlay; `./gpu` is a folder."""
    path = Path(name)
    if isinstance(name, str) and name in shipped_names():
        documents = _shipped(name)
    elif name != "-" and not path.exists():
        message = f"there is no such overlay or file{did_you_mean(str(name), shipped_names())}"
        fix = "Give a name from `tfgen overlay list`, a TFJobOverlay file or a Component's folder."
        raise InputError([UNREADABLE.at(Location(str(name)), message, fix)])
    elif kustomization := kustomization_in(path):
        if (own := _own_overlays(kustomization)) is None:
            return [Component(kustomization)]
        documents = own
    else:
        documents = read_all([name], root)
        if not documents:
            raise InputError([MISSING_SETTING.at(Location(str(name)), "there is no overlay here")])
    return [_overlay(each) for document in documents for each in followed(document, root)]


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


def _own_overlays(kustomization: Path) -> list[Document] | None:
    """The overlays of a Component that does nothing but run them, such as an exported one."""
    component = next(iter(read(kustomization)), Document.of({}, str(kustomization)))
    if component.kind != "Component":
        message = "this kustomization is not a Component, so it cannot be an overlay"
        fix = "Write `apiVersion: kustomize.config.k8s.io/v1alpha1` and `kind: Component`."
        raise InputError([INVALID_SETTING.at(component.locate(("kind",)), message, fix)])
    names = component.data.get("transformers")
    if component.data.keys() - {"apiVersion", "kind", "metadata", "transformers"}:
        return None
    if not isinstance(names, list) or any("\n" in str(name) for name in names):
        return None
    files = [kustomization.parent / str(name) for name in names]
    if not all(map(Path.is_file, files)):
        return None
    documents: list[Document] = [each for file in files for each in read(file)]
    return documents if all(map(is_overlay, documents)) else None
