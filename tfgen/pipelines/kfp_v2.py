"""Writes a module for the Kubeflow Pipelines v2 SDK, whose one component embeds the launcher."""

import base64
import gzip
import json
import math
import re
import textwrap
from collections import defaultdict
from dataclasses import astuple
from typing import Any

from tfgen.cluster import embedding
from tfgen.documents import Object
from tfgen.findings import TfgenError
from tfgen.phrases import listed, quoted
from tfgen.pipelines import component
from tfgen.pipelines.loops import fold, item_labels
from tfgen.pipelines.placeholders import (
    LONGEST_SUFFIX,
    Integer,
    ItemField,
    Text,
    Variable,
    with_leaves,
)
from tfgen.pipelines.python_source import (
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
from tfgen.pipelines.schedule import Schedule, recurring_run_function
from tfgen.pipelines.steps import RETRIES, RETRY_SECONDS
from tfgen.pipelines.text_limits import LONGEST_ARGUMENT, suffix_limit
from tfgen.pipelines.work import Work
from tfgen.workloads import conditions
from tfgen.workloads.kinds import is_job
from tfgen.workloads.lifecycle import own_time_limit

BASE_IMAGE = "docker.io/library/python:3.12-slim"
# The SDK's own default would end every retry an hour after the first attempt began.
_NO_TIME_LIMIT = 365 * 24 * 3600
# The backend fills in the run's id only where it is the whole of an input.
_RUN = {
    "run_id": Code("dsl.PIPELINE_JOB_ID_PLACEHOLDER"),
    "run_suffix": Code("run_suffix"),
}
# The backend passes all of a task's inputs as one argument, with its own data and the run's values.
_LARGEST_PACKED_BYTES = LONGEST_ARGUMENT - 8 * 1024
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

import base64
import functools
import gzip
import json
import re
{tempfile}{typing}
from kfp import compiler, dsl

BASE_IMAGE = {image}

# Each template gives one object, or one for each of its `items`.
{objects}


{run_head}
    """Adds the task that runs the job, and returns it{outputs}

    To call it twice in one run, give each call its own `run_suffix`, of
    {suffix_advice}, and give them all to the exit handler.
    """
    _check_suffix(run_suffix)
{run_task}
    # A retry reattaches to the job. None starts once the time for the job is up.
{retry}
    return task.set_caching_options(False)


{finish_head}
    """For `dsl.ExitHandler`: stops the job if it still runs."""
    for each in (run_suffix, *more_suffixes):
        _check_suffix(each)
    if more_suffixes:
        run_suffix = ",".join(map(str, (run_suffix, *more_suffixes)))
{finish_task}
    return task.set_caching_options(False).set_display_name("finish")


{suffix_check}


def _packed(objects):
    # A task's inputs may take 128 KiB.
    compressed = gzip.compress(json.dumps(objects).encode(), mtime=0)
    return base64.b64encode(compressed).decode()
{as_number}

@dsl.component(base_image=BASE_IMAGE, packages_to_install=["kubernetes>=30.1"])
{component_head}
{inputs}

    # From here to `fmt: on`: the launcher that `tfgen submit` runs.
    # fmt: off
{launcher}
    # fmt: on

{body}


{binding}


{decorator}
{pipeline_head}
    with dsl.ExitHandler(finish_{stem}()):
{call}
{schedule}

if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, __file__.rpartition(".")[0] + ".yaml")
'''
_AS_NUMBER = '''

@dsl.component(base_image=BASE_IMAGE)
def as_number(text: str) -> float:
    """Outputs are text, and `dsl.If` compares a number only with a number."""
    return float(text)
