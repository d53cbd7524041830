import codecs
import json

import pytest
import yaml
from click.testing import CliRunner

from tests.migrate.jobs import list_job, map_job, role
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, run, tfgen
from tfgen.api.migrate import migrate_files
from tfgen.cli import main

EXAMPLE = REPOSITORY / "examples/migrate/v1alpha1.yaml"
APP = REPOSITORY / "examples/migrate/ks-app"
NO_TEMPLATE = yaml.dump(list_job(role(), {"tfReplicaType": "PS"}))


def migrate(*arguments, stdin=None):
    arguments = ["migrate", *map(str, arguments)]
    return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_manifests_go_to_stdout_and_notes_to_stderr():
    result = tfgen("migrate", "-", stdin=EXAMPLE.read_text(), check=True)
    assert yaml.safe_load(result.stdout)["apiVersion"] == "kubeflow.org/v1"
    assert "<stdin>:6:1: warning: wrote `runPolicy.cleanPodPolicy: All`" in result.stderr


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_encoding_stays_and_a_current_file_comes_back_byte_for_byte(tmp_path, mark, encoding):
    file = tmp_path / "job.yaml"
    file.write_bytes(mark + f"# é😀\n{EXAMPLE.read_text()}".encode(encoding))
    assert migrate(file, "--write").exit_code == 0
    assert file.read_bytes() == mark + f"# é😀\n{migrate(EXAMPLE).stdout}".encode(encoding)
    assert migrate(file).stdout_bytes == file.read_bytes()


def test_write_takes_each_file_of_a_folder_on_its_own(tmp_path):
    good = written(tmp_path / "jobs/good.yaml", EXAMPLE.read_text())
    good.chmod(0o640)
    bad = written(tmp_path / "bad.yaml", NO_TEMPLATE)
    current = written(tmp_path / "current.yaml", yaml.dump(map_job("kubeflow.org/v1")))
    written(tmp_path / "chart.yaml", "{{- if .Values.on }}\na: b\n")
    inode = current.stat().st_ino
    result = migrate(tmp_path, "--write")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.endswith("1 file migrated, 1 unchanged, 1 left alone for errors\n")
    assert (good.read_text(), good.stat().st_mode & 0o777) == (migrate(EXAMPLE).stdout, 0o640)
    assert (bad.read_text(), current.stat().st_ino) == (NO_TEMPLATE, inode)


def test_write_follows_a_link(tmp_path):
    target = written(tmp_path / "real.yaml", EXAMPLE.read_text())
    (link := tmp_path / "link.yaml").symlink_to(target)
    migrate_files(link, write=True)
    assert link.is_symlink()
    assert "tfReplicaSpecs" in target.read_text()


def test_an_error_in_one_file_prints_no_manifest(tmp_path):
    result = migrate(EXAMPLE, written(tmp_path / "bad.yaml", NO_TEMPLATE))
    assert (result.exit_code, result.stdout) == (1, "")


def test_several_files_make_one_stream(tmp_path):
    other = written(tmp_path / "job.json", '{"apiVersion": "v1", "kind": "Secret"}')
    kinds = [each["kind"] for each in yaml.safe_load_all(migrate(other, EXAMPLE).stdout)]
    assert kinds == ["Secret", "TFJob"]


def test_the_diff_applies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = written(tmp_path / "job.yaml", EXAMPLE.read_text().rstrip())
    expected = migrate("job.yaml").stdout
    run("git", "apply", "-p0", stdin=migrate("job.yaml", "--diff").stdout, check=True)
    assert file.read_text() == expected
    assert migrate("job.yaml", "--diff").stdout == ""


@pytest.mark.parametrize("to", ["v1", "v1beta2"])
def test_a_fault_of_the_result_points_at_the_old_line(tmp_path, to):
    text = EXAMPLE.read_text().replace("args:", "arg:", 1)
    (result,) = migrate_files(written(tmp_path / "job.yaml", text), to=to)
    (error,) = [each for each in result.findings if each.severity == "error"]
    assert (error.line, error.column, error.source_line.strip()) == (16, 15, "arg: [--epochs=10]")
    assert result.text == text


def test_a_neighbours_fault_does_not_stop_the_migration():
    neighbour = "---\n{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {name: a}}\n"
    result = migrate("-", stdin=EXAMPLE.read_text() + neighbour)
    assert (result.exit_code, result.stdout) == (0, migrate(EXAMPLE).stdout + neighbour)
    assert "extensions/v1beta1" in result.stderr


def test_a_template_migrates_without_validation():
    text = EXAMPLE.read_text().replace("name: flowers", "name: flowers\n  namespace: ${TEAM}")
    assert "--no-validate" in migrate("-", stdin=text).stderr
    assert "namespace: ${TEAM}" in migrate("-", "--no-validate", stdin=text).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [EXAMPLE, "--write", "--diff"],
        ["-", "--write"],
        [EXAMPLE, "--env", "prod"],
        [EXAMPLE, "--to", "v2"],
        [EXAMPLE, "--to", "jobset", "--no-validate"],
        [APP, "--write"],
        [APP, "--diff"],
        [APP, EXAMPLE],
    ],
)
def test_wrong_usage(arguments):
    assert migrate(*arguments).exit_code == 2


def test_a_missing_file_is_named(tmp_path):
    result = migrate(tmp_path / "absent.yaml")
    assert result.exit_code == 1
    assert "absent.yaml:1:1: error: cannot read" in result.stderr


@pytest.mark.parametrize(
    ("to", "kinds"), [("jobset", ["JobSet"]), ("trainjob", ["TrainingRuntime", "TrainJob"])]
)
def test_a_job_is_converted_between_untouched_neighbours(cluster, to, kinds):
    neighbour = "{apiVersion: v1, kind: Secret, metadata: {name: a}}  # mine\n"
    result = migrate(
        "-", "--to", to, stdin=f"{neighbour}---\n{EXAMPLE.read_text()}---\n{neighbour}"
    )
    assert result.stdout.startswith(f"{neighbour}---\n# A job for the operator")
    assert result.stdout.endswith(f"\n---\n{neighbour}")
    converted = list(yaml.safe_load_all(result.stdout))[1:-1]
    assert [each["kind"] for each in converted] == kinds
    assert refusals(cluster, converted) == []
    assert migrate("-", "--to", to, stdin=result.stdout).stdout == result.stdout


def test_json_and_ksonnet_apps_are_converted_too():
    result = migrate("-", "--to=trainjob", stdin=json.dumps(map_job()))
    assert [each["kind"] for each in json.loads(result.stdout)["items"]][-1] == "TrainJob"
    assert yaml.safe_load(migrate(APP, "-c", "train", "--to=jobset").stdout)["kind"] == "JobSet"


def test_a_fault_in_a_later_document_points_at_its_old_line(tmp_path):
    good = EXAMPLE.read_text()
    text = f"{good}---\n{good}---\n{good.replace('args:', 'arg:', 1)}"
    (result,) = migrate_files(written(tmp_path / "jobs.yaml", text))
    (error,) = [each for each in result.findings if each.rule == "unknown-field"]
    assert text.splitlines()[error.line - 1].strip() == "arg: [--epochs=10]"


def test_fields_among_the_roles_get_no_notes_about_roles():
    text = yaml.dump(map_job("kubeflow.org/v1alpha2", role(restartPolicy="Never")))
    result = migrate("-", stdin=text)
    assert result.exit_code == 1
    assert "belong directly in each role" in result.stderr
    assert "warning" not in result.stderr
