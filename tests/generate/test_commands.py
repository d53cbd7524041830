import json

import jsonschema_rs
import pytest
import yaml

import tfgen as api
from tests.support.jobs import job_text, overlay_text, replicas
from tests.support.programs import REPOSITORY, tfgen
from tfgen.api.explain import explain
from tfgen.api.init import editor_schema
from tfgen.jobfile.reference import field_names


def test_generate_reads_stdin_applies_options_and_writes_json(tmp_path):
    (tmp_path / "big.yaml").write_text(overlay_text("roles: {worker: 4, ps: 1}"))
    options = "--overlay", tmp_path / "big.yaml", "--set", "roles.ps=2", "--format", "json"
    result = tfgen("generate", "-", *options, stdin=job_text(), check=True)
    assert replicas(json.loads(result.stdout)) == {"PS": 2, "Worker": 4}


def test_generate_says_that_kubectl_does_not_order_preparation_steps():
    steps = job_text("prepare: [{name: get, command: [get]}]")
    assert "`kubectl apply`" in tfgen("generate", "-", stdin=steps, check=True).stderr
    assert "note:" not in tfgen("generate", "-", stdin=job_text(), check=True).stderr


def test_a_fault_exits_1_with_nothing_on_stdout():
    result = tfgen("generate", "-", stdin=job_text("roles: {wroker: 2}"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "<stdin>:6:11: error: unknown role `wroker`; did you mean `worker`?" in result.stderr


@pytest.mark.parametrize("arguments", [["generate"], ["generate", "-", "--set", "a"], ["nothing"]])
def test_wrong_usage_exits_2(arguments):
    assert tfgen(*arguments).returncode == 2


def test_version_and_completion():
    assert api.__version__ in tfgen("--version").stdout

    def completed(line):
        position = len(line.split()) - 1
        env = {"_TFGEN_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": position}
        return tfgen(env=env).stdout.split()

    assert completed("tfgen gen") == ["plain,generate"]
    assert completed("tfgen explain storage.mod") == ["plain,storage.mode"]


def test_init_writes_a_job_that_works_with_every_comment_taken_up(tmp_path):
    tfgen("init", tmp_path / "new job", check=True)
    file = tmp_path / "new job/job.yaml"
    assert api.generate(file).findings == []
    assert (file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]).is_file()

    settings = ("args:", "env:", "  ", "gpu:", "storage:", "retries:")
    lines = [
        line.replace("# ", "", 1)
        if line.startswith(" ") and line.strip()[2:].startswith(settings)
        else line
        for line in file.read_text().splitlines()
    ]
    file.write_text("\n".join(lines))
    assert [each["kind"] for each in api.generate(file).objects] == [
        "PersistentVolumeClaim",
        "TFJob",
    ]

    again = tfgen("init", tmp_path / "new job")
    assert (again.returncode, file.read_text()) == (1, "\n".join(lines))


def test_editors_accept_the_examples_as_typed_and_flag_a_typo():
    validator = jsonschema_rs.validator_for(json.loads(editor_schema()))
    for file in REPOSITORY.glob("examples/*/job.yaml"):
        assert list(validator.iter_errors(yaml.safe_load(file.read_text()))) == []
    assert validator.is_valid(yaml.safe_load(job_text("roles: {PS: 1, Worker: 1}")))
    assert not validator.is_valid(yaml.safe_load(job_text("roles: {wroker: 1}")))


def test_editors_accept_overlays_and_every_file_of_the_kustomize_template(tmp_path):
    tfgen("init", tmp_path, "--template", "kustomize", check=True)
    validator = jsonschema_rs.validator_for(
        json.loads((tmp_path / ".tfgen.schema.json").read_text())
    )
    files = [*tmp_path.rglob("*.yaml"), *REPOSITORY.glob("overlays/*/overlay.yaml")]
    own = [file for file in files if "apiVersion: tfgen.dev/v1" in file.read_text()]
    assert len(own) > 5
    for file in own:
        assert list(validator.iter_errors(yaml.safe_load(file.read_text()))) == [], file
    for kind, sound, faulty in [
        ("TFJobOverlay", {"spec": {"gpu": None, "target": "a*"}}, {"spec": {"gup": 1}}),
        ("TFJobValidator", {"spec": {"strict": True}}, {"spec": {"image": "a"}}),
        ("TFJobGenerator", {"from": "a.yaml"}, {"from": "a.yaml", "spec": {"image": "a"}}),
    ]:
        header = {"apiVersion": "tfgen.dev/v1", "kind": kind, "metadata": {"name": "a"}}
        assert (validator.is_valid(header | sound), validator.is_valid(header | faulty)) == (
            True,
            False,
        )


def test_explain_prints_a_fields_meaning_and_an_example():
    text = tfgen("explain", "storage.mode", check=True).stdout
    assert "ReadWriteMany" in text
    assert "      storage:\n        data:\n          mode: single-node\n" in text
    assert explain("spec.storage.data.Mode") == text
    assert "(error)" in explain("duplicate-key")
    assert "did you mean `storage.mode`?" in tfgen("explain", "storage.moed").stderr


def test_every_field_has_a_meaning_and_an_example():
    assert [name for name in field_names() if "Example:" not in explain(name)] == []
