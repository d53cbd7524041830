"""Job files to checked manifests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tfgen.api.companions import written_once
from tfgen.api.inputs import followed, read_all
from tfgen.checks import check
from tfgen.documents import Document, Object, StrPath, dig, to_json, to_yaml
from tfgen.findings import Finding, InputError, Location, in_order, raise_on_errors
from tfgen.jobfile import Job, Overlay, compose, is_job_file, is_overlay, parse_setting
from tfgen.jobfile.compose import is_target
from tfgen.jobfile.rules import INVALID_SETTING, MISSING_SETTING, UNUSED_OVERLAY
from tfgen.limits import LIMIT_EXCEEDED, MAX_JOBS
from tfgen.phrases import quoted
from tfgen.render import render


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
) -> Manifests:
    """The objects that the job files describe. Raises InputError, with every fault found.

    `overlays` are TFJobOverlay files, `settings` are `PATH=VALUE` texts as for `--set`, and
    `root` bounds what a job file may read.
    """
    documents, applied = read_inputs(files, overlays, root)
    expanded = expand(documents, overlays=applied, settings=settings, root=root)
    return checked(expanded, _unused(applied, documents))


def read_inputs(
    files: Sequence[StrPath], overlays: Sequence[StrPath], root: StrPath | None
) -> tuple[list[Document], list[Overlay]]:
    """The documents to expand, and the overlays: those among the files, then those named."""
    given = [each for document in read_all(files, root) for each in followed(document, root)]
    named = [each for document in read_all(overlays, root) for each in followed(document, root)]
    for document in named:
        if not is_overlay(document):
            message = f"an overlay is a TFJobOverlay, but this is {quoted(document.kind)}"
            fix = "Give it `apiVersion: tfgen.dev/v1` and `kind: TFJobOverlay`."
            raise InputError([INVALID_SETTING.at(document.locate(("kind",)), message, fix)])
    documents = [document for document in given if not is_overlay(document)]
    if not documents:
        place = Location(str(files[0]) if files else "")
        fix = "`tfgen init` writes one to start from."
        raise InputError([MISSING_SETTING.at(place, "there is no job file here", fix)])
    return documents, [Overlay(document) for document in given + named if is_overlay(document)]


def expand(
    documents: Iterable[Document],
    *,
    overlays: Sequence[Overlay] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> list[Document]:
    """The documents, with each job file replaced by its objects, which are not yet checked."""
    layers = [parse_setting(setting) for setting in settings]
    parts: list[Document | Job] = []
    faults: list[Finding] = []
    for given in documents:
        for document in followed(given, root) if is_job_file(given) else [given]:
            try:
                is_job = is_job_file(document)
                parts += (
                    compose(document, overlays, layers, root, parameters) if is_job else [document]
                )
            except InputError as error:
                faults += error.findings
            if is_job and len(parts) > MAX_JOBS:
                message = f"the input makes more than {MAX_JOBS:,} jobs"
                raise InputError([LIMIT_EXCEEDED.at(document.locate(), message)])
    raise_on_errors(faults)
    rendered = iter(render([part for part in parts if isinstance(part, Job)]))
    return written_once(next(rendered) if isinstance(part, Job) else part for part in parts)


def checked(documents: Sequence[Document], findings: Iterable[Finding] = ()) -> Manifests:
    """Raises InputError if the checks, or the findings so far, have an error."""
    found = in_order([*findings, *check(documents), *_non_objects(documents)])
    raise_on_errors(found)
    return Manifests([document.data for document in documents], found)


def _non_objects(documents: Sequence[Document]) -> list[Finding]:
    fix = "A job file starts with `apiVersion: tfgen.dev/v1` and `kind: TFJobGenerator`."
    return [
        MISSING_SETTING.at(document.locate(), "this has no `apiVersion` and `kind`", fix)
        for document in documents
        if not (dig(document.data, "apiVersion") or dig(document.data, "kind"))
    ]


def _unused(overlays: Sequence[Overlay], documents: Sequence[Document]) -> list[Finding]:
    return [
        UNUSED_OVERLAY.at(
            overlay.document.locate(("metadata", "name")),
            f"the overlay {quoted(overlay.name)} targets none of the jobs",
        )
        for overlay in overlays
        if not any(is_job_file(each) and is_target(overlay, each) for each in documents)
    ]
