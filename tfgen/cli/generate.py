import sys
from pathlib import Path

import click

from tfgen.cli.options import INPUT_PATH, api_option, job_file_options
from tfgen.cli.terminal import EXIT_FAULTS, print_findings, print_output
from tfgen.documents import real_path

_STEP_ORDER = (
    "note: only Argo CD's sync waves order the `prepare` Jobs. `kubectl apply`, Flux and Helm "
    "start them and the training at once; `tfgen submit` and `tfgen pipeline` run them in turn."
)


@click.command("generate")
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@job_file_options
@api_option
@click.option("--format", "output_format", type=click.Choice(["yaml", "json"]), default="yaml")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a file for each object and a kustomization.yaml to this folder.",
)
@click.option("--check", is_flag=True, help="Write nothing; fail if the folder is out of date.")
def command(
    files: tuple[str, ...],
    overlays: tuple[str, ...],
    settings: tuple[str, ...],
    root: str | None,
    api: str | None,
    output_format: str,
    folder: Path | None,
    check: bool,
) -> None:
    """Turn job files into TFJobs and all that they need.

    Other manifests pass through, and overlays and --set apply to their jobs too.
    """
    from tfgen.api.generate import manifests_of
    from tfgen.build import load
    from tfgen.workloads.kinds import is_prepare_step

    if check and folder is None:
        raise click.UsageError("--check needs the folder to compare: -o DIR")
    if folder and real_path(folder) in map(real_path, files):
        raise click.UsageError(f"{folder} is an input; give -o a folder of its own")
    inputs = load(*files, overlays=overlays, settings=settings, root=root, output=folder)
    manifests = manifests_of(inputs, api)
    print_findings(manifests.findings)
    if any(map(is_prepare_step, manifests.objects)):
        click.echo(_STEP_ORDER, err=True)
    if folder is None:
        print_output(manifests.to_json() if output_format == "json" else manifests.to_yaml())
        return
    from tfgen.hosts.folder import RenderedFolder

    rendered = RenderedFolder(folder, manifests.objects, output_format)
    if not check:
        for file in rendered.write():
            click.echo(f"removed {file}", err=True)
    elif diff := rendered.diff():
        print_output(diff)
        click.echo(f"tfgen: {folder} is out of date; run this again without --check", err=True)
        sys.exit(EXIT_FAULTS)
