import ast
import graphlib

import tfgen
from tests.support.programs import REPOSITORY

# A package may import only those before it.
ORDER = [
    *("version", "bundled", "progress", "parallel", "phrases", "findings", "spelling", "limits"),
    *("library_functions", "tpu"),
    *("workloads", "cluster", "runtime", "documents", "jobfile", "render", "checks", "config"),
    *("conversion", "migrate", "fixing", "importer", "patch", "build", "pipelines", "local"),
    *("changes", "api", "hosts", "cli", "__main__"),
]
MODULES = {
    ".".join(file.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): file
    for file in REPOSITORY.glob("tfgen/**/*.py")
    if "templates" not in file.parts
}


def imported_by(name):
    found = set()
    for node in ast.walk(ast.parse(MODULES[name].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            named = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {each if each in MODULES else node.module for each in named}
    return found & MODULES.keys()


GRAPH = {name: imported_by(name) for name in MODULES if name != "tfgen"}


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
