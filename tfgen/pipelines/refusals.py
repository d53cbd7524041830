"""Objects and options from which no pipeline can be made."""

import re
from collections import Counter
from collections.abc import Iterator

from tfgen.checks.rules.hosts.lifetime import SAFE_TTL_SECONDS
from tfgen.documents import Document, dig
from tfgen.findings import Finding, TfgenError
from tfgen.phrases import described, listed, quoted
from tfgen.pipelines.placeholders import RUN_SUFFIX, holds_input
from tfgen.pipelines.python_source import identifier
from tfgen.pipelines.work import UNSUPPORTED, Work
from tfgen.workloads.kinds import KINDS, is_claim, is_job
from tfgen.workloads.results import output_names
from tfgen.workloads.steps import STEP_ID, WHEN, step_name, when_of
from tfgen.workloads.sweeps import Trials, sweep_name, trials_of


def shape_faults(document: Document) -> Iterator[Finding]:
    """For the kinds that the checks do not know."""
    name = dig(document.data, "metadata", "name") or dig(document.data, "metadata", "generateName")
    if not (document.api_version and document.kind and isinstance(name, str)):
        message = "the document is not an object with an apiVersion, a kind and a name"
        yield UNSUPPORTED.at(document.locate(), message, "Give a job file or a manifest.")
        return
    if not re.fullmatch(r"[\w.:-]+", name, re.ASCII):
        place = document.locate(("metadata", "name"))
        yield UNSUPPORTED.at(place, f"{quoted(name)} is not a name", "Use letters, digits and `-`.")
    for field, wanted in ("namespace", str), ("labels", dict), ("annotations", dict):
        if not isinstance(value := dig(document.data, "metadata", field), wanted | None):
            message = f"{quoted(field)} is {described(value)}"
            fix = "Make it text." if wanted is str else "Make it a map."
            yield UNSUPPORTED.at(document.locate(("metadata", field)), message, fix)


def work_faults(work: Work) -> Iterator[Finding]:
    for resource in work.companions + [each for each in work.jobs if is_claim(each.plain)]:
        if not resource.plain["metadata"].get("name"):
            message = "every run applies this object, so it needs a name"
            yield resource.refusal(("metadata",), message, "Replace `generateName` with `name`.")
    for resource in work.resources:
        namespace = resource.plain["metadata"].get("namespace")
        if namespace not in (None, work.namespace):
            message = f"the {resource.plain['kind']} is in {quoted(namespace)}, and the job is not"
            yield resource.refusal(("metadata", "namespace"), message, "Use one namespace for all.")
    spellings = Counter(identifier(each.name) for each in work.inputs)
    for each, place in work.inputs.items():
        if each.name == RUN_SUFFIX.name or spellings[identifier(each.name)] > 1:
            message = f"the pipeline has another input that is spelt like {quoted(each.name)}"
            yield UNSUPPORTED.at(place, message, "Rename the parameter.")
        elif each.name.startswith("tfgen_"):
            message = "names that start with `tfgen_` are the pipeline's own"
            yield UNSUPPORTED.at(place, message, "Rename the parameter.")


def workflow_faults(work: Work) -> Iterator[Finding]:
    """What only the formats that Argo's resource templates run cannot do."""
    for job in work.per_run:
        for section in (("spec",), ("spec", "runPolicy")):
            path = (*section, "ttlSecondsAfterFinished")
            if isinstance(ttl := dig(job.plain, *path), int) and ttl < SAFE_TTL_SECONDS:
                message = f"a TTL of {ttl} seconds can delete the job before its step sees it end"
                yield job.refusal(path, message, f"Make it at least {SAFE_TTL_SECONDS} seconds.")
        if dig(job.plain, "metadata", "ownerReferences"):
            message = "the job names an owner, and the step makes its workflow the owner"
            yield job.refusal(("metadata", "ownerReferences"), message, "Remove `ownerReferences`.")
    for first, *others in work.after_step_variants:
        if holds_input(dig(first.manifest, "metadata", "annotations", STEP_ID)):
            message = "the name of an `after` step cannot hold an input"
            yield first.refusal(("metadata", "name"), message, "Give the step a fixed name.")
        if any(when_of(each.plain) != when_of(first.plain) for each in others):
            message = f"the `when` of {quoted(step_name(first.plain))} differs within the sweep"
            fix = "Use one condition for all jobs, or `--format kfp-v2`."
            yield first.refusal(("metadata", "annotations", WHEN), message, fix)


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
    if work.success and any(is_job(resource.plain) for resource in work.companions):
        raise TfgenError(
            "`--success` waits only for the last object, and there is a job before it\n"
            "  fix: Leave out `--success`: the conditions of jobs are known."
        )
    if (work.success or work.queries) and output_names(work.jobs[0].plain):
        raise TfgenError(
            "the job has `outputs`, which a step with `--success` or `--output` does not read\n"
            "  fix: Leave out those options, or add `--set outputs=null`."
        )
    if work.ranking and not work.is_sweep:
        raise TfgenError("there is only one job to pick the best of\n  fix: Add a `sweep`.")
    if work.ranking and work.ranking.output not in work.trainer_outputs:
        raise TfgenError(
            f"the jobs have no output {quoted(work.ranking.output)} to be ranked by\n"
            f"  fix: Add it to `outputs`, which has {listed(work.trainer_outputs, 'and')}."
        )
    has_several_sweeps = len({sweep_name(job.plain) or job for job in work.jobs}) > 1
    has_trials = any(trials_of(job.plain) != Trials() for job in work.jobs)
    if has_several_sweeps and (work.after_steps or has_trials):
        raise TfgenError(
            "`after` and `trials` belong to one job or sweep, and the file has several\n"
            "  fix: Make one pipeline for each job file."
        )
    if work.is_sweep and work.after_steps and not work.ranking:
        raise TfgenError(
            "the `after` steps run on the sweep's best job, and nothing says which that is\n"
            "  fix: Add `--maximize OUTPUT` or `--minimize OUTPUT`."
        )
    for spelling, count in Counter(map(identifier, work.outputs)).items():
        if count > 1:
            raise TfgenError(f"two outputs are spelt like {quoted(spelling)}\n  fix: Rename one.")
