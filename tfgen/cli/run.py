"""`tfgen run`"""

import sys
from typing import Any

import click

from tfgen.api.run import run
from tfgen.api.submit import seconds
from tfgen.cli.cluster_options import checked_by
from tfgen.cli.options import INPUT_PATH, job_file_options
from tfgen.cli.outcome import exit_on_signals, print_outcome
from tfgen.cli.terminal import wants_colour


def _mounts(ctx: click.Context, _: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    mounts: dict[str, str] = {}
    for value in values:
        path, _equals, folder = value.partition("=")
        if not (path.startswith("/") and folder):
            raise click.BadParameter(f"{value!r} is not PATH=FOLDER, such as /data=./data")
        if mounts.setdefault(path, folder) != folder:
            raise click.BadParameter(f"{path} is given two folders")
    return mounts


@click.command("run")
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH, metavar="FILE...")
@click.option(
    "--mount",
    "mounts",
    multiple=True,
    metavar="PATH=FOLDER",
    callback=_mounts,
    help="Use this folder for a path in the pods. Other volumes start empty.",
)
@click.option(
    "--python",
    default="python3",
    metavar="PROGRAM",
    help="The Python that stands for the image. By default python3 on your PATH.",
)
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=checked_by(seconds),
    help="Stop a job that has not ended this long after its start, such as 10m.",
)
@click.option("--maximize", metavar="OUTPUT", help="Pick the job with the highest.")
@click.option("--minimize", metavar="OUTPUT", help="Pick the job with the lowest.")
@job_file_options
@exit_on_signals()
def command(files: tuple[str, ...], **options: Any) -> None:
    """Run a job as processes on this machine, and print its outputs as JSON.

    It needs no cluster or container engine. Ctrl-C stops every process.
    """
    if options["maximize"] and options["minimize"]:
        raise click.UsageError("--maximize and --minimize exclude each other")
    print_outcome(lambda: run(*files, colour=wants_colour(sys.stderr), **options))
