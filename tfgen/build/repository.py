"""Reads a whole repository for `validate`: it holds charts and Kustomize builds as well as jobs."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tfgen.build.errors import Errors
from tfgen.build.inputs import Inputs
from tfgen.build.overlays import kustomization_in
from tfgen.build.reading import Input, Reader
from tfgen.checks.sources import Patches, is_chart_template
from tfgen.documents import Document, StrPath, find_files
from tfgen.documents.reader import STDIN_NAME
from tfgen.findings import Location, declare_rule

NO_DOCUMENTS = declare_rule(
    "no-documents",
    "warning",
    reason="Empty input usually means a wrong folder, or a failure earlier in the pipe.",
    fix="Check the path, or the command whose output is piped in.",
)


def load_repository(given: Sequence[Input], root: StrPath | None, errors: Errors) -> list[Inputs]:
    """One build for each kustomization's folder, and one for the rest, as `generate` takes it.

    So the overlays of dev and prod are not stacked, and rendered jobs do not clash with their
    job files.
    """
    reader, patches = Reader(root, errors), Patches()
    documents = [each for one in given for each in _read(one, reader, patches)]
    if given and not (documents or errors.skipped):
        name = str(given[0]) if isinstance(given[0], str | os.PathLike) else "<input>"
        place = Location(STDIN_NAME if name == "-" else name)
        errors.findings.append(NO_DOCUMENTS.at(place, "there is nothing to check"))
    owner_of = cache(_kustomization_folder)
    groups: dict[Path | None, list[Document]] = defaultdict(list)
    for each in reader.resolved(documents):
        is_file = each.source and not each.source.name.startswith("<")
        groups[owner_of(each.folder) if is_file else None].append(each)
    parts = {folder: Inputs.of(group, reader=reader) for folder, group in groups.items()}
    # An overlay alone is judged as a file, and is not expected to find its jobs.
    return [
        replace(part, is_partial=folder is not None or not part.documents)
        for folder, part in parts.items()
    ]


def _read(given: Input, reader: Reader, patches: Patches) -> list[Document]:
    if not isinstance(given, str | os.PathLike):
        return reader.read(given)
    documents = []
    for file in find_files([given]):
        if file is not given and is_chart_template(Path(file)):
            reader.errors.skipped["Helm template"] += 1
        elif file != "-" and Path(file) in patches:
            reader.errors.skipped["Kustomize patch"] += 1
        else:
            documents += reader.read_found(file, given)
    return documents


def _kustomization_folder(folder: Path) -> Path | None:
    """The folder or its parent, whichever has a kustomization."""
    folder = Path(os.path.realpath(folder))
    return next((each for each in (folder, folder.parent) if kustomization_in(each)), None)
