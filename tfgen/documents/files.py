"""Finding input files, and replacing output files whole."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

StrPath = str | os.PathLike[str]

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def find_files(
    paths: Iterable[StrPath], suffixes: tuple[str, ...] = MANIFEST_SUFFIXES
) -> Iterator[StrPath]:
    """The paths, with each folder replaced by the manifests under it, less hidden ones."""
    for path in paths:
        if path == "-" or not Path(path).is_dir():
            yield path
            continue
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(suffixes) and not name.startswith("."):
                    yield Path(folder, name)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part. An existing file keeps its mode."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
