"""Changes as text, as Markdown for a pull request, and as JSON."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tfgen.changes.comparison import Change
from tfgen.changes.fields import FieldChange
from tfgen.workloads.kinds import KINDS

_MOST_FIELDS = 4
_LONGEST_VALUE = 80
_NO_CHANGES = "No changes.\n"


def as_text(changes: Sequence[Change]) -> str:
    lines = []
    for change in changes:
        # A training job goes by its name alone.
        kind = "" if change.kind in KINDS and change.kind != "Job" else f"{_shown(change.kind)} "
        fields, rest = _described(change)
        listing = f": {', '.join([*fields, *rest])}" if fields else ""
        note = f" ({change.note})" if change.note else ""
        lines.append(f"{change.action} {kind}{_full_name(change)}{listing}{note}\n")
    return "".join(lines) or _NO_CHANGES


def as_markdown(changes: Sequence[Change]) -> str:
    if not changes:
        return _NO_CHANGES
    lines = ["| Action | Object | Fields | Note |", "|---|---|---|---|"]
    for change in changes:
        is_grave = change.action in ("retrain", "refused", "delete")
        fields, rest = _described(change)
        cells = [
            f"**{change.action}**" if is_grave else change.action,
            _code(f"{_shown(change.kind)} {_full_name(change)}"),
            "<br>".join([*map(_code, fields), *rest]),
            change.note,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def as_json(changes: Sequence[Change]) -> str:
    entries = [{k: v for k, v in asdict(each).items() if k != "note"} for each in changes]
    return json.dumps({"changes": entries}, indent=2) + "\n"


def _full_name(change: Change) -> str:
    return _shown("/".join(filter(None, (change.namespace, change.name))))


def _described(change: Change) -> tuple[list[str], list[str]]:
    """The first fields in words, and how many more there are."""
    more = len(change.fields) - _MOST_FIELDS
    return list(map(_field, change.fields[:_MOST_FIELDS])), [f"and {more} more"] * (more > 0)


def _field(change: FieldChange) -> str:
    old, new = _shown(change.old), _shown(change.new)
    is_map = isinstance(change.old, dict) or isinstance(change.new, dict)
    if (
        not (is_map or old == new or "\\n" in old + new)
        and max(map(len, (old, new))) <= _LONGEST_VALUE
    ):
        return f"{change.path} {old} -> {new}"
    if change.old is None or change.new is None:
        return f"{change.path} {'added' if change.old is None else 'removed'}"
    return f"{change.path} changed"


def _shown(value: Any) -> str:
    """On one line, and in quotes where it could be misread."""
    if value is None:
        return "unset"
    is_bare = isinstance(value, str) and re.fullmatch(r'[^\s,"]+', value) and value != "unset"
    text = str(value) if is_bare else json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _code(text: str) -> str:
    """A code span in a table's cell, in which nothing is markup."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + text.replace("|", "\\|") + padding + fence
