"""Starts a project from a template."""

import json
from pathlib import Path

from tfgen.bundled import bundled_folder
from tfgen.documents import StrPath, write_atomically
from tfgen.findings import TfgenError
from tfgen.jobfile.editor_schema import for_editors

TEMPLATES = {
    "job": bundled_folder("templates/job"),
    "script": bundled_folder("templates/script"),
    "pytorch": bundled_folder("examples/pytorch"),
    "jax": bundled_folder("examples/jax"),
    "kustomize": bundled_folder("examples/gitops"),
}
EDITOR_SCHEMA = ".tfgen.schema.json"


def init(folder: StrPath = ".", template: str = "job") -> list[Path]:
    """Writes the template's files and returns them. Nothing of the user's is replaced."""
    source = TEMPLATES[template]
    files = {
        Path(folder, file.relative_to(source)): file.read_bytes()
        for file in sorted(source.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts and file.name != "expected.yaml"
    }
    if taken := [str(path) for path in files if path.exists() or path.is_symlink()]:
        raise TfgenError(f"{taken[0]} exists already; name another folder: tfgen init DIR")
    if any(EDITOR_SCHEMA.encode() in content for content in files.values()):
        files[Path(folder, EDITOR_SCHEMA)] = editor_schema().encode()
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return list(files)


def editor_schema() -> str:
    return json.dumps(for_editors(), indent=2) + "\n"
