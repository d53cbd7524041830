"""An overlay as a change to an existing job, which has no job file to merge into."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from tfgen.documents import Document, Object, StrPath, Tree, dig
from tfgen.findings import FieldPath, Finding, Location, has_errors, raise_on_errors
from tfgen.jobfile import ComposedJob, Overlay
from tfgen.jobfile.code import with_code
from tfgen.jobfile.coercion import coerced
from tfgen.jobfile.compose import JOB_FILE_VALIDATOR, Mixin
from tfgen.jobfile.consistency import consistency_faults
from tfgen.jobfile.layers import Layer, Stack
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.tensorboard import tensorboard_faults
from tfgen.jobfile.validation import field_name
from tfgen.jobfile.where_set import narrowed, narrowed_labels
from tfgen.patch.companions import merged
from tfgen.patch.completion import completed
from tfgen.patch.current_settings import current_settings
from tfgen.phrases import listed, quoted
from tfgen.workloads.kinds import replica_layout, replica_specs

_JOB_FILE_FIELDS = ("sweep", "trials", "parameters")
# What null can take out of a job: these fields, and anything below these.
_REMOVABLE = ("command", "workingDir", "imagePullPolicy", "envFrom", "args", "resources", "gpu")
_REMOVABLE_BELOW = ("args", "env", "resources", "storage", "podTemplate", "run", "code")
_AGAINST_A_SLICE = ("platform", "gpu", "storage", "roles")
# What to write in place of null.
_NEUTRAL_VALUES: dict[FieldPath, str] = {
    ("platform",): "generic",
    ("scheduling", "spot"): "false",
    ("scheduling", "gang"): "false",
    **{(field,): "[]" for field in ("prepare", "after", "outputs")},
}


def patches(
    overlays: Sequence[Overlay], settings: Sequence[Layer], root: StrPath | None
) -> list["JobPatch"]:
    """The changes to make in turn. A setting joins the last overlay that has its field."""
    stacks = [Stack.of(overlay.layer) for overlay in overlays]
    # The name and namespace come first, since an overlay's companions take theirs from them.
    first: list[Layer] = []
    last: list[Layer] = []
    for setting in settings:
        holders = [number for number, each in enumerate(overlays) if completes(setting, each)]
        if holders:
            stacks[holders[-1]] = _under(stacks[holders[-1]], setting)
        else:
            (first if "metadata" in setting.data else last).append(setting)
    changes = [
        *((stack, False) for stack in _stacked(first)),
        *((stack, overlay.where_set) for stack, overlay in zip(stacks, overlays, strict=True)),
        *((stack, False) for stack in _stacked(last)),
    ]
    return [JobPatch(stack, root, where_set) for stack, where_set in changes if is_change(stack)]


def is_change(layer: Layer | Stack) -> bool:
    return bool(layer.data.get("metadata") or layer.data.get("spec"))


def _stacked(layers: Sequence[Layer]) -> list[Stack]:
    return [reduce(_under, layers[1:], Stack.of(layers[0]))] if layers else []


def completes(setting: Layer, overlay: Overlay) -> bool:
    """Whether the setting is for a field, or a volume, that the overlay gives to every job."""
    path = _first_path(setting.data)
    depth = 3 if path[1:2] in (("storage",), ("labels",)) else 2
    return not overlay.where_set and dig(overlay.layer.data, *path[:depth]) is not None


def _first_path(value: Any) -> FieldPath:
    if not (isinstance(value, dict) and value):
        return ()
    key = next(iter(value))
    return (key, *_first_path(value[key]))


def _under(stack: Stack, layer: Layer) -> Stack:
    return Stack((*stack.layers, layer), merged(stack.data, layer.data), stack.faults)


class JobPatch:
    """One overlay's change to existing jobs. Raises InputError if it is invalid in itself."""

    def __init__(self, stack: Stack, root: StrPath | None, where_set: bool) -> None:
        self._stack, self._root, self._where_set = stack, root, where_set
        data = coerced(stack.data, SCHEMA)
        header = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator"}
        whole = merged(header | {"metadata": {"name": "a"}, "spec": {"image": "a"}}, data)
        self._metadata: Object = data.get("metadata") or {}
        self._spec: Object = data.get("spec") or {}
        raise_on_errors(list(self._inapplicable()) if isinstance(self._spec, dict) else [])
        raise_on_errors([*stack.faults, *JOB_FILE_VALIDATOR.faults(whole, stack.locate)])
        document = stack.layer_of(("spec", "mixins")).document
        tree = Tree.around(document.folder, root)
        self.mixins = tuple(
            Mixin(tree.file(name, document, ("spec", "mixins", index)), tree)
            for index, name in enumerate(self._spec.pop("mixins", None) or [])
        )

    def for_job(self, job: Document, companions: Sequence[Object]) -> ComposedJob:
        """The change as the library takes it. Raises InputError if it does not fit the job."""
        current = current_settings(job.data, companions)
        metadata, spec = self._metadata, self._spec
        if self._where_set:
            metadata = narrowed_labels(metadata, job.data.get("metadata"))
            spec = narrowed(spec, current)
        raise_on_errors(list(self._unknown_roles(spec, job)))
        spec = with_code(completed(spec, current), self._stack, self._root)
        present, roles = current["roles"], spec["roles"]
        if dig(spec, "tpu", "topology"):
            roles.setdefault("worker", {})
        for name, role in roles.items():
            if role is not None and name not in present:
                roles[name] = {"replicas": 1} | role  # as in a job file
        locate = self._locate
        faults = consistency_faults(merged(_constraints(current, spec), spec), locate)
        if not has_errors(faults):
            board = current.get("tensorboard") if "storage" in spec else None
            existing = {"storage": _mounts(job.data), "tensorboard": board}
            faults += tensorboard_faults(merged(existing, spec), locate)
        name = f"{job.kind} {quoted(dig(job.data, 'metadata', 'name'))}"
        faults = [replace(fault, message=f"{fault.message}, in the {name}") for fault in faults]
        kept = [name for name, role in (present | roles).items() if role is not None]
        raise_on_errors([*faults, *self._unmounted(spec, kept)])
        return ComposedJob(metadata, spec, {}, self.mixins, faults, self._stack)

    def _locate(self, path: FieldPath, key: bool = False) -> Location:
        """A field that only the job has is reported at the change that contradicts it."""
        if path[1:2] == ("roles",) and dig(self._stack.data, *path[:4]) is None and path[3:]:
            path = ("spec", *path[3:])
        is_written = dig(self._stack.data, *path[:2]) is not None
        causes = ["storage"] if path[1:2] == ("tensorboard",) else ["tpu", *_AGAINST_A_SLICE]
        cause = next((each for each in causes if each in self._spec), "")
        return self._stack.locate(path if is_written else ("spec", cause), key)

    def _inapplicable(self) -> Iterator[Finding]:
        for field in _JOB_FILE_FIELDS:
            if field in self._spec:
                message = f"{quoted(field)} has no meaning on an existing job"
                fix = "Set it in the job file, or give the overlay a `target` that is one."
                yield INVALID_SETTING.at(self._stack.locate(("spec", field), True), message, fix)
        for path in _nulls(self._spec, ()):
            if path[0] not in _JOB_FILE_FIELDS and not _is_removable(path):
                message = f"`null` cannot take {field_name(path)} out of an existing job"
                fix = "Undo its effects with `podTemplate`, or change the job itself."
                if path in _NEUTRAL_VALUES:
                    fix = f"Write {quoted(_NEUTRAL_VALUES[path])} instead."
                yield INVALID_SETTING.at(
                    self._stack.layers[-1].locate(("spec", *path)), message, fix
                )

    def _unknown_roles(self, spec: Object, job: Document) -> Iterator[Finding]:
        layout = replica_layout(job.kind)
        known = [role.lower() for role in layout.roles] if layout else []
        for name, role in (spec.get("roles") or {}).items():
            if name not in known and role is not None and role.get("replicas") != 0:
                title = f"{job.kind} {quoted(dig(job.data, 'metadata', 'name'))}"
                message = f"the {title} cannot have the role {quoted(name)}"
                fix = f"Use {listed(known)}, or narrow the overlay with `target` or `whereSet`."
                place = self._stack.locate(("spec", "roles", name), True)
                yield CONFLICTING_SETTINGS.at(place, message, fix)

    def _unmounted(self, spec: Object, roles: list[str]) -> Iterator[Finding]:
        for name, volume in (spec.get("storage") or {}).items():
            if volume and roles and not set(volume.get("roles") or roles) & set(roles):
                message = f"no role of the job mounts the volume {quoted(name)}"
                place = self._stack.locate(("spec", "storage", name, "roles"))
                yield CONFLICTING_SETTINGS.at(place, message, f"List {listed(roles)}.")


