"""Reads what a command is given, and the files that a document's `from` names."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfgen.build.apis import with_api_of
from tfgen.build.errors import Errors
from tfgen.build.manifests import Manifests
from tfgen.config import Configs
from tfgen.documents import (
    Document,
    Source,
    StrPath,
    Tree,
    open_lists,
    parse,
    read,
    read_source,
    real_path,
    to_yaml,
)
from tfgen.findings import InputError, TfgenError, raise_on_errors
from tfgen.jobfile import is_job_file, is_overlay
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.phrases import described, quoted
from tfgen.render import read_jsonnet
from tfgen.workloads.kinds import is_operator_job

# A file, a folder or `-`; a document as a dict; a list of these; or what `generate` returned.
Input = StrPath | Mapping[str, Any] | Manifests | Sequence["Input"]

JSONNET_SUFFIXES = (".jsonnet", ".libsonnet")


class Reader:
    """Reads each file once: a folder may hold both a job file and a `from` that leads to it."""

    def __init__(
        self, root: StrPath | None = None, errors: Errors | None = None, output: Path | None = None
    ) -> None:
        """A walk passes over the files in the folder `output`, which the last run wrote."""
        self.root = root
        self._output = output and real_path(output)
        self.errors = errors or Errors()
        self.configs = Configs(root)
        self._files: dict[str, list[Document]] = {}
        self._dicts = 0

    def read(self, given: Input) -> list[Document]:
        """The documents as they are written. A file that cannot be read goes into `errors`."""
        if isinstance(given, Manifests):
            return self.read(given.objects)
        if isinstance(given, Mapping):
            self._dicts += 1
            return [from_python(dict(given), f"<dict {self._dicts}>")]
        if isinstance(given, list | tuple):
            return [document for each in given for document in self.read(each)]
        if not isinstance(given, str | os.PathLike):
            raise TfgenError(f"expected a path, a dict or Manifests, not {type(given).__name__}")
        files = (
            file
            for file in self.configs.files(given)
            if file is given or real_path(file).parent != self._output
        )
        return [each for file in files for each in self.read_found(file, given)]

    def read_found(self, file: StrPath, given: StrPath) -> list[Document]:
        """Reads a file that was named, or that was found in the folder `given`."""
        with self.errors.collecting("unreadable file"):
            if file is not given:
                Tree.require_within(Path(file), Path(given), self.root)
            return self.read_file(file, self.root)
        return []

    def resolved(self, documents: Iterable[Document]) -> list[Document]:
        """The documents, once each, with `from` replaced by the documents that it names."""
        found: dict[Document, Document] = {}
        for document in open_lists(documents, if_any=_is_built):
            if not _has_from(document):
                found.setdefault(document, document)
                continue
            with self.errors.collecting("faulty job file"):
                found |= {each: with_api_of(document, each) for each in self._targets(document)}
        return list(found.values())

    def read_file(self, path: StrPath, root: StrPath | None) -> list[Document]:
        """Raises InputError."""
        key = os.path.realpath(path)
        if key not in self._files:
            is_jsonnet = Path(path).suffix.lower() in JSONNET_SUFFIXES
            self._files[key] = read_jsonnet(path, root) if is_jsonnet else [*read(path)]
        return self._files[key]

    def _targets(self, document: Document) -> list[Document]:
        tree = Tree.around(document.folder, self.root)
        files = [
            file
            for index, pattern in enumerate(_patterns(document))
            for file in tree.glob(pattern, document, ("from", index))
        ]
        # Folders are not opened: a symlink inside one would escape the check of each match.
        found = [each for file in files for each in self.read_file(file, tree.root)]
        for each in found:
            if _has_from(each) or is_overlay(each) != is_overlay(document) or not _is_ours(each):
                message = f"`from` leads to this, which is not a {document.kind} with a `spec`"
                fix = f"Narrow the pattern in {document.locate().file}."
                raise InputError([INVALID_SETTING.at(each.locate(), message, fix)])
        return found


def as_source(given: Input) -> Source:
    """For the commands that work on text: a file as it is, and dicts as YAML."""
    if isinstance(given, str | os.PathLike):
        return read_source(given)
    return Source("<dict>", to_yaml(each.data for each in Reader().read(given)))


def from_python(value: Any, name: str) -> Document:
    """Through JSON text, so that a caller's value meets the same limits and checks as a file."""
    try:
        text = json.dumps(value, indent=2, allow_nan=False, default=_json_value)
    except (TypeError, ValueError, RecursionError) as error:
        raise TfgenError(f"{name} must hold only what JSON can: {error}") from None
    return parse(Source(name, text))[0]


def _json_value(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"it has a value of type {type(value).__name__}")


def _patterns(document: Document) -> list[str]:
    raise_on_errors(list(document.faults))
    patterns = document.data["from"]
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not (isinstance(patterns, list) and patterns and all(isinstance(p, str) for p in patterns)):
        message = f"`from` must be a list of paths, but is {described(patterns)}"
        fix = "Write it as in `from: [jobs/*.yaml]`."
        raise InputError([INVALID_SETTING.at(document.locate(("from",)), message, fix)])
    for field in document.data:
        if field not in ("apiVersion", "kind", "metadata", "from"):
            message = f"a document with `from` takes no {quoted(field)}"
            fix = "Move it into the files that `from` names."
            place = document.locate((field,), True)
            raise InputError([CONFLICTING_SETTINGS.at(place, message, fix)])
    return patterns


def _is_ours(document: Document) -> bool:
    return is_job_file(document) or is_overlay(document)


def _is_built(document: Document) -> bool:
    return _is_ours(document) or is_operator_job(document.data)


def _has_from(document: Document) -> bool:
    return _is_ours(document) and "from" in document.data
