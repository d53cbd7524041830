"""Objects to YAML and JSON that every reader takes the same way."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import yaml

from tfgen.documents.scalars import needs_quotes
from tfgen.parallel import in_parallel
from tfgen.progress import tracked

_MAP_START = yaml.MappingStartEvent(None, None, True, flow_style=False)
_MAP_END = yaml.MappingEndEvent()
_LIST_START = yaml.SequenceStartEvent(None, None, True, flow_style=False)
_LIST_END = yaml.SequenceEndEvent()
NO_FOLDING = 2**31 - 1
# Line breaks in YAML 1.1 alone, leading space that Go's reader gets wrong in a block, and what
# would look like indentation.
_UNSAFE_IN_BLOCK = re.compile(r"\A[\s\u200b]|[\x85\u2028\u2029]")


def to_yaml(documents: Iterable[Any]) -> str:
    """A YAML stream with keys in their given order, no anchors, and text that stays text."""
    return "---\n".join(tracked(in_parallel(_as_yaml, list(documents)), "Writing objects:"))


def to_json(objects: list[Any]) -> str:
    """One object as itself, and any other number as a `v1` List, as kubectl prints them."""
    value = objects[0] if len(objects) == 1 else _as_list(objects)
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _as_list(objects: list[Any]) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "List", "items": objects}


def _as_yaml(document: Any) -> str:
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(explicit=False)]
    _append(document, events)
    events += [yaml.DocumentEndEvent(explicit=False), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=NO_FOLDING)
    return text


def _append(value: Any, events: list[yaml.Event]) -> None:
    if isinstance(value, dict):
        events.append(_MAP_START)
        for key, item in value.items():
            if type(item) is str:  # most are, and the call would take as long as the work
                events += _scalar(key), _scalar(item)
            else:
                events.append(_scalar(key))
                _append(item, events)
        events.append(_MAP_END)
    elif isinstance(value, list):
        events.append(_LIST_START)
        for item in value:
            _append(item, events)
        events.append(_LIST_END)
    else:
        events.append(_scalar(value))


@lru_cache(maxsize=4096, typed=True)
def _scalar(value: Any) -> yaml.ScalarEvent:
    if not isinstance(value, str):
        return yaml.ScalarEvent(None, None, (True, False), _literal(value))
    text, style = str(value), None
    if needs_quotes(text) or _UNSAFE_IN_BLOCK.search(text) or text.endswith("\n\n"):
        style = '"'  # a block that keeps blank lines would end the document with `...`
    elif "\n" in text:
        style = "|"
    return yaml.ScalarEvent(None, None, (True, True), text, style=style)


def _literal(value: bool | int | float | None) -> str:
    if isinstance(value, float):
        return str(yaml.representer.SafeRepresenter().represent_float(value).value)
    return json.dumps(value)
