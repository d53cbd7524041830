import shlex
from pathlib import Path

import click

_NEXT_COMMANDS = {
    "job": ("tfgen generate", "job.yaml"),
    "script": ("tfgen run", "job.yaml"),
    "pytorch": ("tfgen run", "job.yaml"),
    "jax": ("tfgen run", "job.yaml"),
    "kustomize": ("kustomize build --enable-alpha-plugins --enable-exec", "overlays/dev"),
}


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False))
@click.option(
    "--template",
    type=click.Choice(list(_NEXT_COMMANDS)),
    default="job",
    help="A job file for an image, one that ships a TensorFlow, PyTorch or JAX script, or a "
    "GitOps repository.",
)
def command(folder: str, template: str) -> None:
    """Write a commented job file to start from."""
    from tfgen.api.init import init

    for path in init(folder, template):
        click.echo(f"wrote {path}")
    program, target = _NEXT_COMMANDS[template]
    click.echo(f"Next: {program} {shlex.quote(str(Path(folder, target)))}")
