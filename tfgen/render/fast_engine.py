"""Evaluates a function of the library on a list of inputs, with jrsonnet.

As a program, it takes the library's folder and the function as arguments, reads the inputs on
stdin and writes the results to stdout. It imports nothing of tfgen, so that it starts quickly.
"""

import os
import sys
from collections.abc import Callable

import rjsonnet

# Room for limits.MAX_PARTS volumes, and well short of what overflows the native stack.
_MAX_STACK = 2000
_CALL = """
local tf = import 'tfgen.libsonnet';
function(inputs) std.native('deliver')(std.manifestJsonMinified(std.map(%s, std.parseJson(inputs))))
"""


def evaluate(library: str, function: str, inputs: str, deliver: Callable[[str], None]) -> None:
    """Calls `deliver` with the results. Both lists are JSON. Raises RuntimeError."""
    rjsonnet.evaluate_snippet(
        f"{library}/call",
        _CALL % function,
        jpathdir=library,
        max_stack=_MAX_STACK,
        tla_vars={"inputs": inputs},
        native_callbacks={"deliver": (("results",), deliver)},
    )


def _write_and_exit(results: str) -> None:
    sys.stdout.buffer.write(results.encode())
    sys.stdout.flush()
    # The engine would go on to collect its garbage, which takes longer than the work did.
    os._exit(0)


if __name__ == "__main__":
    evaluate(sys.argv[1], sys.argv[2], sys.stdin.buffer.read().decode(), _write_and_exit)
