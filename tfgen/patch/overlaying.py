"""Applies overlays to the TFJobs among any objects."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from tfgen.checks import check
from tfgen.documents import Document, Object, StrPath, dig
from tfgen.findings import Finding, InputError, has_errors, raise_on_errors
from tfgen.jobfile import Job, Overlay
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.patch.amendment import Amendment, stacks
from tfgen.patch.families import Objects, names_of
from tfgen.phrases import quoted
from tfgen.render.amend import amended, hashed
from tfgen.render.hashes import is_hashed, with_hash
from tfgen.render.jobs import with_mixins
from tfgen.render.library import LibraryError
from tfgen.render.provenance import generated_document
from tfgen.render.user_code import JSONNET_ERROR

# The library cannot be trusted with a job that has one of these. An overlay may mend the others.
_SHAPE_RULES = ("old-api-version", "unserved-kind", "wrong-type", "duplicate-role")


def apply_overlays(
    documents: Sequence[Document],
    overlays: Sequence[Overlay],
    settings: Sequence[Layer] = (),
    root: StrPath | None = None,
) -> list[Document]:
    """Documents that need no change come back as the same objects. Raises InputError."""
    objects = Objects(_migrated(documents, [each for each in overlays if each.migrate]))
    groups: dict[tuple[Overlay, ...], list[int]] = defaultdict(list)
    for place, job in objects.tfjobs():
        groups[tuple(each for each in overlays if targets(each, job))].append(place)
    for chosen, places in groups.items():
        for stack in stacks([each.layer for each in chosen], settings):
            if not (amendment := Amendment(stack, root)).is_empty:
                _amend(objects, places, amendment)
    return objects.in_order()


def targets(overlay: Overlay, tfjob: Document) -> bool:
    labels = dig(tfjob.data, "metadata", "labels")
    labels = labels if isinstance(labels, dict) else {}
    return any(overlay.targets(name, labels) for name in names_of(tfjob.data))


def with_fresh_hashes(documents: Sequence[Document]) -> list[Document]:
    """The documents, with each hashed name made to fit its job again."""
    objects = Objects(documents)
    families = [objects.family(place) for place, job in objects.tfjobs() if is_hashed(job.data)]
    _require_shape([family.job for family in families])
    try:
        results = hashed([family.data for family in families])
    except LibraryError as error:
        raise _refusal(families[error.index].job, error) from None
    for family, result in zip(families, results, strict=True):
        objects.replace(family, result, family.job.with_data)
    return objects.in_order()


def _migrated(documents: Sequence[Document], overlays: Sequence[Overlay]) -> list[Document]:
    """Other objects take part too, since they may embed a job or select its pods."""
    result = list(documents)
    if not overlays:
        return result
    from tfgen.migrate import migrate_documents

    places = [
        place
        for place, each in enumerate(documents)
        if any(
            targets(overlay, each) if each.kind.lower() == "tfjob" else not overlay.target
            for overlay in overlays
        )
        or each.kind == "Service"
    ]
    migrated, notes = migrate_documents([documents[place] for place in places])
    raise_on_errors(notes)
    for place, new in zip(places, migrated, strict=True):
        if new is not documents[place]:
            # Notes ride on the first document that changed, to be reported with the checks.
            result[place] = Document(new.data, new.locate, [*new.faults, *notes], new.source)
            notes = []
    return result


def _amend(objects: Objects, places: list[int], amendment: Amendment) -> None:
    families = [objects.family(place, replaced=amendment.spec.keys()) for place in places]
    jobs = [family.job for family in families]
    _require_shape(jobs)
    changes = _changes(jobs, amendment)
    try:
        results = amended([family.data for family in families], changes)
        if amendment.mixins:
            results = with_mixins(results, amendment.mixins)
        results = _named(results, dig(amendment.spec, "run") or {})
    except LibraryError as error:
        if error.fix:
            place = changes[error.index].stack.locate(("spec", "args"))
            raise InputError([CONFLICTING_SETTINGS.at(place, str(error), error.fix)]) from None
        raise _refusal(jobs[error.index], error) from None
    for family, change, result in zip(families, changes, results, strict=True):
        objects.replace(family, result, partial(generated_document, job=change))


def _changes(jobs: list[Document], amendment: Amendment) -> list[Job]:
    changes, faults = [], list[Finding]()
    for job in jobs:
        try:
            changes.append(amendment.for_job(job))
        except InputError as error:
            faults += error.findings
    raise_on_errors(faults)
    return changes


def _named(families: list[list[Object]], run: Object) -> list[list[Object]]:
    if run.get("naming", "hash") != "hash":
        return [[with_hash(e, None) if is_hashed(e) else e for e in each] for each in families]
    due = ["naming" in run or any(map(is_hashed, family)) for family in families]
    renamed = iter(hashed([family for family, is_due in zip(families, due, strict=True) if is_due]))
    return [next(renamed) if is_due else each for each, is_due in zip(families, due, strict=True)]


def _require_shape(jobs: list[Document]) -> None:
    findings = check(jobs).findings if jobs else []
    if any(finding.rule in _SHAPE_RULES for finding in findings):
        raise InputError(findings)
    for job in jobs:
        if job.api_version != "kubeflow.org/v1" or not dig(job.data, "spec", "tfReplicaSpecs"):
            raise _refusal(job, "it is not a whole kubeflow.org/v1 TFJob")


def _refusal(job: Document, reason: object) -> InputError:
    """The job's own faults, which are the likely cause."""
    if has_errors(findings := check([job]).findings):
        return InputError(findings)
    message = f"the overlay does not fit the TFJob {quoted(names_of(job.data)[0])}: {reason}"
    fix = "Keep the shape of a pod template, and a container named `tensorflow`."
    return InputError([JSONNET_ERROR.at(job.locate(), message, fix)])
