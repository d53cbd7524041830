"""Past a limit every command and plugin refuses, and just inside it they work."""

import pytest

from tests.hosts.kit import HAND_WRITTEN, by_kind, loaded
from tests.robustness.commands import COMMANDS, READERS, invoke
from tests.robustness.excess import JOB_FILE, OF_JOBS, OF_TEXT, sweep, volumes
from tests.support.jobs import trainer
from tests.support.programs import REPOSITORY, tfgen
from tfgen import limits
from tfgen.cli import krm


def assert_refused(outcome, words, command):
    report = outcome.stdout if command == "validate" else outcome.stderr
    assert outcome.status == 1, command
    assert "[limit-exceeded]" in report, command
    assert words in report, command
    assert command == "validate" or not outcome.stdout, command


def as_function_config(text):
    config = text.partition("---\n")[0].replace("\n", "\n  ")
    return invoke(stdin=f"kind: ResourceList\nfunctionConfig:\n  {config}\n", program=krm.main)


@pytest.mark.parametrize("case", [*OF_TEXT, *OF_JOBS])
def test_every_command_refuses(case, tmp_path):
    make, words = (OF_TEXT | OF_JOBS)[case]
    (file := tmp_path / "input.yaml").write_text(text := make())
    for command in COMMANDS if case in OF_TEXT else READERS["job-file"]:
        assert_refused(COMMANDS[command](file), words, command)
    if case != "aliases-over-documents":
        assert_refused(as_function_config(text), words, "krm-function")
    file.unlink()


@pytest.mark.parametrize("command", ["generate", "validate", "pipeline", "argocd", "post-render"])
def test_the_jobs_of_several_job_files_add_up(command, tmp_path, monkeypatch):
    monkeypatch.setattr("tfgen.build.expansion.MAX_JOBS", 150)
    (file := tmp_path / "input.yaml").write_text(f"{sweep(100, 'a')}---\n{sweep(100, 'b')}")
    assert_refused(COMMANDS[command](file), "more than 150 jobs", command)


def test_a_swept_parameter_counts_at_each_use(tmp_path):
    text = f"{JOB_FILE}  parameters: {{a: b}}\n  args: [{'a${a}' * 10_000!r}]\n"
    (file := tmp_path / "input.yaml").write_text(
        f"{text}  sweep: {{parameters.a: [{'x' * 10_000}]}}"
    )
    assert_refused(COMMANDS["generate"](file), "written out", "generate")


OVERLAY = "---\napiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nspec:\n"


def test_overlays_add_up():
    overlays = f"{OVERLAY}  podTemplate: {{spec: {{hostIPC: false}}}}\n" * (limits.MAX_PARTS + 1)
    assert_refused(invoke("generate", "-", stdin=JOB_FILE + overlays), "51 entries", "generate")


@pytest.mark.parametrize("job", [JOB_FILE, HAND_WRITTEN], ids=["job-file", "tfjob"])
def test_a_job_may_have_the_most_volumes(job):
    outcome = invoke("generate", "-", stdin=job + OVERLAY + volumes(limits.MAX_PARTS))
    mounts = trainer(by_kind(loaded(outcome.stdout), "TFJob"))["volumeMounts"]
    assert sum(mount["name"].startswith("a") for mount in mounts) == limits.MAX_PARTS


def test_endless_input_is_refused():
    result = tfgen("validate", "/dev/zero")
    assert result.returncode == 1
    assert "larger than 64 MiB" in result.stdout


def nested(depth):
    return "{a: " * depth + "b" + "}" * depth


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("job-file", f"{JOB_FILE}  podTemplate: {nested(limits.MAX_NESTING - 2)}\n"),
        ("job-file", f"{JOB_FILE}  sweep: {{podTemplate{'.a' * 200}: [{nested(90)}]}}\n"),
        ("manifest", f"{HAND_WRITTEN}          a: {nested(limits.MAX_NESTING - 6)}\n"),
        ("manifest", f"{HAND_WRITTEN}status: {nested(limits.MAX_NESTING - 1)}\n"),
    ],
    ids=["pod-template", "sweep", "pod", "status"],
)
def test_the_deepest_input_overflows_no_stack(kind, text, tmp_path):
    (file := tmp_path / "input.yaml").write_text(text)
    for command in READERS[kind]:
        outcome = COMMANDS[command](file)
        assert outcome.status == 0 or "error: " in outcome.stdout + outcome.stderr, command


def test_an_object_at_the_nesting_limit_passes_through():
    other = f"apiVersion: a/v1\nkind: A\nmetadata: {{name: a}}\na: {nested(limits.MAX_NESTING - 1)}"
    outcome = invoke("generate", "-", stdin=f"{JOB_FILE}---\n{other}")
    assert [by_kind(loaded(outcome.stdout), "A")] == loaded(other)


def test_the_page_states_each_limit():
    page = (REPOSITORY / "docs/reference/limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            shown = f"{value // 2**20} MiB" if name.endswith("BYTES") else f"{value:,}"
            assert f"| {shown} " in page, name
