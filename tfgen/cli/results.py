"""`tfgen results`"""

import csv
import io
import json
import re
from typing import Any

import click

from tfgen.api.jobs import results
from tfgen.cli.cluster_options import cluster_options, format_option, print_json, print_table
from tfgen.cli.terminal import print_output
from tfgen.workloads.results import result_rows

# What a spreadsheet would run as a formula. A signed number is none.
_FORMULA = re.compile(r"(?![-+][0-9.]+([eE][-+]?[0-9]+)?\Z)\s*[-+=@]|[\t\r]")


@click.command("results")
@click.argument("name")
@click.option("--maximize", metavar="OUTPUT", help="Rank by this output, the highest first.")
@click.option("--minimize", metavar="OUTPUT", help="Rank by this output, the lowest first.")
@format_option("csv")
@cluster_options
def command(name: str, form: str, **options: Any) -> None:
    """Print the outputs of a job, or the ranked values and outputs of a sweep."""
    if options["maximize"] and options["minimize"]:
        raise click.UsageError("--maximize and --minimize exclude each other")
    outcome = results(name, **options)
    if form == "json":
        print_json({"outputs": outcome.outputs, "best": outcome.best, "jobs": outcome.jobs})
    elif form == "csv":
        print_output(as_csv(result_rows(outcome.jobs)))
    else:
        print_table(result_rows(outcome.jobs))


def as_csv(rows: list[list[Any]]) -> str:
    """Text is quoted and numbers are not, so that a reader can tell `010` from 10."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return value if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)
