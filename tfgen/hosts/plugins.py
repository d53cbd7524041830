"""Installs tfgen in Helm's and Kustomize's own plugin folders, as scripts that run this Python."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tfgen.documents import Object, to_yaml, write_atomically
from tfgen.findings import TfgenError
from tfgen.jobfile.kinds import API_VERSION, GENERATOR, OVERLAY, VALIDATOR
from tfgen.version import __version__

POST_RENDERER = "tfgen-post-render"
_SCRIPT_START = "#!/bin/sh\n# Written by `tfgen install`.\n"
# Helm 3.17 and earlier skip an entry that names no `os`.
_COMMAND = [{"os": platform.system().lower(), "command": "${HELM_PLUGIN_DIR}/run"}]


def install_kustomize() -> list[Path]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    home = Path(os.environ.get("KUSTOMIZE_PLUGIN_HOME") or config / "kustomize/plugin")
    scripts = [home / API_VERSION / kind.lower() / kind for kind in (GENERATOR, OVERLAY, VALIDATOR)]
    _require_ours([(script.parent, script) for script in scripts])
    for script in scripts:
        _write_script(script, "tfgen.cli.krm")
    return scripts


def install_helm(program: str) -> list[Path]:
    """The plugins' folders. Helm 3 runs a post-renderer by path, and needs no plugin for it."""
    home = Path(_ask(program, "env", "HELM_PLUGINS").split(os.pathsep)[0])
    # Both versions read this format, but only for a command.
    about = "Generate, validate and migrate Kubeflow TFJobs"
    command = {"usage": about, "description": about, "platformCommand": _COMMAND}
    plugins: dict[str, tuple[str, Object]] = {"tfgen": ("tfgen", command)}
    if not _ask(program, "version", "--short").startswith("v3."):
        plugins[POST_RENDERER] = (
            "tfgen.cli.post_render",
            {
                "apiVersion": "v1",
                "type": "postrenderer/v1",
                "runtime": "subprocess",
                "runtimeConfig": {"platformCommand": _COMMAND},
            },
        )
    elif (home / POST_RENDERER).exists():
        raise TfgenError(
            f"Helm 3 loads no plugin from {home} while Helm 4's {POST_RENDERER} is there; "
            "set HELM_PLUGINS to a folder of its own for one of them"
        )
    _require_ours([(home / name, home / name / "run") for name in plugins])
    for name, (module, fields) in plugins.items():
        _write_script(home / name / "run", module)
        manifest = to_yaml([{"name": name, "version": __version__, **fields}])
        write_atomically(home / name / "plugin.yaml", manifest.encode())
    return [home / name for name in plugins]


def _ask(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise TfgenError(f"`{program}` is not on PATH; install Helm, or name it with --helm")
    process = subprocess.run([program, *arguments], capture_output=True, text=True)
    if process.returncode or not process.stdout.strip():
        raise TfgenError(f"`{shlex.join([program, *arguments])}` failed: {process.stderr.strip()}")
    return process.stdout.strip()


def _require_ours(places: list[tuple[Path, Path]]) -> None:
    """Takes each plugin's folder and script. A link is one that Helm installed from a path."""
    for folder, script in places:
        is_ours = script.is_file() and script.read_bytes().startswith(_SCRIPT_START.encode())
        if folder.is_symlink() or (folder.exists() and any(folder.iterdir()) and not is_ours):
            raise TfgenError(f"{folder} holds a plugin that tfgen did not install; remove it first")


def _write_script(path: Path, module: str) -> None:
    # -P keeps the repository that is being rendered off Python's import path.
    text = f'{_SCRIPT_START}exec {shlex.quote(sys.executable)} -P -m {module} "$@"\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    path.chmod(0o755)
