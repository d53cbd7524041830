"""A file as people save it gives the same result as the clean one, or a message with the cause."""

import codecs
import re
from functools import cache
from pathlib import Path

import pytest

from tests.hosts.kit import loaded
from tests.robustness.commands import COMMANDS, READERS

CLEAN = {
    kind: Path(__file__).with_name(name).read_text(encoding="utf-8")
    for kind, name in (
        ("job-file", "job.yaml"),
        ("manifest", "manifest.yaml"),
        ("overlay", "overlay.yaml"),
    )
}


def with_anchor(text, use):
    resources = re.search(r"\{cpu: .*?\}", text)[0]
    before, _, after = text.partition(resources)
    assert resources in after
    return f"{before}&size {resources}{after.replace(resources, use)}".encode()


def crlf(text):
    return text.replace("\n", "\r\n")


SAVED_AS = {
    "crlf": lambda text: crlf(text).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: codecs.BOM_UTF16_LE + crlf(text).encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "empty-documents": lambda text: f"---\n# nothing\n---\n{text}---\n...\n---\n".encode(),
    "alias": lambda text: with_anchor(text, "*size"),
    "merge-key": lambda text: with_anchor(text, "{<<: *size}"),
}
MISTAKES = {
    "tab": (lambda text: text.replace("\n  name:", "\n\tname:"), 4, "a tab is used"),
    "helm-value": (
        lambda text: re.sub(r"\n  name: .*", "\n  name: {{ .Values.name }}", text),
        4,
        "unrendered template",
    ),
    "helm-condition": (
        lambda text: f"{{{{- if .Values.on }}}}\n{text}{{{{- end }}}}\n",
        1,
        "unrendered template",
    ),
    "fence": (lambda text: f"```yaml\n{text}```\n", 1, "Markdown code fence"),
    "no-break-indentation": (lambda text: text.replace("\n  ", "\n\xa0\xa0"), 4, "no-break space"),
    "no-break-after-key": (lambda text: text.replace("kind: ", "kind:\xa0"), 2, "no-break space"),
}

# The formats of `pipeline` are slow, and share their reading.
each_reader = pytest.mark.parametrize(
    ("kind", "command"),
    [(kind, name) for kind in READERS for name in READERS[kind] if "pipeline-" not in name],
)


@pytest.fixture(scope="module")
def run_on(tmp_path_factory):
    @cache
    def run(command, content, name="input.yaml"):
        file = tmp_path_factory.mktemp("input") / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
        outcome = COMMANDS[command](file)
        return outcome._replace(stdout=outcome.stdout.replace(str(file), file.name))

    return run


def meaning(command, outcome):
    """These keep the layout of their input, or name its lines."""
    if command == "validate":
        return re.findall(r"\[[a-z-]+\]$", outcome.stdout, re.MULTILINE), outcome.status
    keeps_layout = command.startswith(("migrate", "post-render", "krm-transformer"))
    return loaded(outcome.stdout) if keeps_layout else outcome.stdout


@each_reader
def test_a_file_as_people_save_it_gives_the_same_result(kind, command, run_on):
    clean = run_on(command, CLEAN[kind].encode())
    assert clean.status == 0, clean.stderr
    for variant, saved in SAVED_AS.items():
        outcome = run_on(command, saved(CLEAN[kind]))
        assert outcome.status == 0, f"{variant}: {outcome.stderr}"
        assert meaning(command, outcome) == meaning(command, clean), variant


@each_reader
def test_a_path_may_hold_spaces_and_any_script(kind, command, run_on):
    content = CLEAN[kind].encode()
    outcome = run_on(command, content, "my files (copy 2)/größer 日本.YAML")
    assert meaning(command, outcome) == meaning(command, run_on(command, content))


@each_reader
def test_a_mistake_gets_a_message_that_names_its_cause(kind, command, run_on):
    for mistake, (made, line, cause) in MISTAKES.items():
        outcome = run_on(command, made(CLEAN[kind]).encode())
        assert outcome.status == 1, mistake
        assert re.search(rf":{line}:\d+: error: .*{cause}", outcome.stdout + outcome.stderr), (
            mistake
        )


@pytest.mark.parametrize("kind", ["job-file", "manifest"])
def test_text_in_any_script_reaches_the_job(kind, run_on):
    objects = loaded(run_on("generate", SAVED_AS["powershell"](CLEAN[kind])).stdout)
    [job] = [each for each in objects if each["kind"] == "TFJob"]
    assert job["metadata"]["annotations"]["note"] == "größer 日本 🙂"
