import ast
import sys
import textwrap

from tests.cluster.stage import tfjob
from tfgen.cluster import stop
from tfgen.cluster.embedding import source


def test_the_source_needs_only_the_client_and_python_3_10():
    nodes = list(ast.walk(ast.parse(source(), feature_version=(3, 10))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    packages = {module.partition(".")[0] for module in modules}
    assert packages - sys.stdlib_module_names == {"kubernetes", "urllib3"}


def test_no_two_modules_define_one_name():
    body = ast.parse(source()).body
    names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    names += [node.targets[0].id for node in body if isinstance(node, ast.Assign)]
    assert len(names) == len(set(names))


def test_the_source_has_nothing_that_a_pipeline_or_the_kubelet_would_replace():
    assert [mark for mark in ("{{", "$(", "$$") if mark in source()] == []


def test_only_what_is_asked_for_is_embedded():
    assert "def launch(" not in source("stop")
    assert stop.__doc__ not in source("stop")


def test_the_source_runs_as_the_body_of_a_function(stage):
    body = source("launch") + "return launch(objects, run_id='7', report=report).outputs\n"
    scope = {"__name__": "__main__"}
    exec("def component(objects, report):\n" + textwrap.indent(body, "    "), scope)
    run = stage.start(scope["component"], [tfjob(outputs="loss")])
    stage.succeed(tfjob("mnist-7"), '{"loss": 0.25}')
    assert run.result(40) == {"loss": 0.25}
