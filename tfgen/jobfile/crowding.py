"""Bounds the maps and lists that the library merges, in more than linear time and deep stacks."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Object, dig
from tfgen.findings import FieldPath
from tfgen.limits import MAX_ENTRIES, MAX_PARTS

_LIMITS = {"storage": MAX_PARTS, "env": MAX_ENTRIES}
_FRAGMENTS = "$fragments"


def crowded_fields(data: Object) -> Iterator[tuple[FieldPath, int, int]]:
    """Each field with too many entries, their number and the limit."""
    roles = dig(data, "spec", "roles")
    names = roles if isinstance(roles, dict) else ()
    for path in (("spec",), *(("spec", "roles", name) for name in names)):
        if not isinstance(scope := dig(data, *path), dict):
            continue
        for field, limit in _LIMITS.items():
            if isinstance(entries := scope.get(field), dict) and len(entries) > limit:
                yield (*path, field), len(entries), limit
        if "podTemplate" in scope:
            yield from _long_lists(scope["podTemplate"], (*path, "podTemplate"))


def _long_lists(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, int, int]]:
    limit = MAX_PARTS if path[-1] == _FRAGMENTS else MAX_ENTRIES
    if isinstance(value, list) and len(value) > limit:
        yield path[: path.index(_FRAGMENTS)] if _FRAGMENTS in path else path, len(value), limit
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _long_lists(item, (*path, key))
