"""Finds the folders that ship with the package."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """Such as `jsonnet-lib`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
