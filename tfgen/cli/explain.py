import click

from tfgen.cli.terminal import print_output


def _complete(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    from tfgen.api.explain import topics

    return [topic for topic in topics() if topic.startswith(start)]


@click.command("explain")
@click.argument("topic", metavar="FIELD|RULE", default="spec", shell_complete=_complete)
@click.option("--schema", is_flag=True, help="Print the job file's JSON Schema, for editors.")
@click.option("--config-schema", is_flag=True, help="Print the JSON Schema of .tfgen.yaml.")
def command(topic: str, schema: bool, config_schema: bool) -> None:
    """Describe a field of the job file, such as storage.mode, or a rule."""
    from tfgen.api.explain import explain
    from tfgen.api.init import editor_schema

    if config_schema:
        from tfgen.config.reading import SCHEMA_FILE

        print_output(SCHEMA_FILE.read_text("utf-8"))
        return
    print_output(editor_schema() if schema else explain(topic))