'''


def write_kfp_v2(work: Work, image: str, schedule: Schedule | None) -> str:
    templates = _templates(work)
    _check_size(templates)
    body = "\n".join(_body(work))
    stem = function_stem(work)
    launch = f"launch_{stem}_component"
    names = [identifier(name) for name in work.outputs]
    returns = Call("NamedTuple", ["Outputs"], dict.fromkeys(names, Code("str")))
    required = [Code("run_id: str"), Code("objects: str")]
    head = Call(f"def {launch}", [*required, *parameters(work), _RUN_SUFFIX, _STOP_ONLY])
    packed = {"objects": Code("_packed(OBJECTS)")}
    # No `policy`: backends up to 2.17 refuse a pipeline that has that field.
    retry = {
        "backoff_duration": f"{RETRY_SECONDS}s",
        "backoff_factor": 1,
        "backoff_max_duration": f"{_time_for_retries(work)}s",
    }
    return _MODULE.format(
        name=work.name,
        stem=stem,
        tempfile="import tempfile\n" if schedule else "",
        typing="from typing import NamedTuple\n" if names else "",
        image=statement(image),
        run_head=statement(
            Call(f"def run_{stem}", [*parameters(work), Code("*"), _RUN_SUFFIX]), after=":"
        ),
        outputs=f".\n\n    Its `outputs` are {listed(names, 'and')}." if names else ".",
        run_task=statement(Call(launch, keywords=_RUN | passed_on(work)), 1, "task = "),
        retry=statement(Call("task.set_retry", [RETRIES], retry), 1),
        finish_head=statement(
            Call(f"def finish_{stem}", [_RUN_SUFFIX, Code("*more_suffixes")]), after=":"
        ),
        finish_task=statement(Call(launch, keywords={**_RUN, "stop_only": True}), 1, "task = "),
        suffix_advice=_SUFFIX_LIMIT.advice,
        suffix_check=suffix_check(_SUFFIX_LIMIT),
        as_number=_AS_NUMBER if names else "",
        component_head=_exploded(head) + (statement(returns, 0, ") -> ", ":") if names else "):"),
        objects=statement(templates, 0, "OBJECTS = "),
        inputs=statement(
            {each.name: Code(identifier(each.name)) for each in work.inputs}, 1, "tfgen_inputs = "
        ),
        launcher=textwrap.indent(_launcher(body), INDENT),
        body=body,
        binding=statement(Call("functools.partial", [Code(launch)], packed), 0, f"{launch} = "),
        decorator=statement(Call("@dsl.pipeline", keywords={"name": work.name})),
        pipeline_head=statement(Call("def pipeline", parameters(work)), after=":"),
        call=statement(Call(f"run_{stem}", keywords=passed_on(work)), 2),
        schedule=recurring_run_function(work.name, stem, schedule),
    )


def _templates(work: Work) -> list[Object]:
    """What `component.unpack_objects` takes. In a sweep, objects of one kind share templates."""
    per_run = set(work.per_run)
    groups = defaultdict(list)
    for position, resource in enumerate(work.resources):
        manifest = resource.manifest
        if resource in per_run and (name := resource.plain["metadata"].get("name")):
            # `finish` is given no inputs, so none may be part of a name that it looks for.
            manifest = manifest | {"metadata": manifest["metadata"] | {"name": name}}
        member = {"position": position, "object": manifest}
        labels = item_labels(resource.plain) | {"position": position}
        groups[manifest["kind"] if work.is_sweep else position].append((member, labels))
    return [
        with_leaves(template, _as_data) | ({"items": items} if any(items) else {})
        for group in groups.values()
        for template, items, _ in fold(*zip(*group, strict=True))
    ]


def _as_data(leaf: Any) -> Any:
    if isinstance(leaf, Text):
        return {component.PARTS_KEY: list(map(_as_data, leaf.parts))}
    if isinstance(leaf, Integer):
        return _as_data(leaf.variable)
    if isinstance(leaf, Variable):
        prefix = "item." if isinstance(leaf, ItemField) else ""
        return {component.VARIABLE_KEY: prefix + leaf.name}
    return leaf


def _check_size(templates: list[Object]) -> None:
    def packed_size(value: Any) -> int:
        return len(base64.b64encode(gzip.compress(json.dumps(value).encode())))

    if (size := packed_size(templates)) > _LARGEST_PACKED_BYTES:
        largest = max(templates, key=packed_size)
        fix = "Put the code or the long text in the image, or use `code.git`"
        if "items" in largest:
            fix = "Split the sweep"
        raise TfgenError(
            f"compressed, the objects take {size:,} bytes, most of it in a "
            f"{largest['object']['kind']}, and a kfp-v2 task can be given "
            f"{_LARGEST_PACKED_BYTES:,}\n  fix: {fix}, or run the file with `tfgen submit`."
        )


def _exploded(head: Call) -> str:
    """Up to its closing bracket."""
    return "".join([f"{head.function}(\n", *(f"{INDENT}{each},\n" for each in head.arguments)])


def _time_for_retries(work: Work) -> int:
    """The launcher deletes a job that runs out of time, and a retry would start it again."""
    limits = [own_time_limit(job.plain) for job in work.jobs if is_job(job.plain)]
    return int(min([work.timeout or math.inf, *limits, _NO_TIME_LIMIT]))


def _launcher(body: str) -> str:
    """The source of what the body calls."""
    return embedding.source(*re.findall(r"(\w+)\(", body), module=component.__name__).rstrip()


def _body(work: Work) -> list[str]:
    objects, run_id = Code("objects"), Code("run_id")
    suffixes = Code('run_suffix.split(",") if stop_only else [run_suffix]')
    combined = Call("with_suffixes", [run_id, Code("suffixes"), *_SUFFIX_LIMIT])
    lines = [
        statement(Call("unpack_objects", [objects, Code("tfgen_inputs")]), 1, "objects = "),
        statement(suffixes, 1, "suffixes = "),
        statement(combined, 1, "run_ids = "),
        statement(Code("run_ids[0]"), 1, "run_id = "),
    ]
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
        if work.ranking:
            options["maximize" if work.ranking.is_highest_best else "minimize"] = (
                work.ranking.output
            )
        run = Call("launch", [objects], {key: item for key, item in options.items() if item})
    blanks = [""] * len(work.outputs)
    lines += [f"{INDENT}if stop_only:", f"{INDENT * 2}for run_id in run_ids:", statement(stop, 3)]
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
