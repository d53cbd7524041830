"""Takes one object through its schema, and finds the objects that are embedded in it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfgen.checks.cluster_facts import is_queue
from tfgen.checks.embedded.contents import Contents, Embedded
from tfgen.checks.embedded.placeholders import StandIn
from tfgen.checks.fields import Fault, Undecided, masked
from tfgen.checks.identity import SERVED, identity_fault
from tfgen.checks.schema.compiled import Schema, schema_for
from tfgen.checks.schema.faults import schema_faults
from tfgen.checks.views import Job, Manifest, Neighbours
from tfgen.documents import Document, dig
from tfgen.findings import Finding, Rule
from tfgen.workloads.kinds import KINDS

NOT_AN_OBJECT = "not Kubernetes"
_HOST_GROUPS = ("argoproj.io/", "kubeflow.org/")
_SIGNS_OF_JOBS = ("kubeflow.org/", "jobset.x-k8s.io/", "${trialParameters.")


class Target(NamedTuple):
    """One object, ready for the rules."""

    document: Document
    # The workflows or experiments that it is embedded in, and the runtime that it is made from.
    holders: tuple[Document, ...] = ()
    schema: Schema | None = None
    view: Manifest | None = None
    # Further subjects of rules, such as a workflow's steps, each after the name of its type.
    parts: Sequence[tuple[str, object]] = ()
    faults: Sequence[tuple[Rule, Fault]] = ()
    reading_faults: Sequence[Finding] = ()
    stand_ins: Sequence[StandIn] = ()
    # If tfgen cannot check it: the name under which the report counts it.
    not_checked_as: str = ""


def targets_in(document: Document, neighbours: Neighbours) -> Iterator[Target]:
    """The object itself, and then each object that is embedded in it."""
    yield from _targets(Embedded(document, may_embed=_may_embed(document)), (), neighbours)
    if document.kind not in (*SERVED, "ConfigMap") and _mentions_jobs(document.data):
        from tfgen.checks.embedded.unread import unread_jobs

        for kind in unread_jobs(document):
            yield Target(document, (document,), not_checked_as=f"embedded {kind}")


def _targets(
    found: Embedded, holders: tuple[Document, ...], neighbours: Neighbours
) -> Iterator[Target]:
    document = found.document
    target = _with_schema(found, holders, neighbours)
    contents = _contents(found, neighbours, bool(holders)) if found.may_embed else None
    if contents is not None:
        yield target._replace(
            view=contents.view if target.view is None else target.view,
            parts=contents.parts,
            faults=[*target.faults, *contents.faults],
            reading_faults=[*target.reading_faults, *contents.reading_faults],
        )
        for inner in contents.objects:
            yield from _targets(inner, (document, *holders), neighbours)
        for name in contents.not_checked:
            yield Target(document, (document, *holders), not_checked_as=name)
    elif target.view is not None or target.faults or found.is_reference:
        yield target
    elif document.api_version and document.kind:
        view = Manifest(document, neighbours, bool(holders)) if is_queue(document) else None
        yield target._replace(view=view, not_checked_as=document.kind)
    else:
        # Other tools' YAML may have tags and duplicate keys, so its reading faults do not count.
        yield Target(document, holders, not_checked_as=NOT_AN_OBJECT)


def _with_schema(found: Embedded, holders: tuple[Document, ...], neighbours: Neighbours) -> Target:
    document = found.document
    target = Target(document, holders, reading_faults=document.faults, stand_ins=found.stand_ins)
    unknown = [*found.unknown, *found.unknown_text]
    schema = schema_for(document.api_version, document.kind, neighbours.release)
    if schema is None:
        is_known = ("apiVersion",) not in unknown and ("kind",) not in unknown
        fault = identity_fault(document, neighbours.release) if is_known else None
        return target._replace(faults=[fault] if fault else [])
    if found.is_reference:
        return target
    outcome = schema_faults(schema, document, found.unknown, found.unknown_text)
    view = _view_class(schema)(document, neighbours, is_embedded=bool(holders))
    view.raw = masked(document.data, unknown + outcome.invalid_paths, outcome.unknown_keys)
    return target._replace(schema=schema, view=view, faults=outcome.faults)


def _view_class(schema: Schema) -> type[Manifest]:
    if schema.crd is None:
        return Manifest
    if schema.root == "TFJob":
        return Job
    # Imported here, so that a run on TFJobs does not load the other kinds.
    import tfgen.checks.rules.kinds  # noqa: F401 (importing them declares them)
    from tfgen.checks.kinds import VIEWS

    return VIEWS.get(schema.root, Job)


def with_job_set(target: Target) -> list[Target]:
    """The target and, after a TrainJob, the JobSet that Trainer makes of it and its runtime.

    Call it once the neighbours are complete, since the runtime is among them.
    """
    if target.view is None or target.view.kind != "TrainJob":
        return [target]
    from tfgen.checks.kinds.trainjob import TrainJob

    assert isinstance(target.view, TrainJob)
    try:
        job_set = target.view.job_set()
    except Undecided:
        return [target]
    job_set.neighbours.jobs.append(job_set)
    schema = schema_for(KINDS["JobSet"].api_version, "JobSet", job_set.neighbours.release)
    holders = (job_set.runtime.document, *target.holders)
    made = Target(target.document, holders, schema, job_set, stand_ins=target.stand_ins)
    unseen = made._replace(view=None, not_checked_as="runtime of a TrainJob")
    return [target, made] if target.view.runtime is not None else [target, made, unseen]


def _mentions_jobs(value: object) -> bool:
    text = str(value)
    return any(sign in text for sign in _SIGNS_OF_JOBS)


def _may_embed(document: Document) -> bool:
    if document.kind == "ConfigMap":
        return _mentions_jobs(dig(document.data, "data"))
    return document.kind not in KINDS and document.api_version.startswith(_HOST_GROUPS)


def _contents(found: Embedded, neighbours: Neighbours, is_embedded: bool) -> Contents | None:
    # Imported here, so that a run on plain jobs does not load the rules for workflows.
    import tfgen.checks.rules.hosts  # noqa: F401 (importing them declares them)
    from tfgen.checks.embedded.host import contents_of

    return contents_of(found, neighbours, is_embedded)
