"""Faults in shipped Python that can be found without running it.

Only what the job starts is read: the entrypoint, scripts in commands, and what they import.
"""

import ast
import base64
import posixpath
import symtable
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tfgen.documents import Object, StrPath, Tree, dig
from tfgen.findings import Finding, Location
from tfgen.jobfile.layers import Stack
from tfgen.jobfile.rules import CODE_SYNTAX, MISSING_FUNCTION, MODULE_NOT_SHIPPED
from tfgen.phrases import did_you_mean, quoted
from tfgen.workloads.steps import STEP_LABELS


class _Import(NamedTuple):
    # `from a import b` gives both `a` and `a/b`, since `b` may be a module.
    path: str
    # The number of leading dots.
    level: int
    line: int
    is_optional: bool


class _Module(NamedTuple):
    imports: list[_Import]
    # What it defines; None if that is known only once it runs.
    names: list[str] | None
    error: SyntaxError | None = None


def python_faults(spec: Object, stack: Stack, root: StrPath | None) -> Iterator[Finding]:
    """For a spec whose `code.files` have been read."""
    files = spec["code"]["files"]
    folder = stack.layer_of(("spec", "code", "files")).document.folder
    tree = Tree.around(folder, root)
    top = posixpath.normpath(spec["code"].get("path", "."))
    module, _, function = spec["code"].get("entrypoint", "").partition(":")
    pending = [(path, top) for path in _shipped(_module_path(module), [top], files)[:1]]
    for path, _ in pending:
        names = _read(**files[path]).names
        if names is not None and function not in names:
            message = f"{quoted(path)} has no function {quoted(function)}"
            place = stack.locate(("spec", "code", "entrypoint"))
            yield MISSING_FUNCTION.at(place, message + did_you_mean(function, names))
    pending += _started(spec, top, files)
    seen = set()
    while pending:
        # Python imports from the folder of the script that it started, and from PYTHONPATH.
        path, home = pending.pop()
        if path in seen:
            continue
        seen.add(path)
        imports, _, error = _read(**files[path])
        if error:
            line = (error.text or "").rstrip()
            place = Location(str(folder / path), error.lineno or 1, error.offset or 1, (), line)
            yield CODE_SYNTAX.at(place, f"Python cannot read this file: {error.msg}")
        for each in imports:
            package = posixpath.join(path, *[".."] * each.level)
            starts = [package] if each.level else [home, top]
            if found := _shipped(each.path, starts, files):
                pending.append((found[0], home))
            elif not each.is_optional and (local := _on_disk(each.path, starts, folder, tree)):
                message = f"{quoted(local)} is imported here, but is not shipped"
                yield MODULE_NOT_SHIPPED.at(Location(str(folder / path), each.line), message)


def _module_path(module: str) -> str:
    return module.replace(".", "/")


def _candidates(module_path: str, starts: list[str]) -> list[str]:
    return [
        posixpath.normpath(posixpath.join(start, module_path + ending))
        for start in starts
        for ending in ("/__init__.py", ".py")
        if module_path
    ]


def _shipped(module_path: str, starts: list[str], files: Object) -> list[str]:
    return [path for path in _candidates(module_path, starts) if path in files]


def _on_disk(module_path: str, starts: list[str], folder: Path, tree: Tree) -> str | None:
    for path in _candidates(module_path, starts):
        if posixpath.isfile(folder / path) and tree.holds(folder / path):
            return path
    return None


def _started(spec: Object, top: str, files: Object) -> Iterator[tuple[str, str]]:
    """The shipped files that a command names, each with the folder that it imports from."""
    steps = [step for field in STEP_LABELS for step in spec.get(field) or []]
    for scope in (spec, *(spec.get("roles") or {}).values(), *steps):
        lists = [dig(scope, field) for field in ("command", "args")]
        words = " ".join(word for each in lists if isinstance(each, list) for word in each).split()
        for previous, word in pairwise(["", *words]):
            path = posixpath.normpath(posixpath.join(top, word)).removeprefix("/tfgen/code/")
            if previous == "-m":
                yield from ((each, top) for each in _shipped(_module_path(word), [top], files))
            elif path.endswith(".py") and path in files:
                yield path, posixpath.dirname(path)


# The jobs of a sweep ship the same files.
@lru_cache(maxsize=1024)
def _read(text: str = "", **file: str) -> _Module:
    """Takes the fields of a shipped file."""
    source = base64.b64decode(file["base64"]) if "base64" in file else text.encode()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            compile(tree, "", "exec", dont_inherit=True)  # finds more, such as a stray `return`
            symbols = symtable.symtable(ast.unparse(tree), "", "exec").get_symbols()
    except SyntaxError as error:
        return _Module([], None, error)
    except (ValueError, RecursionError, MemoryError):  # beyond this Python's parser
        return _Module([], None)
    imports = _imports(tree)
    defined = [each.get_name() for each in symbols if each.is_local() or each.is_declared_global()]
    used = {each.get_name() for each in symbols}
    is_open = used & {"__getattr__", "globals", "exec"} or any("*" in i.path for i in imports)
    return _Module(imports, None if is_open else defined)


def _imports(tree: ast.Module) -> list[_Import]:
    guards = (
        node
        for node in ast.walk(tree)
        if (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test))
        or (isinstance(node, ast.Try) and "ImportError" in _caught(node))
    )
    optional = {inner for guard in guards for inner in ast.walk(guard)}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None), getattr(node, "level", 0)
            for alias in node.names:
                parts = ".".join(filter(None, [package, alias.name])).split(".")
                paths = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
                found += [_Import(path, level, node.lineno, node in optional) for path in paths]
    return found


def _caught(node: ast.Try) -> str:
    types = " ".join(ast.dump(each.type) for each in node.handlers if each.type)
    return types.replace("ModuleNotFoundError", "ImportError")
