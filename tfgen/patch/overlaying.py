"""Applies overlays to the training jobs among any objects."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from tfgen.checks import Policy, check
from tfgen.documents import Document, Object, StrPath, dig
from tfgen.findings import Finding, InputError, has_errors, raise_on_errors
from tfgen.jobfile import ComposedJob, Overlay
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.patch.job_groups import JobGroup, ObjectList
from tfgen.patch.job_patch import JobPatch, patches
from tfgen.patch.names import names_of
from tfgen.patch.sync_waves import SYNC_WAVE, moved_before_steps
from tfgen.phrases import quoted
from tfgen.render.hashes import is_hashed, with_hash
from tfgen.render.jobs import with_mixins
from tfgen.render.library import LibraryError
from tfgen.render.patches import hashed, patched
from tfgen.render.provenance import generated_document
from tfgen.render.user_code import JSONNET_ERROR
from tfgen.workloads.kinds import is_job, replica_layout, replica_specs

# The library cannot be trusted with a job that has one of these. An overlay may fix the others.
_SHAPE_RULES = ("old-api-version", "unserved-kind", "wrong-type", "duplicate-role")


def apply_overlays(
    documents: Sequence[Document],
    overlays: Sequence[Overlay],
    settings: Sequence[Layer] = (),
    root: StrPath | None = None,
) -> list[Document]:
    """Documents that need no change come back as the same objects. Raises InputError."""
    objects = ObjectList(_migrated(documents, [each for each in overlays if each.migrate]))
    places_by_overlays: dict[tuple[Overlay, ...], list[int]] = defaultdict(list)
    for place, job in objects.jobs():
        places_by_overlays[tuple(_overlays_for(job, overlays))].append(place)
    for chosen, places in places_by_overlays.items():
        for patch in patches(chosen, settings, root):
            _apply(patch, objects, places)
    results = objects.in_order()
    moved = moved_before_steps(results) if any(places_by_overlays) or settings else {}
    return [moved.get(each, each) for each in results]


def targets(overlay: Overlay, job: Document) -> bool:
    return bool(_overlays_for(job, [overlay]))


def _overlays_for(job: Document, overlays: Sequence[Overlay]) -> list[Overlay]:
    """A target may name a label that an earlier overlay sets."""
    labels = dig(job.data, "metadata", "labels")
    labels, chosen = labels if isinstance(labels, dict) else {}, []
    for overlay in overlays:
        if any(overlay.targets(name, labels) for name in names_of(job.data)):
            chosen.append(overlay)
            labels = labels | ({} if overlay.where_set else overlay.labels)
    return chosen


def with_fresh_hashes(documents: Sequence[Document]) -> list[Document]:
    """The documents, with each hashed name made to fit its job again."""
    objects = ObjectList(documents)
    groups = [objects.group(place) for place, job in objects.jobs() if is_hashed(job.data)]
    _require_shape([group.job for group in groups])
    try:
        results = hashed([group.data for group in groups])
    except LibraryError as error:
        raise _refusal(groups[error.index].job, error) from None
    for group, result in zip(groups, results, strict=True):
        objects.replace(group, result, group.job.with_data)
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
            # The first document that changed carries the notes, to be reported with the checks.
            result[place] = Document(new.data, new.locate, [*new.faults, *notes], new.source)
            notes = []
    return result


def _apply(patch: JobPatch, objects: ObjectList, places: list[int]) -> None:
    jobs = [objects.group(place).job for place in places]
    _require_shape(jobs)
    changes = _changes(patch, jobs, objects)
    groups = [objects.group(n, each.spec.keys()) for n, each in zip(places, changes, strict=True)]
    try:
        results = patched([group.data for group in groups], changes)
        if patch.mixins:
            results = with_mixins(results, patch.mixins)
        results = _named(results, changes)
    except LibraryError as error:
        raise _misfit(groups[error.index], changes[error.index], error) from None
    companions = objects.generated_companions(jobs)
    if any("prepare" in each.spec for each in changes):
        # They were in the first step's wave, and `moved_before_steps` puts them in the new one's.
        objects.unannotate(companions, SYNC_WAVE)
    for group, change, result in zip(groups, changes, results, strict=True):
        objects.replace(group, result, partial(generated_document, job=change))
        if labels := change.metadata.get("labels"):
            objects.label_companions(group.place, labels)
    objects.drop_unused(companions)


def _changes(patch: JobPatch, jobs: list[Document], objects: ObjectList) -> list[ComposedJob]:
    changes, faults = [], list[Finding]()
    for job in jobs:
        try:
            changes.append(patch.for_job(job, objects.companions(job.data)))
        except InputError as error:
            faults += error.findings
    raise_on_errors(faults)
    return changes


def _named(groups: list[list[Object]], changes: list[ComposedJob]) -> list[list[Object]]:
    """Each group with fixed or hashed names, as its change says, or else as it had."""
    groups, to_hash = list(groups), []
    for number, (group, change) in enumerate(zip(groups, changes, strict=True)):
        usual = "hash" if any(map(is_hashed, group)) else "fixed"
        if (change.spec.get("run") or {}).get("naming", usual) == "hash":
            to_hash.append(number)
        else:
            groups[number] = [with_hash(each, None) if is_hashed(each) else each for each in group]
    for number, group in zip(to_hash, hashed([groups[n] for n in to_hash]), strict=True):
        groups[number] = group
    return groups


def _require_shape(jobs: list[Document]) -> None:
    # An ignore annotation does not make a value of the wrong type usable.
    findings = check(jobs, Policy(essential=["wrong-type"])).findings if jobs else []
    if any(finding.rule in _SHAPE_RULES for finding in findings):
        raise InputError(findings)
    for job in jobs:
        if not (job.api_version and is_job(job.data) and replica_specs(job.data)):
            raise _refusal(job, "it has no roles, or is not of a current version")


def _misfit(group: JobGroup, change: ComposedJob, error: LibraryError) -> InputError:
    """A refusal that comes with a fix is about the overlay, and is placed at its field."""
    if not error.fix:
        return _refusal(group.job, error)

    def is_refused(field: str) -> bool:
        try:
            patched([group.data], [change._replace(spec={field: change.spec[field]})])
        except LibraryError as own:
            return str(own) == str(error)
        return False

    place = change.stack.locate(("spec", next(filter(is_refused, change.spec), "")))
    message = f"{error}, in the {group.job.kind} {quoted(names_of(group.job.data)[0])}"
    return InputError([CONFLICTING_SETTINGS.at(place, message, error.fix)])


def _refusal(job: Document, reason: object) -> InputError:
    """The job's own faults, which are the likely cause."""
    if has_errors(findings := check([job]).findings):
        return InputError(findings)
    message = f"the overlay does not fit the {job.kind} {quoted(names_of(job.data)[0])}: {reason}"
    layout = replica_layout(job.kind)
    container = f" named {quoted(layout.container)}" if layout and layout.container else ""
    fix = f"Keep the shape of a pod template, and a container{container}."
    return InputError([JSONNET_ERROR.at(job.locate(), message, fix)])
