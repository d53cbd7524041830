"""What a folder stands for, and what the pre-commit hook makes of a commit's files."""

import errno
import os
import shutil

import pytest

import tfgen
from tests.config.repository import BAD_NAME, JOB_FILE, OLD_JOB, OTHER_TOOLS, RESTRICTED
from tests.support.programs import REPOSITORY, SEARCH_PATH, run

LEFT_OUT = ("node_modules/a/job.yaml", "src/vendor/job.yaml", "src/out/job.yaml", "src/a.gen.yaml")
RULES = {
    ".gitignore": "node_modules/\n*.gen.yaml\n",
    "src/.gitignore": "/out\n",
    ".tfgen.yaml": "exclude: [vendor]",
    "src/vendor/.tfgen.yaml": "not: [read",
}
BROKEN_JOBS = {
    "indentation": JOB_FILE.replace("  image", "     image"),
    "template": BAD_NAME.replace("my_job", "{{ name }}"),
    "cut-short": "apiVersion: tfgen.dev/v1\n",
    "latin-1": f"# José\n{JOB_FILE}".encode("latin-1"),
    "utf-16": BAD_NAME.encode("utf-16"),
    "no-header": "spec: {tfReplicaSpecs: {}}\n",
    "claim": "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: [\n",
}


@pytest.mark.parametrize("folder", [".", "src"])
def test_every_walk_obeys_gitignore_and_exclude(repo, folder):
    repo.write(RULES | OTHER_TOOLS | dict.fromkeys((*LEFT_OUT, "src/old.yaml"), OLD_JOB))
    assert repo.findings(folder) == [("src/old.yaml", "old-api-version", "error")]
    assert [each.name for each in tfgen.migrate_files(folder, write=True)] == ["src/old.yaml"]
    assert all((repo.folder / each).read_text() == OLD_JOB for each in LEFT_OUT)
    assert [each["kind"] for each in tfgen.generate(folder).objects] == ["TFJob"]
    assert repo.tfgen("generate", folder, "-o", "../rendered").exit_code == 0
    assert tfgen.validate(folder).not_checked["excluded"] == 1


def test_what_is_named_outright_is_read(repo):
    repo.write(RULES | dict.fromkeys(LEFT_OUT, OLD_JOB))
    assert len(repo.findings("node_modules", "src/a.gen.yaml")) == 2


def test_other_tools_files_are_counted_and_fail_only_if_named(repo):
    repo.write(OTHER_TOOLS | {"web.yaml": "apiVersion: v1\nkind: Service\n{% if a %}\n"})
    assert tfgen.validate(".") == ([], 0, {"not Kubernetes": 8, "template": 1})
    assert tfgen.validate(*OTHER_TOOLS, "web.yaml", "deleted.yaml", changed=True).findings == []
    assert tfgen.validate("conf.yaml").errors


@pytest.mark.parametrize("case", BROKEN_JOBS)
def test_a_broken_job_still_fails(repo, case):
    repo.write({"job.yaml": BROKEN_JOBS[case]})
    assert tfgen.validate(".").errors
    assert tfgen.validate("job.yaml", changed=True).errors


def test_a_changed_overlay_is_judged_by_the_jobs_beside_it(repo):
    overlay = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: o}\n"
    repo.write({"job.yaml": JOB_FILE, "overlay.yaml": overlay + "spec: {command: [python a.py]}"})
    assert repo.findings("overlay.yaml", changed=True) == [
        ("overlay.yaml", "command-not-split", "error")
    ]


