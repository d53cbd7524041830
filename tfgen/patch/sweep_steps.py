"""Each job of a sweep is rendered with its own steps. Those that are equal are written once."""

import json
from collections import defaultdict
from collections.abc import Sequence

from tfgen.documents import Document, Object, dig
from tfgen.render.hashes import HASH, annotated, plain_name, with_hash
from tfgen.workloads.steps import STEP_ID, STEP_LISTS, is_step, step_field
from tfgen.workloads.sweeps import sweep_id, sweep_name, swept_values


def with_distinct_steps(jobs: Sequence[list[Document]]) -> list[list[Document]]:
    """Takes and gives each job's objects. All prepare steps go first, and all after steps last."""
    if not any(is_step(each.data) for objects in jobs for each in objects):
        return list(jobs)
    result = [[each for each in objects if not is_step(each.data)] for objects in jobs]
    places = [next(n for n, each in enumerate(own) if sweep_name(each.data)) for own in result]
    for field, listing in STEP_LISTS.items():
        steps = [[each for each in own if step_field(each.data) == field] for own in jobs]
        members = [own[place].data for own, place in zip(result, places, strict=True)]
        distinct, ids = _distinct(steps, members)
        for own, place, own_ids in zip(result, places, ids, strict=True):
            if own_ids:
                listed = annotated(own[place].data, {listing: ",".join(own_ids)})
                own[place] = own[place].with_data(listed)
        if field == "prepare":
            result[0][places[0] : places[0]] = distinct
            places[0] += len(distinct)
        else:
            result[-1] += distinct
    return result


def _distinct(
    steps: list[list[Document]], jobs: list[Object]
) -> tuple[list[Document], list[list[str]]]:
    """The steps to write, in the order to run them, and the ids that each job must list."""
    keys = [[json.dumps(step.data, sort_keys=True) for step in own] for own in steps]
    users: dict[str, int] = defaultdict(int)
    for key in (key for own in keys for key in own):
        users[key] += 1
    kept: dict[str, tuple[int, Document]] = {}
    for own, own_keys, job in zip(steps, keys, jobs, strict=True):
        for position, (step, key) in enumerate(zip(own, own_keys, strict=True)):
            if key not in kept:
                kept[key] = position, step if users[key] == len(jobs) else _variant(step, job)
    ids = {key: dig(each[1].data, "metadata", "annotations", STEP_ID) for key, each in kept.items()}
    in_order = [step for _, step in sorted(kept.values(), key=lambda pair: pair[0])]
    return in_order, [[ids[key] for key in own if ids[key]] for own in keys]


def _variant(step: Document, job: Object) -> Document:
    """A step that only some jobs have is named after the first of them."""
    name = f"{plain_name(step.data)}-{sweep_id(swept_values(job))}"
    metadata = step.data["metadata"]
    renamed = annotated(step.data | {"metadata": metadata | {"name": name}}, {STEP_ID: name})
    return step.with_data(with_hash(renamed, dig(metadata, "annotations", HASH)))
