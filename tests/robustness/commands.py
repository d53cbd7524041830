"""Every command that reads documents, run in process on one file."""

from typing import NamedTuple

from click.testing import CliRunner

from tfgen.cli import krm, main

_OVERLAY = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: gpu}\nspec: {gpu: 1}\n"


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def invoke(*arguments, stdin=b"", program=main):
    """What would be a traceback is raised."""
    result = CliRunner().invoke(program, [*map(str, arguments)], stdin, catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def _on_path(*arguments):
    return lambda file: invoke(*arguments, file)


def _on_stdin(*arguments):
    return lambda file: invoke(*arguments, stdin=file.read_bytes())


def _transformer(file):
    config = file.with_name("transformer.yaml")
    config.write_text(_OVERLAY)
    return invoke(config, stdin=file.read_bytes(), program=krm.main)


COMMANDS = {
    "generate": _on_path("generate"),
    "generate-stdin": _on_stdin("generate", "-"),
    "generate-overlay": _on_path("generate", "--overlay=gpu", "--overlay=restricted"),
    "generate-jobset": _on_path("generate", "--api=jobset", "--format=json"),
    "validate": _on_path("validate"),
    "migrate": _on_path("migrate"),
    "migrate-back": _on_path("migrate", "--to=v1beta1"),
    "migrate-trainjob": _on_path("migrate", "--to=trainjob"),
    "import": _on_path("import"),
    "pipeline": _on_path("pipeline", "--format=argo"),
    "pipeline-kfp": _on_path("pipeline", "--format=kfp-v2"),
    "post-render": _on_stdin("post-render"),
    "krm-generator": lambda file: invoke(file, program=krm.main),
    "krm-transformer": _transformer,
}
