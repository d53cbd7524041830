"""The fields in which two versions of an object differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tfgen.checks.schema.formats import parse_quantity
from tfgen.documents import Object, dig

# Stands in a path for the name of a pod's only container.
ONLY_CONTAINER = ""
_EMPTY: tuple[Any, ...] = (None, {}, [])


class Difference(NamedTuple):
    """In `path`, a list's items go by their names and arguments by their flags. None is unset."""

    path: tuple[str, ...]
    old: Any
    new: Any


def differences(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    if old == new or (old in _EMPTY and new in _EMPTY) or _is_same_amount(old, new, path):
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        is_role_map = bool(path) and path[-1].endswith("ReplicaSpecs")
        yield from _by_key(old, new, path, are_parts=is_role_map)
    elif isinstance(old, list | None) and isinstance(new, list | None):
        yield from _in_lists(old or [], new or [], path)
    else:
        yield Difference(path, old, new)


def _by_key(
    old: Object, new: Object, path: tuple[str, ...], are_parts: bool
) -> Iterator[Difference]:
    """A part that comes or goes, such as a role or a volume, is one difference."""
    for key in {**new, **old}:
        if are_parts and not (key in old and key in new):
            yield Difference((*path, str(key)), old.get(key), new.get(key))
        else:
            yield from differences(old.get(key), new.get(key), (*path, str(key)))


def _in_lists(old: list[Any], new: list[Any], path: tuple[str, ...]) -> Iterator[Difference]:
    if path[-1] == "containers" and len(old) == len(new) == 1:
        yield from differences(old[0], new[0], (*path, ONLY_CONTAINER))
        return
    is_args = path[-1] == "args"
    before, after = map(_flags if is_args else _by_name, (old, new))
    if (
        before is None
        or after is None
        or before == after
        or _shared(before, after) != _shared(after, before)
        or (is_args and _others(old) != _others(new))
    ):
        # Items without names, or in another order, differ as one list.
        yield Difference(path, old or None, new or None)
    else:
        yield from _by_key(before, after, path, are_parts=path[-1] != "env")


def _shared(entries: Object, others: Object) -> list[str]:
    return [key for key in entries if key in others]


def _by_name(items: list[Any]) -> Object | None:
    """None unless each item has a name of its own."""
    named = {
        each["name"]: {key: value for key, value in each.items() if key != "name"}
        for each in items
        if isinstance(dig(each, "name"), str)
    }
    return named if len(named) == len(items) and all(named.values()) else None


def _is_flag(argument: Any) -> bool:
    return isinstance(argument, str) and argument.startswith("--") and "=" in argument


def _flags(arguments: list[Any]) -> Object | None:
    """The values of the `--key=value` arguments; None if one is repeated."""
    pairs = [each[2:].split("=", 1) for each in arguments if _is_flag(each)]
    return flags if len(flags := dict(pairs)) == len(pairs) else None


def _others(arguments: list[Any]) -> list[Any]:
    return [each for each in arguments if not _is_flag(each)]


def _is_same_amount(old: Any, new: Any, path: tuple[str, ...]) -> bool:
    """The server takes `1024Mi` and `1Gi` for one value."""
    is_amount = path[-2:-1] in (("requests",), ("limits",), ("capacity",))
    if not (
        is_amount and isinstance(old, str | int | float) and isinstance(new, str | int | float)
    ):
        return False
    return (amount := parse_quantity(old)) is not None and amount == parse_quantity(new)
