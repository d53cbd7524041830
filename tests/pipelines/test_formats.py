"""Every format, through the real linter, compilers and formatter."""

import shutil
from pathlib import Path

import pytest
import yaml

from tests.pipelines import samples
from tests.pipelines.samples import EXAMPLES, MNIST, SWEEP, compiled, job_file, written
from tests.support.programs import REPOSITORY, run, tfgen
from tfgen.api.generate import generate
from tfgen.api.pipeline import pipeline
from tfgen.checks import check
from tfgen.documents import read
from tfgen.workloads.kinds import KINDS

GOLDEN = Path(__file__).parent / "golden"
RANKED_BY_LOSS = {"settings": ["sweep={args.steps: [5, 50]}"], "minimize": "loss"}
CASES = {
    "mnist": lambda folder: (MNIST, {}),
    "sweep": lambda folder: (SWEEP, {"maximize": "accuracy"}),
    "after": lambda folder: (EXAMPLES / "tune-and-export.yaml", {"maximize": "accuracy"}),
    "pytorch": lambda folder: (EXAMPLES.parent / "pytorch/job.yaml", RANKED_BY_LOSS),
    "jax": lambda folder: (EXAMPLES.parent / "jax/job.yaml", RANKED_BY_LOSS | {"api": "trainjob"}),
    "text": lambda folder: (
        job_file(folder, args=samples.AWKWARD_TEXT, outputs=["a_b", "class"]),
        {},
    ),
    "trainjob": lambda folder: (
        written(folder, samples.RUNTIME, samples.TRAIN_JOB),
        {"timeout": "1h"},
    ),
    "any": lambda folder: (written(folder, samples.SETTINGS, samples.POD), samples.POD_OPTIONS),
    "claim": lambda folder: (written(folder, samples.CLAIM), {"success": "status.phase==Bound"}),
}


def assert_sound(*paths):
    run("argo", "lint", "--offline", *paths, check=True)
    for path in paths:
        assert check(read(path)).findings == []


def test_argo_accepts_every_workflow(tmp_path):
    for name, case in CASES.items():
        file, options = case(tmp_path)
        paths = [tmp_path / f"{name}-{format}.yaml" for format in ("argo", "argo-template")]
        for path in paths:
            text = pipeline(file, path.stem.removeprefix(f"{name}-"), **options).text
            path.write_text(text, encoding="utf-8")
        assert_sound(*paths)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_python_is_formatted_and_compiles_with_caching_off(tmp_path, case, version):
    file, options = case(tmp_path)
    spec = compiled(version, tmp_path, pipeline(file, f"kfp-v{version}", **options).text)
    for width in (88, 100):
        run("ruff", "format", "--diff", f"--line-length={width}", tmp_path / "step.py", check=True)
    run("ruff", "check", "--isolated", "--select=F", tmp_path / "step.py", check=True)
    if version == 1:
        assert_sound(tmp_path / "step.yaml")
        defaults = read(tmp_path / "step.yaml")[0].data["spec"]["arguments"]["parameters"]
        assert all(isinstance(each["value"], str) for each in defaults)
        leaves = [each for each in spec["spec"]["templates"] if "dag" not in each]
        label = "pipelines.kubeflow.org/enable_caching"
        assert {each["metadata"]["labels"][label] for each in leaves} == {"false"}
    else:
        assert "enableCache" not in str(spec)


@pytest.mark.parametrize("version", [1, 2])
def test_the_example_pipelines_compile(tmp_path, version):
    (tmp_path / "mnist_step.py").write_text(pipeline(MNIST, f"kfp-v{version}").text)
    example = shutil.copy(EXAMPLES / f"deploy_if_accurate_v{version}.py", tmp_path)
    run(f"python-kfp{version}", example, cwd=tmp_path, check=True)
    output = tmp_path / f"deploy-if-accurate-v{version}.yaml"
    assert "> 0.8" in output.read_text()
    if version == 1:
        assert_sound(output)


def test_the_example_workflow_fits_the_template(tmp_path):
    (tmp_path / "mnist.yaml").write_text(pipeline(MNIST, "argo-template").text)
    assert_sound(tmp_path / "mnist.yaml", EXAMPLES / "deploy-if-accurate.yaml")


def without_name_and_label(value):
    if isinstance(value, list):
        return list(map(without_name_and_label, value))
    if not isinstance(value, dict):
        return value
    kept = {key: without_name_and_label(item) for key, item in value.items()}
    kept.pop("workflows.argoproj.io/workflow", None)
    kept.pop("tfgen.dev/pipeline-run", None)
    kept.pop("tfgen.dev/hash", None)  # records the end of a name
    if kept.get("kind") in KINDS:
        del kept["metadata"]["name"]
    return {key: item for key, item in kept.items() if item != {}}


JOB_FILES = [
    path
    for path in sorted((REPOSITORY / "examples").rglob("*.yaml"))
    if "\nkind: TFJobGenerator" in (text := path.read_text())
    and "\nspec:" in text
    and "\n  sweep:" not in text
    and "\n  after:" not in text
    and "helm" not in path.parts
]


@pytest.mark.parametrize("path", JOB_FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_embedded_objects_are_those_of_generate(path, tmp_path):
    (output := tmp_path / "workflow.yaml").write_text(pipeline(path).text)
    spec = yaml.safe_load(output.read_text())["spec"]
    embedded = []
    for text in (each["resource"]["manifest"] for each in spec["templates"] if "resource" in each):
        for each in spec.get("arguments", {}).get("parameters", []):
            text = text.replace(f"{{{{inputs.parameters.{each['name']}}}}}", each["value"])
        embedded.append(without_name_and_label(yaml.safe_load(text)))
    expected = without_name_and_label(generate(path).objects)
    assert len(embedded) == len(expected)
    assert all(each in embedded for each in expected)
    assert_sound(output)


@pytest.mark.golden
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("argo.yaml", []),
        ("argo-template.yaml", ["--format=argo-template", "--set=metadata.namespace=ml"]),
        ("kfp-v1.py.txt", ["--format=kfp-v1"]),
        ("rbac.yaml", ["--rbac", "--service-account=steps"]),
    ],
)
def test_the_command(golden, name, arguments):
    done = tfgen("pipeline", MNIST, *arguments, check=True)
    assert done.stderr == ""
    golden.check(GOLDEN / name, done.stdout)
