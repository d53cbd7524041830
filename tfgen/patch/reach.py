"""Warnings about overlays that reach no job, and about jobs that an overlay cannot reach."""

from collections.abc import Iterator, Sequence

from tfgen.checks.embedded.sites import find_sites
from tfgen.documents import Document, dig
from tfgen.findings import Finding, declare_rule
from tfgen.jobfile import Overlay, is_job_file
from tfgen.jobfile.compose import is_target
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import UNUSED_OVERLAY
from tfgen.patch.job_patch import is_change
from tfgen.patch.overlaying import targets
from tfgen.phrases import quoted
from tfgen.workloads.kinds import KINDS, is_operator_job

OVERLAY_SKIPS_JOB = declare_rule(
    "overlay-skips-job",
    "warning",
    reason="Overlays and `--set` change job files and the operators' jobs. A JobSet, a TrainJob, "
    "and a job inside a workflow or an experiment stay as they are.",
    fix="Apply the overlay before the job is converted or embedded, or give it a `target`.",
)

_OTHER_KINDS = [name for name, kind in KINDS.items() if not kind.replicas and name != "Job"]


def reach_warnings(
    overlays: Sequence[Overlay], settings: Sequence[Layer], documents: Sequence[Document]
) -> Iterator[Finding]:
    """`documents` are the job files and the objects."""
    if not (overlays or settings):
        return
    used = set()
    for document in dict.fromkeys(documents):
        if not (kinds := _unreachable_kinds(document)):
            continue
        missed = [each for each in overlays if is_change(each.layer) and targets(each, document)]
        used.update(missed)
        names = [f"the overlay {quoted(each.name)}" for each in missed]
        title = f"{document.kind} {quoted(dig(document.data, 'metadata', 'name'))}"
        where = f"the {title}" if document.kind in kinds else f"the {kinds[0]} in the {title}"
        for name in [*names, "`--set`"] if settings else names:
            message = f"{name} cannot change {where}"
            yield OVERLAY_SKIPS_JOB.at(document.locate(("kind",)), message)
    for overlay in overlays:
        if not (overlay in used or overlay.migrate or _has_target(overlay, documents)):
            message = f"the overlay {quoted(overlay.name)} targets none of the jobs"
            fix = None if overlay.target else "Apply it to jobs, before any change of API."
            yield UNUSED_OVERLAY.at(overlay.document.locate(("metadata", "name")), message, fix)


def embedded_kinds(document: Document) -> list[str]:
    """The kinds of training job that a workflow, an experiment or a trial template mentions."""
    texts = [str(dig(document.data, *site.path)) for site in find_sites(document.data)]
    return [kind for kind in KINDS if kind != "Job" and any(kind in text for text in texts)]


def _unreachable_kinds(document: Document) -> list[str]:
    return [document.kind] if document.kind in _OTHER_KINDS else embedded_kinds(document)


def _has_target(overlay: Overlay, documents: Sequence[Document]) -> bool:
    return any(
        is_target(overlay, each.as_typed())
        if is_job_file(each)
        else is_operator_job(each.data) and targets(overlay, each)
        for each in documents
    )
