"""Writes a module for the Kubeflow Pipelines v2 SDK, whose one component embeds the launcher."""

import inspect
import re
import textwrap
from dataclasses import astuple
from typing import Any

from tfgen.cluster import embedding
from tfgen.documents import Object, dig
from tfgen.findings import TfgenError
from tfgen.phrases import listed, quoted
from tfgen.pipelines import component
from tfgen.pipelines.inputs import LONGEST_SUFFIX
from tfgen.pipelines.limits import suffix_limit
from tfgen.pipelines.plan import RETRIES, RETRY_SECONDS
from tfgen.pipelines.python import (
    INDENT,
    Call,
    Code,
    function_stem,
    identifier,
    parameters,
    passed_on,
    statement,
    suffix_check,
)
from tfgen.pipelines.work import Item, Work, deadline_of
from tfgen.workloads import conditions

BASE_IMAGE = "docker.io/library/python:3.12-slim"
# The SDK's own default would end every retry an hour after the first attempt began.
_NO_TIME_LIMIT = 365 * 24 * 3600
# The backend fills in the run's id only where it is the whole of an input.
_RUN = {"run_id": Code("dsl.PIPELINE_JOB_ID_PLACEHOLDER"), "run_suffix": Code("run_suffix")}
_RUN_SUFFIX = Code('run_suffix: str = ""')
_SUFFIX_LIMIT = suffix_limit(LONGEST_SUFFIX)
_STOP_ONLY = Code("stop_only: bool = False")
_QUERY_STEP = re.compile(
    r"\.(?P<key>(?:\\.|[\w/-])+)|\[(?P<index>-?\d+)\]"
    r"""|\[\?\(@\.(?P<field>\w+) *== *(?P<quote>["'])(?P<value>.*?)(?P=quote)\)\]"""
)
_MODULE = '''\
"""Runs {name} in Kubeflow Pipelines v2. Written by `tfgen pipeline`.

Run this file to compile `pipeline`, or use its functions in your own:

    with dsl.ExitHandler(finish_{stem}()):
        training = run_{stem}()
"""

import re
{typing}
from kfp import compiler, dsl

BASE_IMAGE = {image}


{run_head}
    """Adds the task that runs the job, and returns it{outputs}

    To call it twice in one run, give each call its own `run_suffix`, of
    {suffix_advice}, and its own exit handler with that suffix.
    """
    _check_suffix(run_suffix)
{run_task}
    # A retry reattaches to the job. None starts once the time for the job is up.
{retry}
    return task.set_caching_options(False)


{finish_head}
    """For `dsl.ExitHandler`: stops the job if it still runs."""
    _check_suffix(run_suffix)
{finish_task}
    return task.set_caching_options(False).set_display_name("finish")


{suffix_check}
{as_number}

@dsl.component(base_image=BASE_IMAGE, packages_to_install=["kubernetes>=30.1"])
{component_head}
{objects}

    # From here to `fmt: on`: the launcher that `tfgen submit` runs.
    # fmt: off
{launcher}
    # fmt: on

{body}


{decorator}
{pipeline_head}
    with dsl.ExitHandler(finish_{stem}()):
{call}


if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, __file__.rpartition(".")[0] + ".yaml")
'''
_AS_NUMBER = '''

@dsl.component(base_image=BASE_IMAGE)
def as_number(text: str) -> float:
    """Outputs are text, and `dsl.If` compares a number only with a number."""
    return float(text)
'''


def write_kfp_v2(work: Work, image: str) -> str:
    stem = function_stem(work)
    launch = f"launch_{stem}_component"
    names = [identifier(name) for name in work.outputs]
    returns = Call("NamedTuple", ["Outputs"], dict.fromkeys(names, Code("str")))
    head = Call(f"def {launch}", [Code("run_id: str"), *parameters(work), _RUN_SUFFIX, _STOP_ONLY])
    retry = {
        "backoff_duration": f"{RETRY_SECONDS}s",
        "backoff_factor": 1,
        "backoff_max_duration": f"{_time_for_retries(work)}s",
        "policy": "Always",
    }
    return _MODULE.format(
        name=work.name,
        stem=stem,
        typing="from typing import NamedTuple\n" if names else "",
        image=statement(image),
        run_head=statement(
            Call(f"def run_{stem}", [*parameters(work), Code("*"), _RUN_SUFFIX]), after=":"
        ),
        outputs=f".\n\n    Its `outputs` are {listed(names, 'and')}." if names else ".",
        run_task=statement(Call(launch, keywords=_RUN | passed_on(work)), 1, "task = "),
        retry=statement(Call("task.set_retry", [RETRIES], retry), 1),
        finish_head=statement(Call(f"def finish_{stem}", [_RUN_SUFFIX]), after=":"),
        finish_task=statement(Call(launch, keywords={**_RUN, "stop_only": True}), 1, "task = "),
        suffix_advice=_SUFFIX_LIMIT.advice,
        suffix_check=suffix_check(_SUFFIX_LIMIT),
        as_number=_AS_NUMBER if names else "",
        component_head=_exploded(head) + (statement(returns, 0, " -> ", ":") if names else ":"),
        objects=statement([_manifest(item, work) for item in work.items], 1, "objects = "),
        launcher=textwrap.indent(_launcher(work), INDENT),
        body="\n".join(_body(work)),
        decorator=statement(Call("@dsl.pipeline", keywords={"name": work.name})),
        pipeline_head=statement(Call("def pipeline", parameters(work)), after=":"),
        call=statement(Call(f"run_{stem}", keywords=passed_on(work)), 2),
    )


