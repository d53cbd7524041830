"""examples/gitops, which `tfgen init --template kustomize` copies."""

import pytest

from tests.hosts.kit import FLAGS, OVERLAYS, loaded
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, commit, program, run, tfgen

EXAMPLE = REPOSITORY / "examples/gitops"
WORKFLOW = ".github/workflows/manifests.yaml"
each_environment = pytest.mark.parametrize("environment", ["dev", "prod"])


@pytest.fixture
def repository(tmp_path):
    tfgen("init", tmp_path / "my repository", "--template", "kustomize", check=True)
    return tmp_path / "my repository"


def run_workflow(repository, environment, **pull_request):
    """Its steps after the installation, until one fails."""
    program("kustomize")
    [workflow] = loaded((repository / WORKFLOW).read_text())
    steps = workflow["jobs"]["check"]["steps"]
    steps = [step for step in steps if "run" in step and "pip install" not in step["run"]]
    script = "\n".join(step["run"] for step in steps if pull_request or "if" not in step)
    shell = "bash", "-e", "-o", "pipefail", "-c"
    return run(*shell, script, cwd=repository, env={"ENVIRONMENT": environment, **pull_request})


@pytest.mark.golden
@each_environment
def test_the_rendered_folders_are_current(environment, golden):
    built = run("kustomize", "build", *FLAGS, EXAMPLE / "overlays" / environment, check=True).stdout
    check = () if golden.update else ("--check",)
    result = tfgen("generate", "-", "-o", EXAMPLE / "rendered" / environment, *check, stdin=built)
    assert (result.returncode, result.stdout) == (0, "")
    assert golden.update or result.stderr == ""  # an update names the files that it removes


@pytest.mark.golden
def test_the_components_are_the_shipped_ones(golden):
    for name in ("gpu", "references"):
        for file in (OVERLAYS / name).iterdir():
            golden.check(EXAMPLE / "components" / name / file.name, file.read_text())


@each_environment
def test_the_server_admits_what_flux_builds(environment, cluster):
    definition = REPOSITORY / "integrations/flux/training.yaml"
    options = "--path", EXAMPLE / "rendered" / environment, "--kustomization-file", definition
    built = run("flux", "build", "kustomization", "training", *options, "--dry-run", check=True)
    objects = loaded(built.stdout)
    assert {each["kind"] for each in objects} == {"ConfigMap", "PersistentVolumeClaim", "TFJob"}
    assert refusals(cluster, objects) == []


@each_environment
def test_the_workflow_passes_a_new_repository_and_fails_a_stale_one(repository, environment):
    assert run_workflow(repository, environment).returncode == 0
    job = repository / "base/jobs/mnist.yaml"
    job.write_text(job.read_text().replace("memory: 8Gi", "memory: 9Gi"))
    result = run_workflow(repository, environment)
    assert result.returncode == 1
    assert "out of date" in result.stderr


def test_the_workflow_annotates_the_job_file(repository):
    job = repository / "base/jobs/mnist.yaml"
    job.write_text(job.read_text().replace("memory: 8Gi", "memory: 8GB"))
    result = run_workflow(repository, "prod")
    assert result.returncode == 1
    assert result.stdout.startswith("::error file=base/jobs/mnist.yaml,line=10,")


@pytest.mark.parametrize(
    ("old", "new", "status", "row"),
    [
        ("epochs: 10", "epochs: 20", 0, "**retrain** | `TFJob ml-prod/mnist` | `args.epochs 10 ->"),
        (
            "size: 100Gi",
            "size: 50Gi",
            1,
            "**refused** | `PersistentVolumeClaim ml-prod/mnist-data`",
        ),
    ],
)
def test_the_workflow_says_what_a_pull_request_will_do(repository, old, new, status, row):
    commit(repository)
    job, summary = repository / "base/jobs/mnist.yaml", repository.parent / "summary.md"
    job.write_text(job.read_text().replace(old, new))
    built = run("kustomize", "build", *FLAGS, repository / "overlays/prod", check=True).stdout
    tfgen("generate", "-", "-o", repository / "rendered/prod", stdin=built, check=True)
    result = run_workflow(repository, "prod", BASE="HEAD", GITHUB_STEP_SUMMARY=summary)
    [line] = summary.read_text().splitlines()[2:]
    assert (result.returncode, line[2:].startswith(row)) == (status, True), line


def test_the_workflow_is_valid(repository):
    result = run("actionlint", WORKFLOW, cwd=repository)
    assert (result.returncode, result.stdout) == (0, "")


def test_a_changed_setting_trains_again(repository):
    def job_names():
        built = run("kustomize", "build", *FLAGS, repository / "overlays/prod", check=True).stdout
        return [each["metadata"]["name"] for each in loaded(built) if each["kind"] == "TFJob"]

    [before] = job_names()
    file = repository / "overlays/prod/kustomization.yaml"
    file.write_text(file.read_text().replace("LOG_LEVEL=info", "LOG_LEVEL=error"))
    [after] = job_names()
    assert before != after


def test_kustomize_skips_a_generator_without_the_flag_as_the_docs_warn():
    result = run("kustomize", "build", "--enable-alpha-plugins", EXAMPLE / "base")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
