from pathlib import Path

import click

from tfgen.cli.options import set_option
from tfgen.phrases import did_you_mean


@click.group("overlay")
def command() -> None:
    """List the shipped overlays, or copy one into a repository."""


@command.command("list")
def list_overlays() -> None:
    """Name each shipped overlay and what it does."""
    from tfgen.build.overlays import shipped_names
    from tfgen.hosts.export import summary

    width = max(map(len, shipped_names()))
    for name in shipped_names():
        click.echo(f"{name:<{width}}  {summary(name)}")


@command.command("export")
@click.argument("name")
@set_option
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The Component's folder. By default NAME.",
)
@click.option("--legacy", is_flag=True, help="For `kubectl kustomize`, which runs no function.")
def export_overlay(name: str, settings: tuple[str, ...], folder: Path | None, legacy: bool) -> None:
    """Copy the overlay NAME as a Kustomize Component."""
    from tfgen.build.overlays import shipped_names
    from tfgen.hosts.export import export

    if name not in shipped_names():
        hint = did_you_mean(name, shipped_names()) or "; see `tfgen overlay list`"
        raise click.UsageError(f"there is no overlay {name!r}{hint}")
    for path in export(name, folder or Path(name), settings, legacy):
        click.echo(f"wrote {path}")
