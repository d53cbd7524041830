"""`validate --fix`. A case is a folder with `input.yaml`, what it becomes, and what was done."""

import codecs
import errno
import os
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import tfgen
from tests.support.programs import REPOSITORY
from tfgen.cli import main
from tfgen.documents.editor import edited_file
from tfgen.findings import Rename
from tfgen.fixing import fix_files
from tfgen.spelling import corrected_key

CASES = Path(__file__).with_name("cases")
TFJOB, FIXED_TFJOB = (CASES / "tfjob" / name for name in ("input.yaml", "expected.yaml"))


def copied(file, folder, name="job.yaml"):
    (folder / name).write_bytes(file.read_bytes())
    return folder / name


def fix(*arguments, stdin=None):
    return CliRunner().invoke(main, ["validate", "--fix", *map(str, arguments)], input=stdin)


@pytest.mark.golden
@pytest.mark.parametrize("case", sorted(each.name for each in CASES.iterdir()))
def test_a_case_is_fixed_in_one_run(case, tmp_path, golden, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = copied(CASES / case / "input.yaml", tmp_path)
    result = fix("job.yaml")
    golden.check(CASES / case / "expected.yaml", file.read_text())
    golden.check(CASES / case / "fixes.txt", result.stderr)
    assert result.exit_code == (case in ("anchors", "uncertain"))
    before = file.stat()
    assert fix(".").stderr == ""
    assert file.stat().st_ino == before.st_ino


def test_what_has_several_answers_is_left_alone():
    case = CASES / "uncertain"
    assert (case / "expected.yaml").read_text() == (case / "input.yaml").read_text()


@pytest.mark.parametrize("case", ["tfjob", "job-file", "workflow"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: f"---\n# café 🙂\n---\n{text.rstrip()}".encode(),
    ],
)
def test_the_encoding_and_the_line_ends_stay(case, saved, tmp_path):
    file = tmp_path / "job.yaml"
    file.write_bytes(saved((CASES / case / "input.yaml").read_text()))
    assert tfgen.validate(file, fix=True).errors == []
    assert file.read_bytes() == saved((CASES / case / "expected.yaml").read_text())


@pytest.mark.parametrize("seed", range(8))
def test_slips_in_keys_are_undone_exactly(seed, tmp_path):
    chance = random.Random(seed)
    job = REPOSITORY / "examples/parameter-server/job.yaml"
    text = tfgen.generate(job).to_yaml() if seed % 2 else job.read_text()

    def slip(match):
        key, at = match[0], chance.randrange(1, len(match[0]) - 1)
        swapped = key[:at] + key[at + 1] + key[at] + key[at + 2 :]
        return chance.choice([key.upper(), key[:at] + key[at + 1 :], swapped, key + key[-1]])

    keys = "image|command|resources|mountPath|containers|template|restartPolicy|namespace"
    file = tmp_path / "job.yaml"
    file.write_text(re.sub(rf"\b({keys})(?=:)", slip, text))
    assert tfgen.validate(file, fix=True).fixed
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("typed", "choices", "meant"),
    [
        ("mount_path", ["mountPath", "mountPaths"], "mountPath"),
        ("envs", ["env", "envFrom"], "env"),
        ("cpu", ["gpu"], None),
        ("schedule", ["scheduling"], None),
        ("maxAvailable", ["minAvailable"], None),
        ("v1beta2", ["v1beta1"], None),
        ("hostPat", ["hostPath", "hostPort", "hostPart"], None),
    ],
)
def test_only_a_certain_misspelling_is_corrected(typed, choices, meant):
    assert corrected_key(typed, choices) == ((Rename(typed, meant),) if meant else ())


def test_a_silenced_fault_stays(tmp_path):
    file = copied(CASES / "json/input.yaml", tmp_path)
    report = tfgen.validate(file, fix=True, ignore=["wrong-type", "misplaced-field"])
    assert [each.fix for each in report.fixed] == ["renamed `Replicas` to `replicas`"]


def test_a_file_that_was_not_named_stays(tmp_path):
    job = copied(CASES / "job-file/expected.yaml", tmp_path)
    job.write_text(text := job.read_text().replace("image:", "imag:"))
    generator = tmp_path / "generator.yaml"
    generator.write_text(
        "apiVersion: tfgen.dev/v1\nkind: TFJobGenerator\nmetadata: {name: a}\nfrom: job.yaml\n"
    )
    (error,) = tfgen.validate(generator, fix=True).errors
    assert (error.rule, job.read_text()) == ("unknown-setting", text)


def test_a_failed_write_is_an_error_and_stops_no_other_file(tmp_path, monkeypatch):
    first, second = (copied(TFJOB, tmp_path, name) for name in ("a.yaml", "b.yaml"))
    write = edited_file.write_atomically

    def write_unless_first(path, content):
        if path.name == first.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    monkeypatch.setattr(edited_file, "write_atomically", write_unless_first)
    result = fix(tmp_path)
    assert result.exit_code == 1
    assert f"{first}:1:1: error: cannot write the file: No space left" in result.stdout
    assert first.name not in result.stderr
    assert (first.read_text(), second.read_text()) == (TFJOB.read_text(), FIXED_TFJOB.read_text())


def test_a_file_saved_after_the_check_is_not_edited_by_its_old_findings(tmp_path):
    file = copied(TFJOB, tmp_path)
    report = tfgen.validate(file)
    file.write_text(text := "# mine\n" + file.read_text())
    assert fix_files([file], lambda: report).fixed == []
    assert file.read_text() == text


def test_standard_input_is_refused():
    result = fix("-", stdin=TFJOB.read_text())
    assert (result.exit_code, result.stdout) == (1, "")
    assert "standard input cannot be fixed" in result.stderr
