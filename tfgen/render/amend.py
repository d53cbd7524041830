"""Changes finished TFJobs, and the dependants that were generated beside them."""

from collections.abc import Sequence
from pathlib import Path

from tfgen.documents import Object
from tfgen.jobfile import Job
from tfgen.render.hashes import HASH_NAMES, plain_name
from tfgen.render.library import call_library
from tfgen.render.rebase import rebased

_AMENDED = Path(__file__).with_name("amend.jsonnet").read_text("utf-8")


def amended(families: Sequence[list[Object]], changes: Sequence[Job]) -> list[list[Object]]:
    """Each family after its change, with any new companions. Raises LibraryError.

    A family is a TFJob, first, and its preparation Jobs, TensorBoard and bucket volumes.
    """
    inputs = [
        {
            "job": job,
            "metadata": change.metadata,
            "spec": change.spec,
            "dependants": dependants,
        }
        for (job, *dependants), change in zip(families, changes, strict=True)
    ]
    results = call_library(_AMENDED, inputs)
    return [_family(family[1:], result) for family, result in zip(families, results, strict=True)]


def hashed(families: Sequence[list[Object]]) -> list[list[Object]]:
    """Each family under the names that its content gives. Raises LibraryError."""
    return call_library(HASH_NAMES, families)


def _family(dependants: list[Object], result: Object) -> list[Object]:
    remade = {(each["kind"], plain_name(each)) for each in result["objects"]}
    versions = zip(dependants, result["before"], result["after"], strict=True)
    followed = [
        rebased(each, old, new)
        for each, old, new in versions
        if (each["kind"], plain_name(each)) not in remade
    ]
    return [*result["objects"], *followed]
