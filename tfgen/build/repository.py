"""Reads a whole repository for `validate`: it holds charts and Kustomize builds as well as jobs."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tfgen.build.inputs import Inputs
from tfgen.build.overlays import kustomization_in
from tfgen.build.reading import Input, Reader
from tfgen.checks.sources import Patches, is_chart_template
from tfgen.config.other_tools import is_template_without_job
from tfgen.documents import Document, StrPath, dig, real_path
from tfgen.documents.reader import STDIN_NAME
from tfgen.findings import Finding, InputError, Location, declare_rule

NO_DOCUMENTS = declare_rule(
    "no-documents",
    "warning",
    reason="Empty input usually means a wrong folder, or a failure earlier in the pipe.",
    fix="Check the path, or the command whose output is piped in.",
)


def no_documents(given: Input, message: str) -> Finding:
    name = str(given) if isinstance(given, str | os.PathLike) else "<input>"
    return NO_DOCUMENTS.at(Location(STDIN_NAME if name == "-" else name), message)


def load_repository(given: Sequence[Input], reader: Reader) -> list[Inputs]:
    """One build for each kustomization's folder, and one for the rest, as `generate` takes it.

    So the overlays of dev and prod are not stacked, and rendered jobs do not clash with their
    job files.
    """
    errors, patches, documents = reader.errors, Patches(), []
    for each in given:
        if isinstance(each, str | os.PathLike):
            for file in reader.configs.files(each, skipped=errors.skipped):
                documents += _read(file, each, reader, patches)
        else:
            documents += reader.read(each)
    if given and not (documents or errors.skipped):
        errors.findings.append(no_documents(given[0], "there is nothing to check"))
    return _builds(documents, reader)


def load_found(files: Sequence[Path], reader: Reader) -> list[Inputs]:
    """As `load_repository`, for files that are to be taken as if a walk had found them."""
    patches = Patches()
    documents = [each for file in files for each in _read(file, file.parent, reader, patches)]
    return _builds(documents, reader)


def _builds(documents: list[Document], reader: Reader) -> list[Inputs]:
    owner_of = cache(_kustomization_folder)
    groups: dict[Path | None, list[Document]] = defaultdict(list)
    for each in reader.resolved(documents):
        is_file = each.source and not each.source.name.startswith("<")
        groups[owner_of(each.folder) if is_file else None].append(each)
    parts = {folder: Inputs.of(groups[folder], reader=reader) for folder in [*groups] or [None]}
    # An overlay alone is judged as a file, and is not expected to find its jobs.
    return [
        replace(part, is_partial=folder is not None or not part.documents)
        for folder, part in parts.items()
    ]


def _read(file: StrPath, given: StrPath, reader: Reader, patches: Patches) -> list[Document]:
    is_found = file is not given
    if is_found and is_chart_template(Path(file)):
        skipped = "Helm template"
    elif file != "-" and Path(file) in patches:
        skipped = "Kustomize patch"
    elif is_found and _is_other_template(Path(file), reader):
        skipped = "template"
    else:
        documents = reader.read_found(file, given)
        if not any(dig(each.data, "sops", "mac") for each in documents):
            return documents
        skipped = "encrypted with SOPS"
    reader.errors.skipped[skipped] += 1
    return []


def _is_other_template(file: Path, reader: Reader) -> bool:
    """A file with no job in it, which is not YAML until Jinja or the like has filled it in."""
    try:
        if not file.is_symlink() and is_template_without_job(file):
            reader.read_file(file, reader.root)
    except InputError:
        return True
    return False


def _kustomization_folder(folder: Path) -> Path | None:
    """The folder or its parent, whichever has a kustomization."""
    folder = real_path(folder)
    return next((each for each in (folder, folder.parent) if kustomization_in(each)), None)
