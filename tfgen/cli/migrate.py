"""`tfgen migrate`"""

import re
import sys

import click

from tfgen.api.migrate import TARGETS, MigratedFile, OptionError, migrate_files
from tfgen.cli.terminal import EXIT_FAULTS, print_findings, print_output
from tfgen.migrate.ksonnet import is_app
from tfgen.phrases import counted


@click.command("migrate")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--to", type=click.Choice(TARGETS), default="v1", show_default=True, help="The API to write."
)
@click.option("--write", is_flag=True, help="Replace the files that change.")
@click.option("--diff", is_flag=True, help="Print the change instead of the result.")
@click.option(
    "--no-validate", is_flag=True, help="Do not validate the result: for patches and templates."
)
@click.option("--env", "environment", metavar="NAME", help="ksonnet: the environment.")
@click.option(
    "--component",
    "-c",
    "components",
    multiple=True,
    metavar="NAME",
    help="ksonnet: only this component. Repeatable.",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="COMPONENT.PARAM=VALUE",
    help="ksonnet: change a parameter. Repeatable.",
)
def command(
    paths: tuple[str, ...],
    to: str,
    write: bool,
    diff: bool,
    no_validate: bool,
    environment: str | None,
    components: tuple[str, ...],
    settings: tuple[str, ...],
) -> None:
    """Bring old TFJobs and ksonnet apps to today's API.

    PATH is a file, a folder, a ksonnet app, or - for standard input. Comments stay, and so does the
    layout unless a job becomes a JobSet or TrainJob. Each change of meaning, and each job that is
    left as it was, gets a note on standard error.
    """
    if write and diff:
        raise click.UsageError("--write and --diff exclude each other")
    if diff and any(map(is_app, paths)):
        raise click.UsageError("a ksonnet app has no manifests to compare; leave out --diff")
    try:
        files = migrate_files(
            *paths,
            to=to,
            write=write,
            validate=not no_validate,
            environment=environment,
            components=components,
            settings=settings,
        )
    except OptionError as error:
        raise click.UsageError(str(error)) from None
    print_findings([finding for file in files for finding in file.findings])
    if not files:
        click.echo("tfgen: found no manifests", err=True)
    elif write:
        click.echo(_summary(files), err=True)
    elif diff:
        print_output("".join(file.diff() for file in files))
    elif all(file.ok for file in files):
        _print_files([file for file in files if file.text])
    if not all(file.ok for file in files):
        sys.exit(EXIT_FAULTS)


def _print_files(files: list[MigratedFile]) -> None:
    if len(files) == 1:
        print_output(files[0].content)
        return
    for file in files:
        has_marker = re.match(r"---\s", file.text)
        print_output(("" if has_marker else "---\n") + file.text.removesuffix("\n") + "\n")


def _summary(files: list[MigratedFile]) -> str:
    unchanged = sum(file.ok and not (file.changed or file.left) for file in files)
    parts = [f"{counted(sum(file.changed for file in files), 'file')} migrated"]
    parts.append(f"{unchanged} unchanged")
    if refused := sum(not file.ok for file in files):
        parts.append(f"{refused} left alone for errors")
    if left := sum(len(file.left) for file in files if file.ok):
        parts.append(f"{counted(left, 'job')} not migrated")
    return ", ".join(parts)
