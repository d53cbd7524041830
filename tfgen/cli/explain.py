import click

from tfgen.cli.terminal import print_output


def _complete(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    from tfgen.api.explain import topics

    return [topic for topic in topics() if topic.startswith(start)]


@click.command("explain")
@click.argument("topic", metavar="FIELD|RULE", default="spec", shell_complete=_complete)
@click.option("--schema", is_flag=True, help="Print the job file's JSON Schema, for editors.")
def command(topic: str, schema: bool) -> None:
    """Describe a field of the job file, such as storage.mode, or a rule."""
    from tfgen.api.explain import explain
    from tfgen.api.init import editor_schema

    print_output(editor_schema() if schema else explain(topic))
