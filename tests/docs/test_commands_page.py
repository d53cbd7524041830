import inspect

import click
import pytest

from tests.support.programs import REPOSITORY, tfgen
from tfgen.cli import TASKS, main


def test_help_groups_the_commands_by_task():
    sections = tfgen("--help").stdout.split("\n\n")
    [train] = [each for each in sections if each.startswith("Train:")]
    assert "  submit " in train
    assert "  validate " not in train


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        ("genrate", "generate"),
        ("Submit", "submit"),
        ("rnu", "run"),
        ("overlay export gup", "gpu"),
        ("generate examples/parameter-server/job.yaml --overlay gup", "gpu"),
    ],
)
def test_a_misspelt_name_gets_the_right_one(arguments, meant):
    result = tfgen(*arguments.split(), cwd=REPOSITORY)
    assert result.returncode != 0
    assert f"did you mean `{meant}`?" in result.stderr


def section(command, parent):
    context = click.Context(command, parent, info_name=command.name)
    if isinstance(command, click.Group):
        return [line for each in command.commands.values() for line in section(each, context)]
    usage = [context.command_path, *command.collect_usage_pieces(context)]
    lines = [f"### `{' '.join(usage).replace(' [OPTIONS]', '')}`", ""]
    lines += [inspect.cleandoc(command.help).replace("\b\n", ""), ""]
    flagged = [each for each in command.params if isinstance(each, click.Option)]
    records = filter(None, (each.get_help_record(context) for each in flagged))
    options = [f"- `{flags}`" + (f": {text}" if text else "") for flags, text in records]
    return [*lines, *options, ""] if options else lines


@pytest.mark.golden
def test_the_commands_page_is_current(golden):
    root = click.Context(main, info_name="tfgen")
    lines = [
        "# Commands",
        "",
        "<!-- Generated from the commands' help by `make golden`. -->",
        "",
        "```sh",
        "tfgen generate --help",
        "```",
        "",
        "Results go to standard output, and findings to standard error. The exit status",
        "is 0 on success, 1 on a fault and 2 for wrong usage. For shell completion, add",
        '`eval "$(_TFGEN_COMPLETE=bash_source tfgen)"` to `~/.bashrc`, or use `zsh_source` or',
        "`fish_source`.",
        "",
    ]
    for task, names in TASKS.items():
        lines += [f"## {task}", ""]
        for name in names:
            lines += section(main.get_command(root, name), root)
    golden.check(REPOSITORY / "docs/reference/commands.md", "\n".join(lines))
