"""Finding and reading `.tfgen.yaml`, and what its keys do to findings."""

import json

import pytest

import tfgen
from tests.checks.jobs import built_in, job, role
from tests.config.repository import BAD_NAME, JOB_FILE, NO_RESOURCES, OLD_JOB, RESTRICTED
from tests.support.programs import REPOSITORY
from tfgen.config.reading import SCHEMA
from tfgen.documents import to_yaml
from tfgen.jobfile.schema import all_fields

STRICT = "rules: {no-resources: error}\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("exclude: []\nexlcude: [a]", 2, "did you mean `exclude`?"),
        ("exclude: vendor", 1, "`exclude` must be a list, but is the text `vendor`"),
        ("rules:\n  no-resorces: off", 2, "did you mean `no-resources`?"),
        ("rules:\n  no-resources: warn", 2, "did you mean `warning`?"),
        ("rules:\n  no-resources:", 2, "`rules.no-resources` is empty"),
        ("paths:\n  a/**:\n    old-api: off", 3, "unknown rule `old-api`"),
        ("paths: {a: off}", 1, "must be a map"),
        ("enforce:\n- pod-security\n- podsecurity", 3, "did you mean `pod-security`?"),
        ("enforce: [master-role]\nrules: {master-role: off}", 2, "both enforced and off"),
        ("kubernetesVersion: 1.3", 1, "no schemas for Kubernetes `1.3`"),
        ("requireQueue: true", 1, "In this file it is `policy.requireQueue`"),
        ("policy:\n  maxGpusPerJob: many", 2, "must be a whole number"),
        ("policy:\n  images: {allow: []}", 2, "is empty"),
        ("baseline: ../outside.json", 1, "outside the tree"),
        ("rules: {}\nrules: {}", 2, "rules"),
        ("- exclude", 1, "must be a map"),
        ("rules: {}\n---\nenforce: []", 3, "one document"),
        ("rules: {", 1, "yaml-syntax"),
    ],
)
def test_a_fault_stops_every_command_at_its_line(repo, text, line, words):
    repo.write({".tfgen.yaml": text, "job.yaml": JOB_FILE, "old.yaml": OLD_JOB})
    [finding] = tfgen.validate("job.yaml").findings
    assert (finding.file, finding.line, finding.severity) == (".tfgen.yaml", line, "error")
    assert words in str(finding)
    for command in (["generate", "job.yaml"], ["migrate", "old.yaml"]):
        result = repo.tfgen(*command)
        assert (result.exit_code, result.stdout) == (1, "")
        assert f".tfgen.yaml:{line}:" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nrules:\r\n  no-resources: Off\r\n---\r\n",
        "rules: {no-resources: 'off'}\nexclude:\nkubernetesVersion: 1.30",
        '{"rules": {"no-resources": "off"}}',
    ],
)
def test_it_is_read_as_people_save_it(repo, text):
    repo.write({".tfgen.yaml": text, "a.yaml": NO_RESOURCES})
    assert repo.findings() == []


def test_the_manual_names_every_key():
    page = (REPOSITORY / "docs/guides/config.md").read_text(encoding="utf-8")
    assert [name for name, _ in all_fields(SCHEMA) if f"`{name}`" not in page] == ["policy.images"]


def test_the_nearest_config_holds_however_a_file_is_reached(repo, monkeypatch):
    files = dict.fromkeys(("a/job.yaml", "b/deep/job.yaml"), NO_RESOURCES)
    repo.write(files | {".tfgen.yaml": STRICT, "b/.tfgen.yaml": "# nothing\n"})
    expected = [
        ("a/job.yaml", "no-resources", "error"),
        ("b/deep/job.yaml", "no-resources", "warning"),
    ]
    assert repo.findings() == repo.findings(*files) == expected
    monkeypatch.chdir("a")
    assert repo.findings("job.yaml") == [("job.yaml", "no-resources", "error")]


def test_a_config_above_the_root_is_not_read(repo):
    repo.write({"../.tfgen.yaml": STRICT, "a/job.yaml": NO_RESOURCES})
    assert not tfgen.validate("a").errors
    repo.write({".tfgen.yaml": STRICT})
    assert tfgen.validate("a").errors
    assert not tfgen.validate("a", root="a").errors


