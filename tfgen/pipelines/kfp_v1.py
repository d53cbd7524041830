"""Writes the plan as a module for the Kubeflow Pipelines v1 SDK."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Object
from tfgen.findings import Finding, declare_rule, raise_on_errors
from tfgen.phrases import listed, quoted
from tfgen.pipelines.placeholders import (
    RUN_ID,
    RUN_SUFFIX,
    Integer,
    StepOutput,
    Text,
    variables_in,
    with_leaves,
)
from tfgen.pipelines.python_source import (
    INDENT,
    ITEM,
    Call,
    Code,
    function_stem,
    identifier,
    parameters,
    passed_on,
    statement,
    string,
    suffix_check,
    variable,
)
from tfgen.pipelines.schedule import Schedule, recurring_run_function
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
from tfgen.pipelines.text_limits import Limit, brace_faults, dollar_faults, with_dollars_doubled
from tfgen.pipelines.work import Work

NAMESPACE = declare_rule(
    "pipeline-namespace",
    "warning",
    reason="Kubeflow Pipelines chooses a run's namespace, and a job that its workflow owns is "
    "deleted at once if it is in another.",
    fix="Start the run in that namespace.",
)

_MODULE = '''\
"""Runs {name} in Kubeflow Pipelines v1. Written by `tfgen pipeline`.

Run this file to compile `pipeline`, or use its two functions in your own:

    with dsl.ExitHandler(finish_{stem}()):
        training = run_{stem}()
