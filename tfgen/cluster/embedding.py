"""The launcher as one text, for a pipeline component that cannot import tfgen."""

import ast
from collections import defaultdict
from pathlib import Path

# Each after those that it imports.
MODULES = (
    "workloads/objects",
    "workloads/kinds",
    "workloads/naming",
    "cluster/credentials",
    "cluster/client",
    "cluster/pods",
    "cluster/results",
    "cluster/placing",
    "cluster/watching",
    "cluster/run",
)


def source() -> str:
    """Valid as a module, or indented into a function. It defines `launch` and its companions."""
    modules: set[str] = set()
    names: dict[str, set[str]] = defaultdict(set)
    bodies = []
    for module in MODULES:
        text = (Path(__file__).parents[1] / f"{module}.py").read_text(encoding="utf-8")
        imports = [n for n in ast.parse(text).body if isinstance(n, ast.Import | ast.ImportFrom)]
        for node in imports:
            imported = {alias.name for alias in node.names}
            if isinstance(node, ast.Import):
                modules |= imported
            elif node.module and not node.module.startswith("tfgen."):
                names[node.module] |= imported
        bodies.append("\n".join(text.split("\n")[imports[-1].end_lineno :]).strip())
    header = [f"import {module}" for module in sorted(modules)]
    header += [f"from {each} import {', '.join(sorted(names[each]))}" for each in sorted(names)]
    return "\n".join(header) + "\n\n" + "\n\n\n".join(bodies) + "\n"
