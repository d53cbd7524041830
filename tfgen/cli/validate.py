"""`tfgen validate`"""

import gc
import os
import sys
from typing import Any

import click

from tfgen.api.validate import validate, write_baseline
from tfgen.checks.catalogue import all_rules
from tfgen.checks.reports import machine, text
from tfgen.checks.schema.kubernetes import DEFAULT_VERSION, release_of
from tfgen.cli.options import root_option
from tfgen.cli.terminal import EXIT_FAULTS, print_output, wants_colour
from tfgen.findings import DECLARED_RULES, TfgenError
from tfgen.phrases import did_you_mean, quoted

_FORMATS = {"json": machine.as_json, "sarif": machine.as_sarif, "github": machine.as_github}


def _release(_context: click.Context, _option: click.Parameter, version: str | None) -> str | None:
    try:
        return version and release_of(version)
    except TfgenError as error:
        raise click.BadParameter(str(error)) from None


def _rule_ids(_context: click.Context, _option: click.Parameter, lists: list[str]) -> list[str]:
    ids = [id for each in lists for id in each.replace(",", " ").split()]
    for id in ids:
        if id not in DECLARED_RULES and id not in all_rules():
            raise click.BadParameter(f"unknown rule {quoted(id)}{did_you_mean(id, all_rules())}")
    return ids


@click.command("validate")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", *_FORMATS]),
    default="text",
    show_default=True,
    help="The form of the report; github gives annotations in GitHub Actions.",
)
@click.option(
    "--fix", is_flag=True, help="Correct the faults that have one right answer, in place."
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--kubernetes-version",
    metavar="X.Y",
    callback=_release,
    help=f"The release whose schemas are used. By default .tfgen.yaml's, or {DEFAULT_VERSION}.",
)
@click.option(
    "--cluster",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="Also check against a cluster's facts, from `tfgen cluster snapshot`.",
)
@click.option(
    "--ignore",
    metavar="RULE",
    multiple=True,
    callback=_rule_ids,
    help="Silence a rule. Repeat it, or separate rules with commas.",
)
@click.option(
    "--write-baseline",
    "records",
    is_flag=True,
    help="Record today's findings, so that from now on only new ones fail.",
)
@click.option(
    "--changed",
    is_flag=True,
    help="For hooks: pass over excluded and other tools' files, and judge the rest together with "
    "the files beside them.",
)
@root_option
def command(
    paths: tuple[str, ...], form: str, strict: bool, records: bool, changed: bool, **options: Any
) -> None:
    """Name every fault in TFJobs, job files and pipelines, offline.

    Each PATH is a file, a folder, or - for standard input. The exit status is 1 if there is an
    error. `tfgen explain RULE` says more about a finding.
    """
    if "-" in (*paths, options["cluster"]) and (records or changed):
        raise click.UsageError("--write-baseline and --changed need files, not standard input")
    if "-" in paths and options["cluster"] == "-":
        raise click.UsageError("standard input cannot be both a PATH and the --cluster file")
    if records:
        if changed or options.pop("fix"):
            raise click.UsageError("--write-baseline goes with neither --fix nor --changed")
        for file in write_baseline(*paths, **options):
            click.echo(f"tfgen: wrote {os.path.relpath(file)}", err=True)
    # All that is read lives to the end, so collecting would only scan it again and again.
    gc.disable()
    try:
        report = validate(*paths, changed=changed, **options)
    finally:
        gc.enable()
    click.echo(text.fixes_text(report.fixed), err=True, nl=False)
    if form == "text":
        print_output(text.as_text(report, wants_colour(sys.stdout)))
    else:
        print_output(_FORMATS[form](report))
    if report.errors or (strict and report.warnings):
        sys.exit(EXIT_FAULTS)
