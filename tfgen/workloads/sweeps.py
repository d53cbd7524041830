"""What a generated job says about the sweep that it is part of."""

import json
from typing import NamedTuple

from tfgen.workloads.objects import Object, annotated_map, annotation, dig

SWEEP_LABEL = "tfgen.dev/sweep"
VALUES_ANNOTATION = "tfgen.dev/sweep-values"
# By the field of `trials` in a job file.
TRIALS_ANNOTATIONS = {"parallel": "tfgen.dev/parallel", "maxFailed": "tfgen.dev/max-failed"}


class Trials(NamedTuple):
    # How many jobs may exist unfinished at once; None for all of them.
    parallel: int | None = None
    max_failed: int = 0


def sweep_name(job: Object) -> str | None:
    name: str | None = dig(job, "metadata", "labels", SWEEP_LABEL)
    return name


def swept_values(job: Object) -> Object:
    """For example `{"args.rate": "0.1"}`; empty outside a sweep."""
    return annotated_map(job, VALUES_ANNOTATION)


def sweep_id(values: Object) -> str:
    """What `${sweep.id}` stands for, and what the job's name ends in."""
    import base64
    import hashlib  # loads OpenSSL, which a single job has no need of

    return base64.b32encode(hashlib.sha256(written(values).encode()).digest()[:5]).decode().lower()


def written(values: Object) -> str:
    """The values as their annotation holds them."""
    return json.dumps(values, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def trials_of(job: Object) -> Trials:
    """Every job of a sweep gives the same answer."""
    parallel, max_failed = (str(annotation(job, key)) for key in TRIALS_ANNOTATIONS.values())
    return Trials(
        int(parallel) or None if parallel.isdecimal() else None,
        int(max_failed) if max_failed.isdecimal() else 0,
    )
