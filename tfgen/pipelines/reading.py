"""Builds the objects of a job file, and finds where the pipeline's inputs go in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tfgen.build import Inputs, build, unchecked
from tfgen.checks import Policy
from tfgen.documents import Document, Object, Plain, dig, open_lists
from tfgen.findings import Finding, InputError, Location, raise_on_errors
from tfgen.jobfile import compose, is_job_file, parse_setting
from tfgen.jobfile.compose import count_jobs
from tfgen.pipelines.parameters import with_inputs
from tfgen.pipelines.placeholders import Input
from tfgen.pipelines.refusals import shape_faults
from tfgen.pipelines.work import UNSUPPORTED, Resource, Work

# Argo keeps about 600 bytes for each job in a workflow's status, which must stay under 1 MiB.
MOST_JOBS = 1200
_SERVER_FIELDS = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")


def read_work(given: Inputs, api: str | None) -> tuple[Work, list[Finding]]:
    documents = [
        each if is_job_file(each) else _as_new(each) for each in open_lists(given.documents)
    ]
    job_files = list(filter(is_job_file, documents))
    # Each run names its jobs anew, and a hash of their content would hide where inputs land.
    fixed = [parse_setting("run.naming=fixed")] if job_files else []
    given = replace(given, documents=documents, settings=given.settings + fixed)
    _require_few_jobs(job_files, given)

    def render(values: Mapping[str, str]) -> list[Object]:
        typed = {name: Plain(value) for name, value in values.items()}
        return [each.data for each in unchecked(given, api=api, parameters=typed)]

    # The pipeline's step starts an evicted job again.
    built = build(given, api=api, runner="tfgen", policy=Policy(ignore=("eviction-fails-job",)))
    raise_on_errors([fault for each in built.documents for fault in shape_faults(each)])
    inputs = _inputs(job_files, given)
    manifests, largest = with_inputs(built.objects, render, inputs)
    resources = [Resource(*each) for each in zip(built.documents, manifests, largest, strict=True)]
    return Work(resources, inputs), built.findings


def _require_few_jobs(job_files: Sequence[Document], given: Inputs) -> None:
    count = sum(count_jobs(each, given.overlays, given.settings) for each in job_files)
    if count > MOST_JOBS:
        message = f"the sweep has {count:,} jobs, and a pipeline can hold {MOST_JOBS:,}"
        fix = "Split the sweep, or run it with `tfgen submit`."
        raise InputError([UNSUPPORTED.at(job_files[0].locate(("spec", "sweep")), message, fix)])


def _inputs(job_files: Sequence[Document], given: Inputs) -> dict[Input, Location]:
    """The parameters, less those that a sweep gives several values."""
    jobs = [
        j for each in job_files for j in compose(each, given.overlays, given.settings, given.root)
    ]
    owners = {
        Input(name, str(default)): job
        for job in reversed(jobs)
        for name, default in job.parameters.items()
    }
    names = [each.name for each in owners]
    return {
        each: job.stack.locate(("spec", "parameters", each.name))
        for each, job in owners.items()
        if names.count(each.name) == 1
    }


def _as_new(document: Document) -> Document:
    """Without what `kubectl get` adds, which would keep the object from being made again."""
    if not isinstance(metadata := dig(document.data, "metadata"), dict):
        return document
    data = {key: value for key, value in document.data.items() if key != "status"}
    data["metadata"] = {key: value for key, value in metadata.items() if key not in _SERVER_FIELDS}
    return document.with_data(data)
