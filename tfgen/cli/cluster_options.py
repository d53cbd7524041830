"""What the commands that talk to a cluster share."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import click

from tfgen.cli.options import Command
from tfgen.cli.terminal import print_output
from tfgen.findings import TfgenError
from tfgen.workloads.naming import run_name
from tfgen.workloads.objects import LaunchError
from tfgen.workloads.results import table_lines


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


context_option = click.option("--context", metavar="NAME", help="The kubeconfig's context to use.")


def cluster_options(command: Command) -> Command:
    """Adds the arguments `namespace` and `context`."""
    namespace = click.option("--namespace", "-n", metavar="NAME", help="By default the context's.")
    return namespace(context_option(command))


def run_id_option(help: str) -> Callable[[Command], Command]:
    callback = checked_by(lambda run_id: run_name("job", run_id))
    return click.option("--run-id", metavar="ID", callback=callback, help=help)


def format_option(*more: str) -> Callable[[Command], Command]:
    choices = click.Choice(["text", "json", *more])
    return click.option("--format", "form", type=choices, default="text", show_default=True)


def print_json(value: Any) -> None:
    print_output(json.dumps(value, indent=2, default=asdict) + "\n")


def print_table(rows: Sequence[Sequence[Any]]) -> None:
    print_output("".join(f"{line}\n" for line in table_lines(rows)))