def test_outside_git_the_working_folder_or_a_named_one_is_the_top(repo, monkeypatch):
    (repo.folder / ".git").rmdir()
    repo.write({".tfgen.yaml": STRICT, "a/job.yaml": NO_RESOURCES, "../elsewhere/file": ""})
    assert tfgen.validate("a/job.yaml").errors
    monkeypatch.chdir("../elsewhere")
    assert tfgen.validate(repo.folder).errors


def test_the_last_matching_path_wins_over_rules(repo):
    config = STRICT + "paths:\n  old/**: {no-resources: warning}\n  ./old/b.*: {no-resources: off}"
    files = dict.fromkeys(("a.yaml", "old/a.yaml", "old/b.yaml"), NO_RESOURCES)
    repo.write(files | {".tfgen.yaml": config})
    assert [(file, level) for file, _, level in repo.findings()] == [
        ("a.yaml", "error"),
        ("old/a.yaml", "warning"),
    ]


def test_the_flag_wins_over_the_configs_kubernetes_version(repo):
    spec = role(pod="hostnameOverride: a")["template"]["spec"]  # a field that came in 1.34
    pod = built_in("Pod", "a") | {"spec": spec}
    repo.write({".tfgen.yaml": "kubernetesVersion: 1.33", "a.yaml": to_yaml([pod])})
    assert repo.tfgen("validate", ".").exit_code == 1
    assert repo.tfgen("validate", ".", "--kubernetes-version=1.34").exit_code == 0


def test_an_enforced_rule_is_not_silenced_by_annotation_or_flag(repo):
    annotated = JOB_FILE.replace("{name:", "{annotations: {tfgen.dev/ignore: pod-security}, name:")
    repo.write({"job.yaml": annotated, "namespace.yaml": RESTRICTED})
    assert repo.findings() == []
    repo.write({".tfgen.yaml": "enforce: [pod-security]"})
    [finding] = tfgen.validate(".", ignore=["pod-security"]).findings
    assert finding.rule == "pod-security"
    assert "enforces this rule" in finding.fix


def test_a_warning_of_any_stage_can_be_made_an_error(repo):
    overlay = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: o}\n"
    repo.write({"job.yaml": f"{JOB_FILE}---\n{overlay}target: {{name: x}}\nspec: {{gpu: 1}}\n"})
    assert [each.rule for each in tfgen.generate("job.yaml").findings] == ["unused-overlay"]
    repo.write({".tfgen.yaml": "rules: {unused-overlay: error}"})
    with pytest.raises(tfgen.InputError, match="unused-overlay"):
        tfgen.generate("job.yaml")


def test_generate_writes_nothing_for_a_job_file_whose_fault_is_off(repo):
    repo.write({"job.yaml": JOB_FILE + "  rolls: 1\n"})
    repo.write({".tfgen.yaml": "rules: {unknown-setting: off}"})
    with pytest.raises(tfgen.InputError, match="unknown-setting"):
        tfgen.generate("job.yaml")


def test_reports_count_what_was_silenced_and_sarif_marks_it(repo):
    annotated = to_yaml([job("name: a_b, annotations: {tfgen.dev/ignore: invalid-name}")])
    repo.write({"base.yaml": BAD_NAME, ".tfgen.yaml": "rules: {old-api-version: off}"})
    repo.tfgen("validate", ".", "--write-baseline")
    repo.write({"old.yaml": OLD_JOB, "own.yaml": annotated, "flag.yaml": NO_RESOURCES})
    repo.write({"new.yaml": to_yaml([job("name: '{0}'")])})

    def report(form):
        return repo.tfgen("validate", ".", "--ignore=no-resources", f"--format={form}").stdout

    counts = "1 error, 0 warnings; 4 silenced: annotation (1), baseline (1), .tfgen.yaml (1), "
    assert all(f"{counts}--ignore (1)\n" in report(form) for form in ("text", "github"))
    silencers = "annotation", "baseline", "config", "ignore"
    assert json.loads(report("json"))["silenced"] == dict.fromkeys(silencers, 1)
    [run] = json.loads(report("sarif"))["runs"]
    assert {
        each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]: [
            suppression["kind"] for suppression in each["suppressions"]
        ]
        for each in run["results"]
    } == {"new.yaml": [], "own.yaml": ["inSource"]} | {
        key: ["external"] for key in ("base.yaml", "old.yaml", "flag.yaml")
    }
    assert {each["ruleId"] for each in run["results"]} == {
        each["id"] for each in run["tool"]["driver"]["rules"]
    }
    assert run["results"][0]["message"]["text"].startswith("`{{0}}` is not")
