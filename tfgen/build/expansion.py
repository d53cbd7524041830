"""Job files become objects, and overlays reach both them and finished TFJobs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from tfgen.build.inputs import followed
from tfgen.build.overlays import Component, unmet_requirements
from tfgen.documents import Document, StrPath
from tfgen.findings import Finding, InputError, raise_on_errors
from tfgen.jobfile import Job, Overlay, compose, is_job_file, parse_setting
from tfgen.jobfile.compose import count_jobs, is_target
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import UNUSED_OVERLAY
from tfgen.limits import LIMIT_EXCEEDED, MAX_JOBS
from tfgen.patch.amendment import completes
from tfgen.patch.companions import written_once
from tfgen.patch.families import is_tfjob
from tfgen.patch.overlaying import apply_overlays, targets
from tfgen.phrases import quoted
from tfgen.render import render


def expand(
    documents: Iterable[Document],
    *,
    overlays: Sequence[Overlay] = (),
    settings: Sequence[str] = (),
    root: StrPath | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> list[Document]:
    """The documents, with each job file replaced by its objects, which are not yet checked.

    Overlays merge into job files as far as the first Component. The rest meet finished TFJobs.
    """
    layers = [parse_setting(setting) for setting in settings]
    raise_on_errors([fault for each in overlays for fault in unmet_requirements(each, layers)])
    early = list(takewhile(lambda each: not isinstance(each, Component), overlays))
    late = overlays[len(early) :]
    layers_now = [one for one in layers if not any(completes(one, each.layer) for each in late)]
    given = list(opened(documents))
    if early or layers_now:
        given = apply_overlays(given, early, layers_now, root)
    result = _generated(given, early, layers_now, root, parameters)
    for overlay in late:
        if isinstance(overlay, Component):
            from tfgen.build.component import apply_component

            result = apply_component(result, overlay)
        else:
            own = [layer for layer in layers if completes(layer, overlay.layer)]
            result = apply_overlays(result, [overlay], own, root)
    return result


def opened(documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, with each List that holds a job replaced by its items."""
    for document in documents:
        parts = list(opened(document.list_items()))
        if any(is_tfjob(part) or is_job_file(part) for part in parts):
            parts[0].faults = document.faults
            yield from parts
        else:
            yield document


def unused_overlays(overlays: Sequence[Overlay], documents: Sequence[Document]) -> list[Finding]:
    def is_used(overlay: Overlay) -> bool:
        return overlay.migrate or any(
            is_target(overlay, each)
            if is_job_file(each)
            else is_tfjob(each) and targets(overlay, each)
            for each in documents
        )

    return [
        UNUSED_OVERLAY.at(
            overlay.document.locate(("metadata", "name")),
            f"the overlay {quoted(overlay.name)} targets none of the jobs",
            None
            if overlay.target
            else "Apply it to job files or TFJobs, before any change of API.",
        )
        for overlay in overlays
        if not (isinstance(overlay, Component) or is_used(overlay))
    ]


def _generated(
    documents: Iterable[Document],
    overlays: Sequence[Overlay],
    settings: Sequence[Layer],
    root: StrPath | None,
    parameters: Mapping[str, Any] | None,
) -> list[Document]:
    given = [each for document in documents for each in _job_files_or_itself(document, root)]
    _require_few_jobs(list(filter(is_job_file, given)), overlays, settings)
    parts: list[Document | Job] = []
    faults: list[Finding] = []
    for document in given:
        if not is_job_file(document):
            parts.append(document)
            continue
        try:
            parts += compose(document, overlays, settings, root, parameters)
        except InputError as error:
            faults += error.findings
    raise_on_errors(faults)
    rendered = iter(render([part for part in parts if isinstance(part, Job)]))
    return written_once([next(rendered) if isinstance(part, Job) else part for part in parts])


def _job_files_or_itself(document: Document, root: StrPath | None) -> list[Document]:
    return followed(document, root) if is_job_file(document) else [document]


def _require_few_jobs(
    job_files: Sequence[Document], overlays: Sequence[Overlay], settings: Sequence[Layer]
) -> None:
    """`compose` holds a single job file to the limit, with a message about its sweep."""
    total = 0
    for document in job_files if len(job_files) > 1 else ():
        if (total := total + count_jobs(document, overlays, settings)) > MAX_JOBS:
            message = f"the input makes more than {MAX_JOBS:,} jobs"
            raise InputError([LIMIT_EXCEEDED.at(document.locate(), message)])
