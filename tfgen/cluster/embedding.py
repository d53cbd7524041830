"""The launcher as one text, for a pipeline component that cannot import tfgen."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LAUNCHER = "tfgen.cluster.launcher"


class _Definition(NamedTuple):
    name: str
    uses: set[str]
    text: str


def source(*names: str, module: str = LAUNCHER) -> str:
    """What the named functions need, without comments; by default, all that the module imports.

    It is valid as a module, or indented into a function.
    """
    imports: dict[str, str] = {}
    definitions = list(_read(module, set(), imports))
    needed = set(names or (each.name for each in definitions))
    while more := {u for each in definitions if each.name in needed for u in each.uses} - needed:
        needed |= more
    by_module = defaultdict(list)
    for name in sorted(needed & imports.keys()):
        by_module[imports[name]].append(name)
    header = [f"import {name}" for name in by_module.pop("", [])]
    header += [f"from {each} import {', '.join(by_module[each])}" for each in sorted(by_module)]
    bodies = [each.text for each in definitions if each.name in needed]
    return "\n".join([*header, "", *bodies])


def _read(module: str, seen: set[str], imports: dict[str, str]) -> Iterator[_Definition]:
    """The module's definitions, after those of the modules of tfgen that it imports."""
    seen.add(module)
    file = Path(__file__).parents[2] / f"{module.replace('.', '/')}.py"
    text = file.read_text(encoding="utf-8")
    lines = text.split("\n")
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import):
            imports |= {alias.name: "" for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and node.module not in seen:
            if node.module.startswith("tfgen."):
                yield from _read(node.module, seen, imports)
            else:
                imports |= {alias.name: node.module for alias in node.names}
        elif name := _defined_name(node):
            uses = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            yield _Definition(name, uses, _code_of(node, lines))


def _defined_name(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0])
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.target)
    return node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else None


def _code_of(node: ast.stmt, lines: list[str]) -> str:
    """Cut from the text, since `ast.unparse` writes differently in each version of Python."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    kept = {number: lines[number - 1] for number in range(first, (node.end_lineno or 0) + 1)}
    for each in ast.walk(node):
        if isinstance(each, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(each):
            docstring = each.body[0]
            for number in range(docstring.lineno, (docstring.end_lineno or 0) + 1):
                kept[number] = ""
            if len(each.body) == 1:
                kept[docstring.lineno] = " " * docstring.col_offset + "pass"
    return "".join(f"{line}\n" for line in kept.values() if line.strip()[:1] not in ("", "#"))
