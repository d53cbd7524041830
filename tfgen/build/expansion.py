"""Job files become objects, and overlays reach both them and existing jobs."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from tfgen.build.errors import Errors
from tfgen.build.inputs import Inputs
from tfgen.build.overlays import Component, unmet_requirements
from tfgen.documents import Document
from tfgen.findings import InputError
from tfgen.jobfile import ComposedJob, Overlay, compose, is_job_file
from tfgen.jobfile.compose import count_jobs
from tfgen.jobfile.layers import Layer
from tfgen.limits import LIMIT_EXCEEDED, MAX_JOBS
from tfgen.patch.companions import written_once
from tfgen.render import render
from tfgen.workloads.kinds import is_operator_job


def expand(
    inputs: Inputs, parameters: Mapping[str, Any] | None = None, errors: Errors | None = None
) -> list[Document]:
    """The documents, with each job file replaced by its objects, which are not yet checked.

    Overlays merge into job files as far as the first Component. The rest patch the results.
    """
    errors = errors or Errors()
    has_jobs = any(is_job_file(each) or is_operator_job(each.data) for each in inputs.documents)
    if inputs.is_partial and not has_jobs:
        return inputs.documents
    for overlay in inputs.overlays:
        errors.findings += unmet_requirements(overlay, inputs.settings)
    errors.end_stage()
    step = _with_overlays if inputs.overlays or inputs.settings else _generated
    return step(inputs, parameters, errors)


def _with_overlays(
    inputs: Inputs, parameters: Mapping[str, Any] | None, errors: Errors
) -> list[Document]:
    # Imported here, so that a run without overlays starts sooner.
    from tfgen.patch.job_patch import completes
    from tfgen.patch.overlaying import apply_overlays
    from tfgen.patch.reach import reach_warnings

    documents, root = inputs.documents, inputs.root
    early = list(takewhile(lambda each: not isinstance(each, Component), inputs.overlays))
    late = inputs.overlays[len(early) :]
    settings = [s for s in inputs.settings if not any(completes(s, each) for each in late)]
    if early or settings:
        with errors.collecting():
            documents = apply_overlays(documents, early, settings, root)
    documents = _generated(Inputs(documents, early, settings, root), parameters, errors)
    for overlay in late:
        if isinstance(overlay, Component):
            from tfgen.build.component import apply_component

            documents = apply_component(documents, overlay)
        else:
            own = [each for each in inputs.settings if completes(each, overlay)]
            documents = apply_overlays(documents, [overlay], own, root)
    if not inputs.is_partial:
        own_overlays = [each for each in inputs.overlays if not isinstance(each, Component)]
        job_files = filter(is_job_file, inputs.documents)
        errors.findings += reach_warnings(own_overlays, inputs.settings, [*job_files, *documents])
    return documents


def _generated(
    inputs: Inputs, parameters: Mapping[str, Any] | None, errors: Errors
) -> list[Document]:
    job_files = list(filter(is_job_file, inputs.documents))
    jobs: dict[Document, list[ComposedJob]] = {}
    with errors.collecting():
        _require_few_jobs(job_files, inputs.overlays, inputs.settings)
        for each in job_files:
            with errors.collecting("faulty job file"):
                jobs[each] = compose(
                    each, inputs.overlays, inputs.settings, inputs.root, parameters
                )
    errors.end_stage()
    rendered = _rendered(jobs, errors)
    parts: list[Document | list[Document]] = []
    for each in inputs.documents:
        parts += rendered.get(each, []) if is_job_file(each) else [each]
    with errors.collecting():
        return written_once(parts)
    errors.end_stage()
    return [each for part in parts for each in (part if isinstance(part, list) else [part])]


def _rendered(
    jobs: dict[Document, list[ComposedJob]], errors: Errors
) -> dict[Document, list[list[Document]]]:
    """For each job file, the objects of each of its jobs."""
    try:
        objects = iter(render(list(chain(*jobs.values()))))
        return {job_file: list(islice(objects, len(own))) for job_file, own in jobs.items()}
    except InputError:
        if not errors.keep_going:
            raise
    # One at a time is slower, but finds every job file that fails.
    results = {}
    for job_file, own in jobs.items():
        with errors.collecting("faulty job file"):
            results[job_file] = render(own)
    return results


def _require_few_jobs(
    job_files: Sequence[Document], overlays: Sequence[Overlay], settings: Sequence[Layer]
) -> None:
    """`compose` holds a single job file to the limit, with a message about its sweep."""
    total = 0
    for document in job_files if len(job_files) > 1 else ():
        if (total := total + count_jobs(document, overlays, settings)) > MAX_JOBS:
            message = f"the input makes more than {MAX_JOBS:,} jobs"
            raise InputError([LIMIT_EXCEEDED.at(document.locate(), message)])
