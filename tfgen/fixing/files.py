"""Checks, edits and saves files until no finding has an edit left."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from tfgen.checks.reports import Report
from tfgen.documents import StrPath, read_source, real_location, real_path
from tfgen.documents.editor.edited_file import EditedFile
from tfgen.findings import Edit, Finding, InputError, Move, Quote, Rename, TfgenError, in_order
from tfgen.fixing.text import fixed_text
from tfgen.phrases import quoted


def fix_files(paths: Sequence[StrPath], check: Callable[[], Report]) -> Report:
    """The report on the files as they end up. Only those at or under `paths` are edited.

    It takes several rounds, since nothing is checked below a misspelt key, and since a slip in
    several roles is reported for the first.
    """
    if "-" in paths:
        raise TfgenError("standard input cannot be fixed in place; name a file")
    fixed: list[Finding] = []
    failures: dict[str, list[Finding]] = {}
    # Two uses of an anchor may ask for opposite edits.
    earlier_texts: set[int] = set()
    while True:
        report, count = check(), len(fixed)
        for name, findings in _by_file(report.findings, paths).items():
            if name in failures or (edit := _edited(name, findings)) is None:
                continue
            file, made = edit
            earlier_texts.add(hash((name, file.original)))
            if hash((name, file.text)) in earlier_texts:
                continue
            if (saved := file.saved()).ok:
                fixed += made
            else:
                failures[name] = saved.findings
        if len(fixed) == count:
            break
    report.findings[:] = in_order(chain(report.findings, *failures.values()))
    report.fixed = in_order(fixed)
    return report


def _by_file(findings: list[Finding], paths: Sequence[StrPath]) -> dict[str, list[Finding]]:
    named = {form for path in paths for form in (real_location(path), real_path(path))}
    by_file = defaultdict(list)
    for finding in findings:
        if finding.edits:
            file = real_location(finding.file)
            if not named.isdisjoint((file, *file.parents)):
                by_file[finding.file].append(finding)
    return by_file


def _edited(name: str, findings: list[Finding]) -> tuple[EditedFile, list[Finding]] | None:
    try:
        source = read_source(name)
    except InputError:
        return None  # it was removed after the check
    text, made = fixed_text(source, findings)
    done = [replace(each, fix=_described(edit), edits=(edit,)) for each, edit in made]
    return EditedFile.of(source, text, []), done


def _described(edit: Edit) -> str:
    if isinstance(edit, Rename):
        return f"renamed {quoted(edit.old)} to {quoted(edit.new)}"
    if isinstance(edit, Move):
        holder = [step for step in edit.new if isinstance(step, str)][-1:]
        return f"moved {quoted(edit.key)} to {quoted(*holder) if holder else 'the top level'}"
    if isinstance(edit, Quote):
        return f"put {quoted(edit.value)} in quotes"
    if not isinstance(edit.new, str):
        return f"removed the quotes around {quoted(edit.new)}"
    return f"changed {quoted(edit.old)} to {quoted(edit.new)}"
