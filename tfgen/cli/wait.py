"""`tfgen wait`"""

from typing import Any

import click

from tfgen.api.submit import seconds, wait
from tfgen.cli.cluster_options import checked_by, cluster_options
from tfgen.cluster.waiting import parse_condition, parse_target


@click.command("wait")
@click.argument("target", metavar="KIND/NAME", callback=checked_by(parse_target))
@click.option(
    "--for",
    "condition",
    default="Succeeded",
    show_default=True,
    metavar="CONDITION",
    callback=checked_by(parse_condition),
    help="A condition or phase, TYPE=False, or `delete`.",
)
@cluster_options
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=checked_by(seconds),
    help="Give up after this long, such as 90s or 6h. The object is left as it is.",
)
@click.option("--logs", is_flag=True, help="Follow the log of a job's deciding pod.")
def command(target: str, condition: str, **options: Any) -> None:
    """Wait until an object of any kind has a condition.

    It exits with 1 as soon as the object fails, ends in another way or is deleted.
    """
    wait(target, condition, **options)
    click.echo(f"{target}: reached `{condition}`", err=True)
