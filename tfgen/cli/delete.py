"""`tfgen delete`"""

from typing import Any

import click

from tfgen.api.delete import delete
from tfgen.cli.cluster_options import cluster_options, run_id_option
from tfgen.cli.options import api_option, job_file_options


@click.command("delete")
@click.argument("target", metavar="NAME|FILE")
@cluster_options
@run_id_option("With a file: the id that it was submitted with.")
@job_file_options
@api_option
def command(target: str, **options: Any) -> None:
    """Delete a job or a sweep, with its steps, code and TensorBoard.

    Claims stay, and so does anything that another job uses.
    """
    delete(target, **options)