def _nulls(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if value is None:
        yield path
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _nulls(item, (*path, key))


def _is_removable(path: FieldPath) -> bool:
    if path[0] == "roles" and len(path) > 1:
        return len(path) == 2 or _is_removable(path[2:])
    if len(path) == 1:
        return path[0] in (*_REMOVABLE, "serviceAccount")
    return path[0] in _REMOVABLE_BELOW or path == ("gpu", "type")


def _mounts(job: Object) -> Object:
    """Every container's mounts as a job file's volumes, as far as TensorBoard cares."""
    volumes = {}
    for role in replica_specs(job).values():
        pod = dig(role, "template", "spec")
        private = [
            dig(each, "name")
            for each in dig(pod, "volumes") or []
            if dig(each, "emptyDir") is not None or dig(each, "ephemeral")
        ]
        for container in dig(pod, "containers") or []:
            for mount in dig(container, "volumeMounts") or []:
                mode = "scratch" if dig(mount, "name") in private else "claim"
                volumes[dig(mount, "name")] = {"mode": mode, "mountPath": dig(mount, "mountPath")}
    return volumes


def _constraints(current: Object, spec: Object) -> Object:
    """The job's current settings that the change could contradict."""
    settings = {field: current.get(field) for field in ("framework", "platform", "outputs")}
    worker = current["roles"].get("worker", {})
    if "tpu" in worker and "tpu" not in spec and any(map(spec.get, _AGAINST_A_SLICE)):
        settings["tpu"] = worker["tpu"]
    # One worker is the default, and an earlier slice chose its own count.
    if spec.get("tpu") and worker.get("replicas", 1) != 1 and "tpu" not in worker:
        settings["roles"] = {"worker": {"replicas": worker["replicas"]}}
    if spec.get("tpu") and "gpu" in worker and "gpu" not in spec:
        settings["gpu"] = {"count": 1}
    return settings
