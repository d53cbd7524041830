"""Writes the baselines, for `tfgen validate --write-baseline`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tfgen.checks.baseline import BASELINE_NAME, Baseline, Entry
from tfgen.config.checking import ConfiguredChecks
from tfgen.config.lookup import CONFIG_NAME, NO_CONFIG, Configs, folder_of
from tfgen.documents import StrPath, real_location, real_path, write_atomically
from tfgen.findings import Finding, InputError, TfgenError
from tfgen.phrases import quoted


def write_baselines(
    checks: ConfiguredChecks, findings: Sequence[Finding], paths: Sequence[StrPath]
) -> list[Path]:
    """Replaces the entries for `paths`, and keeps the others. Returns the files written."""
    for path in paths:
        if not os.path.lexists(path):
            raise TfgenError(f"there is no {quoted(str(path))}, so no baseline was written")
    named = [real_path(each) for each in paths]
    groups = checks.by_config(findings)
    # Several configs may name one file.
    by_file: dict[Path, list[Finding]] = defaultdict(list)
    for config in checks.configs.found():
        if config.policy.baseline:
            by_file[real_location(config.policy.baseline.file)] += groups.get(config, [])
    written = []
    for folder, own in _by_new_config(groups.get(NO_CONFIG, []), checks.configs, named).items():
        write_atomically(folder / CONFIG_NAME, f"baseline: {BASELINE_NAME}\n".encode())
        written.append(folder / CONFIG_NAME)
        by_file[folder / BASELINE_NAME] += own
    for file, own in by_file.items():
        baseline = Baseline(file)
        entries = baseline.entries_for(own, checks.written)
        if entries or baseline.file.exists():
            baseline.write([*_other_entries(baseline, named, entries), *entries])
            written.append(baseline.file)
    return written


def _by_new_config(
    findings: list[Finding], configs: Configs, named: list[Path]
) -> dict[Path, list[Finding]]:
    """Files with no config get one at the top of their work tree, or else in the named folder."""
    groups = defaultdict(list)
    for each in findings:
        folder = real_path(folder_of(each.file))
        top = configs.top_of(folder)
        if not (top / ".git").exists():
            holders = (path for path in named if folder.is_relative_to(path))
            top = max(top, min(holders, default=top))
        groups[top].append(each)
    return groups


def _other_entries(baseline: Baseline, named: list[Path], new: list[Entry]) -> list[Entry]:
    replaced = {each.file for each in new}

    def is_kept(entry: Entry) -> bool:
        file = Path(os.path.normpath(real_path(baseline.file.parent) / entry.file))
        is_checked = any(map(file.is_relative_to, named))
        return not is_checked and entry.file not in replaced and file.exists()

    with suppress(InputError):  # a broken baseline is written anew
        return list(filter(is_kept, baseline.entries))
    return []
