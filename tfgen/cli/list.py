"""`tfgen list`"""

import textwrap
import time
from typing import Any

import click

from tfgen.api.jobs import JobStatus, list_jobs
from tfgen.cli.cluster_options import cluster_options, format_option, print_json, print_table
from tfgen.workloads.durations import SECONDS_IN
from tfgen.workloads.lifecycle import epoch_seconds

LONGEST_REASON = 70


@click.command("list")
@click.option("--all", "foreign", is_flag=True, help="Also the jobs that `submit` did not create.")
@format_option()
@cluster_options
def command(form: str, **options: Any) -> None:
    """List the jobs and sweeps that were submitted."""
    found = list_jobs(**options)
    if form == "json":
        print_json(found)
    elif not found:
        hint = "" if options["foreign"] else "; `--all` shows those that `submit` did not create"
        click.echo(f"there are no jobs in this namespace{hint}", err=True)
    else:
        print_table([["name", "kind", "state", "age", "reason"], *map(_row, found)])


def _row(job: JobStatus) -> list[str]:
    reason = textwrap.shorten(job.reason, LONGEST_REASON, placeholder=" ...")
    kind = f"{job.kind} sweep" if job.jobs else job.kind
    return [job.name, kind, job.state, _age(job.created), reason]


def _age(created: str) -> str:
    seconds = time.time() - epoch_seconds(created)
    unit = next((unit for unit, size in SECONDS_IN.items() if seconds >= 2 * size), "s")
    return f"{max(0, seconds // SECONDS_IN[unit]):.0f}{unit}"
