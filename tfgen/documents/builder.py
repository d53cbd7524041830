"""Builds values from libyaml's events.

PyYAML's own constructor drops duplicate keys, has no bound on nesting or aliases, and is several
times slower.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from tfgen.documents.scalars import Scalar
from tfgen.documents.source import Source
from tfgen.findings import Finding, InputError, Location, Rule, declare_rule
from tfgen.limits import LIMIT_EXCEEDED, MAX_ALIAS_EXPANSION, MAX_NESTING, too_deep
from tfgen.phrases import quoted

SYNTAX = declare_rule(
    "yaml-syntax",
    "error",
    reason="The file is not YAML or JSON that kubectl can read.",
    fix="Correct the syntax here, or on the line before.",
)
DUPLICATE_KEY = declare_rule(
    "duplicate-key",
    "error",
    reason="Lenient readers keep only the last of two equal keys, and strict ones refuse the file.",
    fix="Merge the two entries, or remove one.",
)
UNKNOWN_TAG = declare_rule(
    "unknown-tag",
    "error",
    reason="Unquoted text that starts with `!` is a YAML tag, which kubectl drops from the value.",
    fix="Put the whole value in quotes.",
)

_CORE_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {_CORE_TAG + name for name in ("int", "float", "bool", "null")}


class Builder:
    """Reads the documents of `source`, or of the part of it that starts at `offset`."""

    def __init__(
        self,
        next_event: Callable[[], Any],
        source: Source,
        resolve: Callable[[str], Scalar],
        offset: int = 0,
    ) -> None:
        self._next_event = next_event
        self._source = source
        self._resolve = resolve
        self._offset = offset
        self._resolved: dict[str, Scalar] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        # By id. It holds the values too, so that no id is used again.
        self._measured: dict[int, tuple[Any, int, int]] = {}
        self._expansion = 0
        self._faults: list[Finding] = []

    def document(self) -> tuple[Any, list[Finding]]:
        """The next document's value, and the faults that did not stop the reading."""
        self._anchors, self._measured, self._faults = {}, {}, []
        value = self._value(self._next_event(), 0)
        return (_unshared(value) if self._anchors else value), self._faults

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        value: Any
        if kind is ScalarEvent:
            value = event.value
            if event.implicit[0] or event.tag in _RESOLVED_TAGS:
                if value not in self._resolved:
                    self._resolved[value] = self._resolve(value)
                value = self._resolved[value]
        elif depth >= MAX_NESTING:
            raise InputError([too_deep(self._locate(event))])
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next_event()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor is not None:
            self._anchors[event.anchor] = self._measure(value)
        if event.tag is not None and not event.tag.startswith(_CORE_TAG):
            message = f"{quoted(event.tag)} is read as a YAML tag, not as text"
            self._faults.append(UNKNOWN_TAG.at(self._locate(event), message))
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        next_event = self._next_event
        while type(event := next_event()) is not MappingEndEvent:
            is_simple = type(event) is ScalarEvent and event.anchor is None
            key = event.value if is_simple else self._unusual_key(event, depth)
            value = self._value(next_event(), depth)
            if key == "<<" and is_simple and event.implicit[0]:
                merged = self._merged(value, event) | merged
                continue
            if key in mapping:
                message = f"the key {quoted(key)} appears twice in one map"
                self._faults.append(DUPLICATE_KEY.at(self._locate(event), message))
            mapping[key] = value
        return merged | mapping if merged else mapping

    def _unusual_key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        if isinstance(key, dict | list):
            self._refuse(SYNTAX, event, "a map or a list is used as a key", "Quote the text.")
        return str(event.value if type(event) is ScalarEvent else key)

    def _merged(self, value: Any, event: Any) -> dict[str, Any]:
        maps = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in maps):
            self._refuse(SYNTAX, event, "`<<` can merge only maps", "Give it a map's alias.")
        return {key: item for each in reversed(maps) for key, item in each.items()}

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"the alias {quoted('*' + event.anchor)} has no finished anchor before it"
            self._refuse(SYNTAX, event, message, "Define the anchor first, or quote the text.")
        value, size, height = self._anchors[event.anchor]
        self._expansion += size
        if self._expansion > MAX_ALIAS_EXPANSION:
            message = f"aliases expand to more than {MAX_ALIAS_EXPANSION:,} values"
            self._refuse(LIMIT_EXCEEDED, event, message, "Nest fewer aliases inside anchors.")
        if depth + height > MAX_NESTING:
            raise InputError([too_deep(self._locate(event))])
        return value

    def _measure(self, value: Any) -> tuple[Any, int, int]:
        """The value, its size as the alias limit counts it, and its height."""
        if not isinstance(value, dict | list):
            return value, 1 + (len(value) // 64 if isinstance(value, str) else 0), 0
        if id(value) not in self._measured:
            size, height = 1, 0
            if isinstance(value, dict):
                size += sum(map(len, value)) // 64
            for item in value.values() if isinstance(value, dict) else value:
                _, item_size, item_height = self._measure(item)
                size, height = size + item_size, max(height, item_height)
            self._measured[id(value)] = value, size, height + 1
        return self._measured[id(value)]

    def _locate(self, event: Any) -> Location:
        return self._source.locate(self._offset + event.start_mark.index)

    def _refuse(self, rule: Rule, event: Any, message: str, fix: str) -> NoReturn:
        raise InputError([rule.at(self._locate(event), message, fix)])


def _unshared(value: Any) -> Any:
    """A copy in which editing one use of an anchor leaves the others alone."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
