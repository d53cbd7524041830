"""What stands between objects and a pipeline, in any format."""

from collections import Counter
from collections.abc import Iterator

from tfgen.documents import Document, dig
from tfgen.findings import Finding, TfgenError
from tfgen.launcher.kinds import KINDS
from tfgen.phrases import listed, quoted
from tfgen.pipelines.inputs import RUN_ID, inputs_in
from tfgen.pipelines.parameters import NOT_AN_INPUT
from tfgen.pipelines.python import identifier
from tfgen.pipelines.work import UNSUPPORTED, Work, deadline_of

_MAPS = (("spec",), ("metadata", "labels"), ("metadata", "annotations"), ("spec", "runtimeRef"))


def shape_faults(document: Document) -> Iterator[Finding]:
    """Of an object whose kind has no schema here, as far as a pipeline reads it."""
    name = dig(document.data, "metadata", "name") or dig(document.data, "metadata", "generateName")
    if not (document.api_version and document.kind and isinstance(name, str)):
        message = "the document is not an object with an apiVersion, a kind and a name"
        yield UNSUPPORTED.at(document.locate(), message, "Give a job file or a manifest.")
    elif document.kind in KINDS:
        roles = ("spec", "pytorchReplicaSpecs")
        found = dig(document.data, *roles)
        by_role = [(*roles, role) for role in found] if isinstance(found, dict) else []
        for path in (*_MAPS, roles, *by_role, *((*each, "template") for each in by_role)):
            if not isinstance(dig(document.data, *path), dict | None):
                message = f"{quoted(path[-1])} is not a map"
                yield UNSUPPORTED.at(document.locate(path), message, "Correct the manifest.")


def work_faults(work: Work) -> Iterator[Finding]:
    for item in work.companions:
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
        if each.name == RUN_ID.name or spellings[identifier(each.name)] > 1:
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
