"""Runs the bundled library, on the fast engine."""

import json
from collections.abc import Sequence
from typing import Any

import rjsonnet

from tfgen.bundled import bundled_folder
from tfgen.documents import Object
from tfgen.findings import TfgenError
from tfgen.progress import tracked

LIBRARY = bundled_folder("jsonnet-lib")
# The engine frees nothing until a call ends, and a job leaves some 3 MB.
_BATCH_SIZE = 8
# Room for limits.MAX_PARTS volumes, and well short of what overflows the native stack.
_MAX_STACK = 2000


class LibraryError(TfgenError):
    """The library refused one of its inputs, which is `index` in the list. It may give a fix."""

    def __init__(self, message: str, index: int) -> None:
        reason, _, self.fix = message.partition("; fix: ")
        super().__init__(reason)
        self.index = index


def call_library(function: str, inputs: Sequence[Any]) -> list[Any]:
    """The results of a jsonnet function on each input.

    `function` is source text, in which `tf` is the library and imports start at its folder.
    """
    results = []
    starts = range(0, len(inputs), _BATCH_SIZE)
    for start in tracked(starts, "Rendering batches of jobs:", len(starts)):
        batch = inputs[start : start + _BATCH_SIZE]
        try:
            results += _evaluate(function, batch)
        except RuntimeError:
            results += [_evaluate_one(function, each, start + n) for n, each in enumerate(batch)]
    return results


def loads(text: str) -> Any:
    """Jsonnet sorts keys, and a reader wants to see an item's name first."""
    return json.loads(text, object_hook=_name_first)


def _name_first(fields: Object) -> Object:
    return {"name": fields["name"], **fields} if "name" in fields else fields


def _evaluate_one(function: str, argument: Any, index: int) -> Any:
    try:
        return _evaluate(function, [argument])[0]
    except RuntimeError as error:
        reason = str(error).partition("\n")[0].removeprefix("assert failed: ")
        raise LibraryError(reason, index) from None


def _evaluate(function: str, batch: Sequence[Any]) -> list[Any]:
    code = (
        "local tf = import 'tfgen.libsonnet';"
        f"function(inputs) std.map({function}, std.parseJson(inputs))"
    )
    inputs = json.dumps(batch, ensure_ascii=False)
    text = rjsonnet.evaluate_snippet(
        str(LIBRARY / "call"),
        code,
        jpathdir=str(LIBRARY),
        max_stack=_MAX_STACK,
        tla_vars={"inputs": inputs},
    )
    results: list[Any] = loads(text)
    return results
