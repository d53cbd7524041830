"""A file of the user's and its new text, and saving that text safely."""

import codecs
import difflib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tfgen.documents import Source, write_atomically
from tfgen.documents.files import real_path
from tfgen.findings import Finding, Location, declare_rule, has_errors, in_order

NOT_SAVED = declare_rule(
    "file-not-saved",
    "error",
    reason="`migrate --write` and `validate --fix` replace a file whole, and only if it still "
    "holds what they read.",
    fix="Run the command again.",
)

# Python's `utf-16` reads either byte order, but writes only the machine's.
_BIG_ENDIAN_WITH_MARK = "utf-16-be with a mark"


@dataclass(frozen=True)
class EditedFile:
    name: str
    original: str
    text: str
    findings: list[Finding]
    _encoding: str = field(default="utf-8", repr=False)

    @classmethod
    def of(cls, source: Source, text: str, findings: list[Finding]) -> Self:
        file, encoding = Path(source.name), source.encoding
        is_marked = encoding == "utf-16" and file.is_file()
        if is_marked and file.read_bytes().startswith(codecs.BOM_UTF16_BE):
            encoding = _BIG_ENDIAN_WITH_MARK
        return cls(source.name, source.text, text, findings, encoding)

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    @property
    def changed(self) -> bool:
        return self.text != self.original

    @property
    def content(self) -> bytes:
        """`text` in the input's encoding."""
        return self._encoded(self.text)

    def diff(self) -> str:
        """The change, in the unified form that `patch -p0` applies."""
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (self.original, self.text))
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(old, new, self.name, self.name)
        )

    def saved(self) -> Self:
        """Writes the new text, through any link. If that fails, gives the old text and an error."""
        if not self.changed:
            return self
        path, fix = real_path(self.name), None
        try:
            if path.read_bytes() == self._encoded(self.original):
                write_atomically(path, self.content)
                return self
            message = "the file was changed during this run, so it is left as it is now"
        except OSError as error:
            message = f"cannot write the file: {error.strerror}"
            fix = "Check the folder's permissions and the free space, and run the command again."
        failure = NOT_SAVED.at(Location(self.name), message, fix)
        return replace(self, text=self.original, findings=in_order([failure, *self.findings]))

    def _encoded(self, text: str) -> bytes:
        if self._encoding == _BIG_ENDIAN_WITH_MARK:
            return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
        return text.encode(self._encoding)
