"""Finds and reads the files to migrate, and gives each one's result."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tfgen.config import Configs
from tfgen.documents import Source, StrPath, Tree, parse, read_source
from tfgen.documents.editor.edited_file import EditedFile
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, InputError
from tfgen.migrate.files import mentions_job, migrate_source
from tfgen.migrate.ksonnet.app import PARAMS_FILE, is_app
from tfgen.migrate.labels import labels_written
from tfgen.migrate.left_jobs import LEFT_RULES, left_app
from tfgen.migrate.objects import Migration


class MigratedFile(EditedFile):
    """One input and its result. After an error, `text` is still `original`."""

    @property
    def left(self) -> list[Finding]:
        """The findings that name a job which stays as it was, and say why."""
        return [each for each in self.findings if each.rule in LEFT_RULES]


class _Input(NamedTuple):
    source: Source
    documents: Sequence[WrittenDocument] = ()
    faults: Sequence[Finding] = ()


def migrate_paths(
    paths: Sequence[StrPath], to: str, validate: bool, texts: Sequence[Source] = ()
) -> Iterator[MigratedFile]:
    """The result for each file and each text, worked out when it is asked for. Writes nothing."""
    configs = Configs()
    inputs = [*_read_all(paths, to, configs), *(_Input(each, parse(each)) for each in texts)]
    data = [document.data for each in inputs for document in each.documents]
    migration = Migration(to, labels_written(data))
    for source, documents, faults in inputs:
        text, findings = source.text, list(faults)
        if documents:
            text, findings = migrate_source(source, documents, migration, validate, configs)
        yield MigratedFile.of(source, text, findings)
    for app in _apps_under(paths, configs):
        yield MigratedFile(str(app), "", "", [left_app(app, to)])


def _read_all(paths: Sequence[StrPath], to: str, configs: Configs) -> Iterator[_Input]:
    """A folder's other YAML, such as Helm templates and values, is passed over."""
    seen = set()
    for given, path in ((each, file) for each in paths for file in configs.files(each)):
        # Path.resolve raises on a link that points to itself.
        if (place := os.path.realpath(path)) in seen:
            continue
        seen.add(place)
        source = Source(str(path), "")
        try:
            if path not in paths:
                Tree.require_within(Path(path), Path(given))
            source = read_source(path)
            found = _Input(source, parse(source))
        except InputError as error:
            found = _Input(source, faults=error.findings)
        is_unread = bool(found.faults) and not source.text
        has_objects = any(map(_is_manifest, found.documents))
        if path in paths or is_unread or has_objects or mentions_job(source.text, to):
            yield found


def _is_manifest(document: WrittenDocument) -> bool:
    """A ksonnet app's `app.yaml` has a kind too, and the app is named on its own."""
    return bool(document.api_version and document.kind) and document.kind != "ksonnet.io/app"


def _apps_under(paths: Sequence[StrPath], configs: Configs) -> list[Path]:
    files = (file for each in paths for file in configs.files(each, (PARAMS_FILE,)))
    folders = (Path(file).parent.parent for file in files)
    return list(filter(is_app, dict.fromkeys(folders)))
