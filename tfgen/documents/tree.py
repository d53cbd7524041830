"""Confines what a job file reads: GitOps servers render other people's repositories."""

import os
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tfgen.documents.document import Document
from tfgen.documents.files import StrPath, real_path
from tfgen.documents.reader import UNREADABLE
from tfgen.findings import FieldPath, InputError, Location, declare_rule
from tfgen.phrases import quoted

OUTSIDE_ROOT = declare_rule(
    "outside-root",
    "error",
    reason="A job file reads only its own tree, symlinks resolved: the git work tree that holds "
    "it, less `.git`, or else its folder.",
    fix="Move the file into the tree, or widen the tree with `--root`.",
)


class Tree(NamedTuple):
    root: Path

    @classmethod
    def around(cls, folder: Path, root: StrPath | None = None) -> "Tree":
        """`root` if given, else the git work tree that holds the folder, else the folder."""
        if root is not None:
            return cls(real_path(root))
        start = real_path(folder)
        return cls(next((up for up in (start, *start.parents) if (up / ".git").exists()), start))

    @classmethod
    def require_within(cls, file: Path, folder: Path, root: StrPath | None = None) -> None:
        """Refuses a file in the folder that is a link to a place outside the folder's tree."""
        if file.is_symlink() and not (
            cls(real_path(folder)).holds(file) or cls.around(folder, root).holds(file)
        ):
            message = "this link leads outside the tree that tfgen may read"
            raise InputError([OUTSIDE_ROOT.at(Location(str(file)), message)])

    def holds(self, path: Path) -> bool:
        if "\0" in str(path):
            return False
        real = real_path(path)
        # .git can hold the credentials that the repository was cloned with.
        return real.is_relative_to(self.root) and not any(
            part.lower() == ".git" for part in real.relative_to(self.root).parts
        )

    def file(self, name: str, document: Document, field: FieldPath) -> Path:
        """The file that the document names in `field`."""
        path = self.confined(document.folder / name, name, document, field)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
            message = f"there is no file {quoted(name)}"
            raise InputError([UNREADABLE.at(document.locate(field), message, _RELATIVE)])
        return path

    def glob(self, pattern: str, document: Document, field: FieldPath) -> list[Path]:
        """The files and folders that match, sorted; there is at least one."""
        parts = Path(pattern).parts
        fixed = list(takewhile(lambda part: not set(part) & set("*?["), parts))
        start = self.confined(document.folder.joinpath(*fixed), pattern, document, field)
        rest = parts[len(fixed) :]
        if ".." in rest or any("**" in part and part != "**" for part in rest):
            matches = []
        elif rest:
            # Like a shell's, a wildcard passes over hidden names.
            matches = [
                match
                for match in sorted(start.glob("/".join(rest)))
                if not any(part.startswith(".") for part in match.relative_to(start).parts)
            ]
        else:
            matches = [start] if os.path.exists(start) else []  # noqa: PTH110
        if not matches:
            message = f"no file matches {quoted(pattern)}"
            raise InputError([UNREADABLE.at(document.locate(field), message, _RELATIVE)])
        return [self.confined(match, str(match), document, field) for match in matches]

    def confined(self, path: Path, name: str, document: Document, field: FieldPath) -> Path:
        """The path, which the document gives as `name` in `field`, if it is in the tree."""
        if not self.holds(path):
            message = f"{quoted(name)} is outside the tree that this file may read"
            raise InputError([OUTSIDE_ROOT.at(document.locate(field), message)])
        return path


_RELATIVE = "Give a path relative to the file that names it."
