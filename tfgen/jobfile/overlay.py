"""TFJobOverlay: the fields of a job file, for the jobs that it targets."""

import copy
from fnmatch import fnmatchcase
from functools import cache

from tfgen.documents import Document, Object, dig, leaves
from tfgen.findings import format_path, raise_on_errors
from tfgen.jobfile.coercion import as_text, coerced
from tfgen.jobfile.kinds import OVERLAY
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.parameters import REFERENCE
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.validation import Validator

# These say what to apply the overlay to, and may stand beside `spec` or in it.
_OWN_FIELDS = {"target": {"$ref": "#/$defs/target"}, "migrate": {"type": "boolean"}}


class Overlay:
    """Raises InputError if the document has a fault of its own."""

    def __init__(self, document: Document) -> None:
        self.document = document
        typed = document.as_typed()
        whole = Layer(document, typed)
        validator = _validator()
        data = coerced(whole.data, validator.schema)
        faults = validator.faults(data, whole.locate)
        if faults:
            unknown = _fields_with_parameters(whole)
            faults = [f for f in faults if f.rule != INVALID_SETTING.id or f.path not in unknown]
        raise_on_errors([*document.faults, *whole.faults, *faults])

        spec = data.get("spec") or {}
        self.name: str = as_text(dig(typed, "metadata", "name")) or OVERLAY
        self.migrate: bool = bool(data.get("migrate") or spec.get("migrate"))
        target = data.get("target") or spec.get("target") or {}
        self.target: Object = {"name": target} if isinstance(target, str) else target
        # Coerced, with its nulls: what the jsonnet library applies to a TFJob.
        self.spec: Object = _job_fields(spec)
        self.layer = Layer(
            document, {"spec": _job_fields(typed.get("spec") or {})}, extends_lists=True
        )

    def targets(self, name: str, labels: Object) -> bool:
        wanted = self.target.get("labels") or {}
        return fnmatchcase(name, self.target.get("name") or "*") and all(
            labels.get(key) == value for key, value in wanted.items()
        )


def _fields_with_parameters(overlay: Layer) -> set[str]:
    """A job file's parameters are not known yet; these are checked once it is merged."""
    spec = overlay.data.get("spec")
    return {
        format_path(overlay.locate(path).path)
        for path, value in leaves(_job_fields(spec) if isinstance(spec, dict) else {}, ("spec",))
        if isinstance(value, str) and REFERENCE.search(value)
    }


def _job_fields(spec: Object) -> Object:
    return {field: value for field, value in spec.items() if field not in _OWN_FIELDS}


@cache
def _validator() -> Validator:
    return Validator(overlay_schema())


def overlay_schema() -> Object:
    """A job file's, with the overlay's own fields and no required setting."""
    schema = copy.deepcopy(SCHEMA)
    spec = schema["$defs"]["spec"]
    schema["properties"] |= _OWN_FIELDS | {
        "kind": {"type": "string", "enum": [OVERLAY]},
        "metadata": {"type": "object"},
        "spec": spec | {"properties": spec["properties"] | _OWN_FIELDS, "required": []},
    }
    return schema | {"required": ["apiVersion", "kind"]}
