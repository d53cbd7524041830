"""What Argo and Katib replace in a manifest's text before anything reads it as YAML."""

import re
from collections.abc import Callable
from dataclasses import dataclass

# Argo's tags and Go's template actions, then Katib's own. `}}}` ends a flow map after a tag.
PLACEHOLDER = re.compile(r"\{\{(?!\{)(?:(?!\{\{).)*?\}\}|\$\{trial(?:Parameters|Spec)\.[^{}\n]*\}")
# A Go template action that writes nothing itself.
CONTROL_ACTION = re.compile(r"\{\{-?\s*(?:(?:with|range|if|else|end)\b|/\*|\$\w+\s*:?=).*")


@dataclass(frozen=True)
class Masked:
    """A text that loads as YAML, and the way back to the one with placeholders."""

    text: str
    originals: dict[str, str]

    def restore(self, text: str) -> str:
        """Puts the placeholders back into `text`: an edited copy, or one value from it."""
        for word, original in self.originals.items():
            text = text.replace(word, original)
        return text


def mask(text: str) -> Masked:
    """Makes each placeholder a plain word, and each line of Go control actions a comment."""
    words: dict[str, str] = {}
    stem = unused_stem(text)

    def word_for(original: str, lead: str = "") -> str:
        return words.setdefault(original, f"{lead}{stem}{len(words)}x")

    def masked_line(line: str) -> str:
        if _holds_only(CONTROL_ACTION.match, line):
            return line.replace(line.strip(), word_for(line.strip(), "#"))
        return PLACEHOLDER.sub(lambda match: word_for(match[0]), line)

    masked = "\n".join(map(masked_line, text.split("\n")))
    return Masked(masked, {word: original for original, word in words.items()})


def unused_stem(text: str) -> str:
    """A short start for stand-in words, valid in any name, that `text` does not hold."""
    stem = "zq"
    while stem in text:
        stem += "z"
    return stem


def tag_of(placeholder: str) -> str:
    """For example `workflow.name`, from `{{ workflow.name }}`."""
    return placeholder.removeprefix("$").strip("{}").strip()


def _holds_only(is_wanted: Callable[[str], object], line: str) -> bool:
    found = PLACEHOLDER.findall(line)
    return bool(found) and all(map(is_wanted, found)) and not PLACEHOLDER.sub("", line).strip()
