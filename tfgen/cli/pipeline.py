"""`tfgen pipeline`"""

from typing import Any, get_args

import click

from tfgen.api.pipeline import pipeline
from tfgen.api.submit import seconds
from tfgen.cli.options import INPUT_PATH, api_option, job_file_options
from tfgen.cli.terminal import print_findings, print_output
from tfgen.documents import to_yaml
from tfgen.findings import TfgenError
from tfgen.pipelines.formats import Format
from tfgen.pipelines.options import (
    check_account_and_image,
    check_conditions,
    parse_queries,
    parse_ranking,
)
from tfgen.pipelines.schedule import Overlap, parse_schedule


@click.command("pipeline")
@click.argument("file", type=INPUT_PATH)
@click.option("--format", type=click.Choice(get_args(Format)), default="argo", show_default=True)
@job_file_options
@api_option
@click.option(
    "--maximize", metavar="OUTPUT", help="Pass on the sweep's job with the highest value."
)
@click.option("--minimize", metavar="OUTPUT", help="Pass on the sweep's job with the lowest value.")
@click.option(
    "--success",
    metavar="CONDITION",
    help="Wait until the file's last object, of any kind, meets this: status.phase==Ready.",
)
@click.option("--failure", metavar="CONDITION", help="Fail when any clause of this is met.")
@click.option(
    "--output",
    "queries",
    multiple=True,
    metavar="NAME=JSONPATH",
    help="An output that is read from the finished object. Repeat it for several.",
)
@click.option(
    "--timeout", metavar="DURATION", help="Stop each job after this long, or at its own deadline."
)
@click.option("--schedule", metavar="CRON", help="Start a run at these times: '0 3 * * *'.")
@click.option("--timezone", metavar="ZONE", help="The schedule's time zone.  [default: UTC]")
@click.option(
    "--overlap",
    type=click.Choice(get_args(Overlap)),
    help="What to do when a run is due and the last has not ended.  [default: forbid]",
)
@click.option("--service-account", metavar="NAME", help="The account that the steps run as.")
@click.option("--helper-image", metavar="IMAGE", help="The image of the steps that run a script.")
@click.option("--rbac", is_flag=True, help="Print the Role and RoleBinding that the steps need.")
def command(file: str, queries: tuple[str, ...], rbac: bool, **options: Any) -> None:
    """Write the Argo or Kubeflow Pipelines step that runs a job file or a manifest."""
    outputs = dict(query.partition("=")[::2] for query in queries)
    if len(outputs) < len(queries) or not all(outputs.values()):
        raise click.UsageError("each --output is NAME=JSONPATH, with a name of its own")
    try:
        seconds(options["timeout"])
        parse_ranking(options["maximize"], options["minimize"])
        check_account_and_image(options["service_account"], options["helper_image"])
        check_conditions(options["success"], options["failure"])
        parse_queries(outputs)
        parse_schedule(*(options[key] for key in ("schedule", "timezone", "overlap", "format")))
    except TfgenError as error:
        raise click.UsageError(str(error)) from None
    result = pipeline(file, outputs=outputs, **options)
    print_findings(result.findings)
    print_output(to_yaml(result.rbac) if rbac else result.text)
