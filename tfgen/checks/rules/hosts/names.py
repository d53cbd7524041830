"""The names that tie the parts of a workflow or an experiment together."""

from tfgen.checks.embedded.names import mistyped_names
from tfgen.checks.embedded.sites import call_paths, template_paths
from tfgen.checks.embedded.workflow import Workflow, by_name
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Fault
from tfgen.documents import Document, dig
from tfgen.findings import declare_rule
from tfgen.phrases import described, did_you_mean, quoted


@rule(
    "step-name-not-text",
    "error",
    on="Host",
    reason="Without quotes, YAML reads `n`, `y`, `on` and `1` as booleans and numbers, which Argo "
    "and Katib refuse as names.",
    fix="Put the name in quotes.",
)
def name_not_text(host: Document) -> Faults:
    for path, name in mistyped_names(host).items():
        message = f"the {path[-1]} `{name}` is read as {described(dig(host.data, *path))}"
        yield Fault(host, path, message, f"Write `'{name}'`.")


TEMPLATE_NAME = declare_rule(
    "step-template-name",
    "error",
    reason="Argo refuses a workflow that calls a template that does not exist, or that has two "
    "templates of one name.",
    fix="Give each template a name of its own, and call it by that name.",
)


@extends(TEMPLATE_NAME.id, on="Workflow")
def template_name(workflow: Workflow) -> Faults:
    if dig(workflow.spec, "workflowTemplateRef"):
        return  # the templates are in another object
    templates = list(template_paths(workflow.data))
    seen = set()
    for path in templates:
        name = dig(workflow.data, *path, "name")
        if isinstance(name, str) and path[-1] != "inline":
            if name in seen:
                message = f"two templates are named {quoted(name)}"
                yield Fault(workflow.document, (*path, "name"), message)
            seen.add(name)
    calls = [call for template in templates for call in call_paths(workflow.data, template)]
    uses = [(*workflow.spec_path, key) for key in ("entrypoint", "onExit")]
    uses += [(*call, "template") for call in calls]
    known = by_name(dig(workflow.spec, "templates"))
    for path in uses:
        name = dig(workflow.data, *path)
        if name and isinstance(name, str) and name not in known and "{{" not in name:
            message = f"no template is named {quoted(name)}{did_you_mean(name, known)}"
            yield Fault(workflow.document, path, message)
