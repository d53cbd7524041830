"""What text can pass through Argo, which fills in a manifest as text before it reads it."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfgen.documents import leaves
from tfgen.findings import Finding
from tfgen.phrases import quoted
from tfgen.pipelines.helpers import Script
from tfgen.pipelines.inputs import RUN_SUFFIX, Input, Text
from tfgen.pipelines.work import UNSUPPORTED, Item, Work

USE_V2 = "or use `--format kfp-v2`, which takes any text"
_CONTROLS = "\x01-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ufeff"
_TAG = re.compile(r"\{\{(?:(?P<tag>.*?)\}\})?", re.DOTALL)
_VARIABLE = re.compile(
    r"\s*(=|pipelineparam:|(item|retries)\s*$"
    r"|(item|steps|tasks|inputs|outputs|pod|node|lastRetry|(cron)?workflow)\.)"
)


class Limit(NamedTuple):
    """`refused` is a pattern that Python and jq read alike."""

    refused: str
    advice: str


INTEGER = Limit(r"[^0-9]|\A0.|\A(?!.)|.{10}", "a whole number of at most nine digits")
# Inputs stand in YAML blocks, where only a new line means anything.
IN_BLOCK = Limit(f"[{_CONTROLS}]", "one line with no control character")
# Kubeflow Pipelines v1 chooses the quotes itself, before it knows the value.
IN_ANY_QUOTES = Limit(
    rf"""[\t{_CONTROLS}'"\\]|: |:$| #|\A[ #]| $""",
    "one line with no quote, backslash, outer space, leading or spaced #, or colon before a space",
)


def suffix_limit(length: int) -> Limit:
    advice = f"at most {length} lower-case letters and digits"
    return Limit(f"[^a-z0-9]|.{{{length + 1}}}", advice)


def input_check(work: Work, text_limit: Limit, suffix: Limit | None) -> Script:
    arguments: list[str | Text] = []
    limits = _limits(work, text_limit) | ({RUN_SUFFIX: suffix} if suffix else {})
    for each, limit in limits.items():
        arguments += [each.name, Text((each,)), json.dumps(limit.refused), limit.advice]
    return Script("check-inputs", "check-inputs", arguments)


def default_faults(work: Work, text_limit: Limit) -> Iterator[Finding]:
    for each, limit in _limits(work, text_limit).items():
        if re.search(limit.refused, each.default):
            message = f"the default of {quoted(each.name)} must be {limit.advice} in this format"
            yield UNSUPPORTED.at(work.inputs[each], message, f"Change it, {USE_V2}.")
        elif problem := _brace_problem(each.default):
            yield UNSUPPORTED.at(work.inputs[each], problem, f"Change it, {USE_V2}.")


def brace_faults(item: Item, *, can_escape: bool) -> Iterator[Finding]:
    """With `can_escape`, Argo never sees the braces of a value that holds no input."""
    for path, leaf in leaves(item.manifest):
        texts = [str(key) for key in path]
        if isinstance(leaf, Text):
            texts.append(leaf.spelt(lambda each: "{{input}}"))
        elif isinstance(leaf, str) and not can_escape:
            texts.append(leaf)
        if problem := next(filter(None, map(_brace_problem, texts)), None):
            yield item.refusal(path, problem, f"Move the text into the image or a file, {USE_V2}.")


def block_faults(item: Item) -> Iterator[Finding]:
    for path, leaf in leaves(item.manifest):
        around = leaf.spelt(lambda each: "") if isinstance(leaf, Text) else ""
        if re.search(IN_BLOCK.refused, around.replace("\n", "")):
            message = "the text around a parameter holds a control character"
            yield item.refusal(path, message, f"Remove it, {USE_V2}.")


def _limits(work: Work, text_limit: Limit) -> dict[Input, Limit]:
    integers = work.integers
    return {each: INTEGER if each in integers else text_limit for each in work.inputs}


def _brace_problem(text: str) -> str | None:
    """Argo passes over a closed tag that names none of its variables."""
    for match in _TAG.finditer(text):
        tag = match["tag"]
        if tag is None or "{{" in tag or tag == "{input":
            return "`{{` without its own `}}` cannot stay text: Argo would read on to the next `}}`"
        if _VARIABLE.match(tag):
            return f"{quoted(match[0])} cannot stay text: Argo would take it for a variable"
    return None
