"""Placeholders that Argo or Katib cannot fill, or fills with the wrong type."""

from collections.abc import Iterator

from tfgen.checks.embedded.katib import Experiment, Trial
from tfgen.checks.embedded.placeholders import PLACEHOLDER, tag_of
from tfgen.checks.embedded.positions import TextField
from tfgen.checks.embedded.step import CONDITIONS, WorkflowStep
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Fault
from tfgen.phrases import closest, did_you_mean, quoted

_WORKFLOW_VARIABLES = (
    *("name", "namespace", "uid", "mainEntrypoint", "serviceAccountName", "priority", "duration"),
    *("parameters", "outputs", "annotations", "labels", "creationTimestamp", "scheduledTime"),
    *("status", "failures"),
)
_OWN_SCOPES = ("inputs", "outputs", "workflow", "cronworkflow")
_CALLERS_SCOPES = ("item", "steps", "tasks")


def _text_fields(step: WorkflowStep) -> Iterator[TextField]:
    for key in ("manifest", *CONDITIONS):
        if isinstance(step.resource.get(key), str):
            yield TextField(step.workflow.document, (*step.path, "resource", key))


def _tags(field: TextField) -> Iterator[tuple[int, str]]:
    """Argo's tags in the field, each after its offset."""
    matches = PLACEHOLDER.finditer(field.text)
    return ((match.start(), tag_of(match[0])) for match in matches if match[0].startswith("{{"))


@rule(
    "placeholder-unresolved",
    "error",
    on="WorkflowStep",
    reason="A placeholder that names nothing in its scope stops the workflow or the experiment "
    "from starting.",
    fix="Declare the parameter, or correct its name.",
)
def placeholder_unresolved(step: WorkflowStep) -> Faults:
    for field in _text_fields(step):
        for offset, tag in _tags(field):
            shown, (scope, _, rest) = quoted("{{" + tag + "}}"), tag.partition(".")
            if problem := _unresolved(step, scope, rest):
                yield field.at(offset).fault(f"{shown} {problem}")
            elif scope in _CALLERS_SCOPES and (rest or scope == "item") and not step.is_inline:
                message = f"{shown} exists only in the step that calls this template"
                yield field.at(offset).fault(message, "Pass it to the template as a parameter.")
        closed = PLACEHOLDER.sub(lambda match: " " * len(match[0]), field.text)
        if (start := closed.find("{{")) >= 0 and "}}" not in closed[start:]:
            yield field.at(start).fault("`{{` is never closed", "End it with `}}`.")


def _unresolved(step: WorkflowStep, scope: str, rest: str) -> str | None:
    group, _, name = rest.partition(".")
    workflow = step.workflow
    if scope == "inputs" and group == "parameters":
        declared = workflow.inputs(step.path)
        if name and name not in declared and not step.is_inline:
            return f"is not an input of this template{did_you_mean(name, declared)}"
    elif scope == "inputs" and group != "artifacts":
        return f"is not a variable{did_you_mean(group, ['parameters'])}"
    elif scope == "workflow" and group not in _WORKFLOW_VARIABLES:
        return f"is not a variable{did_you_mean(group, _WORKFLOW_VARIABLES)}"
    elif scope == "workflow" and group == "parameters" and workflow.declares_all_parameters:
        declared = workflow.parameters
        if name not in ("", "json", *declared):
            return f"is not an argument of this workflow{did_you_mean(name, declared)}"
    return None


@extends("placeholder-unresolved", on="Experiment")
def trial_parameter_undeclared(experiment: Experiment) -> Faults:
    declared = [each["name"].text for each in experiment.template["trialParameters"]]
    if trial := experiment.trial:
        for path, name in trial.undeclared_parameters:
            message = f"{quoted('${trialParameters.' + name + '}')} is not declared"
            yield Fault(trial.job, path, message + did_you_mean(name, declared))


@rule(
    "placeholder-misspelt",
    "warning",
    on="WorkflowStep",
    reason="Argo leaves a tag that it does not know in the manifest, braces and all.",
    fix="Write `{{inputs.parameters.NAME}}` or `{{workflow.parameters.NAME}}`.",
)
def placeholder_misspelt(step: WorkflowStep) -> Faults:
    for field in _text_fields(step):
        for offset, tag in _tags(field):
            scope, _, rest = tag.partition(".")
            is_known = scope in _OWN_SCOPES + _CALLERS_SCOPES
            if rest and not is_known and closest(scope, (*_OWN_SCOPES, "parameters")):
                yield field.at(offset).fault(f"Argo does not replace {quoted('{{' + tag + '}}')}")


@rule(
    "placeholder-quoted",
    "error",
    on=("WorkflowStep", "Trial"),
    reason="Placeholders are replaced as text, so a quoted one becomes a string, which a number "
    "or boolean field refuses.",
    fix="Remove the quotes. Where a YAML writer adds them, as Kubeflow Pipelines' does, put `+` "
    "before an integer's placeholder: `'+%s' % workers`.",
)
def placeholder_quoted(holder: WorkflowStep | Trial) -> Faults:
    manifest, fix = holder.manifest, None
    if manifest is None or (isinstance(holder, WorkflowStep) and not holder.creates):
        return
    if isinstance(holder, Trial):
        move = "Move the template to a ConfigMap, where the placeholder can stand without quotes."
        fix = move if holder.is_inline else "Remove the quotes."
    for path in manifest.quoted_numbers:
        message = f"{quoted(manifest.written[path])} becomes text, which {path[-1]} does not take"
        yield Fault(manifest.documents[0], path, message, fix)
