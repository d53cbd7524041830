"""What Argo and Katib replace in a manifest's text before anything reads it as YAML."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from tfgen.findings import Finding

# Argo's tags and Go's template actions, then Katib's own. `}}}` ends a flow map after a tag.
PLACEHOLDER = re.compile(r"\{\{(?!\{)(?:(?!\{\{).)*?\}\}|\$\{trial(?:Parameters|Spec)\.[^{}\n]*\}")
# A Go template action that writes nothing itself.
CONTROL_ACTION = re.compile(r"\{\{-?\s*(?:(?:with|range|if|else|end)\b|/\*|\$\w+\s*:?=).*")
_SHORTEST_CUT = 4
_RULES_ON_NAMES = ("invalid-name", "name-too-long", "invalid-format")


class StandIn(NamedTuple):
    """A value made up for one that each run decides, and how messages show and describe it."""

    sample: str
    shown: str
    trait: str


def with_placeholders(finding: Finding, stand_ins: Iterable[StandIn]) -> Finding:
    """The finding with each made-up value shown as the placeholder that the user wrote."""
    for sample, shown, trait in stand_ins:
        # A long value is quoted only up to a point.
        starts = (re.escape(sample[:end]) for end in range(_SHORTEST_CUT, len(sample)))
        pattern = rf"{re.escape(sample)}|(?:{'|'.join(starts)})(?=\.\.\.`)"
        message, count = re.subn(pattern, shown.replace("\\", r"\\"), finding.message)
        note = f" `{shown}` {trait}." if count and finding.rule in _RULES_ON_NAMES else ""
        finding = replace(finding, message=message, fix=finding.fix.replace(sample, shown) + note)
    return finding


@dataclass(frozen=True)
class Masked:
    """A text that loads as YAML, and the way back to the one with placeholders."""

    text: str
    originals: dict[str, str]

    def restore(self, text: str) -> str:
        """Puts the placeholders back into `text`: an edited copy, or one value from it."""
        for word in sorted(self.originals, key=len, reverse=True):
            text = text.replace(word, self.originals[word])
        return text


def mask(text: str) -> Masked:
    """Makes each placeholder a plain word, and each line of Go control actions a comment."""
    stem = "zq"
    while stem in text:
        stem += "z"
    return _mask(text, lambda number, width: f"{stem}{number}x")


def mask_as_numbers(text: str) -> Masked:
    """Like `mask`, with digits of the same width: nothing moves, and YAML shows what is quoted."""
    return _mask(text, lambda number, width: f"97{number:0{max(width - 3, 1)}}9")


def stands_alone(line: str) -> bool:
    """Whether the line is only placeholders, which may then become any number of fields."""
    return bool(line.strip()) and not PLACEHOLDER.sub("", line).strip()


def tag_of(placeholder: str) -> str:
    """For example `workflow.name`, from `{{ workflow.name }}`."""
    return placeholder.removeprefix("$").strip("{}").strip()


def _mask(text: str, stand_in: Callable[[int, int], str]) -> Masked:
    words: dict[str, str] = {}

    def word_for(original: str, lead: str = "") -> str:
        return words.setdefault(original, lead + stand_in(len(words), len(original) - len(lead)))

    def masked_line(line: str) -> str:
        if stands_alone(line) and all(map(CONTROL_ACTION.match, PLACEHOLDER.findall(line))):
            return line.replace(line.strip(), word_for(line.strip(), "#"))
        return PLACEHOLDER.sub(lambda match: word_for(match[0]), line)

    masked = "\n".join(map(masked_line, text.split("\n")))
    return Masked(masked, {word: original for original, word in words.items()})
