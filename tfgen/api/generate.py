"""Job files to checked manifests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfgen.build.expansion import expand as expand
from tfgen.build.expansion import unused_overlays
from tfgen.build.inputs import followed, read_all
from tfgen.build.overlays import read_overlay
from tfgen.checks import check
from tfgen.conversion import convert
from tfgen.documents import Document, Object, StrPath, dig, to_json, to_yaml
from tfgen.documents.files import KUSTOMIZATIONS
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, InputError, Location, in_order, raise_on_errors
from tfgen.jobfile import Overlay, is_overlay
from tfgen.jobfile.kinds import VALIDATOR
from tfgen.jobfile.rules import INVALID_SETTING, MISSING_SETTING


@dataclass(frozen=True)
class Manifests:
    """Kubernetes objects, in the order in which to create them, and any warnings about them."""

    objects: list[Object]
    findings: list[Finding]

    def to_yaml(self) -> str:
        return to_yaml(self.objects)

    def to_json(self) -> str:
        return to_json(self.objects)


def generate(
    *files: StrPath,
    overlays: Sequence[StrPath] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    api: str = "tfjob",
) -> Manifests:
    """The objects that the job files describe. Raises InputError, with every fault found.

    Other manifests among the files pass through, and overlays and settings apply to their TFJobs
    too. `overlays` are names of shipped ones, TFJobOverlay files, or folders of Kustomize
    Components. `settings` are `PATH=VALUE` texts as for `--set`, `root` bounds what a job file
    may read, and `api` is `tfjob`, `jobset` or `trainjob`.
    """
    documents, applied = read_inputs(files, overlays, root)
    expanded = expand(documents, overlays=applied, settings=settings, root=root)
    return checked(expanded, unused_overlays(applied, [*documents, *expanded]), api)


def read_inputs(
    files: Sequence[StrPath], overlays: Sequence[StrPath], root: StrPath | None
) -> tuple[list[Document], list[Overlay]]:
    """The documents to expand, and the overlays: those among the files, then those named."""
    given = _once(each for document in read_all(files, root) for each in followed(document, root))
    named = [each for name in overlays for each in read_overlay(name, root)]
    raise_on_errors([_needs_kustomize(each) for each in given if _is_kustomization(each)])
    documents = [each for each in given if not is_overlay(each) and each.kind != VALIDATOR]
    if not documents:
        place = Location(str(files[0]) if files else "")
        fix = "`tfgen init` writes one to start from."
        raise InputError([MISSING_SETTING.at(place, "there is no job file here", fix)])
    return documents, [Overlay(each) for each in given if is_overlay(each)] + named


def checked(
    documents: Sequence[Document], findings: Iterable[Finding] = (), api: str = "tfjob"
) -> Manifests:
    """Raises InputError if the checks, or the findings so far, have an error."""
    found = [*findings, *check(documents).findings, *_non_objects(documents)]
    raise_on_errors(found)
    converted, notes = convert(documents, api)
    raise_on_errors(found + notes)
    return Manifests([document.data for document in converted], in_order(found + notes))


def _once(documents: Iterable[Document]) -> list[Document]:
    """A folder may hold both a job file and a `from` that leads to it."""
    kept: dict[object, Document] = {}
    for document in documents:
        place: object = document
        if isinstance(document, WrittenDocument):
            place = Path(document.source.name).resolve(), document.start
        kept.setdefault(place, document)
    return list(kept.values())


def _is_kustomization(document: Document) -> bool:
    is_named = document.source and Path(document.source.name).name in KUSTOMIZATIONS
    return bool(is_named) or document.api_version.startswith("kustomize.config.k8s.io/")


def _needs_kustomize(document: Document) -> Finding:
    build = f"kustomize build --enable-alpha-plugins --enable-exec {document.folder}"
    fix = f"Name the job files, or run `{build} | tfgen generate -`."
    return INVALID_SETTING.at(document.locate(), "a kustomization is Kustomize's to build", fix)


def _non_objects(documents: Sequence[Document]) -> list[Finding]:
    fix = "A job file starts with `apiVersion: tfgen.dev/v1` and `kind: TFJobGenerator`."
    return [
        MISSING_SETTING.at(document.locate(), "this has no `apiVersion` and `kind`", fix)
        for document in documents
        if not (dig(document.data, "apiVersion") or dig(document.data, "kind"))
    ]
