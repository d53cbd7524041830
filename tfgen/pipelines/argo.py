"""Writes the plan as an Argo Workflow or WorkflowTemplate."""

import copy
import json
import re
from collections.abc import Iterable
from typing import Any

from tfgen.documents import Object, dig, to_yaml
from tfgen.findings import raise_on_errors
from tfgen.pipelines.helpers import Script
from tfgen.pipelines.inputs import RUN_ID, RUN_SUFFIX, Input, Integer, Text, inputs_in, with_leaves
from tfgen.pipelines.limits import IN_BLOCK, block_faults, brace_faults, default_faults
from tfgen.pipelines.plan import RETRIES, RETRY_SECONDS, Resource, Step, plan_faults, plan_for
from tfgen.pipelines.work import Work

# With this label on a pod, `argo logs` shows it.
WORKFLOW_LABEL = "workflows.argoproj.io/workflow"
WORKFLOW_NAME = Input("{{workflow.name}}")
ENTRYPOINT = "main"


def write_argo(work: Work, image: str, account: str | None, *, is_template: bool) -> str:
    return to_yaml([_Writer(work, image, is_template).workflow(account)])


class _Writer:
    def __init__(self, work: Work, image: str, is_template: bool) -> None:
        self._work = work
        self._image = image
        self._is_template = is_template
        # Only a template can be called twice in one run.
        self._plan = plan_for(work, IN_BLOCK, takes_suffix=is_template)
        self._inputs = [*work.inputs, RUN_SUFFIX] if is_template else [*work.inputs]
        faults = [*plan_faults(work), *default_faults(work, IN_BLOCK)]
        for step in self._plan.steps:
            if isinstance(step, Resource):
                # To add an owner, Argo writes the manifest again, and that undoes an escape.
                faults += brace_faults(step.item, can_escape=not step.is_owned)
                faults += block_faults(step.item)
        raise_on_errors(faults)

    def workflow(self, account: str | None) -> Object:
        work, finish = self._work, self._plan.finish
        name = {"name": work.name} if self._is_template else {"generateName": f"{work.name}-"}
        spec = {
            "entrypoint": ENTRYPOINT,
            "onExit": None if self._is_template else finish.name,
            "serviceAccountName": account,
            "arguments": _parameters(_with_default(each) for each in work.inputs),
            "templates": [*self._frames(), *map(self._template, [*self._plan.steps, finish])],
        }
        return {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "WorkflowTemplate" if self._is_template else "Workflow",
            "metadata": _filled(name | {"namespace": work.namespace}),
            "spec": _filled(spec),
        }

    def _frames(self) -> list[Object]:
        """The templates that call the steps."""
        stages = [[self._call(s.name, self._needs(s)) for s in each] for each in self._plan.stages]
        if not self._is_template:
            return [self._frame(ENTRYPOINT, stages)]
        # A workflow that refers to this template does not get its `onExit`, but does get a hook.
        hook = self._call(self._plan.finish.name, self._needs(self._plan.finish))
        del hook["name"]
        run = self._call("run", self._inputs) | {"hooks": {"exit": hook}}
        return [self._frame(ENTRYPOINT, [[run]]), self._frame("run", stages)]

    def _frame(self, name: str, stages: list[list[Object]]) -> Object:
        source = f"steps.{stages[-1][0]['name']}.outputs.parameters"
        outputs = (
            {"name": each, "valueFrom": {"parameter": f"{{{{{source}.{each}}}}}"}}
            | ({} if self._is_template else {"globalName": each})
            for each in self._work.outputs
        )
        declare = _with_default if name == ENTRYPOINT and self._is_template else _declared
        inputs = _parameters(map(declare, self._inputs))
        return _filled(
            {"name": name, "inputs": inputs, "steps": stages, "outputs": _parameters(outputs)}
        )

    def _call(self, name: str, inputs: list[Input]) -> Object:
        arguments = _parameters({"name": each.name, "value": self._spell(each)} for each in inputs)
        return _filled({"name": name, "template": name, "arguments": arguments})

    def _needs(self, step: Step) -> list[Input]:
        used = inputs_in(step.manifest if isinstance(step, Resource) else step.arguments)
        return [each for each in self._inputs if each in used]

    def _template(self, step: Step) -> Object:
        is_resource = isinstance(step, Resource)
        outputs = (
            {"name": name, "valueFrom": {"jsonPath" if is_resource else "path": source}}
            for name, source in step.outputs.items()
        )
        backoff = {
            "duration": f"{RETRY_SECONDS}s",
            "maxDuration": step.timeout and f"{step.timeout}s",
        }
        retry = {"limit": RETRIES, "retryPolicy": "Always", "backoff": _filled(backoff)}
        template = {
            "name": step.name,
            "inputs": _parameters(map(_declared, self._needs(step))),
            "activeDeadlineSeconds": step.timeout,
            "retryStrategy": retry,
            "resource": self._resource(step) if isinstance(step, Resource) else None,
            "container": self._container(step) if isinstance(step, Script) else None,
            "outputs": _parameters(outputs),
        }
        return _filled(template)

    def _resource(self, step: Resource) -> Object:
        resource = {
            "action": step.action,
            "setOwnerReference": step.is_owned,
            "successCondition": step.conditions.success,
            "failureCondition": step.conditions.failure,
            "manifest": self._manifest(
                _labelled(step.manifest) if step.is_owned else step.manifest
            ),
        }
        return _filled(resource)

    def _container(self, step: Script) -> Object:
        arguments = [a if isinstance(a, str) else a.spelt(self._spell) for a in step.arguments]
        command = ["sh", "-c", step.source, step.script]
        return {"image": self._image, "command": command, "args": arguments}

    def _manifest(self, manifest: Object) -> str:
        """YAML in which each value that Argo looks at is written so that it keeps its meaning."""
        stem = "slot"
        while stem in str(manifest):
            stem += "x"
        slots: list[Any] = []

        def set_aside(leaf: Any) -> Any:
            if not (isinstance(leaf, Text | Integer) or (isinstance(leaf, str) and "{{" in leaf)):
                return leaf
            slots.append(leaf)
            return f"{stem}{len(slots) - 1}"

        def put_back(match: re.Match[str]) -> str:
            is_list_item = match["start"] == match["indent"]
            indent = " " * (len(match["indent"]) + (0 if is_list_item else 2))
            return match["start"] + self._scalar(slots[int(match["number"])], indent)

        text = to_yaml([with_leaves(manifest, set_aside)])
        line = rf"^(?P<start>(?P<indent>[ -]*).*?){stem}(?P<number>\d+)$"
        return re.sub(line, put_back, text, flags=re.MULTILINE)

    def _scalar(self, value: str | Text | Integer, indent: str) -> str:
        if isinstance(value, Integer):
            # With the sign the manifest is YAML even before the number is filled in.
            return f"+{self._spell(value.input)}"
        if isinstance(value, str):
            escaped = json.dumps(value, ensure_ascii=False).replace("{{", r"\x7b\x7b")
            return re.sub("[\x7f-\x9f\u2028\u2029\ufeff]", lambda m: f"\\u{ord(m[0]):04x}", escaped)
        text = value.spelt(self._spell)
        if set(inputs_in(value)) <= {RUN_ID, RUN_SUFFIX, WORKFLOW_NAME}:
            return f'"{text}"'
        lines = (f"{indent}{line}" if line else "" for line in text.removesuffix("\n").split("\n"))
        return "\n".join(["|2+" if text.endswith("\n") else "|2-", *lines])

    def _spell(self, each: Input) -> str:
        return f"{{{{inputs.parameters.{each.name}}}}}" if each in self._inputs else each.name


def _labelled(job: Object) -> Object:
    job = copy.deepcopy(job)
    roles = dig(job, "spec", "tfReplicaSpecs") or dig(job, "spec", "pytorchReplicaSpecs") or {}
    holders = [job["spec"]] if job["apiVersion"] == "batch/v1" else roles.values()
    for each in (job, *filter(None, (dig(holder, "template") for holder in holders))):
        metadata = each["metadata"] = each.get("metadata") or {}
        metadata["labels"] = (metadata.get("labels") or {}) | {
            WORKFLOW_LABEL: Text((WORKFLOW_NAME,))
        }
    return job


def _declared(each: Input) -> Object:
    return {"name": each.name}


def _with_default(each: Input) -> Object:
    return {"name": each.name, "value": each.default}


def _parameters(parameters: Iterable[Object]) -> Object:
    return _filled({"parameters": list(parameters)})


def _filled(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if value}
