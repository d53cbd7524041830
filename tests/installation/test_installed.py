"""A new user's first steps, outside the checkout, from each way of installing."""

from pathlib import Path

import pytest

from tests.hosts.kit import FLAGS, by_kind, job_file, loaded, write
from tests.support.jobs import trainer
from tests.support.programs import REPOSITORY, program


def gpus(output):
    return trainer(by_kind(loaded(output), "TFJob"))["resources"]["limits"]["nvidia.com/gpu"]


def test_the_package_is_the_installed_one(installed):
    file = installed("python", "-c", "import tfgen; print(tfgen.__file__)")
    assert Path(file).is_relative_to(installed.folder)


@pytest.mark.parametrize("template", ["job", "script"])
def test_a_template_generates_with_an_overlay(installed, template):
    installed("tfgen", "init", "my job", "--template", template)
    assert gpus(installed("tfgen", "generate", "my job/job.yaml", "--overlay", "gpu")) == 1


def test_a_jsonnet_job_file_imports_the_library(installed):
    code = f"local tf = import 'tfgen.libsonnet'; assert std.isFunction(tf.gpu); {job_file(gpu=2)}"
    Path("job.jsonnet").write_text(code)
    assert gpus(installed("tfgen", "generate", "job.jsonnet")) == 2


def test_kustomize_builds_its_template(installed):
    installed("tfgen", "init", "--template", "kustomize")
    output = installed("kustomize", "build", *FLAGS, "overlays/prod")
    [rendered] = Path("rendered/prod").glob("*_tfjob_*")
    assert [by_kind(loaded(output), "TFJob")] == loaded(rendered.read_text())


def test_kubectl_runs_the_legacy_plugin(installed):
    installed("tfgen", "install", "kustomize")
    write(Path("base"), {"job.yaml": job_file(annotations=None, gpu=2)}, generators=["job.yaml"])
    assert gpus(installed("kubectl", "kustomize", "--enable-alpha-plugins", "base")) == 2


@pytest.mark.parametrize(
    ("helm", "renderer"),
    [
        ("helm", ["--post-renderer=tfgen-post-render"]),
        ("helm3", ["--post-renderer=tfgen", "--post-renderer-args=post-render"]),
    ],
    ids=["helm4", "helm3"],
)
def test_helm_runs_the_plugin_and_the_post_renderer(installed, helm, renderer):
    installed("tfgen", "install", "helm", "--helm", program(helm))
    assert installed(helm, "tfgen", "--version").startswith("tfgen, version ")
    chart = "template", "mnist", REPOSITORY / "examples/helm"
    assert gpus(installed(helm, *chart, *renderer, "--post-renderer-args=--overlay=gpu")) == 1
