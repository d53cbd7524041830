"""Keeps `tfgen.dev/ignore` out of Kustomize's hash, which covers a job's annotations too.

Between functions the annotation is on a placeholder object with the job's name. Kustomize gives
that the same prefix and namespace as the job, and leaves it out of its output.
"""

from collections.abc import Sequence

from tfgen.checks.policy import IGNORE_ANNOTATION
from tfgen.documents import Document, Object, dig
from tfgen.jobfile.kinds import API_VERSION
from tfgen.render.hashes import annotated

_SUFFIX = "Ignores"


def _is_placeholder(document: Document) -> bool:
    return document.api_version == API_VERSION and document.kind.endswith(_SUFFIX)


def moved_to_placeholder(job: Object) -> list[Object]:
    """The job without the annotation, and the placeholder if it needs one."""
    if (rules := ignored_rules(job)) is None:
        return [job]
    annotations = {"config.kubernetes.io/local-config": "true", IGNORE_ANNOTATION: rules}
    metadata = {
        key: job["metadata"][key] for key in ("name", "namespace") if key in job["metadata"]
    }
    header = {"apiVersion": API_VERSION, "kind": job["kind"] + _SUFFIX}
    placeholder = header | {"metadata": metadata | {"annotations": annotations}}
    return [annotated(job, {IGNORE_ANNOTATION: None}), placeholder]


def moved_back(items: Sequence[Document]) -> list[Document]:
    """The items less the placeholders. An annotation that a patch has set since then wins."""
    rules = {_key(each): ignored_rules(each.data) for each in items if _is_placeholder(each)}
    return [
        each.with_data(annotated(each.data, {IGNORE_ANNOTATION: rules[_key(each)]}))
        if _key(each) in rules and ignored_rules(each.data) is None
        else each
        for each in items
        if not _is_placeholder(each)
    ]


def ignored_rules(data: Object) -> object:
    return dig(data, "metadata", "annotations", IGNORE_ANNOTATION)


def _key(document: Document) -> tuple[str, ...]:
    names = (str(dig(document.data, "metadata", key)) for key in ("name", "namespace"))
    return document.kind.removesuffix(_SUFFIX), *names
