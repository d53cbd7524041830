"""An embedded manifest as the cluster would get it, with findings placed in the outer file."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tfgen.checks.embedded.placeholders import PLACEHOLDER, Masked, mask_as_numbers, stands_alone
from tfgen.checks.embedded.positions import TextField
from tfgen.documents import Document, Plain, Source, dig, parse
from tfgen.documents.scalars import resolve
from tfgen.findings import FieldPath, Finding, InputError, Location, format_path

# Takes a placeholder; None where only the run decides its value.
Sampler = Callable[[str], str | None]

# The likeliest to be parameters. The schema reports the others, with a less specific fix.
_NUMBER_FIELDS = ("replicas", "backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished")
# A value with one of these may be more than one YAML scalar.
_RESHAPES = re.compile(r"""[\n"'\\]|: | #|^[\[{*&!|>]""")


class EmbeddedManifest:
    """The text or map at `path`. `documents` is empty if it cannot be read before a run."""

    def __init__(self, holder: Document, path: FieldPath, sample: Sampler) -> None:
        self.path = path
        self.faults: list[Finding] = []
        self.documents: list[Document] = []
        # By path in the manifest: the values that hold placeholders, as written.
        self.written: dict[FieldPath, str] = {}
        # Those that only a run decides: of any type, or certainly text.
        self.unknown: set[FieldPath] = set()
        self.unknown_text: set[FieldPath] = set()
        self.quoted_numbers: list[FieldPath] = []
        self._sample = sample
        self._masked = Masked("", {})
        if isinstance(dig(holder.data, *path), str):
            self._read(TextField(holder, path))
        else:
            part = holder.part(*path)
            self.documents = [part.with_data(self._filled(part.data, part.data, ()))]

    def as_written(self, *path: str | int) -> Any:
        """The value with its placeholders in place."""
        return self.written.get(path, dig(self.documents[0].data, *path))

    def _read(self, field: TextField) -> None:
        self._masked = mask_as_numbers(field.text)
        try:
            documents = parse(Source("", self._masked.text))
        except InputError as error:
            if not any(map(stands_alone, field.text.split("\n"))):
                self.faults = [self._moved(fault, field) for fault in error.findings]
            return
        # Both branches of a Go `if` are kept, and may set the same key.
        has_branches = any(word.startswith("#") for word in self._masked.originals)
        for document in documents:
            if not has_branches:
                self.faults += [self._moved(fault, field) for fault in document.faults]
            if isinstance(document.data, dict):
                self.documents.append(self._placed(document, field))

    def _placed(self, document: Document, field: TextField) -> Document:
        def locate(path: FieldPath, key: bool) -> Location:
            inner = document.locate(path, key)
            return field.locate_line(inner.line, inner.column, path)

        return Document(self._filled(document.data, document.as_typed(), ()), locate)

    def _moved(self, finding: Finding, field: TextField) -> Finding:
        place = field.locate_line(finding.line, finding.column)
        return replace(
            finding,
            message=self._masked.restore(finding.message),
            file=place.file,
            line=place.line,
            column=place.column,
            path=format_path(place.path),
            source_line=place.source_line,
        )

    def _filled(self, value: Any, typed: Any, path: FieldPath) -> Any:
        if isinstance(value, dict):
            keys = {key: self._text(self._masked.restore(key)) for key in value}
            if any(map(PLACEHOLDER.search, keys.values())):
                self.unknown.add(path)
            return {new: self._filled(value[k], typed[k], (*path, new)) for k, new in keys.items()}
        if isinstance(value, list):
            return [self._filled(item, typed[i], (*path, i)) for i, item in enumerate(value)]
        if isinstance(typed, str) and PLACEHOLDER.search(written := self._masked.restore(typed)):
            self.written[path] = written
            return self._scalar(written, isinstance(typed, Plain), path)
        return value

    def _scalar(self, written: str, is_bare: bool, path: FieldPath) -> Any:
        text = self._text(written)
        is_number = path[-1] in _NUMBER_FIELDS and path[0] == "spec" and "metadata" not in path
        if is_number and not is_bare:
            self.quoted_numbers.append(path)
            self.unknown.add(path)
        elif PLACEHOLDER.search(text):
            (self.unknown if is_bare else self.unknown_text).add(path)
        elif is_bare:
            return resolve(text)
        return text

    def _text(self, written: str) -> str:
        def fill(match: re.Match[str]) -> str:
            sample = self._sample(match[0])
            return match[0] if sample is None or _RESHAPES.search(sample) else sample

        return PLACEHOLDER.sub(fill, written)
