"""Jsonnet that users wrote: job files, mixins and ksonnet apps. It runs on the reference engine."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tfgen.documents import Document, Source, StrPath, Tree, read_source
from tfgen.documents.tree import OUTSIDE_ROOT
from tfgen.findings import FieldPath, Finding, InputError, Location, declare_rule
from tfgen.limits import (
    LIMIT_EXCEEDED,
    MAX_JSONNET_BYTES,
    MAX_JSONNET_SECONDS,
    MAX_NESTING,
    too_deep,
)
from tfgen.render.library import LIBRARY, loads

JSONNET_ERROR = declare_rule(
    "jsonnet-error",
    "error",
    reason="A job file, mixin or ksonnet component written in jsonnet does not evaluate.",
    fix="Correct the jsonnet here.",
)

# Such as `job.jsonnet:3:7-12` or `job.jsonnet:(3:7)-(5:2)`.
_FRAME = re.compile(r"(?:^STATIC ERROR: |^\t)(.+?):\(?(\d+):(\d+)[-()\d:]*", re.MULTILINE)


def evaluate_user_code(
    name: str,
    code: str,
    trees: Sequence[Tree],
    *,
    search_path: Sequence[StrPath] = (),
    ext_codes: Mapping[str, str] | None = None,
    stand_ins: Mapping[str, str] | None = None,
    blame: str | None = None,
) -> Any:
    """The value of `code`, as if it were the file `name`. Raises InputError.

    It may import what `trees` hold, tfgen's library, and `stand_ins`: texts by import name.
    A fault with no place in a file of the user's is reported in `blame`, by default `name`.
    """
    import subprocess

    request = {
        "name": name,
        "code": code,
        "roots": [str(tree.root) for tree in (*trees, Tree(LIBRARY.resolve()))],
        "search_path": [*map(str, search_path), str(LIBRARY)],
        "ext_codes": dict(ext_codes or {}),
        "stand_ins": dict(stand_ins or {}),
    }
    name = blame or name
    # -P keeps the repository that is being rendered off Python's import path.
    command = [sys.executable, "-P", str(Path(__file__).with_name("reference_engine.py"))]
    try:
        process = subprocess.run(
            command,
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=MAX_JSONNET_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _too_costly(name, f"ran for more than {MAX_JSONNET_SECONDS} s") from None
    if process.returncode != 0:
        raise _too_costly(name, f"needs more than {MAX_JSONNET_BYTES // 2**20} MiB")
    answer = json.loads(process.stdout)
    if "error" in answer:
        raise InputError([_finding(name, answer["error"], answer["outside"])])
    # The engine indents by three spaces a level.
    if "\n" + "   " * (MAX_NESTING + 1) in answer["output"]:
        raise InputError([too_deep(Location(name))])
    return loads(answer["output"])


def read_jsonnet(path: StrPath, root: StrPath | None = None) -> list[Document]:
    """The document that a jsonnet file evaluates to, or each one of a list."""
    source = read_source(path)
    value = evaluate_user_code(source.name, source.text, [Tree.around(Path(path).parent, root)])
    return [
        Document(each, lambda field, key: _guess_location(source, field), source=source)
        for each in (value if isinstance(value, list) else [value])
    ]


def _guess_location(source: Source, path: FieldPath) -> Location:
    """A computed value has no position, so look for its keys, one after the other."""
    offset = 0
    for step in path:
        key = re.compile(rf"""(?<![\w-])['"]?{re.escape(str(step))}['"]?\s*\+?:""")
        if isinstance(step, str) and (match := key.search(source.text, offset)):
            offset = match.start()
    return source.locate(offset, path)


def _too_costly(name: str, what: str) -> InputError:
    fix = "Look for a loop or a recursion that does not end."
    return InputError([LIMIT_EXCEEDED.at(Location(name), f"the jsonnet {what}", fix)])


def _finding(name: str, trace: str, went_outside: bool) -> Finding:
    """The error's message, at the innermost place that is the user's own."""
    message = _FRAME.sub("", trace.partition("\n")[0]).removeprefix("RUNTIME ERROR:").strip(": ")
    places = (
        Location(match[1], int(match[2]), int(match[3]))
        for match in _FRAME.finditer(trace)
        if Path(match[1]).is_file() and not Path(match[1]).is_relative_to(LIBRARY)
    )
    return (OUTSIDE_ROOT if went_outside else JSONNET_ERROR).at(
        next(places, Location(name)), message
    )