"""

import re
{tempfile}
import yaml
from kfp import compiler, dsl
from kubernetes.client import V1EnvVar

# The SDK would write text such as `1e-3` bare, which Argo and kubectl read as a number.
_NOT_TEXT = re.compile(r"([-+]?\\.?[0-9][0-9a-fA-FoOxX_.+-]*|[yYnN])$")
yaml.Dumper.add_implicit_resolver("!not-text", _NOT_TEXT, list("+-.0123456789yYnN"))
# It cannot tell that of text which holds an input, so `_text` marks such text for quotes.
_MARK = "\\0quoted\\0"


def _represent(dumper, text):
    if text.startswith(_MARK):
        return dumper.represent_scalar("tag:yaml.org,2002:str", text[len(_MARK) :], '"')
    return dumper.represent_str(text)


yaml.Dumper.add_representer(str, _represent)

# The SDK has no setting for Argo's retry expression, which tells a lost step from a failed job.
_to_template = compiler.compiler._op_to_template


def _to_template_with_expression(op):
    template = _to_template(op)
    if hasattr(op, "retry_expression"):
        template["retryStrategy"]["expression"] = op.retry_expression
    return template


compiler.compiler._op_to_template = _to_template_with_expression

HELPER_IMAGE = {image}
{retry_if}
{scripts}


{run_head}
    """Adds the steps after those in `after`, and returns the last{outputs}

    To call it twice in one run, give each call its own `run_suffix`, of
    {suffix_advice}, and give them all to the exit handler.
    """
    _check_suffix(run_suffix)
{stages}
    return after[0]


{finish_head}
    """For `dsl.ExitHandler`: shows why a job failed, and stops one that still runs."""
{finish}


{suffix_check}


def _text(value):
    return _MARK + value


def _integer(value):
    # The sign keeps the SDK from putting the placeholder in quotes.
    return f"+{{value}}" if isinstance(value, dsl.PipelineParam) else int(value)


def _script(name, source, env, arguments=(), outputs=()):
    op = dsl.ContainerOp(
        name=name,
        image=HELPER_IMAGE,
        command=["sh", "-c", source, name],
        arguments=list(arguments),
        file_outputs={{key: f"{folder}/{{file}}" for key, file in outputs}},
    )
    for key, value in env.items():
        op.container.add_env_variable(V1EnvVar(key, value))
    return op


def _step(op, after=()):
    op.set_retry({retries}, "Always", backoff_duration="{pause}s")
    op.retry_expression = RETRY_IF[type(op).__name__]
    op.set_caching_options(False)
    # Older servers know only this way to turn the cache off.
    op.add_pod_annotation("pipelines.kubeflow.org/max_cache_staleness", "P0D")
    return op.after(*after)


{decorator}
{pipeline_head}
    with dsl.ExitHandler(finish_{stem}()):
{call}
{schedule}

if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, __file__.rpartition(".")[0] + ".yaml")
'''


def write_kfp_v1(
    work: Work, plan: Plan, image: str, suffix: Limit, schedule: Schedule | None
) -> str:
    applying = [step for step in plan.steps if isinstance(step, ApplyStep)]
    faults = [each for step in applying for each in brace_faults(step, can_escape=False)]
    raise_on_errors(faults + [each for step in applying for each in dollar_faults(step)])
    plan = _with_outputs_last(work, plan)
    stem = function_stem(work)
    steps = [*plan.steps, plan.finish]
    scripts = {_constant(each): each.source for each in steps if isinstance(each, ScriptStep)}
    retry_if = {"ResourceOp": ApplyStep.retry_if, "ContainerOp": ScriptStep.retry_if}
    keywords = [Code("*"), Code('run_suffix: str = ""'), Code("after=()")]
    names = listed(map(identifier, work.outputs), "and")
    return _MODULE.format(
        name=work.name,
        stem=stem,
        tempfile="import tempfile\n" if schedule else "",
        image=string(image),
        retry_if=statement(retry_if, 0, "RETRY_IF = "),
        scripts="\n".join(f'\n{name} = r"""\n{source}"""' for name, source in scripts.items()),
        run_head=statement(Call(f"def run_{stem}", [*parameters(work), *keywords]), after=":"),
        outputs=f".\n\n    Its `outputs` are {names}." if work.outputs else ".",
        stages="\n".join(line for stage in plan.stages for line in _stage(stage, plan)),
        finish_head=statement(Call(f"def finish_{stem}", [Code("*run_suffixes")]), after=":"),
        finish="\n".join(_finish(plan.finish)),
        suffix_advice=suffix.advice,
        suffix_check=suffix_check(suffix),
        folder=OUTPUT_FOLDER,
        retries=RETRIES,
        pause=RETRY_SECONDS,
        decorator=statement(Call("@dsl.pipeline", keywords={"name": work.name})),
        pipeline_head=statement(Call("def pipeline", parameters(work)), after=":"),
        call=statement(Call(f"run_{stem}", keywords=passed_on(work)), 2),
        schedule=recurring_run_function(work.name, stem, schedule),
    )


def namespace_warnings(work: Work) -> list[Finding]:
    if not work.namespace:
        return []
    place = work.jobs[0].document.locate(("metadata", "namespace"))
    message = f"the objects go to the run's namespace, which may not be {quoted(work.namespace)}"
    return [NAMESPACE.at(place, message)]


def _with_outputs_last(work: Work, plan: Plan) -> Plan:
    """The caller gets one op, which must have the outputs and follow the after steps."""
    if plan.stages[-1] is plan.result:
        return plan
    arguments: list[str | Text] = []
    for name in work.outputs:
        arguments += [name, Text((StepOutput(name, plan.result.name),))]
    last = ScriptStep("outputs", "pass-on", arguments=arguments, outputs=work.outputs)
    return Plan([*plan.stages, last], last, plan.finish)


def _stage(stage: WorkflowStep | Loops, plan: Plan) -> Iterator[str]:
    """Each stage follows the ops in `after`, and leaves its own there."""
    if not isinstance(stage, Loops):
        yield from _step(stage, plan, 1)
        return
    yield f"{INDENT}tfgen_before, tfgen_ends = after, []"
    if stage.parallel:
        yield f"{INDENT}with dsl.SubGraph(parallelism={stage.parallel}):"
    for loop in stage.loops:
        depth = 2 if stage.parallel else 1
        yield f"{INDENT * depth}after = tfgen_before"
        if any(loop.items):
            yield statement(_items(loop), depth, "tfgen_items = ")
            # This limits the ops within one item. The default, 0, is one that Argo 4 refuses.
            yield f"{INDENT * depth}with dsl.ParallelFor(tfgen_items, parallelism=1) as {ITEM}:"
            depth += 1
        for step in loop.steps:
            yield from _step(step, plan, depth)
        yield f"{INDENT * depth}tfgen_ends += after"
    yield f"{INDENT}after = tfgen_ends"


def _items(loop: Loop) -> list[Object]:
    """An after step's items also hold its whole id, for `dsl.Condition`."""
    when = loop.steps[-1].when
    if not (when and variables_in(when.value)):
        return loop.items

    def step_id(item: Object) -> str:
        return when.value.spelt(lambda field: str(item[field.name]))

    return [item | {"step_id": step_id(item)} for item in loop.items]


