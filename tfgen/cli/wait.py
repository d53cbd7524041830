"""`tfgen wait`"""

from collections.abc import Callable
from typing import Any

import click

from tfgen.api.submit import seconds, wait
from tfgen.cluster import LaunchError
from tfgen.cluster.waiting import parse_condition, parse_target
from tfgen.findings import TfgenError


def checked_by(parse: Callable[[str], object]) -> Callable[..., Any]:
    """A callback that reports a value which does not parse as wrong usage."""

    def callback(context: click.Context, parameter: click.Parameter, value: str | None) -> Any:
        try:
            if value is not None:
                parse(value)
        except (LaunchError, TfgenError) as error:
            raise click.BadParameter(str(error)) from None
        return value

    return callback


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
@click.option("--namespace", "-n", metavar="NAME", help="By default that of the credentials.")
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=checked_by(seconds),
    help="Give up after this long, such as 90s or 6h. The object is left as it is.",
)
@click.option("--logs", is_flag=True, help="Follow the log of a job's deciding pod.")
def command(
    target: str, condition: str, namespace: str | None, timeout: str | None, logs: bool
) -> None:
    """Wait until an object of any kind has a condition.

    It exits with 1 as soon as the object fails, ends in another way or is deleted.
    """
    wait(target, condition, namespace=namespace, timeout=timeout, logs=logs)
    click.echo(f"{target}: reached `{condition}`", err=True)
