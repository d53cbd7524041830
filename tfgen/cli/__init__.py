"""The `tfgen` command. Each subcommand's module is imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from tfgen.cli.process import prepare_process
from tfgen.cli.terminal import reporting_failures
from tfgen.version import __version__

TASKS = {
    "Write a job": ("init", "explain", "generate", "pipeline", "overlay"),
    "Train": ("run", "submit", "list", "status", "logs", "results", "delete", "wait"),
    "Check and update a repository": ("validate", "diff", "migrate", "import", "cluster"),
    "Plug into Kustomize, Helm and Argo CD": ("install", "post-render", "argocd"),
}
COMMANDS = tuple(name for names in TASKS.values() for name in names)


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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from tfgen.phrases import did_you_mean, quoted

            ctx.fail(f"there is no command {quoted(args[0])}{did_you_mean(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, names in TASKS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{each.name:<{width}}", each.get_short_help_str(200)) for each in commands]
                )

    def main(self, *args: Any, **kwargs: Any) -> Any:
        prepare_process()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_failures():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfgen")
def main() -> None:
    """Write, check and run Kubeflow training jobs. Start with `tfgen init`."""
