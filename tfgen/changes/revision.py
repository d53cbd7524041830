"""A git revision's files in a temporary folder. The work tree and its index are left alone."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tfgen.documents import StrPath, real_path
from tfgen.findings import Finding, InputError, TfgenError
from tfgen.phrases import quoted


class Checkout(NamedTuple):
    revision: str
    work_tree: Path
    folder: Path

    def counterpart(self, path: StrPath) -> Path | None:
        """Where a path of the work tree is in the checkout; None for a path outside it."""
        real = real_path(path)
        inside = real.is_relative_to(self.work_tree)
        return self.folder / real.relative_to(self.work_tree) if inside else None

    def existing(self, paths: Sequence[StrPath]) -> list[Path]:
        """The counterparts that the revision has. Each path must exist there or now."""
        found = []
        for path in paths:
            if (old := self.counterpart(path)) is None:
                raise TfgenError(f"{path} is outside the repository {self.work_tree}")
            if os.path.lexists(old):
                found.append(old)
            elif not os.path.lexists(path):
                raise TfgenError(f"there is no {path}, now or in {self.revision}")
        return found

    def placed(self, finding: Finding) -> Finding:
        """The finding with its file named as `REVISION:PATH`."""
        prefix = f"{self.folder}{os.sep}"
        message, fix = (text.replace(prefix, "") for text in (finding.message, finding.fix))
        file = finding.file.replace(prefix, f"{self.revision}:")
        return replace(finding, file=file, message=message, fix=fix)


@contextmanager
def checked_out(revision: str, near: StrPath) -> Iterator[Checkout]:
    """Of the repository that holds the path `near`. Errors name a file as `REVISION:PATH`."""
    start = real_path(near)
    folder = next(each for each in (start, *start.parents) if each.is_dir())
    work_tree = _git(folder, "rev-parse", "--show-toplevel", failure=f"cannot compare {near}")
    tree = _git(
        folder,
        *("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}"),
        failure=f"there is no revision {quoted(revision)}; a shallow clone must fetch it first",
    )
    with TemporaryDirectory(prefix="tfgen-") as name:
        checkout = Checkout(revision, real_path(work_tree), real_path(name) / "tree")
        # The `.git` folder marks the tree that job files may read.
        (checkout.folder / ".git").mkdir(parents=True)
        variables = {"GIT_INDEX_FILE": f"{name}/index", "GIT_LFS_SKIP_SMUDGE": "1"}
        prefix = f"{checkout.folder}{os.sep}"
        for command in [("read-tree", tree), ("checkout-index", "--all", f"--prefix={prefix}")]:
            _git(checkout.work_tree, *command, failure=f"cannot read {revision}", **variables)
        try:
            yield checkout
        except InputError as error:
            raise InputError(map(checkout.placed, error.findings)) from None


def _git(folder: Path, *arguments: str, failure: str, **variables: str) -> str:
    if not shutil.which("git"):
        raise TfgenError("`git` is not on PATH; install it, or compare two folders")
    process = subprocess.run(
        ["git", "-C", folder, *arguments],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if process.returncode:
        raise TfgenError(f"{failure} (git: {os.fsdecode(process.stderr).strip()})")
    return os.fsdecode(process.stdout).removesuffix("\n")
