"""`tfgen status`"""

from typing import Any

import click

from tfgen.api.jobs import status
from tfgen.cli.cluster_options import cluster_options, format_option, print_json, print_table
from tfgen.cli.terminal import print_output


@click.command("status")
@click.argument("name")
@format_option()
@cluster_options
def command(name: str, form: str, **options: Any) -> None:
    """Say how a job or a sweep stands, and why."""
    found = status(name, **options)
    if form == "json":
        print_json(found)
        return
    print_output(f"{found.name}: {found.state}: {found.reason}\n")
    if found.fix:
        print_output(f"  fix: {found.fix}\n")
    if parts := sorted(found.steps + found.jobs, key=lambda each: each.created):
        print_output("\n")
        print_table([["name", "state", "reason"], *([p.name, p.state, p.reason] for p in parts)])
