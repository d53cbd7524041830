"""An Argo workflow, as far as it bears on the manifests in its resource templates."""

import json
import re
from functools import cached_property
from typing import Any

from tfgen.checks.embedded.placeholders import PLACEHOLDER, StandIn, tag_of
from tfgen.checks.embedded.sites import call_paths, template_paths, workflow_spec_path
from tfgen.checks.fields import Place
from tfgen.checks.views import Neighbours
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath

# Starts with a digit, as ten in sixteen do.
SAMPLE_UID = "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b"
_LONGEST_CHAIN = 8
_LONGEST_VALUE = 1000


class Workflow:
    """A Workflow, CronWorkflow or either kind of template."""

    def __init__(self, document: Document, neighbours: Neighbours | None = None) -> None:
        self.document = document
        self.neighbours = neighbours
        self.data = document.data
        self.spec_path = workflow_spec_path(self.data) or ()
        self.spec = dig(self.data, *self.spec_path)
        self._inputs: dict[tuple[FieldPath, str], str | None] = {}

    @property
    def declares_all_parameters(self) -> bool:
        """A template also sees the arguments of the workflow that uses it."""
        is_template = self.document.kind.endswith("Template")
        return not is_template and not dig(self.spec, "workflowTemplateRef")

    @property
    def is_kubeflow_pipeline(self) -> bool:
        metadata = dig(self.data, "metadata")
        keys = [*_as_map(dig(metadata, "annotations")), *_as_map(dig(metadata, "labels"))]
        return any(key.startswith("pipelines.kubeflow.org/") for key in keys)

    @property
    def namespace(self) -> str | None:
        return _text(dig(self.data, "metadata", "namespace"))

    @property
    def fixed_name(self) -> str | None:
        """The name of every run, if the file decides it."""
        is_one_run = self.document.kind == "Workflow"
        return _text(dig(self.data, "metadata", "name")) if is_one_run else None

    @property
    def sample_name(self) -> str | None:
        """A name that a run could have."""
        if prefix := _text(dig(self.data, "metadata", "generateName")):
            return self.fixed_name or f"{prefix[:58]}x7k2q"
        name = _text(dig(self.data, "metadata", "name"))
        suffix = "1767225600" if self.document.kind == "CronWorkflow" else "x7k2q"
        return self.fixed_name or (name and f"{name}-{suffix}")

    @property
    def stand_ins(self) -> list[StandIn]:
        trait = f"has {len(SAMPLE_UID)} characters, and often starts with a digit"
        found = [StandIn(SAMPLE_UID, "{{workflow.uid}}", trait)]
        if (name := self.sample_name) and not self.fixed_name:
            found.append(StandIn(name, "{{workflow.name}}", f"has {len(name)} characters"))
        return found

    @cached_property
    def parameters(self) -> dict[str, Object]:
        return by_name(dig(self.spec, "arguments", "parameters"))

    @property
    def used_parameters(self) -> list[str]:
        """The names of the workflow's arguments that its templates read."""
        return re.findall(r"""workflow\.parameters(?:\.|\[\\?["'])([\w-]+)""", str(self.spec))

    def at(self, *path: str | int) -> Place:
        """A field of the workflow's spec."""
        return Place(self.document, (*self.spec_path, *path))

    @cached_property
    def commands(self) -> list[str]:
        """For each container or script, all its fields as one text in lower case."""
        templates = [dig(self.data, *path) for path in template_paths(self.data)]
        return [str(each.get("container") or each.get("script")).lower() for each in templates]

    def inputs(self, template: FieldPath) -> dict[str, Object]:
        return by_name(dig(self.data, *template, "inputs", "parameters"))

    def callers(self, template: FieldPath) -> list[tuple[FieldPath, Object]]:
        """The steps and tasks that run the template, each after its own template's path."""
        key = template if template[-1] == "inline" else str(dig(self.data, *template, "name"))
        return self._calls.get(key, [])

    def is_looped(self, template: FieldPath) -> bool:
        """Whether a loop runs the template, directly or through other templates."""
        seen, waiting = {template}, [template]
        while waiting:
            for caller, call in self.callers(waiting.pop()):
                if call.keys() & {"withItems", "withParam", "withSequence"}:
                    return True
                if caller not in seen:
                    seen.add(caller)
                    waiting.append(caller)
        return False

    def sample(self, placeholder: str, template: FieldPath) -> str | None:
        """What the placeholder becomes in a run with default arguments, if that is known."""
        text = self.with_arguments(placeholder, template)
        built_in = {
            "workflow.name": self.sample_name,
            "workflow.namespace": self.namespace,
            "workflow.uid": SAMPLE_UID,
        }
        text = PLACEHOLDER.sub(lambda match: built_in.get(tag_of(match[0])) or match[0], text)
        return None if PLACEHOLDER.search(text) else text

    def with_arguments(self, text: str, template: FieldPath, depth: int = 0) -> str:
        """The text with each parameter that has just one value replaced by it."""

        def replace(match: re.Match[str]) -> str:
            scope, _, name = tag_of(match[0]).partition(".parameters.")
            value = None
            if scope == "workflow":
                value = _value(self.parameters.get(name))
            elif scope == "inputs" and depth < _LONGEST_CHAIN:
                if (template, name) not in self._inputs:
                    self._inputs[template, name] = self._input(template, name, depth + 1)
                value = self._inputs[template, name]
            return value if value and len(value) <= _LONGEST_VALUE else match[0]

        return PLACEHOLDER.sub(replace, text)

    def _input(self, template: FieldPath, name: str, depth: int) -> str | None:
        if name not in self.inputs(template):
            return None
        default = _value(self.inputs(template)[name])
        values = set()
        for caller, call in self.callers(template):
            value = _value(by_name(dig(call, "arguments", "parameters")).get(name)) or default
            values.add(value and self.with_arguments(value, caller, depth))
        if not values:
            is_entrypoint = dig(self.spec, "entrypoint") == dig(self.data, *template, "name")
            value = (is_entrypoint and _value(self.parameters.get(name))) or default
            values.add(value and self.with_arguments(value, template, depth))
        return values.pop() if len(values) == 1 else None

    @cached_property
    def _calls(self) -> dict[FieldPath | str, list[tuple[FieldPath, Object]]]:
        calls: dict[FieldPath | str, list[tuple[FieldPath, Object]]] = {}
        for template in template_paths(self.data):
            for path in call_paths(self.data, template):
                call = _as_map(dig(self.data, *path))
                key = (*path, "inline") if "inline" in call else str(call.get("template"))
                calls.setdefault(key, []).append((template, call))
        return calls


def by_name(items: Any) -> dict[str, Object]:
    """A list of parameters, containers or the like, less what is malformed."""
    named = (item for item in items if _text(dig(item, "name"))) if isinstance(items, list) else ()
    return {item["name"]: item for item in named}


def _value(parameter: Object | None) -> str | None:
    value = dig(parameter, "value")
    value = dig(parameter, "default") if value is None else value
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _as_map(value: Any) -> Object:
    return value if isinstance(value, dict) else {}
