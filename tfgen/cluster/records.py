"""What `submit` writes down in the cluster, which is tfgen's only memory."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.creating import SPEC_HASH, apply
from tfgen.workloads.lifecycle import RESULTS, end_condition, epoch_seconds, run_policy
from tfgen.workloads.naming import run_name
from tfgen.workloads.objects import (
    OUTPUT_NAMES,
    Object,
    add_metadata,
    annotated_map,
    annotation,
    dig,
)
from tfgen.workloads.sequence import Ending
from tfgen.workloads.steps import is_step, is_training_job, step_name
from tfgen.workloads.sweeps import sweep_name

# On every object that `submit` creates.
SUBMITTED_LABEL = "tfgen.dev/submitted"
# On jobs and steps: the name of the job or the sweep, with its run id.
RUN_LABEL = "tfgen.dev/run"
# On jobs and steps: JSON with the job file's `name`, the `runId`, and `maximize` or `minimize`;
# on jobs also the number of `jobs` in the sweep.
SUBMISSION = "tfgen.dev/submission"
_ENDING = "tfgen.dev/ending"


def label_run(given: Sequence[Object], objects: Sequence[Object], options: Object) -> None:
    """`objects` are the renamed copies of `given`."""
    options = {key: value for key, value in options.items() if value}
    sizes = Counter(map(sweep_name, filter(is_training_job, objects)))
    runs: dict[str, str] = {}
    for old, job in zip(given, objects, strict=True):
        add_metadata(job, "labels", {SUBMITTED_LABEL: "true"})
        if is_training_job(job):
            run = sweep = sweep_name(job)
            if sweep and "runId" in options:
                run = run_name(sweep, options["runId"])
            name = base_name(old)
            runs[name] = run or job["metadata"]["name"]
            _mark(job, runs[name], options | {"name": name, "jobs": sizes[sweep] if sweep else 1})
    for old, step in zip(given, objects, strict=True):
        if is_step(step) and runs:
            name = next((each for each in runs if is_step_of(old, each)), next(iter(runs)))
            _mark(step, runs[name], options | {"name": name})


def _mark(job: Object, run: str, submission: Object) -> None:
    add_metadata(job, "labels", {RUN_LABEL: run})
    add_metadata(job, "annotations", {SUBMISSION: json.dumps(submission)})


def submission_of(job: Object) -> Object:
    return annotated_map(job, SUBMISSION)


def base_name(job: Object) -> str:
    """The name in the job file, which the job's steps and TensorBoard are named after."""
    name: str = job["metadata"].get("name") or job["metadata"]["generateName"].rstrip("-")
    unhashed = name.removesuffix("-" + annotation(job, "tfgen.dev/hash"))
    return submission_of(job).get("name") or sweep_name(job) or unhashed


def is_step_of(step: Object, base: str) -> bool:
    if recorded := submission_of(step).get("name"):
        return bool(recorded == base)
    return f"{base_name(step)}-".startswith(f"{base}-{step_name(step)}-")


def keep_outputs(cluster: Cluster, live: Object, outputs: Object) -> None:
    """Finished pods go when their node does. Without `patch`, the pods are the only copy."""
    annotations = {RESULTS: json.dumps(outputs), OUTPUT_NAMES: ",".join(outputs)}
    metadata = {"uid": live["metadata"]["uid"], "annotations": annotations}
    with suppress(Refused):
        cluster.call("PATCH", cluster.path(live), {"metadata": metadata})


def kept_outputs(live: Object) -> Object | None:
    return annotated_map(live, RESULTS) or None


def ending_event(job: Object) -> Object | None:
    """Names the Event that outlives a job with a TTL and a run id, by default for an hour.

    Without it, a second attempt at the run would find no job, and train again.
    """
    if run_policy(job, "ttlSecondsAfterFinished") is None or "runId" not in submission_of(job):
        return None
    name, namespace = job["metadata"]["name"], job["metadata"]["namespace"]
    metadata = {"name": f"{name}.{job['kind'].lower()}-ended", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Event", "metadata": metadata}


def keep_ending(cluster: Cluster, live: Object, ending: Ending) -> None:
    if not (event := ending_event(live)) or not (ended := end_condition(live)):
        return
    ttl = run_policy(live, "ttlSecondsAfterFinished")
    ended_at = dig(live, "status", "completionTime") or ended["lastTransitionTime"]
    record = [annotation(live, SPEC_HASH), epoch_seconds(ended_at) + ttl, *ending[1:3]]
    add_metadata(event, "annotations", {_ENDING: json.dumps(record)})
    subject = {key: live["metadata"][key] for key in ("name", "namespace", "uid")}
    event |= {"involvedObject": subject | {"kind": live["kind"]}, "type": "Normal"}
    try:
        apply(cluster, event | {"reason": "ResultKept", "message": "tfgen has read the result"})
    except Refused as refusal:
        cluster.report(f"after its TTL, this run id would start the job again: {refusal}")


def kept_ending(cluster: Cluster, job: Object) -> Ending | None:
    """Of a job that its TTL has removed. One that went sooner was deleted in order to rerun it."""
    with suppress(Refused):
        if (event := ending_event(job)) and (found := cluster.find(cluster.path(event))):
            spec_hash, expiry, outputs, error = json.loads(annotation(found, _ENDING))
            if spec_hash == annotation(job, SPEC_HASH) and cluster.now() + 1 >= expiry:
                return Ending(job, outputs, error)
    return None
