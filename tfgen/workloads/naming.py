"""Names that are fixed for a run, so that a second attempt finds the first one's job."""

import copy
import hashlib
import os
import re
from collections.abc import Sequence

from tfgen.workloads.kinds import is_job, replica_specs
from tfgen.workloads.lifecycle import forget_history
from tfgen.workloads.objects import LaunchError, Object, dig

LONGEST_LABEL = 63
MOST_PODS = 100_000
# Stands for a runtime that is not at hand; this is the longest role in Trainer's own.
USUAL_RUNTIME = {"replicatedJobs": [{"name": "dataset-initializer"}]}


def run_name(name: str, run_id: str, limit: int = LONGEST_LABEL) -> str:
    """`name-run_id`, or the name and a hash of both where that is too long or no DNS label."""
    # Spelt so that a pipeline which embeds this line finds no placeholder in it.
    if "{" * 2 in run_id:
        raise LaunchError(
            f"the run id `{run_id}` is a placeholder that nothing replaced, so all runs would "
            "share one job\n  fix: Pass the placeholder as the whole value of an input; "
            "Kubeflow Pipelines replaces it from version 2.5."
        )
    if not run_id.strip():
        raise LaunchError("the run id is empty\n  fix: Check the variable that it comes from.")
    plain = f"{name}-{run_id}"
    if len(plain) <= limit and re.fullmatch("[a-z0-9-]*[a-z0-9]", run_id):
        return plain
    digest = hashlib.sha256(f"{name}/{run_id}".encode(errors="replace")).hexdigest()[:10]
    return f"{name[: max(1, limit - len(digest) - 1)].rstrip('-.')}-{digest}"


def runtime_of(job: Object, objects: Sequence[Object]) -> Object | None:
    """The TrainingRuntime among the objects that the job refers to."""
    reference = dig(job, "spec", "runtimeRef") or {}
    wanted = reference.get("kind"), reference.get("name"), job["metadata"].get("namespace")
    for each in objects:
        found = each["kind"], each["metadata"].get("name"), each["metadata"].get("namespace")
        if each["kind"] == "TrainingRuntime" and found == wanted:
            return each
    return None


def name_limit(job: Object, objects: Sequence[Object] = (), pods: int | None = None) -> int:
    """The longest name that leaves room for what the job's Services and pods add to it.

    `pods` stands for the count of every role.
    """

    def last_pod(spec: Object, *path: str) -> int:
        return pods - 1 if pods else _last_index(spec, *path)

    spec = job.get("spec") or {}
    if job["kind"] == "TrainJob":
        spec = dig(runtime_of(job, objects), "spec", "template", "spec") or USUAL_RUNTIME
    roles = replica_specs(job)
    suffixes = [f"-{role}-{last_pod(each, 'replicas')}" for role, each in roles.items()]
    for each in spec.get("replicatedJobs") or []:
        index = last_pod(each, "template", "spec", "completions")
        suffixes.append(f"-{each.get('name')}-{_last_index(each, 'replicas')}-{index}-abcde")
    if spec.get("completionMode") == "Indexed":
        suffixes.append(f"-{last_pod(spec, 'completions')}")
    return LONGEST_LABEL - max(map(len, suffixes), default=0)


def _last_index(spec: Object, *path: str) -> int:
    count = dig(spec, *path)
    return max(count - 1, 0) if isinstance(count, int) else 0


def name_for_run(manifest: Object, run_id: str | None, limit: int = LONGEST_LABEL) -> None:
    """Renames in place. `generateName` is settled here, so that a repeated request is harmless."""
    metadata = manifest["metadata"]
    prefix = metadata.pop("generateName", "")
    if not metadata.get("name"):
        run_id = os.urandom(4).hex() if run_id is None else run_id
        metadata["name"] = prefix.rstrip("-")
    if run_id is not None:
        metadata["name"] = run_name(metadata["name"], run_id, limit)


def for_run(objects: Sequence[Object], run_id: str | None) -> list[Object]:
    """Copies in which the jobs, and the runtimes that they bring, carry the run id."""
    copies = [copy.deepcopy(each) for each in objects]
    for job in filter(is_job, copies):
        forget_history(job)
        # Whoever stops the job may not know its counts, and has to arrive at the same name.
        name_for_run(job, run_id, name_limit(job, objects, MOST_PODS))
        if run_id is not None and runtime_of(job, objects):
            reference = job["spec"]["runtimeRef"]
            reference["name"] = run_name(reference["name"], run_id)
    runtimes = [runtime_of(job, objects) for job in filter(is_job, objects)]
    for each in copies:
        if each in runtimes or not each["metadata"].get("name"):
            name_for_run(each, run_id)
    return copies
