"""Finds a short job file for a job, by generating from candidates and comparing.

No reader or guess is trusted: what it gets wrong is put right in `podTemplate`, and if that cannot
be done, it is not used.
"""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from tfgen.documents import Document, Object, Source, parse
from tfgen.findings import FieldPath, InputError
from tfgen.importer.features import guesses, hoist, outline, roles_of
from tfgen.importer.fields import READERS, Lack
from tfgen.importer.job_text import job_text
from tfgen.importer.meaning import meaning_of, plain_job, plain_object
from tfgen.importer.patches import patch_between, shared_part

# From job files to the objects that they give.
Expander = Callable[[Sequence[Document]], Sequence[Document]]

# tfgen marks its claims so that GitOps tools never delete them.
_KEEP_ANNOTATIONS = (
    "argocd.argoproj.io/sync-options",
    "helm.sh/resource-policy",
    "kustomize.toolkit.fluxcd.io/prune",
)


class Mismatch(Exception):
    """The candidate differs from the job at `path`."""

    def __init__(self, path: FieldPath, cause: str = "") -> None:
        self.path = path
        self.cause = cause


@dataclass(frozen=True)
class Candidate:
    """A job file, and the claims and accounts that it makes itself."""

    job_file: Object
    absorbed: list[Object]

    @cached_property
    def text(self) -> str:
        return job_text(self.job_file)


class Search:
    def __init__(self, job: Object, companions: list[Object], expand: Expander) -> None:
        self._job = plain_job(job)
        self._companions = companions
        # Most steps leave a candidate's text as it was.
        self._expand = cache(lambda text: [each.data for each in expand(parse(Source("", text)))])

    def shortest(self) -> Candidate:
        """Raises Mismatch if no job file gives this job."""
        start, fields, companions = outline(self._job), list(READERS), self._companions
        try:
            best = self._completed(start, fields, companions)
        except Mismatch:
            fields, companions = [], []
            best = self._completed(start, fields, companions)
            for field in READERS:
                with suppress(Mismatch):
                    best = self._completed(start, [*fields, field], companions)
                    fields.append(field)
            for companion in self._companions:
                with suppress(Mismatch):
                    best = self._completed(start, fields, [*companions, companion])
                    companions.append(companion)
        for guess in guesses(self._job):
            with suppress(Mismatch):
                candidate = self._completed(_merged(start, guess), fields, companions)
                if len(candidate.text) <= len(best.text):
                    start, best = _merged(start, guess), candidate
        return best

    def extended(self, candidate: Candidate, fields: Object) -> Candidate:
        """With fields that add other objects. Raises Mismatch if they change the job too."""
        job_file = candidate.job_file | {"spec": candidate.job_file["spec"] | fields}
        self._compared(job_file)
        return Candidate(job_file, candidate.absorbed)

    def _compared(self, job_file: Object) -> list[Object]:
        """The objects that the job file gives beside the job, if that is the wanted one."""
        job, others = self._generated(job_file)
        if (path := _difference(meaning_of(self._job), meaning_of(job))) is not None:
            raise Mismatch(path)
        return others

    def _completed(self, start: Object, fields: list[str], companions: list[Object]) -> Candidate:
        """`start`, with what it lacks said in `fields` or else in `podTemplate`."""
        job_file = copy.deepcopy(start)
        spec, name = job_file["spec"], job_file["metadata"].get("name", "")
        lacks = {
            role: Lack(each, name, companions) for role, each in self._lacking(job_file).items()
        }
        for field in fields:
            values = {role: READERS[field](lack) for role, lack in lacks.items()}
            hoist(spec, field, {role: value for role, value in values.items() if value})
        spec["podTemplate"] = shared_part(list(self._lacking(job_file).values()))
        for role, fragment in self._lacking(job_file).items():
            spec["roles"][role]["podTemplate"] = fragment
        made = list(map(_unmarked, self._compared(job_file)))
        absorbed = [each for each in companions if _unmarked(each) in made]
        if len(absorbed) != len(made):
            raise Mismatch(())
        return Candidate(job_file, absorbed)

    def _lacking(self, job_file: Object) -> dict[str, Object]:
        generated = roles_of(plain_job(self._generated(job_file)[0]))
        if generated.keys() != job_file["spec"]["roles"].keys():
            raise Mismatch(())
        return {
            name: dict(sorted(patch_between(generated[name]["template"], role["template"]).items()))
            for name, role in roles_of(self._job).items()
        }

    def _generated(self, job_file: Object) -> tuple[Object, list[Object]]:
        try:
            objects = self._expand(job_text(job_file))
        except InputError as error:
            raise Mismatch((), error.findings[0].message) from None
        job = next(each for each in objects if each["kind"] == self._job["kind"])
        return job, [each for each in objects if each is not job]


def _merged(base: Object, addition: Object) -> Object:
    """Null removes a field, and a map that is left empty by that goes too."""
    merged = dict(base)
    for key, value in addition.items():
        merged[key] = _merged(base.get(key, {}), value) if isinstance(value, dict) else value
        if merged[key] in (None, {}):
            del merged[key]
    return merged


def _unmarked(companion: Object) -> Object:
    annotations = companion["metadata"].get("annotations") or {}
    kept = {key: value for key, value in annotations.items() if key not in _KEEP_ANNOTATIONS}
    return plain_object(companion | {"metadata": companion["metadata"] | {"annotations": kept}})


def _difference(wanted: Any, actual: Any) -> FieldPath | None:
    if wanted == actual:
        return None
    if isinstance(wanted, dict) and isinstance(actual, dict):
        for key in {**wanted, **actual}:
            if (path := _difference(wanted.get(key), actual.get(key))) is not None:
                return (key, *path)
    return ()
