"""`tfgen diff`"""

import sys

import click

from tfgen.cli.options import INPUT_PATH, job_file_options
from tfgen.cli.terminal import EXIT_FAULTS, print_findings, print_output
from tfgen.conversion import APIS
from tfgen.phrases import counted


@click.command("diff")
@click.argument("paths", metavar="OLD NEW | --base REVISION PATH...", nargs=-1, type=INPUT_PATH)
@click.option("--base", metavar="REVISION", help="Compare each PATH with this git revision.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
    help="The form of the report; markdown is a table for a pull request.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["retrain", "refused"]),
    multiple=True,
    help="Exit with 1 if a change has this action. Repeat it for both.",
)
@job_file_options
@click.option("--api", type=click.Choice(APIS), help="What the jobs are written as.")
def command(
    paths: tuple[str, ...],
    base: str | None,
    form: str,
    fail_on: tuple[str, ...],
    overlays: tuple[str, ...],
    settings: tuple[str, ...],
    root: str | None,
    api: str | None,
) -> None:
    """Say what a change will do, in a line for each object.

    Each version is a job file, a file of manifests, a folder, or - for standard input. Overlays,
    --set and --api apply to both. No cluster is asked.
    """
    from tfgen.api.diff import diff

    if not paths or (base is None and len(paths) != 2):
        raise click.UsageError("give OLD and NEW, or --base REVISION and at least one PATH")
    result = diff(*paths, base=base, overlays=overlays, settings=settings, root=root, api=api)
    print_findings(result.findings)
    writers = {"text": result.to_text, "markdown": result.to_markdown, "json": result.to_json}
    print_output(writers[form]())
    if failing := [change.action for change in result.changes if change.action in fail_on]:
        actions = " and ".join(dict.fromkeys(failing))
        click.echo(f"tfgen: {counted(len(failing), 'change')} with the action {actions}", err=True)
        sys.exit(EXIT_FAULTS)
