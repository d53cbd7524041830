"""Finds the `.tfgen.yaml` that holds for a file, and the files that a folder stands for."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tfgen.checks.policy import DEFAULT_POLICY, Policy
from tfgen.config.other_tools import may_hold_objects
from tfgen.documents import StrPath, Tree, real_location, real_path
from tfgen.documents.files import MANIFEST_SUFFIXES, IgnoreRules, PathPatterns
from tfgen.documents.reader import UNREADABLE
from tfgen.findings import InputError, Location

CONFIG_NAME = ".tfgen.yaml"
# The names under which a report counts what a walk has left out.
EXCLUDED, NOT_KUBERNETES = "excluded", "not Kubernetes"


@dataclass(frozen=True, eq=False)
class Config:
    """What one `.tfgen.yaml` says. `file` is None where there is none."""

    file: Path | None = None
    policy: Policy = DEFAULT_POLICY
    exclude: PathPatterns | None = None


NO_CONFIG = Config()


@cache
def folder_of(name: str) -> Path:
    """The working folder for a stream, such as `<stdin>`."""
    return Path() if name.startswith("<") else Path(name).parent


class Configs:
    """The configs of one command's inputs, each read once. A faulty one raises InputError."""

    def __init__(self, root: StrPath | None = None) -> None:
        self._root = root
        self._walked: list[Path] = []
        self._by_folder: dict[Path, Config] = {}
        self._by_file: dict[Path, Config] = {}

    def of(self, folder: Path) -> Config:
        """The nearest one in the folder or above it, within the root."""
        if folder not in self._by_folder:
            start, top = real_path(folder), self.top_of(folder)
            above = (start, *start.parents) if start.is_relative_to(top) else (top,)
            files = (each / CONFIG_NAME for each in above if each.is_relative_to(top))
            file = next(filter(os.path.lexists, files), None)
            self._by_folder[folder] = self._read(file, top) if file else NO_CONFIG
        return self._by_folder[folder]

    def of_file(self, name: str) -> Config:
        return self.of(folder_of(name))

    def found(self) -> list[Config]:
        """Those that have been read so far."""
        return list(self._by_file.values())

    def top_of(self, folder: Path) -> Path:
        """The root. Outside git, the working folder or a named one stands for the repository."""
        top = Tree.around(folder, self._root).root
        if self._root is not None or (top / ".git").exists():
            return top
        return min([top, *filter(top.is_relative_to, [Path.cwd(), *self._walked])])

    def files(
        self,
        path: StrPath,
        suffixes: tuple[str, ...] = MANIFEST_SUFFIXES,
        skipped: Counter[str] | None = None,
        deep: bool = True,
    ) -> Iterator[StrPath]:
        """A file itself, or a folder's files less hidden, ignored, excluded and other tools' ones.

        `skipped` counts the last two.
        """
        if path == "-" or not os.path.isdir(path):  # noqa: PTH112 (Path raises on a long name)
            yield path
            return
        start, skipped = Path(path), Counter() if skipped is None else skipped
        self._walked.append(real_path(start))
        tree = Tree(self.top_of(start))
        ignored = IgnoreRules(tree.root, start)
        # A folder's `exclude` still holds below a folder that has a config of its own.
        in_force = {start: {self.of(start)}}

        def is_wanted(child: Path) -> bool:
            if child.name.startswith(".") or ignored.ignores(child):
                return False
            if any(each.exclude and child in each.exclude for each in in_force[child.parent]):
                skipped[EXCLUDED] += 1
                return False
            return True

        for name, subfolders, names in os.walk(start, onerror=_refuse_folder):
            folder = Path(name)
            if folder != start:
                own = [self.of(folder)] if CONFIG_NAME in names else []
                in_force[folder] = in_force[folder.parent].union(own)
            subfolders[:] = sorted(each for each in subfolders if deep and is_wanted(folder / each))
            found = (folder / each for each in sorted(names) if each.lower().endswith(suffixes))
            for file in filter(is_wanted, found):
                # A link that leaves the tree is not opened here. Its reader refuses it.
                if (file.is_symlink() and not tree.holds(file)) or may_hold_objects(file):
                    yield file
                else:
                    skipped[NOT_KUBERNETES] += 1

    def excludes(self, file: Path) -> bool:
        """Whether `exclude` keeps a walk of the whole tree from the file."""
        real, top = real_location(file), self.top_of(file.parent)
        folders = (each for each in reversed(real.parents) if each.is_relative_to(top))
        return any(real in (self.of(each).exclude or ()) for each in folders)

    def _read(self, file: Path, top: Path) -> Config:
        if file not in self._by_file:
            from tfgen.config.reading import read_config

            self._by_file[file] = Config(file, *read_config(file, Tree(top)))
        return self._by_file[file]


def _refuse_folder(error: OSError) -> None:
    """Passing over it would drop its jobs, and `generate -o` would then delete their files."""
    message = f"cannot read the folder: {error.strerror}"
    fix = f"Correct its permissions, or list it under `exclude` in {CONFIG_NAME}."
    raise InputError([UNREADABLE.at(Location(str(Path(error.filename))), message, fix)])
