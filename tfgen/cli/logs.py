"""`tfgen logs`"""

from typing import Any

import click

from tfgen.api.jobs import logs
from tfgen.cli.cluster_options import cluster_options
from tfgen.cli.terminal import print_output


@click.command("logs")
@click.argument("name")
@click.option("--role", metavar="ROLE", help="The pods of this role, such as worker or ps.")
@click.option("--index", type=click.IntRange(0), metavar="N", help="The pod with this number.")
@click.option("--follow", "-f", is_flag=True, help="Go on until the job ends.")
@cluster_options
def command(name: str, **options: Any) -> None:
    """Print the log of a job's deciding pod, or those of a sweep's."""
    for line in logs(name, **options):
        print_output(line + "\n")
