"""Refuses a job file whose sweep or parameters make too much of it, before any job is made."""

import json
import math
from collections import Counter

from tfgen.documents import Object, dig
from tfgen.findings import InputError
from tfgen.jobfile import parameters
from tfgen.jobfile.layers import Stack
from tfgen.jobfile.setting import parse_path
from tfgen.limits import LIMIT_EXCEEDED, MAX_INPUT_BYTES, MAX_JOBS


def job_count(data: Object) -> int:
    return math.prod(map(len, _axes(data).values()))


def require_bounded(stack: Stack) -> None:
    count = job_count(stack.data)
    fix = "Sweep fewer values, or split the sweep over several runs."
    if count > MAX_JOBS:
        shown = f"{count:,}" if count < 10**12 else "over a trillion"
        message = f"the sweep has {shown} combinations, and the limit is {MAX_JOBS:,}"
        raise InputError([LIMIT_EXCEEDED.at(stack.locate(("spec", "sweep")), message, fix)])
    grows = count > 1 or dig(stack.data, "spec", "parameters")
    if grows and count * _size_of_one(stack.data) > MAX_INPUT_BYTES:
        field, what = ("sweep", f"the {count:,} jobs") if count > 1 else ("parameters", "the job")
        message = f"written out, {what} would be larger than {MAX_INPUT_BYTES // 2**20} MiB"
        fix = f"Move long text into a file or a ConfigMap. {fix if count > 1 else ''}".strip()
        raise InputError([LIMIT_EXCEEDED.at(stack.locate(("spec", field)), message, fix)])


def _axes(data: Object) -> dict[str, list[object]]:
    """The well-formed part of the sweep. The rest is reported later."""
    sweep = dig(data, "spec", "sweep")
    entries = sweep.items() if isinstance(sweep, dict) else ()
    return {key: values for key, values in entries if isinstance(values, list) and values}


def _size_of_one(data: Object) -> int:
    """As JSON, with the longest value of each swept field and of each parameter."""
    longest = {key: max(map(_json, values), key=len) for key, values in _axes(data).items()}
    text = _json(data | {"spec": data["spec"] | {"sweep": None}}) + "".join(longest.values())
    lengths = {name: len(_json(value)) for name, value in parameters.defaults(data).items()}
    swept = 0
    for key, value in longest.items():
        if parse_path(key)[:2] == ("spec", "parameters"):
            swept = max(swept, len(value))
    uses = Counter(parameters.REFERENCE.findall(text))
    return len(text) + sum(n * max(lengths.get(name, 0), swept) for name, n in uses.items())


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
