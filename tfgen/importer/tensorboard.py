"""The TensorBoard that early operators started beside a job, as the job file's own."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.findings import Finding
from tfgen.importer.features import roles_of
from tfgen.importer.fields import trainer_of
from tfgen.importer.search import Candidate, Mismatch, Search
from tfgen.migrate.rules import FIELD_DROPPED, REWRITTEN
from tfgen.phrases import listed, quoted

_FIELD = ("spec", "tensorboard")
_BY_HAND = (
    "Put the logs on one of the job's volumes or in a bucket, and add `tensorboard: {logDir}`."
)


def with_tensorboard(
    found: Candidate, old: Document, job: Object, search: Search, findings: list[Finding]
) -> Candidate:
    """`old` is the job before migration, whose note on the dropped field is put right."""
    place = old.locate(_FIELD, key=True)
    settings = dig(old.data, *_FIELD)
    notes = [
        note
        for note in findings
        if (note.rule, note.line, note.column) == (FIELD_DROPPED.id, place.line, place.column)
    ]
    if settings is None or not notes:
        return found
    log_dir, position = dig(settings, "logDir"), findings.index(notes[0])
    try:
        _require_readable(log_dir, job)
        found = search.extended(found, {"tensorboard": {"logDir": log_dir}})
    except Mismatch as mismatch:
        message = f"dropped `tensorboard`: {mismatch.cause or 'it would change the job'}"
        findings[position] = replace(notes[0], message=message, fix=_BY_HAND)
        return found
    message = "`tensorboard` now gives a Deployment and a ClusterIP Service, on the job's volumes"
    if others := [key for key in settings if key != "logDir" and settings[key]]:
        message += f"; dropped its {listed(others, 'and')}"
    fix = "Reach it with `kubectl port-forward`, and delete it when you are done with the job."
    findings[position] = REWRITTEN.at(place, message, fix)
    return found


def _require_readable(log_dir: Any, job: Object) -> None:
    """The old one had volumes of its own, and today's has only the job's."""
    if not log_dir or not isinstance(log_dir, str):
        raise Mismatch(_FIELD, "it has no `logDir`")
    trainers = [trainer_of(role["template"]) for role in roles_of(job).values()]
    folders = [mount["mountPath"] for each in trainers for mount in each.get("volumeMounts") or ()]
    if "://" not in log_dir and not any(map(PurePosixPath(log_dir).is_relative_to, folders)):
        raise Mismatch(_FIELD, f"{quoted(log_dir)} is on none of the job's volumes")
