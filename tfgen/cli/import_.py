"""`tfgen import`"""

import click

from tfgen.api.import_job import import_job
from tfgen.cli.terminal import print_findings, print_output


@click.command("import")
@click.argument("file")
def command(file: str) -> None:
    """Turn a TFJob, PyTorchJob or JAXJob into a job file that generates the same job.

    A TFJob may be of any version. FILE may also hold
    the job's claims and account; - is standard input.
    """
    imported = import_job(file)
    print_findings(imported.findings)
    print_output(imported.text)
