"""Misspellings that can mean only one word, and so may be corrected without asking."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from tfgen.findings import Rename, Replace

# In a shorter word, another letter makes another word: `cpu`, `gpu`, `tpu`.
_SHORTEST_WITH_WRONG_LETTER = 5
_SHORTEST_WITH_SLIP = 3


def corrected_key(key: str, choices: Iterable[str]) -> tuple[Rename, ...]:
    """The edits for a finding at a misspelt key; none if it is not certain what was meant."""
    return tuple(Rename(key, meant) for meant in _only_meaning(key, choices))


def corrected_value(value: object, choices: Iterable[str]) -> tuple[Replace, ...]:
    """As `corrected_key`, for a value."""
    if not isinstance(value, str):
        return ()
    return tuple(Replace(value, meant) for meant in _only_meaning(value, choices))


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items are the same at the start of both."""
    return sum(takewhile(bool, (a == b for a, b in zip(one, other, strict=False))))


def _only_meaning(word: str, choices: Iterable[str]) -> list[str]:
    plain = {choice: _plain(choice) for choice in choices if isinstance(choice, str)}
    same = [choice for choice in plain if plain[choice] == _plain(word)]
    meanings = same or [choice for choice in plain if _is_slip(_plain(word), plain[choice])]
    return meanings if len(meanings) == 1 and meanings != [word] else []


def _plain(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def _is_slip(typed: str, word: str) -> bool:
    """Whether one letter is added, lost or wrong, or two are swapped. A digit is never a slip."""
    length = min(len(typed), len(word))
    start = shared_start(typed, word)
    typed, word = typed[start:], word[start:]
    end = shared_start(typed[::-1], word[::-1])
    typed, word = typed[: len(typed) - end], word[: len(word) - end]
    if length < _SHORTEST_WITH_SLIP or not (typed + word).isalpha():
        return False
    if len(typed) == len(word) == 1:
        return length >= _SHORTEST_WITH_WRONG_LETTER
    return len(typed + word) == 1 or (len(typed) == 2 and typed[::-1] == word)
