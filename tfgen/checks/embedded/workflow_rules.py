"""The names that tie the parts of a workflow or an experiment together."""

import copy
import json
from collections.abc import Iterator
from typing import Any

from tfgen.checks.embedded.sites import call_paths, template_paths
from tfgen.checks.embedded.workflow import Workflow, by_name
from tfgen.documents import Document, dig
from tfgen.findings import FieldPath, Finding, declare_rule
from tfgen.phrases import described, did_you_mean, quoted

TEMPLATE_NAME = declare_rule(
    "step-template-name",
    "error",
    reason="Argo refuses a workflow in which a name of a template stands for none, or for two.",
    fix="Give each template a name of its own, and call it by that name.",
)
NOT_TEXT = declare_rule(
    "step-name-not-text",
    "error",
    reason="Without quotes, YAML reads `n`, `y`, `on` and `1` as booleans and numbers, which Argo "
    "and Katib refuse as names.",
    fix="Put the name in quotes.",
)

_NAME_FIELDS = ("name", "entrypoint", "onExit", "template", "reference")
# What these hold has a schema of its own, or none.
_OPAQUE = ("trialSpec", "withItems", "plugin", "value", "default", "volumeClaimTemplates")


def with_names_as_text(document: Document) -> tuple[Document, list[Finding]]:
    """The document as it was meant, so that what refers to such a name is not reported too."""
    paths = list(_mistyped_names(dig(document.data, "spec"), ("spec",)))
    if not paths:
        return document, []
    data, typed, findings = copy.deepcopy(document.data), document.as_typed(), []
    for path in paths:
        name = dig(typed, *path)
        name = dig(data, *path[:-1])[path[-1]] = _text(name)
        message = f"the {path[-1]} `{name}` is read as {described(dig(document.data, *path))}"
        findings.append(NOT_TEXT.at(document.locate(path), message, f"Write `'{name}'`."))
    return document.with_data(data), findings


def _text(name: Any) -> str:
    return str(name) if isinstance(name, str) else json.dumps(name)


def _mistyped_names(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _mistyped_names(item, (*path, index))
    for key, item in value.items() if isinstance(value, dict) else ():
        if key in _NAME_FIELDS and isinstance(item, int | float):
            yield (*path, key)
        elif key not in _OPAQUE:
            yield from _mistyped_names(item, (*path, key))


def check_templates(workflow: Workflow) -> Iterator[Finding]:
    # With a `workflowTemplateRef`, the templates are in another object.
    if not workflow.spec_path or dig(workflow.spec, "workflowTemplateRef"):
        return
    templates = list(template_paths(workflow.data))
    seen = set()
    for path in templates:
        name = dig(workflow.data, *path, "name")
        if isinstance(name, str) and path[-1] != "inline":
            if name in seen:
                place = workflow.document.locate((*path, "name"))
                yield TEMPLATE_NAME.at(place, f"two templates are named {quoted(name)}")
            seen.add(name)
    calls = [call for template in templates for call in call_paths(workflow.data, template)]
    uses = [(*workflow.spec_path, key) for key in ("entrypoint", "onExit")]
    uses += [(*call, "template") for call in calls]
    known = by_name(dig(workflow.spec, "templates"))
    for path in uses:
        name = dig(workflow.data, *path)
        if name and isinstance(name, str) and name not in known and "{{" not in name:
            message = f"no template is named {quoted(name)}{did_you_mean(name, known)}"
            yield TEMPLATE_NAME.at(workflow.document.locate(path), message)
