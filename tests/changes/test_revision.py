"""`tfgen diff --base`, in a real git repository."""

import pytest

import tfgen
from tests.support.jobs import job_text, overlay_text
from tests.support.programs import commit, run
from tests.support.programs import tfgen as command

JOB = job_text("run: {naming: hash}\ncode: {files: [../train.py]}\ncommand: [python, train.py]")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    folder = tmp_path / "my repository"
    (folder / "jobs").mkdir(parents=True)
    (folder / "jobs/mnist.yaml").write_text(JOB)
    (folder / "train.py").write_text("print(1)\n")
    (folder / "mkdocs.yml").write_text("site_name: Jobs\n")
    (folder / ".gitattributes").write_text("train.py export-ignore\n")
    commit(folder)
    monkeypatch.chdir(folder)
    return folder


def actions(*paths, **options):
    changes = tfgen.diff(*paths, base="HEAD", **options).changes
    return [f"{each.action} {each.name}" for each in changes]


def test_the_files_that_a_job_reads_are_taken_from_the_revision_too(repository, monkeypatch):
    assert actions(".") == []
    (repository / "train.py").write_text("print(2)\n")
    monkeypatch.chdir(repository / "jobs")
    assert actions("mnist.yaml") == ["update mnist-code", "retrain mnist"]
    assert run("git", "status", "--short").stdout == " M ../train.py\n"


def test_files_may_be_new_moved_or_deleted(repository):
    (repository / "jobs/mnist.yaml").rename(repository / "jobs/moved.yaml")
    assert actions("jobs") == []
    assert actions("jobs/moved.yaml") == ["create mnist-code", "create mnist"]
    assert actions("jobs/mnist.yaml") == ["delete mnist-code", "delete mnist"]


def test_an_overlay_is_taken_as_it_was(repository):
    options = {"overlays": ["gpu", "prod.yaml"]}
    (repository / "prod.yaml").write_text(overlay_text("args: {epochs: 1}"))
    assert actions("jobs", **options) == ["retrain mnist"]
    commit(repository)
    (repository / "prod.yaml").write_text(overlay_text("args: {epochs: 2}"))
    assert "args.epochs 1 -> 2" in tfgen.diff("jobs", base="HEAD", **options).to_text()


@pytest.mark.parametrize("fault", ["gpu: many", "gpu: a: b"])
def test_a_fault_in_the_revision_is_a_warning_so_that_a_change_can_repair_it(repository, fault):
    (repository / "jobs/mnist.yaml").write_text(f"{JOB}  {fault}\n")
    commit(repository)
    (repository / "jobs/mnist.yaml").write_text(JOB)
    result = tfgen.diff("jobs", base="HEAD")
    assert [each.action for each in result.changes] == ["create", "create"]
    last = result.findings[-1]
    assert (last.file, last.line, last.severity) == ("HEAD:jobs/mnist.yaml", 9, "warning")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--base=main~9", "jobs"], "there is no revision `main~9`"),
        (["--base=--all", "jobs"], "there is no revision `--all`"),
        (["--base=HEAD", "jbos"], "there is no jbos, now or in HEAD"),
        (["--base=HEAD", "-"], "name files or folders"),
        (["--base=HEAD", "jobs", "../outside"], "outside the repository"),
        (["--base=HEAD", "../outside"], "not a git repository"),
    ],
)
def test_what_cannot_be_compared_is_named(repository, arguments, message):
    result = command("diff", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
