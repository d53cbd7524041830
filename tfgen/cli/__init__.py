"""The `tfgen` command. Each subcommand's module is imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from tfgen.cli.process import prepare_process
from tfgen.cli.terminal import reporting_failures
from tfgen.version import __version__

COMMANDS = (
    "init",
    "generate",
    "validate",
    "migrate",
    "import",
    "pipeline",
    "run",
    "submit",
    "wait",
    "list",
    "status",
    "logs",
    "results",
    "delete",
    "cluster",
    "explain",
    "overlay",
    "install",
    "post-render",
    "argocd",
)


def _module_name(command: str) -> str:
    return "import_" if command == "import" else command.replace("-", "_")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"tfgen.cli.{_module_name(cmd_name)}").command
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        prepare_process()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_failures():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfgen")
def main() -> None:
    """Generate, validate and migrate Kubeflow TFJobs."""
