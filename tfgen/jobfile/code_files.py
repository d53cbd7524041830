"""Reads `code.files`: each file's bytes, under its path from the file that names it."""

import base64
import glob
import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from tfgen.documents import Document, Object, Tree
from tfgen.documents.files import IgnoreRules
from tfgen.documents.reader import UNREADABLE
from tfgen.documents.tree import OUTSIDE_ROOT
from tfgen.findings import FieldPath, InputError, Rule, declare_rule
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.limits import MAX_NESTING
from tfgen.phrases import quoted

CODE_TOO_LARGE = declare_rule(
    "code-too-large",
    "error",
    reason="`kubectl apply` copies each object into an annotation of at most 256 KiB. The "
    "ConfigMap must fit with every file, and the TFJob with every file's name.",
    fix="Ship fewer files, or use `code.git`, `code.path` on a shared volume, or an image.",
)

# Of the annotation's 256 KiB, this leaves 2 for the ConfigMap's metadata.
MAX_CONTENT_BYTES = 254 * 2**10
# Each of up to four roles lists the files, and the rest of the TFJob needs room too.
MAX_LISTING_BYTES = 52 * 2**10
# Symlinks can make a small tree endless.
_MAX_ENTRIES = 20_000
_CACHES = ("__pycache__", "node_modules")
# What some YAML reader would change, or a template engine such as Argo's would act on.
_UNSAFE_AS_TEXT = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdef\ufeff\ufffe\uffff]|\{\{"
)


class Shipment:
    """The files so far, as the library takes them. `reserved` bytes are for the runtime."""

    def __init__(self, reserved: int) -> None:
        self.files: Object = {}
        self._sources: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._room = MAX_CONTENT_BYTES - reserved
        self._listing_room = MAX_LISTING_BYTES

    @property
    def is_overfull(self) -> bool:
        return min(self._room, self._listing_room) < 0

    def add(self, entry: "Entry") -> None:
        for file in entry.files():
            path, real = entry.shipped_path(file), os.path.realpath(file)
            if self._sources.get(path) == real:
                continue
            if clash := next((other for other in self.files if _overlap(path, other)), None):
                message = f"two different files would be shipped as {quoted(min(path, clash))}"
                raise entry.fault(CONFLICTING_SETTINGS, message, "Rename or leave out one.")
            self._sources[path] = real
            self.files[path] = entry.content(file)
            self._count(path, entry)

    def _count(self, path: str, entry: "Entry") -> None:
        key_size = min(len(path), 200) + len('"12345678-":,')
        content = self.files[path]
        self._sizes[path] = applied_size(content.get("text", content.get("base64")))
        self._room -= key_size + self._sizes[path]
        self._listing_room -= key_size + applied_size(path) + len('{"key":"path":,"mode":493},')
        if self._room < 0:
            largest = quoted(max(self._sizes, key=self._sizes.__getitem__))
            message = (
                f"the code is more than `kubectl apply` can take; its largest file is {largest}"
            )
            raise entry.fault(CODE_TOO_LARGE, message)
        if self._listing_room < 0:
            message = f"the names of {len(self.files)} files are more than `kubectl apply` can take"
            raise entry.fault(CODE_TOO_LARGE, message)


class Entry:
    """One file, folder or glob that a document names."""

    def __init__(
        self, name: str, document: Document, field: FieldPath, tree: Tree, exclude: Sequence[str]
    ) -> None:
        self._name, self._document, self._field, self._tree = name, document, field, tree
        self._exclude = exclude
        self._visits = 0

    def fault(self, rule: Rule, message: str, fix: str | None = None) -> InputError:
        return InputError([rule.at(self._document.locate(self._field), message, fix)])

    def files(self) -> Iterator[Path]:
        is_empty = True
        try:
            for match in self._matches():
                for file in self._walk(match, ()):
                    is_empty = False
                    yield file
        except OSError as error:
            raise self._unreadable(Path(error.filename), str(error.strerror)) from None
        if is_empty:
            message = f"{quoted(self._name)} has no file to ship"
            fix = (
                "Name files one by one: folders and globs leave out hidden ones, and those in "
                "`.gitignore` and `code.exclude`."
            )
            raise self.fault(UNREADABLE, message, fix)

    def shipped_path(self, file: Path) -> str:
        """Nothing can be above the code folder, so `../lib/a.py` becomes `lib/a.py`."""
        path = "/".join(part for part in Path(self._shown(file)).parts if part != "..")
        # The kubelet keeps names that start with two dots for itself.
        if path.startswith("..") or re.search(r"[\ud800-\udfff]", path):
            message = f"a ConfigMap cannot hold a file named {path!a}"
            raise self.fault(INVALID_SETTING, message, "Give it a UTF-8 name with no leading `..`.")
        return path

    def content(self, file: Path) -> Object:
        try:
            with file.open("rb") as stream:
                data = stream.read(MAX_CONTENT_BYTES + 1)
            mode = {"executable": True} if file.stat().st_mode & stat.S_IXUSR else {}
        except OSError as error:
            raise self._unreadable(file, str(error.strerror)) from None
        text = data.decode(errors="replace")
        if text.encode() == data and not _UNSAFE_AS_TEXT.search(text):
            return {"text": text, **mode}
        return {"base64": base64.b64encode(data).decode(), **mode}

    @cached_property
    def _ignored(self) -> IgnoreRules:
        folder = self._document.folder
        spelt = takewhile(lambda part: glob.escape(part) == part, Path(self._name).parts)
        return IgnoreRules(self._tree.root, folder.joinpath(*spelt), self._exclude, folder)

    def _matches(self) -> list[Path]:
        named = self._document.folder / self._name
        if glob.escape(self._name) == self._name:
            return self._tree.glob(self._name, self._document, self._field)
        if self._tree.holds(named) and os.path.lexists(named):  # such as `data[1].csv`
            return [named]
        spelt = Path(self._name).parts
        return [
            match
            for match in self._tree.glob(self._name, self._document, self._field)
            if not self._ignored.ignores(match)
            and not any(
                _is_left_out(self._document.folder / step) and step.name not in spelt
                for step in (Path(self._shown(match)), *Path(self._shown(match)).parents[:-1])
            )
        ]

    def _walk(self, path: Path, above: tuple[str, ...]) -> Iterator[Path]:
        self._visits += 1
        if self._visits > _MAX_ENTRIES:
            message = f"{quoted(self._name)} holds more than {_MAX_ENTRIES:,} files and folders"
            raise self.fault(CODE_TOO_LARGE, message)
        if not self._tree.holds(path):
            message = f"{quoted(self._shown(path))} is outside the tree that this file may read"
            raise self.fault(OUTSIDE_ROOT, message)
        mode, real = path.stat().st_mode, os.path.realpath(path)
        if stat.S_ISREG(mode):
            yield path
        elif not stat.S_ISDIR(mode):
            raise self._unreadable(path, "it is neither a file nor a folder")
        elif real in above:
            raise self._unreadable(path, "it is a link to a folder that holds it")
        elif len(above) == MAX_NESTING:
            raise self._unreadable(path, f"it is {MAX_NESTING} folders deep")
        else:
            for child in self._ignored.children(path):
                if not _is_left_out(child):
                    yield from self._walk(child, (*above, real))

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._document.folder)

    def _unreadable(self, path: Path, reason: str) -> InputError:
        message = f"cannot read {quoted(self._shown(path))}: {reason}"
        return self.fault(UNREADABLE, message, "Repair it, or name the other files instead.")


def applied_size(text: str) -> int:
    """Its bytes in kubectl's annotation, where Go's JSON spends six on each of `<`, `>` and `&`."""
    return len(json.dumps(text, ensure_ascii=False).encode()) + 5 * sum(map(text.count, "<>&"))


def _is_left_out(path: Path) -> bool:
    return (
        path.name.startswith(".")
        or path.name in _CACHES
        or path.suffix in (".pyc", ".pyo")
        or any(os.path.lexists(path / mark) for mark in ("pyvenv.cfg", "CACHEDIR.TAG"))
    )


def _overlap(path: str, other: str) -> bool:
    return f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/")
