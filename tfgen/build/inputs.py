"""All that one build starts from."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfgen.build.overlays import read_overlay
from tfgen.build.reading import Input, Reader, from_python
from tfgen.config import CONFIG_NAME, Configs
from tfgen.documents import Document, StrPath, dig
from tfgen.documents.files import KUSTOMIZATIONS
from tfgen.findings import Finding, Location, raise_on_errors
from tfgen.jobfile import Overlay, is_overlay, parse_setting
from tfgen.jobfile.kinds import VALIDATOR, is_job_file
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import INVALID_SETTING, MISSING_SETTING
from tfgen.jobfile.setting import nested, parse_path
from tfgen.phrases import quoted

# `["roles.worker=4"]` as for `--set`, or `{"roles.worker": 4}`.
Settings = Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Inputs:
    """`documents` are job files and manifests. `root` bounds what they may read."""

    documents: list[Document]
    overlays: list[Overlay]
    settings: list[Layer]
    root: StrPath | None
    # Set for one folder of a Kustomize build, whose overlays also reach jobs that are not here.
    is_partial: bool = False
    configs: Configs = field(default_factory=Configs)

    @property
    def written(self) -> list[Document]:
        return [*self.documents, *(each.document for each in self.overlays)]

    @classmethod
    def of(
        cls,
        documents: Iterable[Document],
        overlays: Sequence[Input] = (),
        settings: Settings = (),
        reader: Reader | None = None,
    ) -> "Inputs":
        """Overlays among the documents apply first, then `overlays`, then `settings`."""
        reader = reader or Reader()
        documents = reader.resolved(documents)
        applied: list[Overlay] = []
        for document in filter(is_overlay, documents):
            with reader.errors.collecting("faulty job file"):
                applied.append(Overlay(document))
        reader.errors.end_stage()
        for each in overlays if isinstance(overlays, list | tuple) else [overlays]:
            applied += read_overlay(each, reader)
        others = [each for each in documents if not is_overlay(each)]
        return cls(others, applied, _layers(settings), reader.root, configs=reader.configs)


def load(
    *given: Input,
    overlays: Sequence[Input] = (),
    settings: Settings = (),
    root: StrPath | None = None,
    output: Path | None = None,
) -> Inputs:
    """Reads what a user names, which must be job files or manifests. Raises InputError."""
    reader = Reader(root, output=output)
    documents = [each for each in reader.read(given) if each.kind != VALIDATOR]
    reader.errors.findings += [fault for each in documents for fault in _unbuildable(each)]
    inputs = Inputs.of(documents, overlays, settings, reader)
    if not inputs.documents:
        place = Location(str(given[0]) if given and isinstance(given[0], str | Path) else "<input>")
        fix = "`tfgen init` writes one to start from."
        raise_on_errors([MISSING_SETTING.at(place, "there is no job file here", fix)])
    return inputs


def load_version(
    given: Sequence[Input], overlays: Sequence[Input], settings: Settings, reader: Reader
) -> Inputs:
    """One side of a comparison. Unlike `load`, it takes a rendered folder, or nothing at all."""
    documents = []
    for one in given:
        is_folder = isinstance(one, str | os.PathLike) and os.path.isdir(one)  # noqa: PTH112
        found = reader.read(one)
        for each in _without_unlisted(found) if is_folder else found:
            is_foreign = not (each.api_version or each.kind or _is_kustomization(each))
            if not (each.kind == VALIDATOR or _is_index(each) or (is_folder and is_foreign)):
                documents.append(each)
    reader.errors.findings += [fault for each in documents for fault in _unbuildable(each)]
    return Inputs.of(documents, overlays, settings, reader)


def _without_unlisted(documents: list[Document]) -> list[Document]:
    """A manifest that its folder's index does not list is not applied, though it is still there."""
    listed = {
        each.folder: set(map(str, each.data.get("resources") or ()))
        for each in filter(_is_index, documents)
    }

    def counts(document: Document) -> bool:
        if not document.source or is_job_file(document) or is_overlay(document):
            return True
        file = Path(document.source.name)
        steps = (step for step in (file, *file.parents) if step.name and step.parent in listed)
        return all(step.name in listed[step.parent] for step in steps)

    return list(filter(counts, documents))


def _is_index(document: Document) -> bool:
    """A kustomization that only lists files beside it, as that of a rendered folder does."""
    if not _is_kustomization(document) or not isinstance(document.data, dict):
        return False
    files = document.data.get("resources") or []
    is_plain = document.data.keys() <= {"apiVersion", "kind", "resources"}
    return is_plain and isinstance(files, list) and all("/" not in str(each) for each in files)


def _is_kustomization(document: Document) -> bool:
    is_named_so = document.source and Path(document.source.name).name in KUSTOMIZATIONS
    return bool(is_named_so) or document.api_version.startswith("kustomize.config.k8s.io/")


def _layers(settings: Settings) -> list[Layer]:
    if not isinstance(settings, Mapping):
        return list(map(parse_setting, [settings] if isinstance(settings, str) else settings))
    layers = []
    for path, value in settings.items():
        name = f"<setting {path}>"
        data = from_python(nested(parse_path(str(path)), value), name).as_typed()
        layers.append(Layer(Document.of(data, name), data))
    return layers


def _unbuildable(document: Document) -> Iterator[Finding]:
    if _is_kustomization(document):
        command = f"kustomize build --enable-alpha-plugins --enable-exec {document.folder}"
        fix = f"Name the job files, or pipe `{command}` into this command, as `-`."
        if document.kind == "Component":
            fix = f"Name the job files, and pass `--overlay {document.folder}`."
        yield INVALID_SETTING.at(document.locate(), "a kustomization is Kustomize's to build", fix)
    elif not (dig(document.data, "apiVersion") or dig(document.data, "kind")):
        fix = "A job file starts with `apiVersion: tfgen.dev/v1` and `kind: TFJobGenerator`."
        yield MISSING_SETTING.at(document.locate(), "this has no `apiVersion` and `kind`", fix)


def type_faults(document: Document) -> Iterator[Finding]:
    """For a document with only one of the two, such as a chart's `Chart.yaml`."""
    for key, value in ("apiVersion", document.api_version), ("kind", document.kind):
        if not value:
            message = f"this has no {quoted(key)}, so it is not a Kubernetes object"
            fix = f"Add it, or list the file under `exclude` in {CONFIG_NAME}."
            yield MISSING_SETTING.at(document.locate(), message, fix)
