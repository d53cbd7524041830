"""What stands between objects and a pipeline, in any format."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Finding, TfgenError, format_path
from tfgen.phrases import described, listed, quoted
from tfgen.pipelines.inputs import RUN_SUFFIX, inputs_in
from tfgen.pipelines.parameters import NOT_AN_INPUT
from tfgen.pipelines.python import identifier
from tfgen.pipelines.work import UNSUPPORTED, Work, deadline_of
from tfgen.workloads.kinds import KINDS, is_claim, is_job
from tfgen.workloads.results import output_names

# The fields that a pipeline reads in kinds with no schema here. `*` is any key.
_METADATA = {"namespace": str, "labels": {"*": str}, "annotations": {"*": str}}
_TEMPLATE = {"template": {"metadata": _METADATA}}
_JOBSET = {"replicatedJobs": [{"name": str}], "successPolicy": {"targetReplicatedJobs": [str]}}
_JOB_SPEC = {"pytorchReplicaSpecs": {"*": _TEMPLATE}, "runtimeRef": {"name": str}} | _JOBSET
_SHAPE_NAMES: dict[type, str] = {str: "text", list: "a list", dict: "a map"}
_SPECS: Object = dict.fromkeys(KINDS, _JOB_SPEC) | {
    "TrainingRuntime": {"template": {"spec": _JOBSET}}
}


def shape_faults(document: Document) -> Iterator[Finding]:
    name = dig(document.data, "metadata", "name") or dig(document.data, "metadata", "generateName")
    if not (document.api_version and document.kind and isinstance(name, str)):
        message = "the document is not an object with an apiVersion, a kind and a name"
        yield UNSUPPORTED.at(document.locate(), message, "Give a job file or a manifest.")
        return
    if not re.fullmatch(r"[\w.:-]+", name, re.ASCII):
        place = document.locate(("metadata", "name"))
        yield UNSUPPORTED.at(place, f"{quoted(name)} is not a name", "Use letters, digits and `-`.")
    shape = {"metadata": _METADATA, "spec": _SPECS.get(document.kind, object)}
    for path, wanted in _misshapen(document.data, shape, ()):
        message = f"{quoted(format_path(path))} is {described(dig(document.data, *path))}"
        yield UNSUPPORTED.at(document.locate(path), message, f"Make it {wanted}.")


def _misshapen(value: Any, shape: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    wanted: Any = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, wanted):
        yield path, _SHAPE_NAMES[wanted]
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from _misshapen(item, shape[0], (*path, index))
    elif isinstance(shape, dict):
        for key, item in value.items():
            if item is not None:
                yield from _misshapen(item, shape.get(key, shape.get("*", object)), (*path, key))


def work_faults(work: Work) -> Iterator[Finding]:
    for item in work.companions + [each for each in work.jobs if is_claim(each.plain)]:
        if not item.plain["metadata"].get("name"):
            message = "every run applies this object, so it needs a name"
            yield item.refusal(("metadata",), message, "Replace `generateName` with `name`.")
    for item in work.items:
        namespace = item.plain["metadata"].get("namespace")
        if namespace not in (None, work.namespace):
            message = f"the {item.plain['kind']} is in {quoted(namespace)}, and the job is not"
            yield item.refusal(("metadata", "namespace"), message, "Use one namespace for all.")
    for each in inputs_in([deadline_of(job.manifest) for job in work.prepare_steps + work.jobs]):
        message = f"{quoted(each.name)} cannot be a pipeline input: the step's timeout follows it"
        yield NOT_AN_INPUT.at(work.inputs[each], message)
    spellings = Counter(identifier(each.name) for each in work.inputs)
    for each, place in work.inputs.items():
        if each.name == RUN_SUFFIX.name or spellings[identifier(each.name)] > 1:
            message = f"the pipeline has another input that is spelt like {quoted(each.name)}"
            yield UNSUPPORTED.at(place, message, "Rename the parameter.")


def check_request(work: Work) -> None:
    """Raises TfgenError if the options do not suit the objects."""
    if not work.jobs:
        raise TfgenError(
            "there is no job to wait for\n"
            f"  fix: Give a job file or a {listed(KINDS)}, or `--success` for any other kind."
        )
    if work.queries and work.is_sweep:
        raise TfgenError(
            f"`--output` queries one object, and there are {len(work.jobs)} jobs\n"
            "  fix: Use the job file's `outputs`."
        )
    if work.success and any(is_job(item.plain) for item in work.companions):
        raise TfgenError(
            "`--success` waits only for the last object, and there is a job before it\n"
            "  fix: Leave out `--success`: the conditions of jobs are known."
        )
    if (work.success or work.queries) and output_names(work.jobs[0].plain):
        raise TfgenError(
            "the job has `outputs`, which a step with `--success` or `--output` does not read\n"
            "  fix: Leave out those options, or add `--set outputs=null`."
        )
    if work.best and not work.is_sweep:
        raise TfgenError("there is only one job to pick the best of\n  fix: Add a `sweep`.")
    if work.best and work.best.output not in work.trainer_outputs:
        raise TfgenError(
            f"the jobs have no output {quoted(work.best.output)} to be ranked by\n"
            f"  fix: Add it to `outputs`, which has {listed(work.trainer_outputs, 'and')}."
        )
    for spelling, count in Counter(map(identifier, work.outputs)).items():
        if count > 1:
            raise TfgenError(f"two outputs are spelt like {quoted(spelling)}\n  fix: Rename one.")
