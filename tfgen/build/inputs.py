"""Reads what a command is given: job files, overlays and manifests, and the files they point at."""

from collections.abc import Iterable
from pathlib import Path

from tfgen.documents import Document, StrPath, Tree, find_files, read
from tfgen.findings import Finding, InputError, raise_on_errors
from tfgen.jobfile import is_job_file, is_overlay
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.phrases import described, quoted
from tfgen.render import read_jsonnet

JSONNET_SUFFIXES = (".jsonnet", ".libsonnet")


def read_any(path: StrPath, root: StrPath | None = None) -> list[Document]:
    """The documents of a YAML, JSON or jsonnet file; `-` is standard input."""
    if Path(path).suffix.lower() in JSONNET_SUFFIXES:
        return read_jsonnet(path, root)
    return [*read(path)]


def read_all(paths: Iterable[StrPath], root: StrPath | None = None) -> list[Document]:
    """Raises one InputError for all the files that cannot be read."""
    documents: list[Document] = []
    faults: list[Finding] = []
    for path in find_files(paths):
        try:
            documents += read_any(path, root)
        except InputError as error:
            faults += error.findings
    raise_on_errors(faults)
    return documents


def followed(document: Document, root: StrPath | None = None) -> list[Document]:
    """The documents in the files that `from:` names or, without `from:`, the document itself."""
    if not _points_at_files(document):
        return [document]
    raise_on_errors(list(document.faults))
    patterns = document.data["from"]
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not (isinstance(patterns, list) and patterns and all(isinstance(p, str) for p in patterns)):
        message = f"`from` must be a list of paths, but is {described(patterns)}"
        fix = "Write it as in `from: [jobs/*.yaml]`."
        raise InputError([INVALID_SETTING.at(document.locate(("from",)), message, fix)])
    for field in document.data.keys() - {"apiVersion", "kind", "metadata", "from"}:
        message = f"a document with `from` takes no {quoted(field)}"
        fix = "Move it into the files that `from` names."
        raise InputError([CONFLICTING_SETTINGS.at(document.locate((field,), True), message, fix)])

    tree = Tree.around(document.folder, root)
    files = [
        file
        for index, pattern in enumerate(patterns)
        for file in tree.glob(pattern, document, ("from", index))
    ]
    # Folders are not opened: a symlink inside one would escape the check of each match.
    found = [each for file in dict.fromkeys(files) for each in read_any(file, tree.root)]
    for each in found:
        if _points_at_files(each) or is_overlay(each) != is_overlay(document) or not _is_ours(each):
            message = f"`from` leads to this, which is not a {document.kind} with a `spec`"
            fix = f"Narrow the pattern in {document.locate().file}."
            raise InputError([INVALID_SETTING.at(each.locate(), message, fix)])
    return found


def _is_ours(document: Document) -> bool:
    return is_job_file(document) or is_overlay(document)


def _points_at_files(document: Document) -> bool:
    return _is_ours(document) and "from" in document.data
