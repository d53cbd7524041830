"""The manual is true: its commands run, its links lead somewhere, its tables are current.

`sh` and `python` blocks must succeed, and `console` blocks must print what they show. A `bash`
block needs a cluster or the reader's own files, and is not run.
"""

import re
import shutil

import pytest

from tests.support.programs import REPOSITORY, program, run
from tfgen.jobfile.reference import field_names, look_up
from tfgen.jobfile.schema import types_of
from tfgen.jobfile.validation import inline

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAM = re.compile(r"(?:^|[|$] +)(kustomize|kubectl|helm3?|argo|flux|jq|jsonnet) ", re.MULTILINE)
NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "tests", "tfgen", ".*_cache")
TYPE_NAMES = {"string": "text", "object": "map", "array": "list"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def runnable_blocks(page):
    # A Python block that does not import tfgen is part of the reader's own program.
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for kind, code in blocks if kind != "python" or is_offline_program(code)]


def is_offline_program(code):
    return code.startswith("import tfgen") and not re.search(r"tfgen\.(submit|wait)\(", code)


@pytest.mark.parametrize("page", [p for p in PAGES if runnable_blocks(p)], ids=lambda p: p.name)
def test_commands_do_what_the_page_says(page, tmp_path):
    folder = shutil.copytree(REPOSITORY, tmp_path / "clone", ignore=NOT_COPIED)
    (folder / ".git").mkdir()
    homes = {f"XDG_{name}_HOME": tmp_path / name for name in ("CONFIG", "DATA", "CACHE")}
    for kind, code in runnable_blocks(page):
        for name in PROGRAM.findall(code):
            program(name)
        if kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                printed = run("bash", "-c", f"exec 2>&1; {command}", cwd=folder, env=homes).stdout
                assert printed.rstrip("\n") == shown.rstrip("\n")
        else:
            shell = ("bash", "-e", "-o", "pipefail") if kind == "sh" else ("python",)
            run(*shell, "-c", code, cwd=folder, env=homes, check=True)


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_shows_a_real_example():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    example = (REPOSITORY / "examples/parameter-server/job.yaml").read_text()
    assert example.partition("\n")[2] in readme


@pytest.mark.golden
def test_the_fields_page_is_current(golden):
    lines = [
        "# Fields of a job file",
        "",
        "<!-- Generated from tfgen/jobfile/schema.json by `make golden`. -->",
        "",
        "Fields are under `spec`, except `metadata`. `storage.mode` is the `mode` of each volume,",
        "and so on. [Job files](job-file.md) says how they combine.",
        "",
        "| Field | Type | Meaning | Example |",
        "|---|---|---|---|",
    ]
    for field in [look_up(name) for name in field_names()]:
        kinds = [f"`{value}`" for value in field.schema.get("enum", [])]
        kinds = kinds or [TYPE_NAMES.get(kind, kind) for kind in types_of(field.schema)]
        example = inline(field.schema["examples"][0])
        lines.append(f"| `{field.name}` | {', '.join(kinds)} | {field.meaning} | `{example}` |")
    golden.check(REPOSITORY / "docs/fields.md", "\n".join(lines) + "\n")
