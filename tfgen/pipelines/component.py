"""What the KFP v2 component runs. Its source is pasted there, with the launcher's."""

import base64
import gzip
import json
import re
from collections.abc import Sequence
from typing import Any

from tfgen.cluster.client import Cluster
from tfgen.cluster.creating import delete, provide
from tfgen.cluster.diagnosis import failure
from tfgen.cluster.launcher import launch_object
from tfgen.workloads.conditions import Clause, verdict
from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.naming import for_run, name_for_run
from tfgen.workloads.objects import LaunchError, Object, to_stderr
from tfgen.workloads.results import Outcome

# In a template, a map with one of these keys stands for a variable, or for text made of parts.
VARIABLE_KEY = "tfgen.dev/variable"
PARTS_KEY = "tfgen.dev/parts"


def unpack_objects(packed: str, inputs: Object) -> list[Object]:
    """One object for each item of each template, in the job file's order."""

    def filled(value: Any, variables: Object) -> Any:
        if isinstance(value, list):
            return [filled(each, variables) for each in value]
        if not isinstance(value, dict):
            return value
        if VARIABLE_KEY in value:
            return variables[value[VARIABLE_KEY]]
        if PARTS_KEY in value:
            return "".join(map(str, filled(value[PARTS_KEY], variables)))
        return {key: filled(each, variables) for key, each in value.items()}

    found = [
        filled(template, inputs | {f"item.{key}": value for key, value in item.items()})
        for template in json.loads(gzip.decompress(base64.b64decode(packed)))
        for item in template.pop("items", [{}])
    ]
    return [each["object"] for each in sorted(found, key=lambda each: each["position"])]


def as_output(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def with_suffixes(run_id: str, suffixes: list[str], refused: str, advice: str) -> list[str]:
    for suffix in suffixes:
        if re.search(refused, suffix):
            raise LaunchError(f"run_suffix is `{suffix}`, and must be {advice}")
    return [run_id + suffix for suffix in suffixes]


def outputs_of(outcome: Outcome, names: Sequence[str]) -> tuple[str, ...]:
    chosen = outcome.best or outcome.jobs[0]
    jobs = [
        {"name": job.name, "values": job.values, "state": job.state, "outputs": job.outputs}
        | ({"error": job.error.partition("\n")[0]} if job.error else {})
        for job in outcome.jobs
    ]
    found = {"best_values": chosen.values, "sweep_results": jobs} | chosen.outputs
    return tuple(as_output(found[name]) for name in names)


def placed(cluster: Cluster, manifest: Object) -> Object:
    return manifest | {"metadata": {"namespace": cluster.namespace} | manifest["metadata"]}


def final_state(outcome: Outcome, objects: Sequence[Object]) -> Object | None:
    [job] = outcome.jobs
    manifest = next(each for each in reversed(objects) if each["kind"] == job.kind)
    cluster = Cluster(to_stderr, None)
    metadata = {"name": job.name, "namespace": job.namespace}
    return cluster.find(cluster.path(manifest | {"metadata": metadata}))


def query(live: Any, steps: Sequence[Any]) -> str:
    """A step is a key, an index, or a key and the value that it has in the wanted items."""
    found = [live]
    for step in steps:
        if isinstance(step, str):
            found = [each[step] for each in found if isinstance(each, dict) and step in each]
            continue
        lists = [each for each in found if isinstance(each, list)]
        if isinstance(step, int):
            found = [items[step] for items in lists if -len(items) <= step < len(items)]
        else:
            items = [each for items in lists for each in items if isinstance(each, dict)]
            found = [each for each in items if each.get(step[0]) == step[1]]
    return " ".join(map(as_output, found))


def run_object(
    objects: Sequence[Object],
    run_id: str,
    conditions: Sequence[Sequence[Clause]],
    timeout: float | None,
) -> Object:
    """Provides the other objects, and runs the last until it meets a condition."""
    cluster = Cluster(to_stderr, None)
    for each in objects[:-1]:
        provide(cluster, placed(cluster, each))

    def is_done(live: Object) -> bool:
        result = verdict(conditions[0], conditions[1], live)
        if result == "failed":
            raise failure(cluster, live, f"failed: {as_output(live.get('status'))[:1000]}")
        return result == "succeeded"

    return launch_object(objects[-1], is_done, run_id=run_id, timeout=timeout)


def stop_object(manifest: Object, run_id: str, conditions: Sequence[Sequence[Clause]]) -> None:
    if is_claim(manifest):
        return
    cluster = Cluster(to_stderr, None)
    [manifest] = for_run([placed(cluster, manifest)], run_id if is_job(manifest) else None)
    if not is_job(manifest):
        name_for_run(manifest, run_id)
    live = cluster.find(cluster.path(manifest))
    if live and verdict(conditions[0], conditions[1], live) == "waiting":
        delete(cluster, live)
