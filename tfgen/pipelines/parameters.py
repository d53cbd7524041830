"""Finds where a job file's parameters land, by rendering it with stand-ins for them."""

import json
import re
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from tfgen.documents import Object, dig, leaves
from tfgen.findings import InputError, Location, declare_rule, format_path
from tfgen.phrases import quoted
from tfgen.pipelines.placeholders import Input, Integer, Text, Variable, with_leaves

# Takes values for some parameters, and gives the objects.
Render = Callable[[Mapping[str, str]], list[Object]]

NOT_AN_INPUT = declare_rule(
    "parameter-not-an-input",
    "error",
    reason="A pipeline copies an input into a manifest that is already written. It cannot "
    "compute with the value, or choose fields by it.",
    fix="Write the value in place of the parameter, and make one pipeline for each value.",
)


def with_inputs(
    plain: list[Object], render: Render, inputs: Mapping[Input, Location]
) -> tuple[list[Any], list[Object]]:
    """The objects with their inputs in place, and the same with four-digit numbers there."""
    if not inputs:
        return plain, plain
    text = json.dumps(plain)
    unused = (str(number) for number in count(7351, 2) if str(number) not in text)
    stand_ins = {_stand_in(each, word): each for word, each in zip(unused, inputs, strict=False)}
    if problem := _problem(render, plain, stand_ins):
        alone = {each: _problem(render, plain, {word: each}) for word, each in stand_ins.items()}
        blamed = {each: why for each, why in alone.items() if why} or {next(iter(inputs)): problem}
        raise InputError(
            NOT_AN_INPUT.at(inputs[each], f"{quoted(each.name)} cannot be a pipeline input: {why}")
            for each, why in blamed.items()
        )
    varied = _varied(render, stand_ins)
    return with_leaves(varied, lambda leaf: _slot(leaf, stand_ins)), varied


def _stand_in(parameter: Input, number: str) -> str:
    """It keeps the default's `$(NAME)` references, which decide the order of a pod's variables."""
    references = "".join(re.findall(r"\$\([-.\w]+\)", parameter.default))
    return f"{number}{references}"


def _varied(render: Render, stand_ins: dict[str, Input]) -> list[Object]:
    return render({each.name: word for word, each in stand_ins.items()})


def _problem(render: Render, plain: list[Object], stand_ins: dict[str, Input]) -> str | None:
    """Why putting the defaults where the stand-ins landed does not give the plain objects."""
    try:
        varied = _varied(render, stand_ins)
    except InputError as error:
        return f"the field {quoted(error.findings[0].path)} is needed to write the manifest"
    old, new = dict(leaves(plain)), dict(leaves(varied))
    for path in (*old, *new):
        index, *field = path
        kind = dig(plain, index, "kind") or dig(varied, index, "kind")
        where = f"{quoted(format_path(tuple(field)))} of the {kind}"
        if path not in old or path not in new:
            return f"its value decides whether there is {where}"
        if not _agrees(_slot(new[path], stand_ins), old[path]):
            return f"{where} is worked out from it"
    return None


def _slot(leaf: Any, stand_ins: dict[str, Input]) -> Any:
    if type(leaf) is int and str(leaf) in stand_ins:
        return Integer(stand_ins[str(leaf)])
    pieces = (
        re.split(f"({'|'.join(map(re.escape, stand_ins))})", leaf) if isinstance(leaf, str) else []
    )
    if len(pieces) > 1:
        return Text(tuple(stand_ins.get(piece, piece) for piece in pieces if piece))
    return leaf


def _agrees(slot: Any, plain: Any) -> bool:
    if isinstance(slot, Integer):
        return type(plain) is int and _default(slot.variable) == str(plain)
    return bool(plain == (slot.spelt(_default) if isinstance(slot, Text) else slot))


def _default(variable: Variable) -> str:
    return variable.default if isinstance(variable, Input) else ""
