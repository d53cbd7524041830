"""A pipeline's inputs, and the places in a manifest that they fill."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfgen.documents import leaves


@dataclass(frozen=True)
class Input:
    name: str
    default: str = ""


@dataclass(frozen=True)
class Text:
    """Text of which inputs are part."""

    parts: tuple[str | Input, ...]

    def spelt(self, spell: Callable[[Input], str]) -> str:
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


@dataclass(frozen=True)
class Integer:
    """A number field that an input fills."""

    input: Input


# At most this long, and made of what a name may hold: Argo's uid, or Kubeflow's run id.
RUN_ID = Input("{{workflow.uid}}")
RUN_ID_LENGTH = 36
# Follows the run id, and tells apart the uses of one template or function in a run.
RUN_SUFFIX = Input("run-suffix")
LONGEST_SUFFIX = 5


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which every leaf has gone through `change`."""
    if isinstance(value, dict):
        return {key: with_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, change) for item in value]
    return change(value)


def inputs_in(value: Any) -> list[Input]:
    found: list[Input] = []
    for _, leaf in leaves(value):
        if isinstance(leaf, Integer):
            found.append(leaf.input)
        elif isinstance(leaf, Text):
            found += [part for part in leaf.parts if isinstance(part, Input)]
    return list(dict.fromkeys(found))
