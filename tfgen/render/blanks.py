"""Keeps the texts that the library only copies away from it, so that a sweep is rendered once.

Every job gives the library numbered blanks for these texts, also when it is alone, and a result is
reused only for an equal input. So a job's objects never depend on the other jobs of a run.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tfgen.documents import Object, dig
from tfgen.jobfile.sweep import VALUE_LABEL_PREFIX
from tfgen.render.library import LibraryError, each_result
from tfgen.workloads.sweeps import SWEEP_LABEL, VALUES_ANNOTATION

FROM_JOB_FILE = "function(job) tf.objects(tf.fromJobFile(job))"
# A noncharacter, which Unicode keeps for a program's own use, and its form in JSON.
_MARK, _MARK_IN_JSON = "\ufdd0", r"\ufdd0"
_BLANK = re.compile(r"\\ufdd0([0-9]+)\\ufdd0")
# The library extends the first, and reads the second. It also orders variables by their `$(NAME)`.
_VARIABLES_READ = ("PYTHONPATH", "NVIDIA_VISIBLE_DEVICES")


class _Input(NamedTuple):
    """What the library is given for one job, and the texts that its blanks stand for."""

    job: Object
    texts: list[str]
    digest: bytes


def rendered_jobs(jobs: Sequence[Object]) -> Iterator[list[Object]]:
    """The objects of each `{metadata, spec}`. Raises LibraryError."""
    inputs = [_with_blanks(job, is_compared=len(jobs) > 1) for job in jobs]
    firsts: dict[bytes, int] = {}
    lasts: dict[bytes, int] = {}
    for index, each in enumerate(inputs):
        firsts.setdefault(each.digest, index)
        lasts[each.digest] = index
    results = each_result(FROM_JOB_FILE, [inputs[index].job for index in firsts.values()])
    forms: dict[bytes, list[tuple[Object, list[str]]]] = {}
    for index, (_, texts, digest) in enumerate(inputs):
        if digest not in forms:
            try:
                objects = next(results)
            except LibraryError as error:
                error.index = index
                raise
            forms[digest] = [(data, _BLANK.split(json.dumps(data))) for data in objects]
        form = forms.pop(digest) if index == lasts[digest] else forms[digest]
        yield [_filled(pieces, texts) if texts and pieces[1:] else data for data, pieces in form]


def _filled(pieces: list[str], texts: list[str]) -> Any:
    """Every second piece of the JSON is the number of a text."""
    filled = pieces.copy()
    filled[1::2] = [texts[int(number)] for number in pieces[1::2]]
    return json.loads("".join(filled))


def _with_blanks(job: Object, is_compared: bool) -> _Input:
    texts: list[str] = []

    def blanked(fields: Object, keys: Sequence[str]) -> Object:
        blanks = {key: f"{_MARK}{len(texts) + n}{_MARK}" for n, key in enumerate(keys)}
        texts.extend(json.dumps(fields[key])[1:-1] for key in keys)
        return fields | blanks

    metadata, spec = job["metadata"], dict(job["spec"])
    for field in ("args", "env"):
        if isinstance(fields := spec.get(field), dict):
            spec[field] = blanked(fields, [k for k, v in fields.items() if _is_only_copied(k, v)])
    # All else of a sweep is named after the sweep, so a job's name and values are only copied.
    if dig(metadata, "annotations", VALUES_ANNOTATION) and dig(metadata, "labels", SWEEP_LABEL):
        labels = metadata["labels"]
        metadata = blanked(metadata, ["name"]) | {
            "labels": blanked(labels, [k for k in labels if k.startswith(VALUE_LABEL_PREFIX)]),
            "annotations": blanked(metadata["annotations"], [VALUES_ANNOTATION]),
        }
    text = json.dumps(result := {"metadata": metadata, "spec": spec})
    if text.count(_MARK_IN_JSON) != 2 * len(texts):  # the job has the mark in a text of its own
        result, texts, text = job, [], json.dumps(job)
    return _Input(result, texts, _digest(text) if is_compared else b"")


def _digest(text: str) -> bytes:
    import hashlib  # loading OpenSSL would add 2% to the run of one job

    return hashlib.sha256(text.encode()).digest()


def _is_only_copied(name: str, value: Any) -> bool:
    return isinstance(value, str) and "$(" not in value and name not in _VARIABLES_READ
