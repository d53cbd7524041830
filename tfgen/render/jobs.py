"""Jobs become objects: the library, then the user's mixins, then the hashed name."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby

from tfgen.documents import Document, Object, dig
from tfgen.findings import InputError
from tfgen.jobfile import ComposedJob
from tfgen.jobfile.compose import Mixin
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.render.blanks import rendered_jobs
from tfgen.render.hashes import HASH_NAMES
from tfgen.render.library import LIBRARY, LibraryError, each_result
from tfgen.render.provenance import generated_document
from tfgen.render.user_code import JSONNET_ERROR, evaluate_user_code

_MIXED = """
local tf = import 'tfjob.libsonnet';
local apply(job, mixin) =
  local result =
    if std.isFunction(mixin) then mixin(job) else if std.isObject(mixin) then job + mixin;
  assert std.isObject(result) : 'a mixin must be an object, or a function that gives a TFJob';
  result;
[tf.objects(std.foldl(apply, [%s], tf.fromObjects(objects))) for objects in std.extVar('jobs')]
"""
_JOBS_PER_PROCESS = 20


def render(jobs: Sequence[ComposedJob]) -> list[list[Document]]:
    """Each job's objects, in the order in which to create them."""
    inputs = [{"metadata": job.metadata, "spec": job.spec} for job in jobs]
    rendered = _collected(rendered_jobs(inputs), jobs, "podTemplate")
    _apply_mixins(jobs, rendered)
    hashed = [n for n, job in enumerate(jobs) if dig(job.spec, "run", "naming") == "hash"]
    results = each_result(HASH_NAMES, [rendered[n] for n in hashed])
    renamed = _collected(results, [jobs[n] for n in hashed], "mixins")
    for number, objects in zip(hashed, renamed, strict=True):
        rendered[number] = objects
    return [
        [generated_document(each, job) for each in objects]
        for job, objects in zip(jobs, rendered, strict=True)
    ]


def with_mixins(jobs: Sequence[list[Object]], mixins: Sequence[Mixin]) -> list[list[Object]]:
    """Applies the user's mixins to each job's objects."""
    imports = ", ".join(f"import {json.dumps(str(mixin.path.absolute()))}" for mixin in mixins)
    return _sharing_companions(
        objects
        for start in range(0, len(jobs), _JOBS_PER_PROCESS)
        for objects in evaluate_user_code(
            str(LIBRARY / "mixins"),
            _MIXED % imports,
            [mixin.tree for mixin in mixins],
            ext_codes={"jobs": json.dumps(jobs[start : start + _JOBS_PER_PROCESS])},
            blame=str(mixins[-1].path),
        )
    )


def _sharing_companions(results: Iterable[list[Object]]) -> list[list[Object]]:
    """Keeps one copy of what each job of a sweep repeats, such as the ConfigMap of its code."""
    shared: list[list[Object]] = []
    for objects in results:
        previous = shared[-1] if shared else []
        shared.append([next((old for old in previous if old == new), new) for new in objects])
    return shared


def _apply_mixins(jobs: Sequence[ComposedJob], rendered: list[list[Object]]) -> None:
    for mixins, group in groupby(range(len(jobs)), key=lambda number: jobs[number].mixins):
        if mixins:
            numbers = list(group)
            span = slice(numbers[0], numbers[-1] + 1)
            rendered[span] = with_mixins(rendered[span], mixins)


def _collected(
    results: Iterable[list[Object]], jobs: Sequence[ComposedJob], field: str
) -> list[list[Object]]:
    """The library's results. If it refuses a job and gives no fix, `field` gets the blame."""
    try:
        return _sharing_companions(results)
    except LibraryError as error:
        # All else in a job has been checked by now.
        stack = jobs[error.index].stack
        if error.fix:
            place = stack.locate(("spec", "roles"))
            raise InputError([CONFLICTING_SETTINGS.at(place, str(error), error.fix)]) from None
        message = f"the job cannot be built with this {field}: {error}"
        fix = "Keep the shape of a pod template, and a container named `tensorflow`."
        raise InputError([JSONNET_ERROR.at(stack.locate(("spec", field)), message, fix)]) from None
