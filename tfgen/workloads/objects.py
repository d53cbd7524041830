"""Errors, and reading the fields that every object has."""

import json
import sys
from collections.abc import Callable
from typing import Any

Object = dict[str, Any]
Notify = Callable[[str], None]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
OUTPUT_NAMES = "tfgen.dev/outputs"


class LaunchError(Exception):
    """An expected failure, whose message is meant for the user."""

    # The `Outcome` so far, if the run got as far as its jobs.
    outcome: Any = None


class JobFailed(LaunchError):
    """The job failed, ran out of time, was deleted, or left no usable outputs."""


def to_stderr(line: str) -> None:
    sys.stderr.write(line + "\n")
    sys.stderr.flush()


def dig(value: Any, *path: str | int) -> Any:
    """The value at `path`, or None where the path is missing or has another shape."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def annotation(manifest: Object, key: str) -> str:
    return dig(manifest, "metadata", "annotations", key) or ""


def annotated_map(manifest: Object, key: str) -> Object:
    """The JSON object in an annotation; empty if there is none, or someone has broken it."""
    try:
        found = json.loads(annotation(manifest, key) or "{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def add_metadata(manifest: Object, field: str, entries: Object) -> None:
    """Adds `labels` or `annotations`, in a new map, since objects may share the old one."""
    manifest["metadata"][field] = (manifest["metadata"].get(field) or {}) | entries


def title(manifest: Object) -> str:
    return f"{manifest['kind']}/{manifest['metadata']['name']}"


def condition(manifest: Object, name: str, status: str | None = "True") -> Object | None:
    """The condition of that type, if it has that status; None stands for any status."""
    for each in dig(manifest, "status", "conditions") or []:
        is_named = str(each.get("type")).lower() == name.lower()
        if is_named and (status is None or str(each.get("status")).lower() == status.lower()):
            return dict(each)
    return None


def explanation(state: Object | None) -> str:
    """The reason and message of a condition or a container's state."""
    return ": ".join(filter(None, [dig(state, "reason"), dig(state, "message")]))
