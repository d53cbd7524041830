"""The manual is true: its commands run, its links lead somewhere, its tables are current."""

import os
import re

import pytest

from tests.docs.pages import FIRST_TUTORIAL, Reader, runnable_blocks, tensorflow_as_python3
from tests.support.programs import REPOSITORY, private_network
from tfgen.jobfile.reference import field_names, look_up
from tfgen.jobfile.schema import types_of
from tfgen.jobfile.validation import inline

README = REPOSITORY / "README.md"
PAGES = {
    page: page.read_text("utf-8") for page in [README, *sorted(REPOSITORY.glob("docs/**/*.md"))]
}
CHECKPOINTS = REPOSITORY / "docs/guides/checkpoints.md"
# These have tests of their own. tests/installation has the tutorial's, with a wheel and a cluster.
TRAINING = (FIRST_TUTORIAL, CHECKPOINTS)
OFFLINE = [page for page, text in PAGES.items() if runnable_blocks(text) and page not in TRAINING]
TYPE_NAMES = {"string": "text", "object": "map", "array": "list"}


@pytest.mark.parametrize("page", OFFLINE, ids=lambda page: page.name)
def test_commands_do_what_the_page_says(page, tmp_path):
    Reader(tmp_path).follow(PAGES[page])


def test_training_resumes_from_a_checkpoint(tmp_path):
    path = os.pathsep.join([tensorflow_as_python3(tmp_path), os.environ["PATH"]])
    Reader(tmp_path, PATH=path).follow(PAGES[CHECKPOINTS], private_network())
    example = "".join(file.read_text() for file in REPOSITORY.glob("examples/checkpoints/*.*"))
    for code in re.findall(r"```(?:yaml|python)\n(.*?)```", PAGES[CHECKPOINTS], re.DOTALL):
        assert [line for line in code.splitlines() if line not in example] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_opens_with_an_example(page):
    assert len(PAGES[page].partition("```")[0].split()) < 70


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page_and_shows_a_real_example():
    links = [f"({page.relative_to(REPOSITORY)})" for page in PAGES if page != README]
    assert [link for link in links if link not in PAGES[README]] == []
    example = (REPOSITORY / "examples/parameter-server/job.yaml").read_text()
    assert example.partition("\n")[2] in PAGES[README]


@pytest.mark.golden
def test_the_fields_page_is_current(golden):
    lines = [
        "# Fields of a job file",
        "",
        "<!-- Generated from tfgen/jobfile/schema.json by `make golden`. -->",
        "",
        "```sh",
        "tfgen explain storage.mode",
        "```",
        "",
        "Fields are under `spec`, except `metadata`. `storage.mode` is the `mode` of each volume,",
        "and so on. [Job files](../guides/job-file.md) says how they combine.",
        "",
        "| Field | Type | Meaning | Example |",
        "|---|---|---|---|",
    ]
    for field in [look_up(name) for name in field_names()]:
        kinds = [f"`{value}`" for value in field.schema.get("enum", [])]
        kinds = kinds or [TYPE_NAMES.get(kind, kind) for kind in types_of(field.schema)]
        example = inline(field.schema["examples"][0])
        lines.append(f"| `{field.name}` | {', '.join(kinds)} | {field.meaning} | `{example}` |")
    golden.check(REPOSITORY / "docs/reference/fields.md", "\n".join(lines) + "\n")
