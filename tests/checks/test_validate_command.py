import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

from tests.checks.jobs import built_in, job, role, with_resources
from tests.support.programs import program
from tfgen.api.validate import validate
from tfgen.cli import main
from tfgen.documents import read, to_json, to_yaml

SOUND = to_yaml([job()])
FAULTY = to_yaml([job("name: my_job")])
DOUBTFUL = to_yaml([job(Worker=role("restartPolicy: OnFailure"))])
JOB_FILE = """\
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: ranker}
spec:
  image: ranker:1
  resources: {cpu: 1, memory: 1Gi}
"""
SHARED_DISK = "  storage:\n    data: {mode: shared, mountPath: /d, size: 1Gi, storageClass: gp3}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")

    return write_files


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(main, ["validate", *arguments], stdin, catch_exceptions=False)


def test_text_shows_the_line_a_caret_the_fix_and_a_count():
    result = invoke("-", stdin=FAULTY)
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "<stdin>:4:9: error: `my_job` is not a valid name [invalid-name]",
        "   4 |   name: my_job",
        "     |         ^",
        "  fix: Use at most 63 lower-case letters, digits and `-`, with a letter first and no `-` "
        "last.",
        "",
        "1 object checked: 1 error, 0 warnings",
    ]


def test_a_long_line_is_cut_around_the_caret():
    text = json.dumps(with_resources("limits: {memory: 1GiB}") | {"status": {"a": "x" * 200}})
    _, excerpt, caret, *_ = invoke("-", stdin=text).stdout.splitlines()
    assert len(excerpt) < 140
    assert excerpt[caret.index("^") :].startswith('"1GiB"')


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals_that_want_it(write, no_color, is_coloured):
    write({"a.yaml": FAULTY})
    reader, terminal = pty.openpty()
    command = [program("tfgen"), "validate", "a.yaml"]
    subprocess.run(command, stdout=terminal, env=os.environ | {"NO_COLOR": no_color})
    output = os.read(reader, 4096)
    os.close(reader), os.close(terminal)
    assert b"my_job" in output
    assert (b"\x1b[" in output) == is_coloured


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (SOUND, ["--strict"], 0),
        (DOUBTFUL, [], 0),
        (DOUBTFUL, ["--strict"], 1),
        (FAULTY, ["--ignore", "no-resources,invalid-name"], 0),
        (FAULTY, ["--ignore", "invalid-nam"], 2),
        (SOUND, ["--kubernetes-version", "2"], 2),
        ("", ["--strict"], 1),
    ],
)
def test_exit_status(text, flags, status):
    assert invoke("-", *flags, stdin=text).exit_code == status


def test_json():
    report = json.loads(invoke("-", "--format=json", stdin=FAULTY).stdout)
    [finding] = report["findings"]
    assert finding.pop("fix").startswith("Use at most 63")
    assert finding == {
        "rule": "invalid-name",
        "severity": "error",
        "message": "`my_job` is not a valid name",
        "file": "<stdin>",
        "line": 4,
        "column": 9,
        "path": "metadata.name",
    }
    assert (report["checked"], report["notChecked"]) == (1, {})


def test_sarif(write):
    write({"my jobs/a.yaml": FAULTY})
    [run] = json.loads(invoke("my jobs", "--format=sarif").stdout)["runs"]
    [result], [rule] = run["results"], run["tool"]["driver"]["rules"]
    assert (result["ruleId"], result["level"]) == (rule["id"], "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20jobs/a.yaml"},
        "region": {"startLine": 4, "startColumn": 9},
    }


def test_github_annotations_escape_what_would_end_them(write):
    write({"a,b.yaml": to_yaml([job("name: 100%")])})
    annotation, _count = invoke("a,b.yaml", "--format=github").stdout.splitlines()
    place = "file=a%2Cb.yaml,line=4,col=9,title=invalid-name"
    assert annotation.startswith(f"::error {place}::`100%25` is not a valid name%0AUse ")


def test_what_is_not_a_manifest_is_counted_and_never_passed(write):
    write(
        {
            "job.json": to_json([job()]),
            "other.yaml": to_yaml([built_in("RayJob", "a", api_version="ray.io/v1")]),
            "mkdocs.yml": "plugin: !ENV [A]\n",
            "chart/Chart.yaml": "apiVersion: v2\nname: chart\n",
            "chart/templates/job.yaml": "{{- if .Values.a }}\nkind: TFJob\n{{- end }}\n",
            "prod/kustomization.yaml": "patches: [{path: patches/more.yaml}]\n",
            "prod/patches/more.yaml": to_yaml([job(Worker={"replicas": 8})]),
        }
    )
    assert invoke(".").stdout == (
        "1 object checked: 0 errors, 0 warnings; 6 not checked: "
        "Helm template (1), Kustomize patch (1), RayJob (1), not Kubernetes (3)\n"
    )
    assert [each.rule for each in validate("chart/templates/job.yaml").errors] == [
        "unrendered-template"
    ]


def test_a_file_that_cannot_be_read_does_not_hide_the_others(write):
    write({"a.yaml": "a: [", "b.yaml": FAULTY})
    rules = [finding.rule for finding in validate("a.yaml", "b.yaml", "c.yaml").findings]
    assert rules == ["yaml-syntax", "invalid-name", "unreadable-file"]


def test_a_fault_in_every_job_of_a_sweep_is_one_finding_in_the_job_file(write):
    write({"job.yaml": JOB_FILE.replace("1Gi", "512m") + "  sweep: {args.rate: [1, 2, 3]}\n"})
    report = validate("job.yaml")
    assert [(each.rule, each.file, each.line) for each in report.findings] == [
        ("tiny-memory", "job.yaml", 6)
    ]
    assert report.checked == 3


def test_a_faulty_job_file_does_not_hide_the_others(write):
    write({"a.yaml": JOB_FILE + "  rolls: {}\n", "b.yaml": JOB_FILE + SHARED_DISK})
    first, second = validate(".").errors
    assert (first.file, first.line) == ("a.yaml", 7)
    assert (second.file, second.line, second.rule) == ("b.yaml", 8, "shared-block-storage")
    assert "`single-node`" in second.fix


def test_a_job_file_that_from_also_names_is_checked_once(write):
    config = "apiVersion: tfgen.dev/v1\nkind: TFJobGenerator\nfrom: [jobs/*.yaml]\n"
    write({"config.yaml": config, "jobs/a.yaml": JOB_FILE})
    assert validate(".") == ([], 1, {})


def test_a_job_file_in_jsonnet(write):
    write({"job.yaml": JOB_FILE})
    write({"job.jsonnet": json.dumps(read("job.yaml")[0].data) + " + {spec+: {gpu: 1 + 1}}"})
    assert validate("job.jsonnet") == ([], 1, {})
