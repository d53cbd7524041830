"""Durations as people and Argo write them: `90`, `45m`, `1h30m`."""

import re

SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_NUMBER = r"\d+(?:\.\d+)?"


def parse_duration(duration: object) -> float | None:
    """In seconds; None if it is no duration."""
    text = str(duration).strip().lower()
    if not re.fullmatch(f"{_NUMBER}|(?:{_NUMBER}[dhms])+", text):
        return None
    parts = re.findall(f"({_NUMBER})([dhms]?)", text)
    return sum(float(amount) * SECONDS_IN[unit or "s"] for amount, unit in parts)


def format_duration(seconds: int | None) -> str | int | None:
    """In the largest unit that divides it, or else as it is."""
    for unit, length in SECONDS_IN.items():
        if seconds and length > 1 and seconds % length == 0:
            return f"{seconds // length}{unit}"
    return seconds
