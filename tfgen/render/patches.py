"""Has the library change existing jobs, and the objects that were generated from them.

A group is a job, first, and its dependants: steps, TensorBoard and bucket volumes.
"""

from collections.abc import Sequence
from pathlib import Path

from tfgen.documents import Object
from tfgen.jobfile import ComposedJob
from tfgen.render.hashes import HASH_NAMES, plain_name
from tfgen.render.library import call_library
from tfgen.render.rebase import rebased

_PATCH = Path(__file__).with_name("patches.jsonnet").read_text("utf-8")


def patched(groups: Sequence[list[Object]], changes: Sequence[ComposedJob]) -> list[list[Object]]:
    """Each group after its change, with any new companions. Raises LibraryError."""
    inputs = [
        {"job": job, "metadata": change.metadata, "spec": change.spec, "dependants": dependants}
        for (job, *dependants), change in zip(groups, changes, strict=True)
    ]
    results = call_library(_PATCH, inputs)
    return [_group(group[1:], result) for group, result in zip(groups, results, strict=True)]


def hashed(groups: Sequence[list[Object]]) -> list[list[Object]]:
    """Each group under the names that its content gives. Raises LibraryError."""
    return call_library(HASH_NAMES, groups)


def _group(dependants: list[Object], result: Object) -> list[Object]:
    remade = {(each["kind"], plain_name(each)) for each in result["objects"]}
    versions = zip(dependants, result["before"], result["after"], strict=True)
    followed = [
        rebased(each, old, new)
        for each, old, new in versions
        if (each["kind"], plain_name(each)) not in remade
    ]
    return [*result["objects"], *followed]
