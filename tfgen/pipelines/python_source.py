"""Python source, laid out as `ruff format` and `black` would leave it."""

import builtins
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tfgen.pipelines.placeholders import (
    RUN_ID,
    RUN_SUFFIX,
    Integer,
    ItemField,
    StepOutput,
    Text,
    Variable,
    variables_in,
)
from tfgen.pipelines.text_limits import Limit
from tfgen.pipelines.work import Work

INDENT = "    "
# The loop variable. No parameter may have a name like it.
ITEM = "tfgen_item"
# What fits this fits any formatter's lines; what does not is broken with a trailing comma.
_WIDTH = 88
_LONG_TEXT = 120
_TAKEN = {
    "after",
    "compiler",
    "dsl",
    "objects",
    "run_id",
    "run_suffix",
    "stop_only",
    "task",
    "yaml",
}
_OWN_VARIABLES = {RUN_ID: "dsl.RUN_ID_PLACEHOLDER", RUN_SUFFIX: "run_suffix"}
_CHECK_SUFFIX = """\
def _check_suffix(suffix):
    # One that is not known yet is checked when the run starts.
    if isinstance(suffix, (str, int)) and re.search({refused}, str(suffix)):
        advice = {advice}
        raise ValueError(f"run_suffix is {{suffix!r}}, and must be {{advice}}")"""


class Code(str):
    """An expression, written as it is."""

    __slots__ = ()


@dataclass(frozen=True)
class Call:
    """Also a function's head, whose parameters are then `Code`."""

    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


def identifier(name: str) -> str:
    word = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
    is_taken = keyword.iskeyword(word) or word in _TAKEN or hasattr(builtins, word)
    return f"{word}_value" if is_taken else word if word[:1].isalpha() else f"value_{word}"


def variable(each: Variable) -> str:
    if isinstance(each, ItemField):
        return f"{ITEM}.{each.name}"
    if isinstance(each, StepOutput):
        return f"tfgen_{identifier(each.name).removeprefix('tfgen_')}_output"
    return _OWN_VARIABLES.get(each) or identifier(each.name)


def suffix_check(limit: Limit) -> str:
    """A function that refuses a bad suffix when the pipeline is compiled."""
    return _CHECK_SUFFIX.format(refused=string(limit.refused), advice=string(limit.advice))


def function_stem(work: Work) -> str:
    return re.sub(r"\W", "_", work.name)


def parameters(work: Work) -> list[Code]:
    """As in `workers: int = 2`. Other numbers stay text, so that `1e-3` arrives as typed."""
    integers = work.integers
    return [
        Code(f"{variable(each)}: int = {each.default}")
        if each in integers
        else Code(f"{variable(each)}: str = {string(each.default)}")
        for each in work.inputs
    ]


def passed_on(work: Work) -> dict[str, Code]:
    return {variable(each): Code(variable(each)) for each in work.inputs}


def statement(value: Any, depth: int = 0, before: str = "", after: str = "") -> str:
    """`before`, the value and `after`, on one line if they fit."""
    start = INDENT * depth
    line = f"{start}{before}{_on_one_line(value)}{after}"
    if isinstance(value, str) and not isinstance(value, Code) and len(line) > _LONG_TEXT:
        pieces = re.findall(r".*\n|.+", value)
        if len(pieces) > 1 and len(string(value)) > _LONG_TEXT:
            body = (f"{start}{INDENT}{string(piece)}" for piece in pieces)
            return "\n".join([f"{start}{before}(", *body, f"{start}){after}"])
    opening, entries, closing = _entries(value)
    if len(line) <= _WIDTH or not entries:
        return line
    body = (statement(item, depth + 1, label, ",") for label, item in entries)
    return "\n".join([f"{start}{before}{opening}", *body, f"{start}{closing}{after}"])


def string(text: str) -> str:
    quote = _quote_for(text)
    return f"{quote}{_escaped(text, quote)}{quote}"


def _quote_for(text: str) -> str:
    return "'" if text.count('"') > text.count("'") else '"'


def _escaped(text: str, quote: str) -> str:
    characters = (f"\\{each}" if each == quote else repr(each)[1:-1] for each in text)
    # A v2 component's source is itself a container's argument, where `{{`, `$(` and `$$` act.
    return re.sub(r"\$(?=[($])", r"\\x24", "".join(characters).replace("{{", r"\x7b\x7b"))


def _entries(value: Any) -> tuple[str, list[tuple[str, Any]], str]:
    if isinstance(value, dict):
        return "{", [(f"{string(key)}: ", item) for key, item in value.items()], "}"
    if isinstance(value, list):
        return "[", [("", item) for item in value], "]"
    if isinstance(value, tuple):
        return "(", [("", item) for item in value], ")"
    if isinstance(value, Call):
        keywords = [(f"{key}=", item) for key, item in value.keywords.items()]
        return f"{value.function}(", [("", item) for item in value.arguments] + keywords, ")"
    return "", [], ""


def _on_one_line(value: Any) -> str:
    opening, entries, closing = _entries(value)
    if opening == "(" and len(entries) == 1:
        closing = ",)"
    if opening:
        return opening + ", ".join(label + _on_one_line(item) for label, item in entries) + closing
    if isinstance(value, Text):
        return _formatted(value) if variables_in(value) else string(value.spelt(variable))
    if isinstance(value, Integer):
        return variable(value.variable)
    if isinstance(value, str):
        return value if isinstance(value, Code) else string(value)
    return repr(value).replace("e+", "e")


def _formatted(text: Text) -> str:
    quote = _quote_for(text.spelt(lambda each: ""))

    def piece(part: str | Variable) -> str:
        if isinstance(part, Variable):
            return f"{{{variable(part)}}}"
        return _escaped(part, quote).replace("{", r"\x7b").replace("}", r"\x7d")

    return f"f{quote}{''.join(map(piece, text.parts))}{quote}"
