"""Calls small functions of the jsonnet library, so that validation needs no copy of them."""

import json
from functools import lru_cache
from typing import Any

from tfgen.bundled import bundled_folder


def call_function(file: str, name: str, *arguments: Any) -> Any:
    """The result of the function `name` in the library's `file`."""
    return json.loads(_evaluate(file, name, tuple(map(json.dumps, arguments))))


# The jobs of a sweep ask the same questions.
@lru_cache(maxsize=256)
def _evaluate(file: str, name: str, arguments: tuple[str, ...]) -> str:
    import rjsonnet

    path = json.dumps(str(bundled_folder("jsonnet-lib") / file), ensure_ascii=False)
    variables = {f"argument{number}": text for number, text in enumerate(arguments)}
    parsed = ", ".join(f"std.parseJson({variable})" for variable in variables)
    call = f"function({', '.join(variables)}) (import {path}).{name}({parsed})"
    return str(rjsonnet.evaluate_snippet("call", call, tla_vars=variables))
