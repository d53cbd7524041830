"""What an unquoted scalar means to kubectl, whose YAML differs from PyYAML's."""

import math
import re

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for words, value in (
        ("y yes on true", True),
        ("n no off false", False),
        ("~ null", None),
        (".inf +.inf", math.inf),
        ("-.inf", -math.inf),
    )
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_WORDS.update({"": None, ".nan": math.nan, ".NaN": math.nan, ".NAN": math.nan})

_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]*|0)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
# Text to kubectl, but a date, a base-60 number or a special key to other YAML readers.
_SPECIAL_ELSEWHERE = re.compile(r"\d{4}-\d\d?-\d\d?(?:[Tt ].*)?|[-+]?[\d_.:]*[\d_]|=|<<")
_LONGEST_NUMBER = 300


class Plain(str):
    """An unquoted scalar, as typed, that YAML would read as a number or a boolean."""

    __slots__ = ()


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # kubectl sends 2.0 as 2, which the API server takes for an integer.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def resolve_as_typed(text: str) -> str | None:
    value = resolve(text)
    return value if value is None or isinstance(value, str) else Plain(text)


def needs_quotes(text: str) -> bool:
    """Whether any common YAML reader would take this text, unquoted, for something else."""
    return not isinstance(resolve(text), str) or bool(_SPECIAL_ELSEWHERE.fullmatch(text))
