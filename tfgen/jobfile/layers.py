"""A job is a stack of layers: the job file, overlays, `--set` and a sweep's values."""

from typing import Any, NamedTuple

from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Finding, Location
from tfgen.jobfile.kinds import GENERATOR
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.phrases import quoted

_ROLES: FieldPath = ("spec", "roles")
# An overlay adds to these lists, as it does on a TFJob. It replaces all others.
_EXTENDED_LISTS = ("tolerations", "envFrom", "imagePullSecrets", "mixins")
ENV_SOURCES = ("secret", "configMap", "field")
_SHORT_RESOURCES = {"cpu": ["requests"], "memory": ["requests", "limits"]}


class Layer:
    """Part of a job file. `data` has lower-case role names, and counts as maps that can merge."""

    def __init__(self, document: Document, data: Object, *, extends_lists: bool = False) -> None:
        self.document = document
        self.extends_lists = extends_lists
        self.faults: list[Finding] = []
        self._role_spellings: dict[str, str] = {}
        spec = data.get("spec")
        self.data = data | {"spec": self._long_form(spec)} if isinstance(spec, dict) else data

    def locate(self, path: FieldPath, key: bool = False) -> Location:
        if path[:2] == _ROLES and len(path) > 2:
            path = (*_ROLES, self._role_spellings.get(str(path[2]), path[2]), *path[3:])
        return self.document.locate(path, key)

    def depth_of(self, path: FieldPath) -> int:
        """How many of the path's steps this layer has."""
        return next(
            (n for n in range(len(path), 0, -1) if dig(self.data, *path[:n]) is not None), 0
        )

    def _long_form(self, spec: Object) -> Object:
        if not isinstance(spec.get("roles"), dict):
            return _with_gpu_map(spec)
        roles: Object = {}
        for spelling, role in spec["roles"].items():
            name = spelling.lower()
            if name in roles:
                both = f"{quoted(self._role_spellings[name])} and {quoted(spelling)}"
                place = self.document.locate((*_ROLES, spelling), key=True)
                self.faults.append(CONFLICTING_SETTINGS.at(place, f"{both} are the same role"))
            self._role_spellings[name] = spelling
            roles[name] = _long_role(role) if isinstance(role, dict) else _map("replicas", role)
        return _with_gpu_map(spec) | {"roles": roles}


def _map(field: str, value: Any) -> Any:
    return value if value is None or isinstance(value, dict | list) else {field: value}


def _with_gpu_map(spec: Object) -> Object:
    return spec | {"gpu": _map("count", spec["gpu"])} if "gpu" in spec else spec


def _long_role(role: Object) -> Object:
    """A role's source for a variable rules out the job's."""
    if isinstance(env := role.get("env"), dict):
        sourced = {
            name: dict.fromkeys(_replaced_by(value)) | value
            for name, value in env.items()
            if isinstance(value, dict) and value.keys() & ENV_SOURCES
        }
        role = role | {"env": env | sourced}
    return _with_gpu_map(role)


def _replaced_by(variable: Object) -> tuple[str, ...]:
    """The fields of a variable's earlier source that do not outlive it."""
    return (*ENV_SOURCES, "key", "optional") if variable.get("field") else ENV_SOURCES


class Stack(NamedTuple):
    """Layers and what they merge to."""

    layers: tuple[Layer, ...]
    data: Object
    faults: tuple[Finding, ...]

    @classmethod
    def of(cls, layer: Layer) -> "Stack":
        return cls((layer,), layer.data, tuple(layer.faults))

    def under(self, layer: Layer) -> "Stack":
        """This stack with another layer on top. Maps merge by key, and null removes."""
        merger = _Merger(layer)
        data = merger.merged(_with_default_role(self.data, layer), layer.data, ())
        return Stack((*self.layers, layer), data, (*self.faults, *layer.faults, *merger.faults))

    def layer_of(self, path: FieldPath) -> Layer:
        """The layer that has the last word on the field."""
        return max(reversed(self.layers), key=lambda layer: layer.depth_of(path))

    def locate(self, path: FieldPath, key: bool = False) -> Location:
        layer = self.layer_of(path)
        # A field that nobody wrote is missing from the job file, not from an overlay.
        return (layer if layer.depth_of(path) > 1 else self.layers[0]).locate(path, key)


def _with_default_role(data: Object, layer: Layer) -> Object:
    """A job file that names no role has a worker, which stays when a later layer adds another."""
    is_first = dig(layer.data, *_ROLES) and not dig(data, *_ROLES)
    if not (is_first and data.get("kind") == GENERATOR and isinstance(data.get("spec"), dict)):
        return data
    return data | {"spec": data["spec"] | {"roles": {"worker": {}}}}


class _Merger:
    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self.faults: list[Finding] = []

    def merged(self, old: Any, new: Any, path: FieldPath) -> Any:
        field = path[-1] if _is_pod_field(path) else None
        if isinstance(new, list):
            is_extended = self._layer.extends_lists and path[-1] in _EXTENDED_LISTS
            kept = old if is_extended and isinstance(old, list) else []
            return kept + [item for item in new if item not in kept]
        if not isinstance(new, dict):
            return new
        if field == "podTemplate":
            # The jsonnet library knows Kubernetes' merge keys, and merges these in turn.
            earlier = parts if isinstance(parts := dig(old, "$fragments"), list) else [old]
            return {"$fragments": [*earlier, new]} if _has(old) else new
        result = self._start(old, new, field, path)
        # Under a role, null also means "not the job's value", so it has to stay.
        keeps_nulls = path[:2] == _ROLES and len(path) > 2
        for key, value in new.items():
            if value is None and not keeps_nulls:
                result.pop(key, None)
            else:
                result[key] = self.merged(result.get(key), value, (*path, key))
        return result

    def _start(self, old: Any, new: Object, field: str | int | None, path: FieldPath) -> Object:
        """What of the old value the new map is merged into."""
        if field == "serviceAccount" and isinstance(old, str):
            only_mounts_key = all(key.startswith("gcpKey") for key in new)
            return {"name": old, "create": False} if only_mounts_key else {"name": old}
        if field == "args" and isinstance(old, list) and old:
            message = "these `args` are a map, which cannot be merged into the job's list"
            fix = "Write the job's `args` as a map, or give the whole list here."
            self.faults.append(CONFLICTING_SETTINGS.at(self._layer.locate(path), message, fix))
        if not isinstance(old, dict):
            return {}
        if path[-2:-1] == ("env",) and new.keys() & ENV_SOURCES:
            return {key: value for key, value in old.items() if key not in _replaced_by(new)}
        return _without_superseded(old, new) if field == "resources" else dict(old)


def _has(value: Any) -> bool:
    return isinstance(value, dict) and bool(value)


def _is_pod_field(path: FieldPath) -> bool:
    return (len(path) == 2 and path[0] == "spec") or (len(path) == 4 and path[:2] == _ROLES)


def _without_superseded(old: Object, new: Object) -> Object:
    """`requests.cpu` wins over `cpu`, so a later `cpu` has to remove it."""
    result = dict(old)
    for name in new.keys() & _SHORT_RESOURCES.keys():
        for part in _SHORT_RESOURCES[name]:
            if isinstance(result.get(part), dict):
                result[part] = {key: value for key, value in result[part].items() if key != name}
    return result
