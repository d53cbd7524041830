"""Takes a workflow or an experiment itself through its schema."""

from functools import cache

from tfgen.checks.embedded.contents import Embedded
from tfgen.checks.embedded.katib import Experiment, outdated_field
from tfgen.checks.embedded.sites import workflow_spec_path
from tfgen.checks.embedded.step import FIELDS
from tfgen.checks.fields import Fault, masked
from tfgen.checks.identity import UNSERVED_KIND
from tfgen.checks.schema import argo, katib
from tfgen.checks.schema.compiled import Schema
from tfgen.checks.schema.faults import schema_faults
from tfgen.checks.views import Manifest, Neighbours
from tfgen.documents import dig
from tfgen.findings import Rule, declare_rule
from tfgen.phrases import quoted

STEP_INVALID = declare_rule(
    "step-invalid",
    "error",
    reason="A resource template takes one kubectl action on one object, and Argo refuses or "
    "drops anything else.",
    fix="Give `resource` an `action` and a `manifest` with one object.",
)


def with_own_fields(
    found: Embedded, neighbours: Neighbours, is_embedded: bool
) -> tuple[Manifest | None, list[tuple[Rule, Fault]]]:
    """The object's view and the faults of its fields. Any other kind has neither."""
    document = found.document
    is_workflow = workflow_spec_path(document.data) is not None
    if is_workflow and document.api_version != argo.API_VERSION:
        message = f"{quoted(document.api_version)} has no {document.kind}"
        fix = f"Write `apiVersion: {argo.API_VERSION}`."
        return None, [(UNSERVED_KIND, Fault(document, ("apiVersion",), message, fix))]
    is_experiment = (document.api_version, document.kind) == (katib.API_VERSION, "Experiment")
    if not (is_workflow or is_experiment) or outdated_field(document):
        return None, []
    schema = _schema(document.kind, neighbours.release)
    outcome = schema_faults(schema, document, found.unknown, found.unknown_text)
    view = (Experiment if is_experiment else Manifest)(document, neighbours, is_embedded)
    unknown = [*found.unknown, *found.unknown_text, *outcome.invalid_paths]
    view.raw = masked(document.data, unknown, outcome.unknown_keys)
    return view, [(STEP_INVALID if _is_of_step(f) else rule, f) for rule, f in outcome.faults]


@cache
def _schema(kind: str, release: str) -> Schema:
    crd = katib.CRD if kind == "Experiment" else argo.argo_crd(kind, release)
    return Schema(kind, release, crd)


def _is_of_step(fault: Fault) -> bool:
    """Whether it is about a field that is in a template's `resource`, or belongs there."""
    *owner, key = fault.path or (None,)
    is_beside = isinstance(dig(fault.document.data, *fault.path[:-1], "resource"), dict)
    return owner[-1:] == ["resource"] or (is_beside and key in FIELDS)
