"""Writes the plan as an Argo Workflow or WorkflowTemplate."""

from collections.abc import Iterable, Sequence

from tfgen.documents import Object
from tfgen.findings import raise_on_errors
from tfgen.pipelines.argo_manifest import WORKFLOW_NAME, manifest_text
from tfgen.pipelines.placeholders import (
    RUN_ID,
    RUN_SUFFIX,
    Input,
    ItemField,
    StepOutput,
    Text,
    Variable,
    variables_in,
)
from tfgen.pipelines.steps import (
    OUTPUT_FOLDER,
    RETRIES,
    RETRY_SECONDS,
    ApplyStep,
    Loop,
    Loops,
    Plan,
    ScriptStep,
    WorkflowStep,
)
from tfgen.pipelines.text_limits import block_faults, brace_faults, dollar_faults
from tfgen.pipelines.work import Work

API_VERSION = "argoproj.io/v1alpha1"
ENTRYPOINT = "main"


def argo_workflow(
    work: Work, plan: Plan, image: str, account: str | None, *, is_template: bool
) -> Object:
    applying = [step for step in plan.steps if isinstance(step, ApplyStep)]
    faults = [each for step in applying for each in brace_faults(step, not step.is_owned)]
    faults += [each for step in applying if step.is_owned for each in dollar_faults(step)]
    raise_on_errors(faults + [each for step in applying for each in block_faults(step)])
    writer = _Writer(work, plan, image, is_template)
    name = {"name": work.name} if is_template else {"generateName": f"{work.name}-"}
    spec = {
        "entrypoint": ENTRYPOINT,
        "onExit": None if is_template else plan.finish.name,
        "serviceAccountName": account,
        "arguments": _parameters(map(_with_default, work.inputs)),
        "templates": [*writer.callers(), *map(writer.template, [*plan.steps, plan.finish])],
    }
    return {
        "apiVersion": API_VERSION,
        "kind": "WorkflowTemplate" if is_template else "Workflow",
        "metadata": _filled(name | {"namespace": work.namespace}),
        "spec": _filled(spec),
    }


class _Writer:
    def __init__(self, work: Work, plan: Plan, image: str, is_template: bool) -> None:
        self._work = work
        self._plan = plan
        self._image = image
        self._is_template = is_template

    def callers(self) -> list[Object]:
        """The templates that call others."""
        plan = self._plan
        inputs: list[Variable] = [*self._work.inputs, *([RUN_SUFFIX] if self._is_template else [])]
        names = {stage.name for stage in plan.stages}
        stages = {"steps": [[_call(stage, "steps", names)] for stage in plan.stages]}
        inner = [t for each in plan.stages if isinstance(each, Loops) for t in _loop_callers(each)]
        if not self._is_template:
            main = _head(ENTRYPOINT, inputs) | stages | self._outputs_of(plan.result.name)
            return [main, *inner]
        # A workflow that refers to this template does not get its `onExit`, but does get a hook.
        hook = _call(plan.finish)
        del hook["name"]
        call = {"name": "run", "template": "run", "arguments": _arguments(inputs)}
        main = {"name": ENTRYPOINT, "inputs": _parameters(map(_with_default, inputs))}
        main |= {"steps": [[call | {"hooks": {"exit": hook}}]]} | self._outputs_of("run")
        return [main, _head("run", inputs) | stages | self._outputs_of(plan.result.name), *inner]

    def _outputs_of(self, step: str) -> Object:
        outputs = (
            {"name": name, "valueFrom": {"parameter": _tag(f"steps.{step}.outputs", name)}}
            for name in self._work.outputs
        )
        return _filled({"outputs": _parameters(outputs)})

    def template(self, step: WorkflowStep) -> Object:
        retry = {
            "limit": RETRIES,
            "retryPolicy": "Always",
            "expression": step.retry_if,
            "backoff": {"duration": f"{RETRY_SECONDS}s"},
        }
        if isinstance(step, ApplyStep):
            body = {"resource": _resource(step)}
            sources = {name: {"jsonPath": path} for name, path in step.outputs.items()}
        else:
            body = {"container": self._container(step)}
            # With a default, the outputs that a failed step did write are kept.
            sources = {n: {"path": f"{OUTPUT_FOLDER}/{n}", "default": ""} for n in step.outputs}
        # Set here, they reach the workflow's status even if the run fails.
        public = [] if self._is_template else self._work.outputs
        outputs = (
            {"name": name, "valueFrom": source} | ({"globalName": name} if name in public else {})
            for name, source in sources.items()
        )
        head = _head(step.name, _passed(step.variables))
        return _filled(head | {"retryStrategy": retry} | body | {"outputs": _parameters(outputs)})

    def _container(self, step: ScriptStep) -> Object:
        container = {
            "image": self._image,
            "env": [{"name": name, "value": _spelt(value)} for name, value in step.env.items()],
            "args": list(map(_spelt, step.arguments)),
            "command": ["sh", "-c", step.source, step.script],
        }
        return _filled(container)


