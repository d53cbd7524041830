"""A job file, its overlays and its settings become valid jobs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfgen.documents import Document, Object, StrPath, Tree, dig
from tfgen.findings import Finding, InputError, has_errors
from tfgen.jobfile import parameters as parameter_values
from tfgen.jobfile.code import command_faults, with_code
from tfgen.jobfile.coercion import as_text, coerced
from tfgen.jobfile.consistency import consistency_faults
from tfgen.jobfile.frameworks import framework_faults
from tfgen.jobfile.layers import Layer, Stack
from tfgen.jobfile.overlay import Overlay
from tfgen.jobfile.overridden import overridden_faults
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.scope import Scope
from tfgen.jobfile.size import job_count, require_bounded
from tfgen.jobfile.sweep import SWEEP_ID, combinations, member_metadata
from tfgen.jobfile.tensorboard import tensorboard_faults
from tfgen.jobfile.validation import Validator, empty_entries, without_nulls
from tfgen.phrases import listed, quoted
from tfgen.progress import tracked
from tfgen.workloads.sweeps import sweep_id

JOB_FILE_VALIDATOR = Validator(SCHEMA)
# Kustomize and Helm put these on the job file itself.
_HOST_ANNOTATIONS = (
    "config.kubernetes.io/",
    "config.k8s.io/",
    "internal.config.kubernetes.io/",
    "kustomize.config.k8s.io/",
    "postrenderer.helm.sh/",
)
# A fault outside the swept values repeats in every job, and finding it again is slow.
_MOST_FAULTY_JOBS = 100
# `${sweep.id}` in a job without a sweep, as after `--set sweep=null`.
_NO_SWEEP = "single"
_NOT_FOR_LIBRARY = ("parameters", "sweep", "trials", "mixins", "roles")


class Mixin(NamedTuple):
    path: Path
    tree: Tree


class ComposedJob(NamedTuple):
    """One job to render. `metadata` and `spec` are valid, with parameters replaced."""

    metadata: Object
    spec: Object
    parameters: dict[str, int | str]
    mixins: tuple[Mixin, ...]
    warnings: list[Finding]
    # Where each field was written.
    stack: Stack


def compose(
    document: Document,
    overlays: Sequence[Overlay] = (),
    settings: Sequence[Layer] = (),
    root: StrPath | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> list[ComposedJob]:
    """One job, or one for each combination of a sweep. `parameters` replaces their defaults."""
    base = Layer(document, document.as_typed())
    stack = stacked(base, overlays, settings)
    faults = [*document.faults, *empty_entries(base.data, SCHEMA, base.locate)]
    jobs, failures = [], 0
    try:
        require_bounded(stack)
        for member, values in tracked(combinations(stack), "Composing jobs:"):
            try:
                jobs.append(_job(member, values, root, parameters or {}))
            except InputError as error:
                faults += error.findings
                if (failures := failures + 1) == _MOST_FAULTY_JOBS:
                    break
    except InputError as error:
        faults += error.findings
    if faults:
        raise InputError(faults)
    return jobs


def count_jobs(document: Document, overlays: Sequence[Overlay], settings: Sequence[Layer]) -> int:
    """How many jobs `compose` would give, at a small part of its cost."""
    return job_count(stacked(Layer(document, document.data), overlays, settings).data)


def stacked(base: Layer, overlays: Sequence[Overlay], settings: Sequence[Layer]) -> Stack:
    stack = Stack.of(base)
    for overlay in overlays:
        if is_target(overlay, stack.data):
            stack = stack.under(overlay.layer_for(stack.data))
    for setting in settings:
        stack = stack.under(setting)
    return stack


def is_target(overlay: Overlay, job_file: Object) -> bool:
    metadata = as_text(dig(job_file, "metadata"))
    labels = dig(metadata, "labels")
    return overlay.targets(str(dig(metadata, "name")), labels if isinstance(labels, dict) else {})


def _job(
    stack: Stack, values: Object, root: StrPath | None, given: Mapping[str, Any]
) -> ComposedJob:
    defaults = parameter_values.defaults(stack.data)
    known = defaults | {SWEEP_ID: sweep_id(values) if values else _NO_SWEEP}
    chosen = {name: given.get(name, default) for name, default in known.items()}
    data = coerced(parameter_values.substituted(stack.data, chosen), SCHEMA)
    faults = [*stack.faults, *JOB_FILE_VALIDATOR.faults(data, stack.locate)]
    sound = _sound_fields(data, faults)
    faults += consistency_faults(sound, stack.locate, is_sweep=bool(values))
    if not has_errors(faults):
        job = Scope(data["spec"], None, stack.locate)
        faults += _role_faults(job)
        faults += framework_faults(job)
        faults += command_faults(job)
        faults += tensorboard_faults(data["spec"], stack.locate)
    if has_errors(faults):
        raise InputError(faults)
    faults += overridden_faults(job, stack, values)
    faults += parameter_values.misspelt(stack.data, known, stack.locate)
    spec = with_code(_renderable(data["spec"]), stack, root)
    if dig(spec, "code", "files"):
        from tfgen.jobfile.python_code import python_faults

        faults += python_faults(spec, stack, root)
    metadata = _metadata(data["metadata"])
    trials = without_nulls(data["spec"].get("trials") or {})
    return ComposedJob(
        member_metadata(metadata, values, trials) if values else metadata,
        spec,
        parameter_values.typed(defaults),
        _mixins(stack, data["spec"].get("mixins") or [], root),
        faults,
        stack,
    )


def _sound_fields(data: Object, faults: list[Finding]) -> Object:
    """The fields of the spec that passed the schema, so that one run finds every fault."""
    spec = data.get("spec")
    if not isinstance(spec, dict):
        return {}
    if not faults:
        return spec
    header = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator", "metadata": {"name": "a"}}
    return {
        field: value
        for field, value in spec.items()
        if JOB_FILE_VALIDATOR.accepts(header | {"spec": {"image": "a", field: value}})
    }


def _role_faults(job: Scope) -> Iterator[Finding]:
    present = [str(each.role) for each in job.roles()]
    if not present:
        yield INVALID_SETTING.at(job.at("roles"), "every role has 0 replicas", "Add `worker: 1`.")
    for name, volume in (job.spec.get("storage") or {}).items():
        if present and not set(dig(volume, "roles") or present) & set(present):
            message = f"no role of the job mounts the volume {quoted(name)}"
            place = job.at("storage", name, "roles")
            yield INVALID_SETTING.at(place, message, f"List {listed(present)}.")


def _metadata(metadata: Object) -> Object:
    result: Object = without_nulls(metadata)
    annotations = result.get("annotations", {})
    result["annotations"] = {
        key: value for key, value in annotations.items() if not key.startswith(_HOST_ANNOTATIONS)
    }
    return {field: value for field, value in result.items() if value}


def _renderable(spec: Object) -> Object:
    """Nulls stay only where they remove something: in `podTemplate`, and under a role."""
    result = {
        field: value if field == "podTemplate" else without_nulls(value)
        for field, value in spec.items()
        if value is not None and field not in _NOT_FOR_LIBRARY
    }
    result["roles"] = {
        name: {
            field: value for field, value in role.items() if value is not None or field in result
        }
        for name, role in (spec.get("roles") or {}).items()
        if role is not None
    }
    return result


def _mixins(stack: Stack, names: list[str], root: StrPath | None) -> tuple[Mixin, ...]:
    """Each path is relative to the file that names it, which may be an overlay."""
    mixins = []
    for name in names:
        document, index = next(
            (
                (layer.document, listed_names.index(name))
                for layer in reversed(stack.layers)
                if name in (listed_names := dig(layer.data, "spec", "mixins") or [])
            ),
            (stack.layers[0].document, 0),
        )
        tree = Tree.around(document.folder, root)
        mixins.append(Mixin(tree.file(name, document, ("spec", "mixins", index)), tree))
    return tuple(mixins)
