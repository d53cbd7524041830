import ast
import graphlib
import re
from importlib.util import resolve_name

import pytest

import tfgen
from tests.support.programs import REPOSITORY

# A package may import only those before it.
ORDER = [
    *("version", "bundled", "progress", "parallel", "phrases", "findings", "spelling", "limits"),
    *("library_functions", "tpu"),
    *("workloads", "cluster", "runtime", "documents", "jobfile", "render", "checks", "config"),
    *("conversion", "migrate", "fixing", "importer", "patch", "build", "pipelines", "local"),
    *("changes", "api", "hosts", "cli", "__main__", "launcher"),
]
MODULES = {
    ".".join(file.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): file
    for file in REPOSITORY.glob("tfgen/**/*.py")
    if "templates" not in file.parts
}
# These import by a computed name: the public API, the commands, all rules, and the user's code.
LOADERS = {"tfgen", "tfgen.cli", "tfgen.checks.catalogue", "tfgen.runtime.bootstrap"}
IMPORTERS = "import_module", "__import__"
COMPUTED = "a computed name"


def imports_in(source, package):
    """Every module that the source imports, even inside a function or through `import_module`."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            named = {f"{module}.{alias.name}" for alias in node.names}
            found |= {each if each in MODULES else module for each in named}
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(IMPORTERS):
            name = node.args[0]
            is_literal = isinstance(name, ast.Constant)
            found.add(resolve_name(name.value, package) if is_literal else COMPUTED)
    return found


IMPORTS = {
    name: imports_in(file.read_text("utf-8"), ".".join(file.parent.relative_to(REPOSITORY).parts))
    for name, file in MODULES.items()
}
GRAPH = {name: IMPORTS[name] & MODULES.keys() for name in MODULES if name != "tfgen"}


@pytest.mark.parametrize(
    "source",
    [
        "def late():\n    from tfgen import cli",
        "from ..cli import main",
        "import_module('tfgen.cli')",
        "importlib.import_module('..cli', __package__)",
        "__import__('tfgen.cli')",
    ],
)
def test_a_hidden_import_is_seen(source):
    assert imports_in(source, "tfgen.checks") == {"tfgen.cli"}


def test_only_the_loaders_import_by_a_computed_name():
    assert {name for name, imports in IMPORTS.items() if COMPUTED in imports} == LOADERS


def test_the_architecture_page_lists_the_packages_in_their_order():
    page = (REPOSITORY / "docs/architecture.md").read_text("utf-8")
    packages = [name for name in ORDER if (REPOSITORY / "tfgen" / name).is_dir()]
    packages.remove("launcher")  # only the first release's import paths
    assert re.findall(r"^\| `(\w+)/` \|", page, re.MULTILINE) == packages


def test_packages_import_one_way():
    def rank(module):
        return ORDER.index(module.split(".")[1])

    assert [(a, b) for a, imports in GRAPH.items() for b in imports if rank(b) > rank(a)] == []


def test_no_modules_import_each_other():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == GRAPH.keys()


def test_the_public_api_is_what_was_promised():
    functions = [
        "generate",
        "import_job",
        "migrate_files",
        "pipeline",
        "run",
        "submit",
        "validate",
        "wait",
    ]
    results = ["ImportedJob", "JobResult", "Manifests", "MigratedFile", "Outcome", "Pipeline"]
    faults = ["Finding", "InputError", "JobFailedError", "Report", "TfgenError"]
    functions += ["cluster_snapshot", "delete", "list_jobs", "logs", "results", "status"]
    functions += ["diff"]
    results += ["Change", "Deletion", "Diff", "JobStatus"]
    assert set(tfgen.__all__) == {"__version__", *functions, *results, *faults}
    assert all(getattr(tfgen, name).__doc__ for name in tfgen.__all__)
