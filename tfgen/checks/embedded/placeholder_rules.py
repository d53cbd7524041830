"""Placeholders that Argo cannot fill, or fills with the wrong type."""

from collections.abc import Iterator

from tfgen.checks.embedded.manifest import Manifest
from tfgen.checks.embedded.placeholders import PLACEHOLDER, tag_of
from tfgen.checks.embedded.positions import TextField
from tfgen.checks.embedded.step import Step
from tfgen.findings import Finding, declare_rule
from tfgen.phrases import closest, did_you_mean, quoted

UNRESOLVED = declare_rule(
    "placeholder-unresolved",
    "error",
    reason="A placeholder that names nothing in its scope stops the workflow or the experiment "
    "from starting.",
    fix="Declare the parameter, or correct its name.",
)
MISSPELT = declare_rule(
    "placeholder-misspelt",
    "warning",
    reason="Argo leaves a tag that it does not know in the manifest, braces and all.",
    fix="Write `{{inputs.parameters.NAME}}` or `{{workflow.parameters.NAME}}`.",
)
QUOTED = declare_rule(
    "placeholder-quoted",
    "error",
    reason="Placeholders are replaced as text, so a quoted one becomes a string, which a number "
    "or boolean field refuses.",
    fix="Remove the quotes. Where a YAML writer adds them, as Kubeflow Pipelines' does, put `+` "
    "before an integer's placeholder: `'+%s' % workers`.",
)

_WORKFLOW_VARIABLES = (
    *("name", "namespace", "uid", "mainEntrypoint", "serviceAccountName", "priority", "duration"),
    *("parameters", "outputs", "annotations", "labels", "creationTimestamp", "scheduledTime"),
    *("status", "failures"),
)
_OWN_SCOPES = ("inputs", "outputs", "workflow", "cronworkflow")
_CALLERS_SCOPES = ("item", "steps", "tasks")


def check_placeholders(step: Step) -> Iterator[Finding]:
    for key in ("manifest", "successCondition", "failureCondition"):
        if not isinstance(step.resource.get(key), str):
            continue
        field = TextField(step.workflow.document, (*step.path, "resource", key))
        for match in PLACEHOLDER.finditer(field.text):
            if match[0].startswith("{{"):
                yield from _check_tag(step, tag_of(match[0]), field, match.start())
        closed = PLACEHOLDER.sub(lambda match: " " * len(match[0]), field.text)
        if (start := closed.find("{{")) >= 0 and "}}" not in closed[start:]:
            yield UNRESOLVED.at(field.locate(start), "`{{` is never closed", "End it with `}}`.")


def _check_tag(step: Step, tag: str, field: TextField, offset: int) -> Iterator[Finding]:
    scope, _, rest = tag.partition(".")
    group, _, name = rest.partition(".")
    shown, problem, fix = quoted("{{" + tag + "}}"), "", None
    workflow = step.workflow
    if scope == "inputs" and group == "parameters":
        declared = workflow.inputs(step.path)
        if name and name not in declared and step.path[-1] != "inline":
            problem = f"is not an input of this template{did_you_mean(name, declared)}"
    elif scope == "inputs" and group != "artifacts":
        problem = f"is not a variable{did_you_mean(group, ['parameters'])}"
    elif scope == "workflow" and group not in _WORKFLOW_VARIABLES:
        problem = f"is not a variable{did_you_mean(group, _WORKFLOW_VARIABLES)}"
    elif scope == "workflow" and group == "parameters":
        if name not in ("", "json", *workflow.parameters) and workflow.declares_all_parameters:
            problem = (
                f"is not an argument of this workflow{did_you_mean(name, workflow.parameters)}"
            )
    elif scope in _CALLERS_SCOPES and (rest or scope == "item") and step.path[-1] != "inline":
        problem = "exists only in the step that calls this template"
        fix = "Pass it to the template as a parameter."
    elif rest and scope not in _OWN_SCOPES and closest(scope, (*_OWN_SCOPES, "parameters")):
        yield MISSPELT.at(field.locate(offset), f"Argo does not replace {shown}")
    if problem:
        yield UNRESOLVED.at(field.locate(offset), f"{shown} {problem}", fix)


def check_quoted_numbers(manifest: Manifest, fix: str | None = None) -> Iterator[Finding]:
    for path in manifest.quoted_numbers:
        message = f"{quoted(manifest.written[path])} becomes text, which {path[-1]} does not take"
        yield QUOTED.at(manifest.documents[0].locate(path), message, fix)
