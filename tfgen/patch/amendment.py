"""An overlay as a change to a finished TFJob, where no job file fills in what it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from tfgen.documents import Document, Object, StrPath, Tree, dig
from tfgen.findings import FieldPath, Finding, Location, has_errors, raise_on_errors
from tfgen.jobfile import Job
from tfgen.jobfile.code import with_code
from tfgen.jobfile.coercion import coerced
from tfgen.jobfile.compose import JOB_FILE_VALIDATOR, Mixin
from tfgen.jobfile.consistency import consistency_faults
from tfgen.jobfile.layers import Layer, Stack
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.tensorboard import tensorboard_faults
from tfgen.jobfile.validation import field_name
from tfgen.patch.companions import overlaid
from tfgen.phrases import listed, quoted
from tfgen.workloads.objects import annotation

_JOB_FILE_FIELDS = ("sweep", "trials", "parameters")
# What null can take out of a TFJob: these fields, and anything below these.
_REMOVABLE = ("command", "workingDir", "imagePullPolicy", "envFrom", "args", "resources", "gpu")
_REMOVABLE_BELOW = ("args", "env", "resources", "storage", "podTemplate", "run")
_MERGE_BY_HAND = "Remove its traces with `podTemplate`, or change the job itself."


def stacks(overlays: Sequence[Layer], settings: Sequence[Layer]) -> list[Stack]:
    """The changes to make in turn. A setting completes the last overlay that has its field."""
    result = [Stack.of(layer) for layer in overlays]
    # The name and namespace come first, since an overlay's companions take theirs from them.
    first: list[Layer] = []
    last: list[Layer] = []
    for setting in settings:
        holders = [number for number, layer in enumerate(overlays) if completes(setting, layer)]
        if holders:
            result[holders[-1]] = _under(result[holders[-1]], setting)
        else:
            (first if "metadata" in setting.data else last).append(setting)
    return [*_merged(first), *result, *_merged(last)]


def _merged(layers: Sequence[Layer]) -> list[Stack]:
    return [reduce(_under, layers[1:], Stack.of(layers[0]))] if layers else []


def completes(setting: Layer, overlay: Layer) -> bool:
    """Whether the setting is for a field, or a volume, that the overlay has."""
    path = _first_path(setting.data)
    return dig(overlay.data, *path[: 3 if path[1:2] == ("storage",) else 2]) is not None


def _first_path(value: Any) -> FieldPath:
    if not (isinstance(value, dict) and value):
        return ()
    key = next(iter(value))
    return (key, *_first_path(value[key]))


def _under(stack: Stack, layer: Layer) -> Stack:
    return Stack((*stack.layers, layer), overlaid(stack.data, layer.data), stack.faults)


class Amendment:
    """Raises InputError if the change cannot be made to any TFJob."""

    def __init__(self, stack: Stack, root: StrPath | None) -> None:
        self._stack = stack
        data = coerced(stack.data, SCHEMA)
        header = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator"}
        whole = overlaid(header | {"metadata": {"name": "a"}, "spec": {"image": "a"}}, data)
        self.metadata: Object = data.get("metadata") or {}
        self.spec: Object = data.get("spec") or {}
        raise_on_errors(list(self._inapplicable()) if isinstance(self.spec, dict) else [])
        raise_on_errors([*stack.faults, *JOB_FILE_VALIDATOR.faults(whole, stack.locate)])
        self.spec = with_code(self.spec, stack, root)
        document = stack.layer_of(("spec", "mixins")).document
        tree = Tree.around(document.folder, root)
        self.mixins = tuple(
            Mixin(tree.file(name, document, ("spec", "mixins", index)), tree)
            for index, name in enumerate(self.spec.get("mixins") or [])
        )

    @property
    def is_empty(self) -> bool:
        return not (self.metadata or self.spec)

    def for_job(self, tfjob: Document) -> Job:
        """The change as the library takes it. Raises InputError if it does not fit the job."""
        present = _roles_of(tfjob.data)
        roles = dict(self.spec.get("roles") or {})
        if dig(self.spec, "tpu", "topology"):
            roles.setdefault("worker", {})
        for name, role in roles.items():
            if role is not None and name not in present:
                roles[name] = {"replicas": 1} | role  # as in a job file
        spec = {key: value for key, value in self.spec.items() if key != "mixins"}
        spec["roles"] = roles
        locate = self._locate
        faults = consistency_faults(overlaid(_existing(tfjob.data, spec), spec), locate)
        if not has_errors(faults):
            faults += tensorboard_faults(overlaid({"storage": _volumes(tfjob.data)}, spec), locate)
        faults = [_explained(fault, tfjob) for fault in faults]
        faults += self._unmounted([n for n, role in (present | roles).items() if role is not None])
        raise_on_errors(faults)
        return Job(self.metadata, spec, {}, self.mixins, faults, self._stack)

    def _locate(self, path: FieldPath, key: bool = False) -> Location:
        """A field that only the TFJob has is at fault only against a TPU slice."""
        is_written = dig(self._stack.data, *path[:2]) is not None
        return self._stack.locate(path if is_written else ("spec", "tpu"), key)

    def _inapplicable(self) -> Iterator[Finding]:
        for field in _JOB_FILE_FIELDS:
            if field in self.spec:
                message = f"{quoted(field)} has no meaning on a finished TFJob"
                fix = "Set it in the job file, or give the overlay a `target` that is one."
                yield INVALID_SETTING.at(self._stack.locate(("spec", field), True), message, fix)
        for path in _nulls(self.spec, ()):
            if path[0] not in _JOB_FILE_FIELDS and not _is_removable(path):
                message = f"`null` cannot take {field_name(path)} out of a finished TFJob"
                place = self._stack.layers[-1].locate(("spec", *path))
                yield INVALID_SETTING.at(place, message, _MERGE_BY_HAND)

    def _unmounted(self, roles: list[str]) -> Iterator[Finding]:
        for name, volume in (self.spec.get("storage") or {}).items():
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
    return path[0] in _REMOVABLE_BELOW


def _roles_of(tfjob: Object) -> Object:
    roles = dig(tfjob, "spec", "tfReplicaSpecs") or {}
    return {name.lower(): role for name, role in roles.items()}


def _volumes(tfjob: Object) -> Object:
    """The job's mounts as a job file would have them, as far as TensorBoard cares."""
    volumes = {}
    for role in _roles_of(tfjob).values():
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