def _manifest(item: Item, work: Work) -> Object:
    """`finish` is given no inputs, so none may be part of a name that it looks for."""
    name = item.plain["metadata"].get("name")
    if not (name and any(item is each for each in work.per_run)):
        return item.manifest
    return item.manifest | {"metadata": item.manifest["metadata"] | {"name": name}}


def _exploded(head: Call) -> str:
    return "\n".join([f"{head.function}(", *(f"{INDENT}{each}," for each in head.arguments), ")"])


def _time_for_retries(work: Work) -> int:
    """The launcher deletes a job that runs out of time, and a retry would start it again."""
    limits = [limit for job in work.jobs for limit in (work.timeout, deadline_of(job.plain))]
    return min(filter(None, limits), default=_NO_TIME_LIMIT)


def _launcher(work: Work) -> str:
    parts: list[Any] = [component.as_output, component.with_suffix]
    texts = [embedding.source()]
    if work.success:
        texts.append("Operator = Verdict = str\n")
        parts += [dig, conditions.text_at, conditions.Clause, conditions.verdict]
        parts += [component.placed, component.run_object, component.stop_object, component.query]
    else:
        parts += (
            [component.final_state, component.query] if work.queries else [component.outputs_of]
        )
    return "\n".join([*texts, *map(inspect.getsource, parts)]).replace("\n\n\n", "\n\n").rstrip()


def _body(work: Work) -> list[str]:
    objects, run_id = Code("objects"), Code("run_id")
    combined = Call("with_suffix", [run_id, Code("run_suffix"), *_SUFFIX_LIMIT])
    lines = [statement(combined, 1, "run_id = ")]
    if work.success:
        clauses = [conditions.parse_condition(text or "") for text in (work.success, work.failure)]
        literals = [[_clause(clause) for clause in each] for each in clauses]
        lines.append(statement(literals, 1, "conditions = "))
        stop = Call("stop_object", [Code("objects[-1]"), run_id, Code("conditions")])
        run = Call("run_object", [objects, run_id, Code("conditions"), work.timeout])
    else:
        stop = Call("stop", [objects], {"run_id": run_id})
        options: dict[str, Any] = {
            "run_id": run_id,
            "timeout": work.timeout,
            "logs": not work.is_sweep,
        }
        if work.best:
            options["maximize" if work.best.is_highest else "minimize"] = work.best.output
        run = Call("launch", [objects], {key: item for key, item in options.items() if item})
    blanks = [""] * len(work.outputs)
    lines += [f"{INDENT}if stop_only:", statement(stop, 2)]
    lines.append(_returned(blanks, 2) if blanks else f"{INDENT * 2}return")
    if work.queries:
        final = run if work.success else Call("final_state", [run, objects])
        queries = [Call("query", [Code("live"), _steps(path)]) for path in work.queries.values()]
        return [*lines, statement(final, 1, "live = "), _returned(queries, 1)]
    if work.outputs:
        return [*lines, statement(Call("outputs_of", [run, work.outputs]), 1, "return ")]
    return [*lines, statement(run, 1)]


def _returned(outputs: list[Any], depth: int) -> str:
    """KFP's executor takes several outputs as a tuple, never as a list."""
    return statement(tuple(outputs), depth, "return ")


def _clause(clause: conditions.Clause) -> Call:
    *fields, values = astuple(clause)
    return Call("Clause", [*fields, list(values)])


def _steps(path: str) -> list[Any]:
    """The JSONPath as `component.query` takes it."""
    inner = path.removeprefix("{").removesuffix("}")
    if _QUERY_STEP.sub("", inner):
        raise TfgenError(
            f"the kfp-v2 component cannot evaluate the JSONPath {quoted(path)}\n"
            '  fix: Use only keys, indexes and filters such as [?(@.type=="Ready")].'
        )
    return [
        match["key"].replace("\\", "")
        if match["key"]
        else int(match["index"])
        if match["index"]
        else [match["field"], match["value"]]
        for match in _QUERY_STEP.finditer(inner)
    ]
