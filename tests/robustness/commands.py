"""Every command and plugin that reads documents, run in process on one file."""

import json
from contextlib import chdir
from typing import NamedTuple
from unittest.mock import patch

import click
from click.testing import CliRunner

from tests.hosts.kit import HAND_WRITTEN
from tests.robustness.excess import JOB_FILE
from tfgen.cli import krm, main, post_render

_OVERLAY = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: gpu}\nspec: {gpu: 1}\n"


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def invoke(*arguments, stdin=b"", program=main, env=None):
    """What would be a traceback is raised."""
    runner = CliRunner(env=env)
    result = runner.invoke(program, [*map(str, arguments)], stdin, catch_exceptions=False)
    stdout = result.stdout_bytes  # `migrate` answers in its input's encoding
    return Outcome(result.exit_code, stdout.decode(json.detect_encoding(stdout)), result.stderr)


def _on_path(*arguments):
    return lambda file: invoke(*arguments, file)


def _on_stdin(*arguments):
    return lambda file: invoke(*arguments, stdin=file.read_bytes())


def _transformer(file):
    config = file.with_name("transformer.yaml")
    config.write_text(_OVERLAY)
    return invoke(config, stdin=file.read_bytes(), program=krm.main)


def _function_from(file):
    """Kustomize itself reads a config, but tfgen reads the files that the config points at."""
    config = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator", "metadata": {"name": "jobs"}}
    stdin = {"kind": "ResourceList", "functionConfig": config | {"from": [file.name]}, "items": []}
    with chdir(file.parent):
        return invoke(stdin=json.dumps(stdin), program=krm.main)


def _helm4_plugin(file):
    """It always exits with 0, and refuses with a document that Helm fails on."""
    program = click.command(post_render.helm4_plugin)
    with patch("sys.argv", ["run"]):
        outcome = invoke(stdin=file.read_bytes(), program=program)
    return Outcome(1, "", outcome.stdout) if outcome.stdout.startswith("|\n") else outcome


def _argocd(file):
    parameters = json.dumps([{"name": "files", "array": [file.name]}])
    with chdir(file.parent):
        return invoke("argocd", env={"ARGOCD_APP_PARAMETERS": parameters})


def _as_overlay(text):
    return lambda file: invoke("generate", "-", "--overlay", file, stdin=text)


def _krm_overlay(file):
    return invoke(file, stdin=HAND_WRITTEN, program=krm.main)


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
    "pipeline-template": _on_path("pipeline", "--format=argo-template"),
    "pipeline-kfp-v1": _on_path("pipeline", "--format=kfp-v1"),
    "pipeline-kfp-v2": _on_path("pipeline", "--format=kfp-v2"),
    "submit": _on_path("submit", "--print-role"),
    "argocd": _argocd,
    "post-render": _on_stdin("post-render"),
    "post-render-helm4": _helm4_plugin,
    "krm-generator": lambda file: invoke(file, program=krm.main),
    "krm-transformer": _transformer,
    "krm-from": _function_from,
    "overlay-on-job-file": _as_overlay(JOB_FILE),
    "overlay-on-tfjob": _as_overlay(HAND_WRITTEN),
    "overlay-in-krm": _krm_overlay,
}


def _named(*prefixes):
    return [name for name in COMMANDS if name.startswith(prefixes)]


_TAKE_BOTH = _named("generate", "validate", "pipeline", "submit", "argocd", "post-render")
# The commands that take each kind of file.
READERS = {
    "job-file": [*_TAKE_BOTH, "krm-generator", "krm-from"],
    "manifest": [*_TAKE_BOTH, *_named("migrate", "import", "krm-transformer")],
    "overlay": ["validate", *_named("overlay")],
}
