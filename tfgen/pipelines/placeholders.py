"""Values that only a run knows, and the places in a manifest that they fill."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfgen.documents import leaves


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Input(Variable):
    """A parameter of the pipeline."""

    default: str = ""


@dataclass(frozen=True)
class ItemField(Variable):
    """A field of a loop's current item."""


@dataclass(frozen=True)
class StepOutput(Variable):
    """What an earlier step of the pipeline wrote."""

    step: str


@dataclass(frozen=True)
class Text:
    """Text with variables in it."""

    parts: tuple[str | Variable, ...]

    def spelt(self, spell: Callable[[Variable], str]) -> str:
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


@dataclass(frozen=True)
class Integer:
    """A number field that a variable fills."""

    variable: Variable


# At most this long, and made of what a name may hold: Argo's uid, or Kubeflow's run id.
RUN_ID = Variable("{{workflow.uid}}")
RUN_ID_LENGTH = 36
# Follows the run id, and tells apart the uses of one template or function in a run.
RUN_SUFFIX = Variable("run-suffix")
LONGEST_SUFFIX = 5


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which every leaf has gone through `change`."""
    if isinstance(value, dict):
        return {key: with_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, change) for item in value]
    return change(value)


def variables_in(value: Any) -> list[Variable]:
    found: list[Variable] = []
    for _, leaf in leaves(value):
        if isinstance(leaf, Integer):
            found.append(leaf.variable)
        elif isinstance(leaf, Text):
            found += [part for part in leaf.parts if isinstance(part, Variable)]
    return list(dict.fromkeys(found))


def holds_input(value: Any) -> bool:
    """Whether part of the value comes from whoever starts the run, and so may be any text."""
    return any(isinstance(each, Input) for each in variables_in(value))
