"""Every command and plugin obeys `.tfgen.yaml`."""

import pytest

import tfgen
from tests.checks.jobs import with_container
from tests.config.repository import JOB_FILE, OLD_JOB, OTHER_TOOLS
from tests.hosts import kit
from tfgen.documents import to_yaml

POLICY = {".tfgen.yaml": "policy: {requireLabels: [team]}\nenforce: [policy-label]\n"}


@pytest.mark.parametrize("command", ["generate", "pipeline", "run", "submit", "post-render"])
def test_a_command_stops_at_the_policy(repo, command):
    repo.write(POLICY | {"job.yaml": JOB_FILE})
    files = [] if command == "post-render" else ["job.yaml"]
    result = repo.tfgen(command, *files, stdin=JOB_FILE)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "[policy-label]" in result.stderr


@pytest.mark.parametrize("command", ["pipeline", "run", "submit", "import"])
@pytest.mark.parametrize("config", ["", "rules: {wrong-type: warning}", "rules: {wrong-type: off}"])
def test_no_setting_lets_a_command_take_a_malformed_job_apart(repo, command, config):
    repo.write({".tfgen.yaml": config, "job.yaml": to_yaml([with_container("args: 3")])})
    assert repo.tfgen("validate", ".", "--write-baseline").exit_code == 0
    result = repo.tfgen(command, "job.yaml")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "[wrong-type]" in result.stderr


def test_migrate_warns_of_the_policy_and_goes_on(repo):
    repo.write(POLICY | {"old.yaml": OLD_JOB})
    [result] = tfgen.migrate_files("old.yaml")
    assert "kubeflow.org/v1\n" in result.text
    assert ("policy-label", "warning") in [(each.rule, each.severity) for each in result.findings]


def test_import_obeys_levels_and_leaves_the_policy_to_the_job_file(repo):
    job = kit.HAND_WRITTEN.replace("example.com/own:1", "Example/Own:1")
    repo.write(POLICY | {"job.yaml": job})
    assert "[invalid-image]" in repo.tfgen("import", "job.yaml").stderr
    repo.write({".tfgen.yaml": POLICY[".tfgen.yaml"] + "rules: {invalid-image: off}"})
    assert repo.tfgen("import", "job.yaml").exit_code == 0


def test_argo_cd_finds_the_config_of_a_copy_without_git(repo, monkeypatch):
    (repo.folder / ".git").rmdir()
    others = {f"apps/a/{name}": text for name, text in OTHER_TOOLS.items()}
    repo.write(others | {"apps/a/job.yaml": JOB_FILE, "apps/a/vendor/job.yaml": OLD_JOB})
    monkeypatch.chdir("apps/a")
    monkeypatch.setenv("ARGOCD_APP_SOURCE_PATH", "apps/a")
    repo.write({".tfgen.yaml": "exclude: [vendor]"})
    assert repo.tfgen("argocd").exit_code == 0
    repo.write(POLICY)
    assert "[policy-label]" in repo.tfgen("argocd").stderr


@pytest.mark.parametrize("field", ["generators", "validators"])
def test_kustomize_obeys_the_policy_and_the_baseline(repo, field):
    repo.write(POLICY)
    files = {"job.yaml": kit.job_file()}
    listing = {"generators": ["job.yaml"]}
    if field == "validators":
        validator = kit.own("TFJobValidator", "check", spec={"ignore": ["policy-label"]})
        files = {"job.yaml": kit.HAND_WRITTEN, "check.yaml": validator}
        listing = {"resources": ["job.yaml"], "validators": ["check.yaml"]}
    folder = kit.write(repo.folder / "base", files)
    assert "[policy-label]" in kit.kustomize(folder, **listing).stderr
    repo.tfgen("validate", ".", "--write-baseline")
    assert kit.by_kind(kit.build(folder, **listing), "TFJob")
