"""Valid jobs with one field dropped, renamed, retyped, moved, repeated or changed."""

import copy
import itertools
import random
from pathlib import Path

from tests.checks.kinds.jobs import train_job
from tfgen.checks.schema.trainer import RUNTIME_KINDS
from tfgen.documents import dig, read

SEED_FILES = sorted(Path(__file__).with_name("seeds").glob("*.yaml"))
_ALL_SEEDS = [read(file)[0].data for file in SEED_FILES]
SEEDS = {a["kind"]: [b for b in _ALL_SEEDS if b["kind"] == a["kind"]] for a in _ALL_SEEDS}

OTHER_TYPES = [None, True, 7, 0.5, "7", "text", [], ["text"], [None], [{}], {}, {"key": "value"}]
NUMBERS = [-1, 0, 1, 2, 101, 512, 2222, 9090, 65536, 2**31, 2**63]
TEXTS = [
    *("", " ", "a b", "Bad_Name", "-a", "a-", "a.b", "a/b", "a/b/c", "a=b", "a:b", "1a", "é"),
    *("..", "../a", "/a", "x" * 16, "x" * 58, "x" * 64, "x" * 254, "2GiB", "1.5", "-1", "0"),
    *("100Gi", "1m", "Always", "Never", "None", "Exists", "In", "UDP", "Localhost", "windows"),
]


def mutants(count, seed=0, kind="TFJob"):
    """Pairs of a description and a job."""
    return itertools.islice(_endless_mutants(random.Random(seed), SEEDS[kind]), count)


def with_partner(kind, manifest):
    """A TrainJob and a runtime make a job only together."""
    if kind == "TrainJob":
        return [SEEDS["TrainingRuntime"][0], manifest]
    if kind in RUNTIME_KINDS:
        job = train_job("numNodes: 3", reference=f"kind: {kind}")
        name = dig(manifest, "metadata", "name")
        job["spec"]["runtimeRef"]["name"] = name if isinstance(name, str) else "team"
        return [manifest, job]
    return [manifest]


def _endless_mutants(chance, seeds):
    while True:
        original = chance.choice(seeds)
        job = copy.deepcopy(original)
        path = chance.choice(list(_paths(job)))
        mutate = chance.choice([_drop, _rename, _retype, _move, _repeat, _change, _change, _change])
        detail = mutate(job, dig(job, *path[:-1]), path[-1], chance)
        if job != original:
            yield f"{mutate.__name__[1:]} {'.'.join(map(str, path))} {detail!r:.80}", job


def _paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from _paths(value[key], (*path, key))


def _drop(job, parent, key, chance):
    del parent[key]


def _rename(job, parent, key, chance):
    if isinstance(parent, list):
        return _drop(job, parent, key, chance)
    other_keys = [path[-1] for path in _paths(job) if isinstance(path[-1], str)]
    name = chance.choice([key.lower(), key.title(), key[:-1], key + "s", chance.choice(other_keys)])
    parent[name] = parent.pop(key)
    return name


def _retype(job, parent, key, chance):
    parent[key] = copy.deepcopy(chance.choice([*OTHER_TYPES, [parent[key]]]))
    return parent[key]


def _move(job, parent, key, chance):
    """To a place where a field of that name makes sense, if there is one; else to any map."""
    if isinstance(parent, list):
        return _repeat(job, parent, key, chance)
    value = parent.pop(key)
    maps = [path for path in [(), *_paths(job)] if isinstance(dig(job, *path), dict)]
    akin = [path for path in maps if dig(job, *path).keys() & parent.keys()]
    target = chance.choice(chance.choice([maps, akin or maps]))
    dig(job, *target)[key] = value
    return target[-3:]


def _repeat(job, parent, key, chance):
    if isinstance(parent, dict):
        return _change(job, parent, key, chance)
    return parent.append(copy.deepcopy(parent[key]))


def _change(job, parent, key, chance):
    value = parent[key]
    if isinstance(value, bool):
        parent[key] = not value
    elif isinstance(value, int):
        parent[key] = chance.choice(NUMBERS)
    elif isinstance(value, str):
        namesakes = [dig(job, *path) for path in _paths(job) if path[-1] == key]
        pools = [TEXTS, TEXTS, namesakes, [value.upper(), value.lower(), value + "x"]]
        parent[key] = copy.deepcopy(chance.choice(chance.choice(pools)))
    elif value:
        inner = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        return inner, _change(job, value, inner, chance)
    return parent[key]
