"""Check manifests and job files."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from tfgen.build import Input, build
from tfgen.build.builder import checks_for
from tfgen.build.errors import Errors
from tfgen.build.reading import Reader
from tfgen.build.repository import load_repository
from tfgen.checks import Policy
from tfgen.checks.cluster_facts import read_facts
from tfgen.checks.reports import Report as Report
from tfgen.documents import StrPath
from tfgen.findings import InputError


def validate(
    *paths: Input,
    kubernetes_version: str | None = None,
    ignore: Collection[str] = (),
    root: StrPath | None = None,
    fix: bool = False,
    changed: bool = False,
    cluster: StrPath | None = None,
) -> Report:
    """Checks files, folders, `-` (standard input), dicts and `Manifests` together, as one input.

    A job file is checked through the objects that it gives, reading only files under `root`.
    Faults are in the report, not raised: one file that cannot be read does not hide the others.
    With `fix`, faults that have one right answer are first corrected in the files.
    With `changed`, the paths are a commit's files, which are judged with the files beside them.
    `cluster` is a file of the cluster's facts, as `tfgen cluster snapshot` prints them.
    """
    flags = Policy(kubernetes_version, ignore, cluster=read_facts(cluster) if cluster else ())

    def check() -> Report:
        reader = Reader(root, Errors(keep_going=True))
        try:
            return (_validate_changes if changed else _validate_all)(paths, reader, flags)
        except InputError as error:  # in a config or a baseline, which every verdict depends on
            return Report(error.findings, 0, {})

    if not fix:
        return check()
    from tfgen.fixing import fix_files

    return fix_files([path for path in paths if isinstance(path, str | os.PathLike)], check)


def write_baseline(
    *paths: StrPath,
    kubernetes_version: str | None = None,
    ignore: Collection[str] = (),
    root: StrPath | None = None,
    cluster: StrPath | None = None,
) -> list[Path]:
    """Records today's findings, so that only new ones fail. Returns the files that it wrote."""
    from tfgen.config.recording import write_baselines

    reader = Reader(root, Errors(keep_going=True))
    parts = load_repository(paths, reader)
    facts = read_facts(cluster) if cluster else ()
    flags = Policy(kubernetes_version, ignore, without_baseline=True, cluster=facts)
    findings = build(*parts, policy=flags, runner="unknown", errors=reader.errors).findings
    return write_baselines(checks_for(parts), findings, paths)


def _validate_all(paths: Sequence[Input], reader: Reader, flags: Policy) -> Report:
    parts = load_repository(paths, reader)
    report = build(*parts, policy=flags, runner="unknown", errors=reader.errors).report
    return _with_counts(report, sum(len(part.overlays) for part in parts), reader)


def _validate_changes(paths: Sequence[Input], reader: Reader, flags: Policy) -> Report:
    from tfgen.build.changes import Changes

    changes = Changes(list(map(str, paths)), reader)
    report = build(
        *changes.inputs, policy=flags, runner="unknown", host=changes, errors=reader.errors
    ).report
    return _with_counts(changes.own_part(report), len(changes.overlays), reader)


def _with_counts(report: Report, overlays: int, reader: Reader) -> Report:
    not_checked = dict(sorted((reader.errors.skipped + Counter(report.not_checked)).items()))
    return Report(report.findings, report.checked + overlays, not_checked, report.silenced)
