import os

import click

from tfgen.cli.terminal import print_findings, print_output


@click.command("argocd", hidden=True)
def command() -> None:
    """Render the current folder as Argo CD's config management plugin."""
    from tfgen.hosts.argocd import render_application

    manifests = render_application(os.environ)
    print_findings(manifests.findings)
    print_output(manifests.to_yaml())
