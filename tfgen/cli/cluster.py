"""`tfgen cluster snapshot`"""

import click

from tfgen.api.snapshot import cluster_snapshot
from tfgen.cli.cluster_options import context_option
from tfgen.cli.terminal import print_output


@click.group("cluster")
def command() -> None:
    """Read facts about the cluster."""


@command.command()
@click.option("--namespace", "-n", metavar="NAME", help="Only this one. By default all.")
@context_option
def snapshot(namespace: str | None, context: str | None) -> None:
    """Print node shapes, quotas, classes and queues.

    `tfgen validate --cluster FILE` checks jobs against them. No Secret is read, and a kind that
    you may not read is named and left out.
    """
    print_output(cluster_snapshot(namespace=namespace, context=context).to_yaml())
