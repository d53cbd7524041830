"""`tfgen.migrate_files`: old TFJobs and ksonnet apps to today's API."""

import codecs
import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfgen.documents import Source, StrPath, find_files, parse, read_source, write_atomically
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, InputError, TfgenError, has_errors
from tfgen.migrate.conversion import OTHER_APIS
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.files import migrate_source
from tfgen.migrate.ksonnet import is_app, migrate_app
from tfgen.migrate.labels import labels_written
from tfgen.migrate.objects import Migration, mentions_tfjob
from tfgen.phrases import listed, quoted

TARGETS = ("v1", *OLD_TARGETS, *OTHER_APIS)


class OptionError(TfgenError):
    """The options do not fit each other, or the kind of input."""


@dataclass(frozen=True)
class MigratedFile:
    """One input and its result. After an error, `text` is still `original`."""

    name: str
    original: str
    text: str
    findings: list[Finding]
    _encoding: str = field(default="utf-8", repr=False)

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    @property
    def changed(self) -> bool:
        return self.text != self.original

    @property
    def content(self) -> bytes:
        """`text` in the input's encoding."""
        if self._encoding == _BIG_ENDIAN_WITH_MARK:
            return codecs.BOM_UTF16_BE + self.text.encode("utf-16-be")
        return self.text.encode(self._encoding)

    def diff(self) -> str:
        """The change, in the unified form that `patch -p0` applies."""
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (self.original, self.text))
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(old, new, self.name, self.name)
        )


def migrate_files(
    *paths: StrPath,
    to: str = "v1",
    write: bool = False,
    validate: bool = True,
    environment: str | None = None,
    components: Sequence[str] = (),
    settings: Sequence[str] = (),
) -> list[MigratedFile]:
    """Migrates files, folders of them, or one ksonnet app.

    Each file stands alone: one with errors has them in its `findings` and is never written.
    `environment`, `components` and `settings` (`component.param=value`) are for a ksonnet app.
    """
    if to not in TARGETS:
        raise OptionError(f"cannot migrate to {quoted(to)}; choose {listed(TARGETS)}")
    if to in OTHER_APIS and not validate:
        raise OptionError(f"only a validated job can be converted to {quoted(to)}")
    if any(map(is_app, paths)):
        if len(paths) > 1 or write:
            raise OptionError("a ksonnet app is migrated alone, to standard output")
        text, findings = migrate_app(
            Path(paths[0]), to, validate, environment, components, settings
        )
        return [MigratedFile(str(paths[0]), "", text, findings)]
    if environment or components or settings:
        raise OptionError("--env, --component and --set need the folder of a ksonnet app")
    if write and "-" in paths:
        raise OptionError("standard input cannot be written in place")
    inputs = list(_read_all(paths))
    data = [document.data for each in inputs for document in each.documents]
    migration = Migration(to, labels_written(data))
    results = [_migrated(each, migration, validate) for each in inputs]
    for result in results:
        if write and result.changed:
            write_atomically(Path(result.name).resolve(), result.content)
    return results


# Python's `utf-16` reads either byte order, but writes only the machine's.
_BIG_ENDIAN_WITH_MARK = "utf-16-be with a mark"


@dataclass(frozen=True)
class _Input:
    source: Source
    documents: Sequence[WrittenDocument] = ()
    faults: Sequence[Finding] = ()


def _read_all(paths: Sequence[StrPath]) -> Iterator[_Input]:
    """A folder's other YAML, such as Helm templates and values, is passed over."""
    seen = set()
    for path in find_files(paths):
        if (place := Path(path).resolve()) in seen:
            continue
        seen.add(place)
        source = Source(str(path), "")
        try:
            source = read_source(path)
            found = _Input(source, parse(source))
        except InputError as error:
            found = _Input(source, faults=error.findings)
        is_unread = bool(found.faults) and not source.text
        has_objects = any(each.api_version and each.kind for each in found.documents)
        if path in paths or is_unread or has_objects or mentions_tfjob(source.text):
            yield found


def _migrated(each: _Input, migration: Migration, validate: bool) -> MigratedFile:
    source, text, findings = each.source, each.source.text, list(each.faults)
    if each.documents:
        text, findings = migrate_source(source, each.documents, migration, validate)
    return MigratedFile(source.name, source.text, text, findings, _encoding_of(source))


def _encoding_of(source: Source) -> str:
    file = Path(source.name)
    is_marked = source.encoding == "utf-16" and file.is_file()
    if is_marked and file.read_bytes().startswith(codecs.BOM_UTF16_BE):
        return _BIG_ENDIAN_WITH_MARK
    return source.encoding
