"""Errors, and reading the fields that every object has."""

import sys
from collections.abc import Callable
from typing import Any

Manifest = dict[str, Any]
Report = Callable[[str], None]


class LaunchError(Exception):
    """An expected failure, whose message is meant for the user."""


class JobFailed(LaunchError):
    """The job failed, ran out of time, was deleted, or left no usable outputs."""


def to_stderr(line: str) -> None:
    sys.stderr.write(line + "\n")
    sys.stderr.flush()


def lookup(value: Any, *path: str) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def annotation(manifest: Manifest, key: str) -> str:
    return lookup(manifest, "metadata", "annotations", key) or ""


def title(manifest: Manifest) -> str:
    return f"{manifest['kind']}/{manifest['metadata']['name']}"


def condition(manifest: Manifest, name: str, status: str | None = "True") -> Manifest | None:
    """The condition of that type, if it has that status; None stands for any status."""
    for each in lookup(manifest, "status", "conditions") or []:
        is_named = str(each.get("type")).lower() == name.lower()
        if is_named and (status is None or str(each.get("status")).lower() == status.lower()):
            return dict(each)
    return None


def explanation(state: Manifest | None) -> str:
    """The reason and message of a condition or a container's state."""
    return ": ".join(filter(None, [lookup(state, "reason"), lookup(state, "message")]))
