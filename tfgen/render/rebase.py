"""Carries a change over to an object that somebody may have edited since it was generated."""

from typing import Any

from tfgen.documents import Object

_LIST_KEYS = ("mountPath", "name")


def rebased(own: Any, before: Any, after: Any) -> Any:
    """`own` with the change from `before` to `after`, except where it has a value of its own.

    None stands for a value that is absent.
    """
    if before == after:
        return own
    if own == before:
        return after
    versions = [each for each in (own, before, after) if each is not None]
    if all(isinstance(each, dict) for each in versions):
        return _map(own or {}, before or {}, after or {}) or None
    if all(isinstance(each, list) for each in versions) and (key := _key_of(versions)):
        return _list(*({item[key]: item for item in each or []} for each in (own, before, after)))
    return own


def _map(own: Object, before: Object, after: Object) -> Object:
    values = {key: rebased(own.get(key), before.get(key), after.get(key)) for key in own | after}
    return {key: value for key, value in values.items() if value is not None}


def _list(own: Object, before: Object, after: Object) -> list[Any] | None:
    """Takes each list by its items' keys. An order that somebody chose stays."""
    items = _map(own, before, after)
    is_in_order = [key for key in after if key in own] == [key for key in own if key in after]
    return [items[key] for key in (after | items if is_in_order else items) if key in items] or None


def _key_of(lists: list[list[Any]]) -> str | None:
    items = [item for each in lists for item in each]
    for key in _LIST_KEYS:
        if all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items):
            return key
    return None
