from pathlib import Path

import click


@click.group("install")
def command() -> None:
    """Install tfgen as a plugin of Helm or Kustomize."""


@command.command()
@click.option("--helm", "program", default="helm", envvar="HELM_BIN", help="The Helm to serve.")
def helm(program: str) -> None:
    """Add `helm tfgen` and, on Helm 4, the post-renderer tfgen-post-render."""
    from tfgen.hosts.plugins import install_helm

    _report(install_helm(program))


@command.command()
def kustomize() -> None:
    """Add the legacy exec plugins, which `kubectl kustomize` can run."""
    from tfgen.hosts.plugins import install_kustomize

    _report(install_kustomize())


def _report(paths: list[Path]) -> None:
    for path in paths:
        click.echo(f"installed {path}")
