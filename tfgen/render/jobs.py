"""Jobs become objects: the library, then the user's mixins, then the hashed name."""

import json
from collections.abc import Sequence
from itertools import groupby

from tfgen.documents import Document, Object, dig
from tfgen.findings import InputError
from tfgen.jobfile import Job
from tfgen.jobfile.compose import Mixin
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.render.hashes import HASH_NAMES
from tfgen.render.library import LIBRARY, LibraryError, call_library
from tfgen.render.provenance import generated_document
from tfgen.render.shapes import render_by_shape
from tfgen.render.user_code import JSONNET_ERROR, evaluate_user_code

_FROM_SPEC = "function(job) tf.objects(tf.fromJobFile(job))"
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


def render(jobs: Sequence[Job]) -> list[list[Document]]:
    """Each job's objects, in the order in which to create them."""
    inputs = [{"metadata": job.metadata, "spec": job.spec} for job in jobs]
    try:
        rendered = render_by_shape(inputs, lambda shapes: call_library(_FROM_SPEC, shapes))
    except LibraryError:
        rendered = _call(_FROM_SPEC, inputs, jobs)  # to learn which job it was
    _apply_mixins(jobs, rendered)
    hashed = [n for n, job in enumerate(jobs) if dig(job.spec, "run", "naming") == "hash"]
    renamed = _call(HASH_NAMES, [rendered[n] for n in hashed], [jobs[n] for n in hashed])
    for number, objects in zip(hashed, renamed, strict=True):
        rendered[number] = objects
    return [
        [generated_document(each, job) for each in objects]
        for job, objects in zip(jobs, rendered, strict=True)
    ]


def with_mixins(jobs: Sequence[list[Object]], mixins: Sequence[Mixin]) -> list[list[Object]]:
    """Applies the user's mixins to each job's objects."""
    imports = ", ".join(f"import {json.dumps(str(mixin.path.absolute()))}" for mixin in mixins)
    results = []
    for start in range(0, len(jobs), _JOBS_PER_PROCESS):
        batch = json.dumps(jobs[start : start + _JOBS_PER_PROCESS])
        results += evaluate_user_code(
            str(LIBRARY / "mixins"),
            _MIXED % imports,
            [mixin.tree for mixin in mixins],
            ext_codes={"jobs": batch},
            blame=str(mixins[-1].path),
        )
    return results


def _apply_mixins(jobs: Sequence[Job], rendered: list[list[Object]]) -> None:
    for mixins, group in groupby(range(len(jobs)), key=lambda number: jobs[number].mixins):
        if mixins:
            numbers = list(group)
            span = slice(numbers[0], numbers[-1] + 1)
            rendered[span] = with_mixins(rendered[span], mixins)


def _call(function: str, inputs: Sequence[object], jobs: Sequence[Job]) -> list[list[Object]]:
    try:
        return call_library(function, inputs)
    except LibraryError as error:
        # All else in a job has been checked by now.
        stack = jobs[error.index].stack
        if error.fix:
            place = stack.locate(("spec", "roles"))
            raise InputError([CONFLICTING_SETTINGS.at(place, str(error), error.fix)]) from None
        field = "mixins" if function == HASH_NAMES else "podTemplate"
        message = f"the job cannot be built with this {field}: {error}"
        fix = "Keep the shape of a pod template, and a container named `tensorflow`."
        raise InputError([JSONNET_ERROR.at(stack.locate(("spec", field)), message, fix)]) from None
