"""Names the jobs that a migration leaves as they were, with the reason."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from tfgen.conversion.rules import EMBEDDED, KIND_STAYS
from tfgen.documents import Document, dig, is_list, open_lists
from tfgen.findings import Finding, Location
from tfgen.jobfile import is_job_file
from tfgen.migrate.conversion import OTHER_APIS
from tfgen.migrate.rules import JOB_LEFT
from tfgen.phrases import quoted
from tfgen.workloads.kinds import KINDS

LEFT_RULES = (JOB_LEFT.id, KIND_STAYS.id, EMBEDDED.id)


def left_jobs(document: Document, to: str) -> Iterator[Finding]:
    """The conversion itself names the operator's kinds that it cannot convert."""
    if is_list(document.data):
        for item in open_lists([document]):
            yield from left_jobs(item, to)
    if why := _reason_and_fix(document, to):
        noun = "job file" if is_job_file(document) else document.kind
        name = dig(document.data, "metadata", "name")
        subject = f"the {noun} {quoted(name)}" if name else f"this {noun}"
        message = f"{subject} is left as it was: {why[0]}"
        yield JOB_LEFT.at(document.locate(("kind",)), message, why[1])


def left_app(app: Path, to: str) -> Finding:
    message = "this ksonnet app is left as it was: its jobs are jsonnet, which is not edited"
    command = f"tfgen migrate {shlex.quote(str(app))}" + ("" if to == "v1" else f" --to {to}")
    return JOB_LEFT.at(Location(str(app)), message, f"Run `{command}`, which prints its manifests.")


def _reason_and_fix(document: Document, to: str) -> tuple[str, str | None] | None:
    if is_job_file(document) and to in OTHER_APIS:
        return "it is no manifest", f"Generate it with `--api {to}`."
    if document.kind not in KINDS or document.kind in ("TFJob", "Job"):
        return None
    kind = KINDS[document.kind]
    if to in OTHER_APIS:
        if kind.replicas or document.kind.lower() == to:
            return None
        return (
            "JobSets and TrainJobs are not converted into each other",
            "Convert the original job.",
        )
    if to != "v1":
        return f"only TFJobs are written as {quoted(to)}", None
    if document.api_version in (kind.api_version, *kind.other_api_versions):
        return None
    fix = f"Rewrite it for `{kind.api_version}`; `tfgen validate` says what changed."
    return (
        f"only TFJobs are migrated from old versions, such as {quoted(document.api_version)}",
        fix,
    )
