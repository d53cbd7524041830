"""Follows objects through Kustomize's renaming.

Kustomize renames objects long before it updates the references to them, so a function sees a
claim called `dev-data` beside a pod that mounts `data`.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfgen.documents import Object, dig
from tfgen.render.hashes import plain_name
from tfgen.workloads.kinds import is_operator_job
from tfgen.workloads.sweeps import sweep_name

PREVIOUS_NAMES = "internal.config.kubernetes.io/previousNames"


def names_of(data: Object) -> list[str]:
    """The object's name without its hash, its previous names, and the name of a job's sweep."""
    sweep = sweep_name(data) if is_operator_job(data) else None
    return [plain_name(data), *_previous_names(data), *([sweep] if isinstance(sweep, str) else [])]


class NameMatch(NamedTuple):
    """How many characters of prefix and suffix two objects share, and whether that is all."""

    shared: int
    is_exact: bool


def name_match(owner: Object, name: str, candidate: Object) -> NameMatch:
    """Ranks the objects that were once called `name`. The best was renamed along with `owner`."""
    now = plain_name(candidate)
    return max(
        NameMatch(len(prefix + suffix), now == prefix + name + suffix)
        for prefix, suffix in _prefixes_and_suffixes(owner)
        if not prefix + suffix or fnmatchcase(now, f"{prefix}*{name}*{suffix}")
    )


def _prefixes_and_suffixes(data: Object) -> Iterator[tuple[str, str]]:
    """What Kustomize has put around each name that the object had, its present one included."""
    now = plain_name(data)
    for name in (now, *_previous_names(data)):
        starts = (start for start in range(len(now) + 1) if now.startswith(name, start))
        yield from ((now[:start], now[start + len(name) :]) for start in starts)


def _previous_names(data: Object) -> list[str]:
    names = dig(data, "metadata", "annotations", PREVIOUS_NAMES)
    return names.split(",") if isinstance(names, str) else []