def test_the_real_pre_commit_runs_the_hook(repo, tmp_path):
    def git(*words, cwd=repo.folder):
        author = "-c", "user.name=a", "-c", "user.email=a@example.com"
        return run("git", *author, *words, cwd=cwd, check=True).stdout.strip()

    def hook(files):
        repo.write(files)
        git("add", *files)
        environment = {"PRE_COMMIT_HOME": tmp_path / "cache", "PATH": SEARCH_PATH}
        return run("pre-commit", "run", env=environment)

    (hooks := tmp_path / "hooks").mkdir()
    shutil.copy(REPOSITORY / ".pre-commit-hooks.yaml", hooks)
    # With `system`, pre-commit runs the tfgen under test and installs no other.
    hook_entry = "{id: tfgen-validate, language: system}"
    config = "repos: [{{repo: '{}', rev: '{}', hooks: [{}]}}]"
    for folder in (hooks, repo.folder):
        git("init", "-q", cwd=folder)
        git("add", ".", cwd=folder)
        git("commit", "-qm", "a", "--allow-empty", cwd=folder)
        if folder == hooks:
            text = config.format(hooks, git("rev-parse", "HEAD", cwd=hooks), hook_entry)
            repo.write({".pre-commit-config.yaml": text, ".tfgen.yaml": "exclude: [vendor]"})
            repo.write({"jobs/namespace.yaml": RESTRICTED, "jobs/old.yaml": OLD_JOB})

    harmless = {"vendor/a.yaml": OLD_JOB, "chart/templates/job.yaml": BROKEN_JOBS["template"]}
    passed = hook(OTHER_TOOLS | harmless | {"jobs/a.yaml": JOB_FILE + "  security: restricted\n"})
    assert (passed.returncode, "Passed" in passed.stdout) == (0, True), passed.stdout
    failed = hook({"jobs/a.yaml": JOB_FILE, "templates/b.YML": BAD_NAME})
    assert failed.returncode == 1
    assert "[pod-security]" in failed.stdout
    assert "templates/b.YML:4:9: error" in failed.stdout
    assert "old.yaml" not in failed.stdout


@pytest.mark.parametrize("command", ["validate", "generate", "migrate", "pipeline", "import"])
def test_a_path_through_a_link_to_itself_is_named(repo, command):
    (repo.folder / "loop").symlink_to("loop")
    result = repo.tfgen(command, "loop/job.yaml")
    assert result.exit_code != 0
    assert "loop/job.yaml" in result.output


def test_a_folder_that_cannot_be_read_fails_the_walk_until_it_is_excluded(repo, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions do not stop root, which CI may be
        if str(path).endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path)

    repo.write({"job.yaml": JOB_FILE, "closed/job.yaml": JOB_FILE})
    monkeypatch.setattr(os, "scandir", scandir)
    assert repo.findings() == [("closed", "unreadable-file", "error")]
    repo.write({".tfgen.yaml": "exclude: [closed]"})
    assert repo.findings() == []


def test_a_secret_that_flux_will_decrypt_is_counted_and_not_checked(repo):
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: 'ENC[AES256_GCM]'}"
    repo.write({"secret.yaml": secret + ", sops: {mac: 'ENC[AES256_GCM]'}}"})
    assert tuple(tfgen.validate(".")) == ([], 0, {"encrypted with SOPS": 1})


@pytest.mark.parametrize("command", [("generate", ".", "-o", "out"), ("migrate", ".", "--write")])
def test_a_walk_that_writes_follows_no_link_out_of_the_repository(repo, command):
    repo.write({"../outside.yaml": OLD_JOB})
    (repo.folder / "job.yaml").symlink_to("../outside.yaml")
    result = repo.tfgen(*command)
    assert result.exit_code == 1 and "[outside-root]" in result.stderr
    assert (repo.folder / "../outside.yaml").read_text() == OLD_JOB


def test_outside_git_a_named_folders_config_holds_when_writing_a_folder(repo):
    files = {".tfgen.yaml": "policy: {requireLabels: [team]}", "deep/job.yaml": JOB_FILE}
    repo.write({f"../plain/{name}": text for name, text in files.items()})
    assert "[policy-label]" in repo.tfgen("generate", "../plain", "-o", "out").stderr


@pytest.mark.parametrize("staged", ["a.yaml", "b.yaml"])
def test_the_hook_finds_a_name_that_a_file_beside_it_has_taken(repo, staged):
    repo.write({"a.yaml": JOB_FILE, "b.yaml": JOB_FILE})
    assert repo.findings(staged, changed=True) == [(staged, "conflicting-objects", "error")]
