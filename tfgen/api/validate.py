"""Check manifests and job files."""

import os
from collections import Counter
from collections.abc import Collection

from tfgen.build import Input, build
from tfgen.build.errors import Errors
from tfgen.build.repository import load_repository
from tfgen.checks import Policy
from tfgen.checks.reports import Report as Report
from tfgen.documents import StrPath


def validate(
    *paths: Input,
    kubernetes_version: str | None = None,
    ignore: Collection[str] = (),
    root: StrPath | None = None,
    fix: bool = False,
) -> Report:
    """Checks files, folders, `-` (standard input), dicts and `Manifests` together, as one input.

    A job file is checked through the objects that it gives, reading only files under `root`.
    Faults are in the report, not raised: one file that cannot be read does not hide the others.
    With `fix`, faults that have one right answer are first corrected in the files.
    """

    def check() -> Report:
        errors = Errors(keep_going=True)
        parts = load_repository(paths, root, errors)
        report = build(*parts, policy=Policy(kubernetes_version, ignore), errors=errors).report
        not_checked = errors.skipped + Counter(report.not_checked)
        checked = report.checked + sum(len(part.overlays) for part in parts)
        return Report(report.findings, checked, dict(sorted(not_checked.items())), report.silenced)

    if not fix:
        return check()
    from tfgen.fixing import fix_files

    return fix_files([path for path in paths if isinstance(path, str | os.PathLike)], check)
