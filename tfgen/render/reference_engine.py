"""Evaluates jsonnet that users wrote, as a process of its own so that it can be bounded.

Reads a request on stdin, and writes {"output"} or {"error", "outside"} to stdout.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

import _jsonnet

from tfgen.documents import Object, Tree
from tfgen.limits import MAX_INPUT_BYTES, MAX_JSONNET_BYTES

# The library's chain of mixins needs more than the default of 500.
_MAX_STACK = 2000


class _Importer:
    def __init__(self, request: Object) -> None:
        self._trees = [Tree(Path(root)) for root in request["roots"]]
        self._search_path = request["search_path"]
        self._stand_ins = request["stand_ins"]
        self.went_outside = False

    def __call__(self, folder: str, name: str) -> tuple[str, bytes]:
        if name in self._stand_ins:
            return name, self._stand_ins[name].encode()
        for start in (folder, *self._search_path):
            path = Path(os.path.normpath(Path(start, name)))
            if not any(tree.holds(path) for tree in self._trees):
                self.went_outside = True
                raise RuntimeError("it is outside the tree that this file may read")
            if path.is_file():
                content = path.read_bytes()
                return str(path), content.decode(json.detect_encoding(content)).encode()
        raise RuntimeError("there is no such file")


def _answer(request: Object) -> Object:
    importer = _Importer(request)
    try:
        output = _jsonnet.evaluate_snippet(
            request["name"],
            request["code"],
            max_stack=_MAX_STACK,
            ext_codes=request["ext_codes"],
            import_callback=importer,
        )
    except (RuntimeError, ValueError) as error:
        return {"error": str(error), "outside": importer.went_outside}
    if len(output) > MAX_INPUT_BYTES:
        return {"error": "the result is too large", "outside": False}
    return {"output": output}


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is set already
            resource.setrlimit(resource.RLIMIT_AS, (MAX_JSONNET_BYTES, MAX_JSONNET_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


if __name__ == "__main__":
    _limit_memory()
    json.dump(_answer(json.load(sys.stdin)), sys.stdout)
