"""Writes the baselines, for `tfgen validate --write-baseline`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tfgen.checks.baseline import BASELINE_NAME, Baseline, Entry
from tfgen.config.checking import ConfiguredChecks
from tfgen.config.lookup import CONFIG_NAME, Config, Configs, folder_of
from tfgen.documents import StrPath, write_atomically
from tfgen.findings import Finding, InputError


def write_baselines(
    checks: ConfiguredChecks, findings: Sequence[Finding], paths: Sequence[StrPath]
) -> list[Path]:
    """Replaces the entries for `paths`, and keeps the others. Returns the files written."""
    groups = checks.by_config(findings)
    for config in checks.configs.found():
        groups.setdefault(config, [])
    written: list[Path] = []
    for config, own in groups.items():
        for baseline, recorded in _baselines(checks.configs, config, own, written):
            entries = baseline.entries_for(recorded, checks.written)
            kept = _other_entries(baseline, paths, entries)
            if entries or baseline.file.exists():
                baseline.write([*kept, *entries])
                written.append(baseline.file)
    return written


def _baselines(
    configs: Configs, config: Config, findings: list[Finding], written: list[Path]
) -> list[tuple[Baseline, list[Finding]]]:
    """A repository that has no config gets one, which names its baseline."""
    if config.policy.baseline:
        return [(config.policy.baseline, findings)]
    by_top: dict[Path, list[Finding]] = {}
    for each in findings:
        by_top.setdefault(configs.top_of(folder_of(each.file)), []).append(each)
    for top in by_top:
        write_atomically(top / CONFIG_NAME, f"baseline: {BASELINE_NAME}\n".encode())
        written.append(top / CONFIG_NAME)
    return [(Baseline(top / BASELINE_NAME), own) for top, own in by_top.items()]


def _other_entries(baseline: Baseline, paths: Sequence[StrPath], new: list[Entry]) -> list[Entry]:
    checked = [Path(os.path.realpath(each)) for each in paths]
    replaced = {each.file for each in new}

    def is_kept(entry: Entry) -> bool:
        file = Path(os.path.normpath(baseline.file.parent.resolve() / entry.file))
        is_checked = any(map(file.is_relative_to, checked))
        return not is_checked and entry.file not in replaced and file.exists()

    with suppress(InputError):  # a broken baseline is written anew
        return list(filter(is_kept, baseline.entries))
    return []
