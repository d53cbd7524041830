"""The arguments of a call, against the template that it runs, in this object or another."""

from collections.abc import Iterator
from typing import NamedTuple

from tfgen.checks.embedded.sites import call_paths, template_paths
from tfgen.checks.embedded.workflow import Workflow, by_name
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field, Root
from tfgen.checks.rules.hosts.names import TEMPLATE_NAME
from tfgen.checks.views import Manifest
from tfgen.documents import Object, dig
from tfgen.phrases import closest, did_you_mean, listed, quoted

_WAYS_TO_A_VALUE = ("value", "default", "valueFrom")


class Call(NamedTuple):
    """`caller` is the step, task or workflow spec that has the `arguments`."""

    caller: Field
    title: str
    # What the template takes, by name.
    inputs: dict[str, Object]
    # A workflow's arguments also serve as `{{workflow.parameters.NAME}}`, in any template.
    is_workflow: bool = False

    @property
    def arguments(self) -> dict[str, Field]:
        return {each["name"].text: each for each in self.caller["arguments"]["parameters"]}

    @property
    def missing(self) -> list[str]:
        needed = (n for n, each in self.inputs.items() if not _has_value(each))
        return [name for name in needed if name not in self.arguments]


def _has_value(parameter: Object) -> bool:
    return any(parameter.get(key) is not None for key in _WAYS_TO_A_VALUE)


def _referenced(view: Manifest, reference: Field) -> Workflow | None:
    """The template object that a `templateRef` or `workflowTemplateRef` names."""
    is_shared = reference["clusterScope"].value is True
    kind = "ClusterWorkflowTemplate" if is_shared else "WorkflowTemplate"
    found = view.neighbours.find(kind, reference["name"].text, "" if is_shared else view.namespace)
    return None if found is None else Workflow(found.document)


def _field(view: Manifest, path: tuple[str | int, ...]) -> Field:
    """As it is written: a faulty step must not hide the others."""
    field: Field = Root(view.document)
    for key in path:
        field = Field(dig(field.raw, key), field, key)
    return field


def _steps(view: Manifest) -> Iterator[Field]:
    data = view.document.data
    for template in template_paths(data):
        yield from (_field(view, path) for path in call_paths(data, template))


def _templates(workflow: Workflow) -> dict[str, Object]:
    return by_name(dig(workflow.spec, "templates"))


def _inputs(template: Object | None) -> dict[str, Object]:
    return by_name(dig(template, "inputs", "parameters"))


def _calls(view: Manifest) -> Iterator[Call]:
    own = Workflow(view.document)
    if _has_faulty_fields(view):
        return
    for step in _steps(view):
        reference = step["templateRef"]
        holder = _referenced(view, reference) if reference else own
        name = (reference or step)["template"].text
        if holder and (template := _templates(holder).get(name)):
            yield Call(step, f"the template {quoted(name)}", _inputs(template))
    spec = _field(view, own.spec_path)
    if holder := _referenced(view, spec["workflowTemplateRef"]):
        entrypoint = spec["entrypoint"].text or str(dig(holder.spec, "entrypoint"))
        inputs = _inputs(_templates(holder).get(entrypoint))
        inputs |= {n: inputs.get(n, {}) | each for n, each in holder.parameters.items()}
        used = {name: {"value": ""} for name in holder.used_parameters}
        title = f"the {holder.document.kind} {quoted(spec['workflowTemplateRef']['name'].text)}"
        yield Call(spec, title, used | inputs, is_workflow=True)


def _has_faulty_fields(view: Manifest) -> bool:
    """A misspelt `arguments` is reported already, and would leave every input missing."""
    return view.raw is not view.document.data and not view.is_embedded


@extends(TEMPLATE_NAME.id, on="ArgoObject")
def referenced_template_name(view: Manifest) -> Faults:
    spec = _field(view, Workflow(view.document).spec_path)
    uses = [(step["templateRef"], step["templateRef"]["template"]) for step in _steps(view)]
    for reference, name in (*uses, (spec["workflowTemplateRef"], spec["entrypoint"])):
        holder = _referenced(view, reference)
        if holder and name.text and "{{" not in name.text and name.text not in _templates(holder):
            message = f"{quoted(reference['name'].text)} has no template {quoted(name.text)}"
            yield name.fault(message + did_you_mean(name.text, _templates(holder)))


@rule(
    "step-argument",
    "error",
    on="ArgoObject",
    reason="Argo refuses a call that leaves an input without a value.",
    fix="Pass each input that has no default, by its exact name.",
)
def argument(view: Manifest) -> Faults:
    for call in _calls(view):
        unknown = [name for name in call.arguments if name not in call.inputs]
        for name in call.missing:
            if written := closest(name, unknown):
                message = f"{call.title} needs {quoted(name)}, and gets {quoted(written)}"
                yield call.arguments[written]["name"].fault(message, f"Write {quoted(name)}.")
            else:
                message = f"{call.title} needs the argument {quoted(name)}"
                yield call.caller["arguments"].fault(message, "Add it to `arguments.parameters`.")


@rule(
    "step-unknown-argument",
    "warning",
    on="ArgoObject",
    reason="Argo ignores an argument that the template does not take, so the run uses the default. "
    "Nor does it hold a caller to the template's `enum`.",
    fix="Correct the argument's name, or remove it.",
)
def unknown_argument(view: Manifest) -> Faults:
    for call in _calls(view):
        unset = [name for name in call.inputs if name not in call.arguments]
        for name, given in call.arguments.items():
            if name in call.inputs or closest(name, call.missing):
                continue
            # Within one object, a spare argument is seldom a slip unless it is like an input.
            if call.is_workflow or call.caller["templateRef"] or closest(name, unset):
                message = f"{call.title} takes no {quoted(name)}{did_you_mean(name, unset)}"
                fix = f"Use {listed(unset)}, or remove it." if unset else "Remove it."
                yield given["name"].fault(message, fix)
        for name, given in call.arguments.items() if call.is_workflow else ():
            choices, value = dig(call.inputs, name, "enum"), given["value"]
            is_text = value.text and "{{" not in value.text and not given["enum"]
            if is_text and isinstance(choices, list) and value.text not in map(str, choices):
                message = f"{quoted(name)} cannot be {quoted(value.text)}"
                yield value.fault(message, f"Use {listed(choices)}.")
