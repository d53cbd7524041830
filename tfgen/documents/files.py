"""Which files a walk leaves out, and replacing output files whole."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

StrPath = str | os.PathLike[str]

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def real_path(path: StrPath) -> Path:
    """As `Path.resolve`, which raises on a link to itself."""
    return Path(os.path.realpath(path))


def real_location(path: StrPath) -> Path:
    """The absolute path. A file that is a link stays in its own folder, wherever it leads."""
    return Path(os.path.realpath(Path(path).parent), Path(path).name)


class PathPatterns:
    """Patterns as in a `.gitignore`, for the paths under a folder."""

    def __init__(self, patterns: Sequence[str], folder: Path) -> None:
        self._patterns = _patterns([re.sub(r"^\./", "/", each) for each in patterns])
        self._folder = real_path(folder)

    def __contains__(self, path: Path) -> bool:
        real = real_location(path)
        if not (self._patterns and real.is_relative_to(self._folder)):
            return False
        ending = "/" if os.path.isdir(path) else ""  # noqa: PTH112 (Path raises on a closed folder)
        return self._patterns.match_file(real.relative_to(self._folder).as_posix() + ending)


class IgnoreRules:
    """What a walk leaves out: matches of `exclude`, and of the `.gitignore` files under `root`.

    `start` is the folder that the user named. It is walked even if git ignores it as a whole.
    `exclude` has patterns of the same form, for paths from `base`. Git's per-user and per-clone
    lists are not read, so that every machine finds the same files.
    """

    def __init__(
        self, root: Path, start: Path, exclude: Sequence[str] = (), base: Path | None = None
    ) -> None:
        self._root, self._base = real_path(root), base or start
        self._exclude = _patterns(exclude)
        self._by_folder: dict[Path, GitIgnoreSpec | None] = {}
        start = real_path(start)
        if self._git_ignores(start, "/"):
            for folder, patterns in self._above(start):
                name = f"{start.relative_to(folder).as_posix()}/"
                others = [each for each in patterns.patterns if not each.match_file(name)]
                self._by_folder[folder] = type(patterns)(others)

    def children(self, folder: Path) -> list[Path]:
        return [child for child in sorted(folder.iterdir()) if not self.ignores(child)]

    def ignores(self, path: Path) -> bool:
        ending = "/" if path.is_dir() else ""
        if self._exclude:
            name = "/".join(p for p in Path(os.path.relpath(path, self._base)).parts if p != "..")
            if self._exclude.match_file(name + ending):
                return True
        return self._git_ignores(real_location(path), ending)

    def _git_ignores(self, path: Path, ending: str) -> bool:
        """The nearest `.gitignore` that has a match decides."""
        for folder, patterns in self._above(path):
            verdict = patterns.check_file(path.relative_to(folder).as_posix() + ending).include
            if verdict is not None:
                return verdict
        return False

    def _above(self, path: Path) -> Iterator[tuple[Path, "GitIgnoreSpec"]]:
        for folder in path.parents:
            if not folder.is_relative_to(self._root):
                break
            if folder not in self._by_folder:
                file = folder / ".gitignore"
                is_plain = file.is_file() and not file.is_symlink()  # git follows no link either
                text = file.read_text("utf-8-sig", "surrogateescape") if is_plain else ""
                self._by_folder[folder] = _patterns(text.splitlines())
            if patterns := self._by_folder[folder]:
                yield folder, patterns


def _patterns(lines: Sequence[str]) -> "GitIgnoreSpec | None":
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):  # in git, a malformed pattern matches nothing
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part. It keeps its mode and owner."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        # A killed run may have left one: in a container, every run has the same process id.
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(content)
        if path.exists():
            _copy_owner(old := path.stat(), draft)
            draft.chmod(old.st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_owner(old: os.stat_result, path: Path) -> None:
    """Only root may give a file away, and others only to a group that they are in."""
    new = path.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        for user, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, user, group)
