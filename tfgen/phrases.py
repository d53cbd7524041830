"""Wording that messages share."""

import json
from collections.abc import Iterable

LONGEST_QUOTE = 80


def quoted(value: object) -> str:
    """The value on one line in backticks, cut if it is long."""
    is_bare = isinstance(value, str) and value.isprintable() and value.strip() == value != ""
    text = str(value) if is_bare else json.dumps(value, ensure_ascii=False, default=str)
    return f"`{text[:LONGEST_QUOTE]}...`" if len(text) > LONGEST_QUOTE else f"`{text}`"


def described(value: object) -> str:
    """For example "the number `3`" or "a list"."""
    if value is None:
        return "empty"
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, bool):
        return f"the boolean {quoted(value)}"
    return f"the {'text' if isinstance(value, str) else 'number'} {quoted(value)}"


def listed(values: Iterable[object], conjunction: str = "or") -> str:
    """For example "`a`, `b` or `c`"."""
    *rest, last = [quoted(value) for value in values] or ["nothing"]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells, in any letter case."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    word = word.lower()[:LONGEST_QUOTE]
    # difflib sees little likeness in a short word with two letters swapped, such as `gup`.
    swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    matches = get_close_matches(word, by_lower_case, n=1, cutoff=0.7)
    matches = matches or [swap for swap in swaps if swap in by_lower_case]
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A clause to end a message with, or nothing."""
    match = closest(word, choices)
    return f"; did you mean {quoted(match)}?" if match else ""
