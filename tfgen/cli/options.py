"""Options that several commands share."""

from collections.abc import Callable
from typing import TypeVar

import click

from tfgen.conversion import APIS

Command = TypeVar("Command", bound=Callable[..., None])

INPUT_PATH = click.Path(allow_dash=True)


def _check_settings(
    ctx: click.Context, _: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not PATH=VALUE, such as roles.worker=8")
    return values


overlay_option = click.option(
    "--overlay",
    "overlays",
    multiple=True,
    metavar="NAME|PATH",
    type=click.Path(),
    help="Apply an overlay. Repeat it for several, in order.",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="PATH=VALUE",
    callback=_check_settings,
    help="Set a field of the job file, as in roles.worker=8. The value null removes it.",
)
root_option = click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False),
    help="The tree that job files may read. By default their git work tree, else their folder.",
)
api_option = click.option(
    "--api",
    type=click.Choice(APIS),
    help="What to write a job as. By default what its annotation tfgen.dev/api says, else tfjob.",
)


def job_file_options(command: Command) -> Command:
    """Adds the arguments `overlays`, `settings` and `root`."""
    return overlay_option(set_option(root_option(command)))
