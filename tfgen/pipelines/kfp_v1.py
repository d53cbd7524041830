"""Writes the plan as a module for the Kubeflow Pipelines v1 SDK."""

from collections.abc import Iterator
from typing import Any

from tfgen.findings import Finding, declare_rule, raise_on_errors
from tfgen.phrases import listed, quoted
from tfgen.pipelines.helpers import Script
from tfgen.pipelines.inputs import RUN_ID, RUN_SUFFIX, Integer, Text, inputs_in, with_leaves
from tfgen.pipelines.limits import IN_ANY_QUOTES, brace_faults, default_faults, suffix_limit
from tfgen.pipelines.plan import (
    RETRIES,
    RETRY_SECONDS,
    Resource,
    Step,
    plan_faults,
    plan_for,
    suffix_length,
)
from tfgen.pipelines.python import (
    INDENT,
    Call,
    Code,
    function_stem,
    identifier,
    parameters,
    passed_on,
    statement,
    string,
    suffix_check,
)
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

import yaml
from kfp import compiler, dsl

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

HELPER_IMAGE = {image}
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


def _step(op, after=(), timeout=None):
    limit = timeout and f"{{timeout}}s"
    op.set_retry({retries}, "Always", backoff_duration="{pause}s", backoff_max_duration=limit)
    op.set_caching_options(False)
    # Older servers know only this way to turn the cache off.
    op.add_pod_annotation("pipelines.kubeflow.org/max_cache_staleness", "P0D")
    return op.set_timeout(timeout or 0).after(*after)


{decorator}
{pipeline_head}
    with dsl.ExitHandler(finish_{stem}()):
{call}


if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, __file__.rpartition(".")[0] + ".yaml")
'''


def write_kfp_v1(work: Work, image: str) -> str:
    plan = plan_for(work, IN_ANY_QUOTES, takes_suffix=True)
    suffix = suffix_limit(suffix_length(work))
    faults = [*plan_faults(work), *default_faults(work, IN_ANY_QUOTES)]
    faults += [fault for item in work.items for fault in brace_faults(item, can_escape=False)]
    raise_on_errors(faults)
    stem = function_stem(work)
    scripts = {_constant(s): s.source for s in (*plan.steps, plan.finish) if isinstance(s, Script)}
    keywords = [Code("*"), Code('run_suffix: str = ""'), Code("after=()")]
    names = listed(map(identifier, work.outputs), "and")
    return _MODULE.format(
        name=work.name,
        stem=stem,
        image=string(image),
        scripts="\n".join(f'\n{name} = r"""\n{source}"""' for name, source in scripts.items()),
        run_head=statement(Call(f"def run_{stem}", [*parameters(work), *keywords]), after=":"),
        outputs=f".\n\n    Its `outputs` are {names}." if work.outputs else ".",
        stages="\n".join(line for stage in plan.stages for line in _stage(stage)),
        finish_head=statement(Call(f"def finish_{stem}", [Code("*run_suffixes")]), after=":"),
        finish="\n".join(_finish(plan.finish)),
        suffix_advice=suffix.advice,
        suffix_check=suffix_check(suffix),
        retries=RETRIES,
        pause=RETRY_SECONDS,
        decorator=statement(Call("@dsl.pipeline", keywords={"name": work.name})),
        pipeline_head=statement(Call("def pipeline", parameters(work)), after=":"),
        call=statement(Call(f"run_{stem}", keywords=passed_on(work)), 2),
    )


def namespace_warnings(work: Work) -> list[Finding]:
    if not work.namespace:
        return []
    place = work.jobs[0].document.locate(("metadata", "namespace"))
    message = f"the objects go to the run's namespace, which may not be {quoted(work.namespace)}"
    return [NAMESPACE.at(place, message)]


def _stage(steps: list[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Resource):
            manifest = with_leaves(step.manifest, _as_argument)
            manifest["metadata"].pop("namespace", None)
            yield statement(manifest, 1, f"{_manifest_variable(step)} = ")
    yield statement([_op(step) for step in steps], 1, "after = ")


def _finish(step: Script) -> Iterator[str]:
    """A pipeline has one exit handler, which must therefore serve every use."""
    program, *jobs = step.arguments
    yield statement([program], 1, "arguments = ")
    yield f'{INDENT}for run_suffix in run_suffixes or [""]:'
    yield f"{INDENT * 2}_check_suffix(run_suffix)"
    if jobs:
        yield statement(jobs, 2, "arguments += ")
    yield statement(Call("_step", [_container_op(step, Code("arguments"))]), 1, "return ")


def _manifest_variable(step: Resource) -> Code:
    return Code(f"{identifier(step.name)}_manifest")


def _op(step: Step) -> Call:
    op = _resource_op(step) if isinstance(step, Resource) else _container_op(step)
    return Call("_step", [op, Code("after")], {"timeout": step.timeout} if step.timeout else {})


def _resource_op(step: Resource) -> Call:
    # By default the whole object would be an output.
    queries = {"manifest": "{.metadata.name}"} | _by_identifier(step.outputs)
    keywords = {
        "name": step.name,
        "action": step.action,
        "set_owner_reference": step.is_owned,
        "success_condition": step.conditions.success,
        "failure_condition": step.conditions.failure,
        "attribute_outputs": queries,
        "k8s_resource": _manifest_variable(step),
    }
    return Call("dsl.ResourceOp", keywords={key: item for key, item in keywords.items() if item})


def _container_op(step: Script, arguments: Code | None = None) -> Call:
    keywords = {
        "name": step.name,
        "image": Code("HELPER_IMAGE"),
        "command": ["sh", "-c", Code(_constant(step)), step.script],
        "arguments": arguments or step.arguments,
        "file_outputs": _by_identifier(step.outputs),
    }
    return Call("dsl.ContainerOp", keywords={key: item for key, item in keywords.items() if item})


def _as_argument(leaf: Any) -> Any:
    if isinstance(leaf, Text) and set(inputs_in(leaf)) - {RUN_ID, RUN_SUFFIX}:
        return Call("_text", [leaf])
    return Call("_integer", [leaf]) if isinstance(leaf, Integer) else leaf


def _by_identifier(outputs: dict[str, str]) -> dict[str, str]:
    return {identifier(name): source for name, source in outputs.items()}


def _constant(step: Script) -> str:
    return step.script.upper().replace("-", "_")
