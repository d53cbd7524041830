"""The `when` of an `after` step: comparisons of outputs, as in `accuracy > 0.8 and loss < 1`."""

import json
import math
import re
from operator import eq, ge, gt, le, lt, ne
from typing import Any, NamedTuple

from tfgen.workloads.objects import LaunchError, Object

_OPERATORS = {">=": ge, "<=": le, "==": eq, "!=": ne, ">": gt, "<": lt}
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_COMPARISON = re.compile(
    r"""\s*([A-Za-z][\w-]*)\s*(>=|<=|==|!=|>|<)\s*("[^"]*"|'[^']*'|[^\s"'<>=!&|()]+)"""
    r"(?:\s+and\s+(?=\S)|\s*\Z)"
)


class Comparison(NamedTuple):
    output: str
    operator: str
    # Text, which includes `true` and `false`, goes with `==` and `!=` only.
    value: float | str


def parse_when(text: str) -> list[Comparison]:
    """The comparisons, which must all hold. Raises LaunchError for any other text."""
    comparisons, position = [], 0
    while position < len(text):
        if not (match := _COMPARISON.match(text, position)):
            raise LaunchError(f"`{text[position:].strip()}` is not a comparison of an output")
        output, sign, word = match.groups()
        if _NUMBER.fullmatch(word):
            comparisons.append(Comparison(output, sign, float(word)))
        elif sign in ("==", "!="):
            comparisons.append(Comparison(output, sign, word[1:-1] if word[0] in "\"'" else word))
        else:
            raise LaunchError(f"`{sign}` compares with a number, and `{word}` is not one")
        position = match.end()
    return comparisons


def when_holds(text: str, outputs: Object) -> bool:
    """True for an empty text. An output that is no finite number fails any test against one."""
    return all(_holds(each, outputs.get(each.output)) for each in parse_when(text))


def _holds(comparison: Comparison, output: Any) -> bool:
    compare = _OPERATORS[comparison.operator]
    text = output if isinstance(output, str) else json.dumps(output)
    if isinstance(comparison.value, str):
        return bool(compare(text, comparison.value))
    is_number = _NUMBER.fullmatch(text) and math.isfinite(float(text))
    return bool(is_number and compare(float(text), comparison.value))