def _resource(step: ApplyStep) -> Object:
    success, failure = step.conditions or (None, None)
    resource = {
        "action": "apply",
        "setOwnerReference": step.is_owned,
        "successCondition": success,
        "failureCondition": failure,
        "manifest": manifest_text(step, _in_template),
    }
    return _filled(resource)


def _loop_callers(stage: Loops) -> Iterable[Object]:
    """`parallelism` counts the items under way, so each item applies its job and waits for it."""
    calls = []
    for loop in stage.loops:
        call = _call(loop.steps[0] if len(loop.steps) == 1 else loop, is_in_loop=True)
        calls.append(call | _filled({"withItems": loop.items if any(loop.items) else None}))
    head = _head(stage.name, _needs(stage))
    yield _filled(head | {"parallelism": stage.parallel, "steps": [calls]})
    for loop in stage.loops:
        if len(loop.steps) > 1:
            # A DAG leaves fewer nodes in the workflow's status than steps do.
            names = [step.name for step in loop.steps]
            tasks = [
                _call(step, "tasks", names) | _filled({"dependencies": names[:number][-1:]})
                for number, step in enumerate(loop.steps)
            ]
            yield _head(loop.name, _needs(loop)) | {"dag": {"tasks": tasks}}


def _call(
    callee: WorkflowStep | Loop | Loops,
    scope: str = "steps",
    siblings: Iterable[str] = (),
    is_in_loop: bool = False,
) -> Object:
    """A step or task. It reads the outputs of its `siblings`, and all else from its inputs."""

    def spell(variable: Variable) -> str:
        if isinstance(variable, StepOutput) and variable.step in siblings:
            return _tag(f"{scope}.{variable.step}.outputs", variable.name)
        if isinstance(variable, ItemField) and is_in_loop:
            return f"{{{{item.{variable.name}}}}}"
        return _in_template(variable)

    needs = _needs(callee) if isinstance(callee, Loop | Loops) else _passed(callee.variables)
    arguments = _parameters({"name": _parameter(each), "value": spell(each)} for each in needs)
    call: Object = {"name": callee.name, "template": callee.name, "arguments": arguments}
    if isinstance(callee, WorkflowStep) and (when := callee.when):
        call["when"] = f"'{spell(when.output)}' == '{when.value.spelt(spell)}'"
    if isinstance(callee, Loops) and callee.may_fail:
        call["continueOn"] = {"failed": True, "error": True}
    return _filled(call)


def _needs(caller: Loop | Loops) -> list[Variable]:
    """What a template that calls others must be given."""
    if isinstance(caller, Loops):
        found = (each for loop in caller.loops for each in _needs(loop))
        return _passed(each for each in found if not isinstance(each, ItemField))
    used = [each for step in caller.steps for each in step.variables]
    for when in filter(None, (step.when for step in caller.steps)):
        used += [when.output, *variables_in(when.value)]
    own = [step.name for step in caller.steps]
    return _passed(each for each in used if not (isinstance(each, StepOutput) and each.step in own))


def _passed(variables: Iterable[Variable]) -> list[Variable]:
    """Without those that Argo knows everywhere."""
    return [each for each in dict.fromkeys(variables) if each not in (RUN_ID, WORKFLOW_NAME)]


def _parameter(variable: Variable) -> str:
    return f"tfgen_item_{variable.name}" if isinstance(variable, ItemField) else variable.name


def _in_template(variable: Variable) -> str:
    return _tag("inputs", _parameter(variable)) if _passed([variable]) else variable.name


def _tag(scope: str, name: str) -> str:
    return f"{{{{{scope}.parameters.{name}}}}}"


def _spelt(value: str | Text) -> str:
    return value if isinstance(value, str) else value.spelt(_in_template)


def _head(name: str, inputs: Sequence[Variable]) -> Object:
    return _filled({"name": name, "inputs": _parameters({"name": _parameter(v)} for v in inputs)})


def _arguments(variables: Iterable[Variable]) -> Object:
    return _parameters({"name": each.name, "value": _in_template(each)} for each in variables)


def _with_default(variable: Variable) -> Object:
    return {"name": variable.name, "value": variable.default if isinstance(variable, Input) else ""}


def _parameters(parameters: Iterable[Object]) -> Object:
    return _filled({"parameters": list(parameters)})


def _filled(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if value}
