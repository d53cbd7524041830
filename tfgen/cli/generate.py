import click

from tfgen.cli.options import INPUT_PATH, job_file_options
from tfgen.cli.terminal import print_findings, print_output


@click.command("generate")
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@job_file_options
@click.option("--format", "output_format", type=click.Choice(["yaml", "json"]), default="yaml")
def command(
    files: tuple[str, ...],
    overlays: tuple[str, ...],
    settings: tuple[str, ...],
    root: str | None,
    output_format: str,
) -> None:
    """Turn job files into TFJobs and all that they need."""
    from tfgen.api.generate import generate

    manifests = generate(*files, overlays=overlays, settings=settings, root=root)
    print_findings(manifests.findings)
    print_output(manifests.to_json() if output_format == "json" else manifests.to_yaml())
