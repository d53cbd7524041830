"""`validate --write-baseline`"""

import json

import pytest

import tfgen
from tests.checks.jobs import job, with_container
from tests.config.repository import BAD_NAME, JOB_FILE, OLD_JOB, OTHER_TOOLS
from tfgen.documents import to_yaml

BASELINE = ".tfgen-baseline.json"


def record(repo, *paths):
    result = repo.tfgen("validate", *paths or ["."], "--write-baseline", "--strict")
    assert result.exit_code == 0, result.output
    return result


def recorded_files(repo):
    return [each["file"] for each in json.loads((repo.folder / BASELINE).read_text())["findings"]]


def with_variables(name, *names):
    """The variable `N` has a number for its value, which is a fault."""
    variables = [{"name": each, "value": 1 if each == "N" else "a"} for each in names]
    return with_container(f"env: {json.dumps(variables)}") | {"metadata": {"name": name}}


def test_an_old_tree_goes_green_with_one_config_and_one_command_and_a_new_fault_fails(repo):
    vendored = dict.fromkeys(("app/vendor/lib/job.yaml", "node_modules/x/job.yaml"), BAD_NAME)
    repo.write(OTHER_TOOLS | vendored | {".gitignore": "node_modules/\n"})
    repo.write({"legacy/job.yaml": OLD_JOB, "jobs/a.yaml": BAD_NAME, "jobs/b.yaml": JOB_FILE})
    assert repo.tfgen("validate", ".").exit_code == 1

    repo.write({".tfgen.yaml": f'exclude: ["**/vendor/**"]\nbaseline: {BASELINE}\n'})
    assert record(repo).stderr == f"tfgen: wrote {BASELINE}\n"
    assert recorded_files(repo) == ["jobs/a.yaml", "legacy/job.yaml"]
    assert repo.tfgen("validate", ".", "--strict").exit_code == 0

    repo.write({"legacy/new.yaml": OLD_JOB, "jobs/a.yaml": BAD_NAME + "colour: red\n"})
    assert repo.tfgen("validate", ".").exit_code == 1
    assert repo.findings() == [
        ("jobs/a.yaml", "unknown-field", "error"),
        ("legacy/new.yaml", "old-api-version", "error"),
    ]


def test_it_survives_moved_lines_and_another_working_folder(repo, monkeypatch):
    repo.write({"jobs/a.yaml": to_yaml([with_variables("a", "N"), job(), job()])})
    record(repo)
    moved = to_yaml([job(), job(), with_variables("a", "M", "N")])
    repo.write({"jobs/a.yaml": f"# A comment\n\n{moved}".replace("\n", "\r\n")})
    monkeypatch.chdir("jobs")
    for path in ("a.yaml", "..", repo.folder):
        report = tfgen.validate(path)
        assert (report.findings, report.silenced_counts) == ([], {"baseline": 2})


def test_the_same_fault_in_another_object_or_once_more_is_new(repo):
    repo.write({"a.yaml": to_yaml([with_variables("a", "N")])})
    record(repo)
    repo.write({"a.yaml": to_yaml([with_variables("b", "N"), with_variables("a", "N")])})
    [finding] = tfgen.validate(".").findings
    assert finding.line <= to_yaml([with_variables("b", "N")]).count("\n")
    repo.write({"a.yaml": to_yaml([with_variables("a", "N", "N")])})
    assert tfgen.validate(".").errors


def test_a_repository_without_a_config_gets_one(repo):
    repo.write({"jobs/a.yaml": BAD_NAME})
    assert record(repo, "jobs").stderr == f"tfgen: wrote .tfgen.yaml\ntfgen: wrote {BASELINE}\n"
    assert tfgen.generate("jobs/a.yaml").findings == []
    assert repo.tfgen("validate", "-", stdin=BAD_NAME).exit_code == 0
    assert repo.tfgen("validate", "-", stdin=BAD_NAME.replace("my_", "new_")).exit_code == 1


def test_writing_for_some_paths_keeps_the_others_and_drops_what_is_gone(repo):
    repo.write(dict.fromkeys(("a/1.yaml", "b/1.yaml", "b/2.yaml"), BAD_NAME))
    record(repo)
    before = (repo.folder / BASELINE).read_bytes()
    record(repo, "b", "a")
    assert (repo.folder / BASELINE).read_bytes() == before
    repo.write({"a/1.yaml": JOB_FILE})
    (repo.folder / "b/2.yaml").unlink()
    record(repo, "a")
    assert recorded_files(repo) == ["b/1.yaml"]


@pytest.mark.parametrize(
    "text", ["", '{"findings": [{"file": 1}]}', '{"findings": [\n<<<<<<< HEAD\n]}']
)
def test_a_broken_baseline_is_named_and_can_be_written_again(repo, text):
    repo.write({".tfgen.yaml": "", BASELINE: text, "a.yaml": BAD_NAME})
    assert repo.findings() == [(BASELINE, "invalid-baseline", "error")]
    record(repo)


def test_outside_git_the_new_config_goes_into_the_named_folder(repo):
    (repo.folder / ".git").rmdir()
    repo.write({"project/jobs/a.yaml": BAD_NAME})
    assert "tfgen: wrote project/.tfgen.yaml\n" in record(repo, "project").stderr


def test_a_mistyped_path_is_not_recorded(repo):
    result = repo.tfgen("validate", "jbos", "--write-baseline")
    assert (result.exit_code, [each.name for each in repo.folder.iterdir()]) == (1, [".git"])


def test_another_file_is_not_overwritten_by_the_baseline(repo):
    repo.write({".tfgen.yaml": "baseline: package.json", "package.json": "{}", "a.yaml": BAD_NAME})
    result = repo.tfgen("validate", ".", "--write-baseline")
    assert (result.exit_code, (repo.folder / "package.json").read_text()) == (1, "{}")
    assert "package.json is not a baseline" in result.stderr


def test_a_known_broken_file_does_not_hide_a_new_fault_of_a_conversion(repo):
    repo.write({"broken.yaml": JOB_FILE + "  colour: red\n"})
    record(repo)
    name = "n" * 50 + ", annotations: {tfgen.dev/api: jobset}"
    repo.write({"new.yaml": JOB_FILE.replace("ranker,", f"{name},")})
    assert repo.findings() == [("new.yaml", "jobset-name-too-long", "error")]


def test_two_configs_may_share_a_baseline(repo):
    repo.write({".tfgen.yaml": "{}", "team/.tfgen.yaml": f"baseline: ../{BASELINE}"})
    repo.write({"a.yaml": BAD_NAME, "team/b.yaml": OLD_JOB})
    record(repo)
    assert recorded_files(repo) == ["a.yaml", "team/b.yaml"]
