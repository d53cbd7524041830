"""What text can pass through Argo, which fills in a manifest as text before it reads it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfgen.documents import Object, leaves
from tfgen.findings import Finding
from tfgen.phrases import quoted
from tfgen.pipelines.placeholders import RUN_SUFFIX, Input, Text, Variable, holds_input, with_leaves
from tfgen.pipelines.steps import ApplyStep, ScriptStep
from tfgen.pipelines.work import UNSUPPORTED, Work

# Linux's limit on one argument or variable of a process.
LONGEST_ARGUMENT = 128 * 1024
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


def input_check(work: Work, text_limit: Limit, suffix: Limit | None) -> ScriptStep:
    arguments: list[str | Text] = []
    limits: dict[Variable, Limit] = {RUN_SUFFIX: suffix} if suffix else {}
    limits.update(_limits(work, text_limit).items())
    for each, limit in limits.items():
        arguments += [each.name, Text((each,)), json.dumps(limit.refused), limit.advice]
    return ScriptStep("check-inputs", "check-inputs", arguments=arguments)


def default_faults(work: Work, text_limit: Limit) -> Iterator[Finding]:
    for each, limit in _limits(work, text_limit).items():
        if re.search(limit.refused, each.default):
            message = f"the default of {quoted(each.name)} must be {limit.advice} in this format"
            yield UNSUPPORTED.at(work.inputs[each], message, f"Change it, {USE_V2}.")
        elif problem := _brace_problem(each.default):
            yield UNSUPPORTED.at(work.inputs[each], problem, f"Change it, {USE_V2}.")


def is_large(step: ApplyStep) -> bool:
    """Whether the step may be too large for a variable, where its manifest is escaped twice."""
    return len(json.dumps(repr(step.manifest))) > LONGEST_ARGUMENT * 0.8


def dollar_faults(step: ApplyStep) -> Iterator[Finding]:
    """For a step whose `$$` are doubled, which is wrong if Argo passes it on in a file instead."""
    for path, leaf in leaves(step.manifest) if is_large(step) else ():
        if "$$" in str(leaf):
            message = "Argo may change `$$` in an object as large as this one"
            yield step.resource.refusal(path, message, f"Move the text into the image, {USE_V2}.")


def brace_faults(step: ApplyStep, can_escape: bool) -> Iterator[Finding]:
    """With `can_escape`, Argo never sees the braces of a value that holds no input."""
    for path, leaf in leaves(step.manifest):
        texts = [str(key) for key in path]
        if isinstance(leaf, str | Text) and (holds_input(leaf) or not can_escape):
            texts.append(leaf if isinstance(leaf, str) else leaf.spelt(lambda each: "{{input}}"))
        if problem := next(filter(None, map(_brace_problem, texts)), None):
            fix = f"Move the text into the image or a file, {USE_V2}."
            yield step.resource.refusal(path, problem, fix)


def block_faults(step: ApplyStep) -> Iterator[Finding]:
    for path, leaf in leaves(step.manifest):
        around = leaf.spelt(lambda each: "") if isinstance(leaf, Text) and holds_input(leaf) else ""
        if re.search(IN_BLOCK.refused, around.replace("\n", "")):
            message = "the text around a parameter holds a control character"
            yield step.resource.refusal(path, message, f"Remove it, {USE_V2}.")


def with_dollars_doubled(manifest: Object) -> Object:
    """Argo gives a step to its pod in a variable, in which Kubernetes turns `$$` into `$`."""

    def doubled(leaf: Any) -> Any:
        if isinstance(leaf, Text):
            return Text(tuple(map(doubled, leaf.parts)))
        return re.sub(r"\${2,}", r"\g<0>\g<0>", leaf) if isinstance(leaf, str) else leaf

    result: Object = with_leaves(manifest, doubled)
    return result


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
