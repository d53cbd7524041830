"""Builds the objects of a job file, and finds where the pipeline's inputs go in them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from tfgen.build import Build, Inputs, build, unchecked
from tfgen.checks import Policy
from tfgen.documents import Document, Object, Plain, dig, open_lists
from tfgen.findings import Finding, InputError, Location, raise_on_errors
from tfgen.jobfile import compose, is_job_file, parse_setting
from tfgen.jobfile.compose import count_jobs, stacked
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.size import require_bounded
from tfgen.pipelines.large_sweeps import MOST_BUILT, filled_sweep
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
    count = sum(count_jobs(each, given.overlays, given.settings) for each in job_files)
    if count > MOST_JOBS:
        for each in job_files:  # beyond these bounds, `submit` is no way out either
            require_bounded(stacked(Layer(each, each.data), given.overlays, given.settings))
        message = f"the sweep has {count:,} jobs, and a pipeline can hold {MOST_JOBS:,}"
        fix = "Split the sweep, or run it with `tfgen submit`."
        raise InputError([UNSUPPORTED.at(job_files[0].locate(("spec", "sweep")), message, fix)])

    def checked(inputs: Inputs) -> Build:
        # The pipeline's step starts an evicted job again.
        return build(inputs, api=api, runner="tfgen", policy=Policy(ignore=("eviction-fails-job",)))

    def pattern(inputs: Inputs, swept: Collection[str]) -> Work:
        return _work(inputs, unchecked(inputs, api=api), api, swept)

    is_large = len(documents) == 1 and count > MOST_BUILT
    if is_large and (filled := filled_sweep(given, checked, pattern)):
        return filled
    built = checked(given)
    return _work(given, built.documents, api), built.findings


def _work(
    given: Inputs, documents: list[Document], api: str | None, swept: Collection[str] = ()
) -> Work:
    def render(values: Mapping[str, str]) -> list[Object]:
        typed = {name: Plain(value) for name, value in values.items()}
        return [each.data for each in unchecked(given, api=api, parameters=typed)]

    raise_on_errors([fault for each in documents for fault in shape_faults(each)])
    inputs = {k: v for k, v in _inputs(given).items() if f"parameters.{k.name}" not in swept}
    manifests, largest = with_inputs([each.data for each in documents], render, inputs)
    resources = [Resource(*each) for each in zip(documents, manifests, largest, strict=True)]
    return Work(resources, inputs)


def _inputs(given: Inputs) -> dict[Input, Location]:
    """The parameters, less those that a sweep gives several values."""
    job_files = filter(is_job_file, given.documents)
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
