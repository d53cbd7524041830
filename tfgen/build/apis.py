"""Chooses what each job is written as, and converts it.

The caller's `api` wins, then the annotation on the last overlay that has it, then the job's own.
"""

from collections.abc import Sequence

from tfgen.conversion import APIS, IsEnforced, convert
from tfgen.documents import Document, dig
from tfgen.findings import Finding, InputError, TfgenError
from tfgen.jobfile import Overlay
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.phrases import listed, quoted
from tfgen.render.hashes import annotated
from tfgen.workloads.kinds import is_operator_job

API_ANNOTATION = "tfgen.dev/api"
_PATH = ("metadata", "annotations", API_ANNOTATION)


def api_of(document: Document) -> str | None:
    """What the document's annotation asks for. Raises InputError."""
    api = dig(document.data, *_PATH)
    if api not in (None, *APIS):
        message, fix = f"there is no API {quoted(api)}", f"Use {listed(APIS)}."
        raise InputError([INVALID_SETTING.at(document.locate(_PATH), message, fix)])
    return api if api is None else str(api)


def with_api_of(pointer: Document, target: Document) -> Document:
    """A document that `from` names takes the annotation from there, unless it has its own."""
    if not (api := api_of(pointer)) or api_of(target):
        return target
    return target.with_data(annotated({"metadata": {}} | target.as_typed(), {API_ANNOTATION: api}))


def with_chosen_api(
    documents: Sequence[Document], overlays: Sequence[Overlay], api: str | None
) -> list[Document]:
    """The documents, with the annotation of each job saying what it will be written as."""
    if api not in (None, *APIS):
        raise TfgenError(f"there is no API {quoted(api)}; choose {listed(APIS)}")
    choices = [api, *(api_of(each.document) for each in reversed(overlays))]
    chosen = next(filter(None, choices), None)

    def differs(document: Document) -> bool:
        return is_operator_job(document.data) and chosen not in (api_of(document) or "tfjob", None)

    return [_with_api(each, chosen) if differs(each) else each for each in documents]


def converted(
    documents: Sequence[Document], is_enforced: IsEnforced | None = None
) -> tuple[list[Document], list[Finding]]:
    """The documents with each job in its API, and the conversion's findings."""
    apis = {each: api for each in documents if is_operator_job(each.data) and (api := api_of(each))}
    results = [_with_api(each, None) if apis.get(each) == "tfjob" else each for each in documents]
    findings: list[Finding] = []
    for api in dict.fromkeys(each for each in apis.values() if each != "tfjob"):
        # `convert` takes every job that it sees, so blanks stand in for the others.
        hidden: dict[Document, Document] = {}
        for index, each in enumerate(results):
            if apis.get(each) == api:
                results[index] = _with_api(each, None)
            elif is_operator_job(each.data):
                results[index] = Document.of({}, "")
                hidden[results[index]] = each
        results, notes = convert(results, api, is_enforced)
        results = [hidden.get(each, each) for each in results]
        findings += notes
    return results, findings


def _with_api(job: Document, api: str | None) -> Document:
    return job.with_data(annotated(job.data, {API_ANNOTATION: api}))
