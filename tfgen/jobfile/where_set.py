"""`whereSet: true` narrows an overlay to what a job already has."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.jobfile.consistency import MODE_FIELDS, MOUNT_FIELDS
from tfgen.jobfile.layers import Layer, Stack
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.setting import nested, parse_path

_POD_FIELDS = SCHEMA["$defs"]["role"]["properties"].keys()
# Each entry of these maps is a setting of its own. Any other field is there or not as a whole.
_MAPS = ("args", "env", "storage", "scheduling", "run")
# These have no value to look for.
_ALWAYS_SET = ("podTemplate", "mixins")


def narrowed(overlay: Object, job: Object) -> Object:
    """The part of an overlay's spec that changes what the job's spec has, in the long form.

    A field for all roles goes to each place where the job sets it: the spec, or single roles.
    """
    roles = {
        name: role
        for name, role in (_map(job.get("roles")) or {"worker": {}}).items()
        if isinstance(role, dict) and str(role.get("replicas")) != "0"
    }
    result = _set_in(overlay, job)
    shared = {field: overlay[field] for field in overlay if field in _POD_FIELDS}
    result["roles"] = {}
    for name, role in roles.items():
        given = _map(overlay.get("roles")).get(name, {})
        if given is None:
            result["roles"][name] = None
            continue
        spared = ("gpu", "tpu") if name in ("ps", "evaluator", "launcher") else ()
        inherited = {field: job[field] for field in job.keys() & _POD_FIELDS - set(spared)}
        own = _set_in({k: v for k, v in shared.items() if k not in _ALWAYS_SET}, role, job)
        for_role = _set_in(_map(given), {"replicas": 1} | _joined(inherited, role))
        if changes := _joined(own, for_role):
            result["roles"][name] = changes
    if "platform" in overlay and any(map(_depends_on_platform, (job, *roles.values()))):
        result["platform"] = overlay["platform"]
    return {field: value for field, value in result.items() if field != "roles" or value}


def narrowed_labels(metadata: Object, job_metadata: Any) -> Object:
    present = _map(dig(job_metadata, "labels"))
    labels = {key: value for key, value in _map(metadata.get("labels")).items() if key in present}
    return {"labels": labels} if labels else {}


def with_swept_fields(job_file: Object) -> Object:
    """The job file's spec. A field that only its sweep gives is set too."""
    nowhere = Document.of({}, "")
    stack = Stack.of(Layer(nowhere, job_file))
    for key, values in _map(dig(job_file, "spec", "sweep")).items():
        for value in values if isinstance(values, list) else ():
            if value is not None and str(value) != "0":
                stack = stack.under(Layer(nowhere, nested(parse_path(key), value)))
                break
    return _map(stack.data.get("spec"))


def _map(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def _joined(first: Object, second: Object) -> Object:
    """Both settings, with the entries of their maps side by side."""
    both = [key for key in first if isinstance(first[key], dict) and _map(second.get(key))]
    return first | second | {key: first[key] | second[key] for key in both}


def _set_in(fields: Object, scope: Object, job: Object | None = None) -> Object:
    """Those of the fields that the scope has. `job` is given if the scope is one of its roles."""
    result = {}
    for field, value in fields.items():
        if field in _MAPS and isinstance(value, dict):
            entries = {key: item for key, item in value.items() if _has_entry(scope, field, key)}
            if field == "storage":
                entries = dict(_for_modes(entries, scope, job))
            if entries:
                result[field] = entries
        elif field in _ALWAYS_SET or (field != "roles" and _has(scope, field, job)):
            result[field] = value
    return result


def _has(scope: Object, field: str, job: Object | None) -> bool:
    if field == "gpu":
        limits = _map(dig(scope, "resources", "limits"))
        has_limit = any(name.endswith("/gpu") and str(n) != "0" for name, n in limits.items())
        count = dig(scope, "gpu", "count") or dig(job, "gpu", "count")
        is_none = "0" in (str(dig(scope, "gpu", "count")), str(count))
        return has_limit or (scope.get("gpu") is not None and not is_none)
    return scope.get(field) is not None


def _has_entry(scope: Object, field: str, key: str) -> bool:
    value = scope.get(field)
    if isinstance(value, list):
        flag = key if key.startswith("-") else f"--{key}"
        return any(str(each).partition("=")[0] == flag for each in value)
    is_off = field == "scheduling" and str(dig(value, key)).lower() == "false"
    return dig(value, key) is not None and not is_off


def _for_modes(volumes: Object, scope: Object, job: Object | None) -> Iterator[tuple[str, Any]]:
    """A class is for the volumes that can have one, not for a scratch volume of the same name."""
    for name, options in volumes.items():
        mode = str(dig(scope, "storage", name, "mode") or dig(job, "storage", name, "mode"))
        if not isinstance(options, dict) or "mode" in options or mode not in MODE_FIELDS:
            yield name, options
            continue
        required, optional = MODE_FIELDS[mode]
        if kept := options.keys() & {*MOUNT_FIELDS, *required, *optional}:
            yield name, {key: options[key] for key in options if key in kept}


def _depends_on_platform(scope: Object) -> bool:
    return _has(scope, "gpu", None) or _has_entry(scope, "scheduling", "spot")