def _step(step: WorkflowStep, plan: Plan, depth: int) -> Iterator[str]:
    if step.when:
        # The SDK compares with plain text or with one whole variable.
        value = step.when.value
        wanted = Code(f"{ITEM}.step_id") if variables_in(value) else value
        yield statement(wanted, depth, "tfgen_wanted = ")
        yield f"{INDENT * depth}with dsl.Condition({variable(step.when.output)} == tfgen_wanted):"
        depth += 1
    if isinstance(step, ApplyStep):
        manifest = with_leaves(with_dollars_doubled(step.manifest), _as_argument)
        manifest["metadata"].pop("namespace", None)
        yield statement(manifest, depth, "tfgen_manifest = ")
    op = _resource_op(step) if isinstance(step, ApplyStep) else _script_op(step, step.arguments)
    yield statement([Call("_step", [op, Code("after")])], depth, "after = ")
    used = [each for later in plan.steps for each in (*later.variables, *(later.when or ()))]
    for output in dict.fromkeys(each for each in used if isinstance(each, StepOutput)):
        if output.step == step.name:
            key = string(identifier(output.name))
            yield f"{INDENT * depth}{variable(output)} = after[0].outputs[{key}]"


def _finish(step: ScriptStep) -> Iterator[str]:
    """A pipeline has one exit handler, which must therefore serve every use."""
    yield f"{INDENT}runs = []"
    yield f'{INDENT}for run_suffix in run_suffixes or [""]:'
    yield f"{INDENT * 2}_check_suffix(run_suffix)"
    yield statement(step.arguments, 2, "runs += ")
    yield statement(Call("_step", [_script_op(step, Code("runs"))]), 1, "return ")


def _resource_op(step: ApplyStep) -> Call:
    success, failure = step.conditions or (None, None)
    # By default the whole object would be an output.
    queries = {"manifest": "{.metadata.name}"}
    keywords = {
        "name": step.name,
        "action": "apply",
        "set_owner_reference": step.is_owned,
        "success_condition": success,
        "failure_condition": failure,
        "attribute_outputs": queries | {identifier(n): path for n, path in step.outputs.items()},
        "k8s_resource": Code("tfgen_manifest"),
    }
    return Call("dsl.ResourceOp", keywords={key: item for key, item in keywords.items() if item})


def _script_op(step: ScriptStep, arguments: Any) -> Call:
    keywords = {"arguments": arguments, "outputs": [(identifier(n), n) for n in step.outputs]}
    given = {key: item for key, item in keywords.items() if item}
    return Call("_script", [step.name, Code(_constant(step)), step.env], given)


def _as_argument(leaf: Any) -> Any:
    if isinstance(leaf, Text) and set(variables_in(leaf)) - {RUN_ID, RUN_SUFFIX}:
        return Call("_text", [leaf])
    return Call("_integer", [leaf]) if isinstance(leaf, Integer) else leaf


def _constant(step: ScriptStep) -> str:
    return step.script.upper().replace("-", "_")