def _existing(tfjob: Object, spec: Object) -> Object:
    """What the TFJob has that the change can contradict, as a job file would say it."""
    settings = {
        "platform": dig(tfjob, "metadata", "annotations", "tfgen.dev/platform"),
        "outputs": annotation(tfjob, "tfgen.dev/outputs").split(","),
    }
    if not spec.get("tpu"):
        return settings
    worker = _roles_of(tfjob).get("worker")
    containers = dig(worker, "template", "spec", "containers") or []

    def has(resource: str) -> bool:
        return any(dig(each, "resources", "limits", resource) for each in containers)

    # One worker is the default, and an earlier slice chose its own count.
    if dig(worker, "replicas") not in (None, 1) and not has("google.com/tpu"):
        settings["roles"] = {"worker": {"replicas": dig(worker, "replicas")}}
    if "gpu" not in spec and has("nvidia.com/gpu"):
        settings["gpu"] = {"count": 1}
    return settings


def _explained(fault: Finding, tfjob: Document) -> Finding:
    name = dig(tfjob.data, "metadata", "name")
    if fault.rule == "missing-setting":
        return replace(fault, fix=f"{fault.fix} On a finished TFJob an overlay must be whole.")
    return replace(fault, message=f"{fault.message}, in the TFJob {quoted(name)}")
