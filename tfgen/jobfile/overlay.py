"""TFJobOverlay: the fields of a job file, for the jobs that it targets."""

import copy
from fnmatch import fnmatchcase
from functools import cache

from tfgen.documents import Document, Object, dig, leaves
from tfgen.findings import FieldPath, Location, format_path, raise_on_errors
from tfgen.jobfile.coercion import as_text, coerced
from tfgen.jobfile.kinds import OVERLAY
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.parameters import REFERENCE
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.jobfile.schema import SCHEMA
from tfgen.jobfile.validation import Validator

# A job file has none of these. They may stand beside `spec` or in it.
_OWN_FIELDS = {
    "target": {"$ref": "#/$defs/target"},
    "migrate": {"description": "Migrate old TFJobs first.", "type": "boolean"},
    "whereSet": {"description": "Change only what a job already has.", "type": "boolean"},
    "labels": SCHEMA["properties"]["metadata"]["properties"]["labels"],
}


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
        self.where_set: bool = bool(data.get("whereSet") or spec.get("whereSet"))
        # For the jobs. The overlay's `metadata.labels` are its own.
        self.labels: Object = (data.get("labels") or {}) | (spec.get("labels") or {})
        # Coerced, with its nulls.
        self.spec: Object = _job_fields(spec)
        fields = {"spec": _job_fields(typed.get("spec") or {})}
        metadata = {"metadata": {"labels": self.labels}} if self.labels else {}
        self.layer = Layer(_with_labels_located(document), fields | metadata, extends_lists=True)

    def layer_for(self, job_file: Object) -> Layer:
        """What the overlay changes in a job file, as the earlier layers have left it."""
        if not self.where_set:
            return self.layer
        from tfgen.jobfile.where_set import narrowed, narrowed_labels, with_swept_fields

        data = {
            "metadata": narrowed_labels({"labels": self.labels}, job_file.get("metadata")),
            "spec": narrowed(self.layer.data["spec"], with_swept_fields(job_file)),
        }
        return Layer(self.layer.document, data, extends_lists=True)

    def targets(self, name: str, labels: Object) -> bool:
        wanted = self.target.get("labels") or {}
        return fnmatchcase(name, self.target.get("name") or "*") and all(
            labels.get(key) == value for key, value in wanted.items()
        )


def _with_labels_located(overlay: Document) -> Document:
    """The job's `metadata.labels` are written as `labels` in the overlay."""
    parent = ("spec",) if dig(overlay.data, "spec", "labels") else ()

    def locate(path: FieldPath, key: bool) -> Location:
        is_label = path[:2] == ("metadata", "labels")
        return overlay.locate((*parent, *path[1:]) if is_label else path, key)

    return Document(overlay.data, locate, overlay.faults, overlay.source)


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
