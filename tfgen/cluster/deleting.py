"""Deleting jobs with what is only theirs: steps, code, runtimes and TensorBoard."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.creating import SPEC_HASH, delete
from tfgen.cluster.lookup import all_jobs
from tfgen.cluster.pods import pods_by_job
from tfgen.cluster.records import (
    SUBMITTED_LABEL,
    base_name,
    ending_event,
    is_step_of,
    submission_of,
)
from tfgen.workloads.kinds import KINDS, is_job, is_prepare_step
from tfgen.workloads.lifecycle import pod_templates, state_of
from tfgen.workloads.naming import runtime_of
from tfgen.workloads.objects import Object, annotation, dig, title
from tfgen.workloads.references import references
from tfgen.workloads.steps import (
    STEP_ID,
    STEP_LISTS,
    is_step,
    is_training_job,
    prepare_steps_of,
    step_ids,
)

_CODE_VOLUMES = ("tfgen-code", "tfgen-runtime")
_STAYING = {
    "PersistentVolumeClaim": "tfgen never deletes a claim",
    "ServiceAccount": "other workloads may use it",
}
_TENSORBOARD_LABEL = "tfgen.dev/tensorboard"


@dataclass(frozen=True)
class Deletion:
    """What was deleted, as `Kind/name`, and what stays, each with the reason."""

    deleted: list[str]
    kept: dict[str, str]


def delete_jobs(
    cluster: Cluster, jobs: Sequence[Object], spared: Sequence[Object] = ()
) -> Deletion:
    """`jobs` are jobs and steps, live or as manifests. `spared` objects are needed again."""
    deletion = Deletion([], {})
    for namespace in dict.fromkeys(job["metadata"]["namespace"] for job in jobs):
        own = [job for job in jobs if job["metadata"]["namespace"] == namespace]
        _Cleaner(cluster, own, set(map(title, spared)), deletion).run()
    return deletion


class _Cleaner:
    """Deletes the given jobs of one namespace, and then the parts that no other job uses."""

    def __init__(
        self, cluster: Cluster, given: list[Object], spared: set[str], deletion: Deletion
    ) -> None:
        self._cluster, self._given, self._spared, self._deletion = cluster, given, spared, deletion
        self._namespace = given[0]["metadata"]["namespace"]
        self._named = set(map(title, given))
        self._jobs = all_jobs(cluster, self._namespace)
        self._others = [j for j in self._jobs if title(j) not in self._named and not is_step(j)]
        self._runtimes = self._listed(KINDS["TrainJob"].api_version, "TrainingRuntime")
        self._gone: dict[str, Object] = {}

    def run(self) -> None:
        self._remove_jobs_and_steps()
        for job in self._given:
            if (runtime := runtime_of(job, self._runtimes)) and _came_with(runtime, job):
                self._remove(runtime, (e for e in self._others if runtime_of(e, [runtime])))
        self._remove_tensorboards()
        owners = [*self._given, *self._gone.values()]
        remaining = [each for each in self._jobs + self._runtimes if title(each) not in self._gone]
        for code in _code_of(self._cluster, owners):
            needed = "ConfigMap", code["metadata"]["name"]
            self._remove(code, (e for e in remaining if needed in references(e.get("spec"))))
        self._name_what_stays(owners)
        _forget_endings(self._cluster, list(filter(is_job, owners)))

    def _name_what_stays(self, owners: list[Object]) -> None:
        for kind, name in references([each.get("spec") for each in owners]):
            if kind in _STAYING and self._may_exist(kind, name):
                self._deletion.kept[f"{kind}/{name}"] = _STAYING[kind]

    def _may_exist(self, kind: str, name: str) -> bool:
        metadata = {"name": name, "namespace": self._namespace}
        with suppress(Refused):
            path = self._cluster.path({"apiVersion": "v1", "kind": kind, "metadata": metadata})
            return self._cluster.find(path) is not None
        return True

    def _remove_jobs_and_steps(self) -> None:
        for job in self._jobs:
            if title(job) in self._named and not is_step(job):
                self._remove(job, ())
        for step in filter(is_step, self._jobs):
            if title(step) in self._named or any(_uses_step(job, step) for job in self._given):
                self._remove(step, (job for job in self._others if _uses_step(job, step)))

    def _remove_tensorboards(self) -> None:
        bases = set(map(base_name, self._given))
        for version, kind in ("apps/v1", "Deployment"), ("v1", "Service"):
            for board in self._listed(version, kind, labelSelector=_TENSORBOARD_LABEL):
                if (base := board["metadata"]["labels"][_TENSORBOARD_LABEL]) in bases:
                    self._remove(board, (job for job in self._others if base_name(job) == base))

    def _remove(self, live: Object, users: Iterable[Object]) -> None:
        name = title(live)
        if user := next(iter(users), None):
            self._deletion.kept[name] = f"{title(user)} uses it"
        elif name not in self._spared and name not in self._gone:
            delete(self._cluster, live)
            self._gone[name] = live
            self._deletion.deleted.append(name)
            self._cluster.report(f"{name}: deleted")

    def _listed(self, version: str, kind: str, **query: str) -> list[Object]:
        """The Role that tfgen prints allows listing only the kinds that the job has."""
        with suppress(Refused):
            if self._cluster.resource(version, kind):
                return self._cluster.items(version, kind, self._namespace, **query)
        return []


def _uses_step(job: Object, step: Object) -> bool:
    ids = ["", *(each for field in STEP_LISTS for each in step_ids(job, field))]
    return (
        not is_step(job)
        and submission_of(job).get("runId") == submission_of(step).get("runId")
        and is_step_of(step, base_name(job))
        and annotation(step, STEP_ID) in ids
    )


def _came_with(runtime: Object, job: Object) -> bool:
    """Unlike one that an administrator installed for all."""
    is_submitted = dig(runtime, "metadata", "labels", SUBMITTED_LABEL)
    return bool(is_submitted) or runtime["metadata"]["name"] == job["metadata"]["name"]


def _code_of(cluster: Cluster, owners: Sequence[Object]) -> Iterator[Object]:
    places = {
        (owner["metadata"]["namespace"], name): None
        for owner in owners
        for template in pod_templates(owner).values()
        for volume in template["spec"].get("volumes") or []
        if volume["name"] in _CODE_VOLUMES and (name := dig(volume, "configMap", "name"))
    }
    for namespace, name in places:
        if code := cluster.find(f"/api/v1/namespaces/{namespace}/configmaps/{name}"):
            yield code


def _forget_endings(cluster: Cluster, jobs: Sequence[Object]) -> None:
    for path in {cluster.path(event) for job in jobs if (event := ending_event(job))}:
        with suppress(Refused):
            cluster.call("DELETE", path)


def delete_objects(cluster: Cluster, objects: Sequence[Object]) -> Deletion:
    """The jobs among the manifests. The other manifests are named among what stays."""
    deletion = delete_jobs(cluster, list(filter(is_job, objects)))
    for each in objects:
        with suppress(Refused):
            if title(each) not in deletion.deleted and cluster.find(cluster.path(each)):
                reason = _STAYING.get(each["kind"], "it is no part of a job")
                deletion.kept.setdefault(title(each), reason)
    return deletion


def clear_for(cluster: Cluster, objects: Sequence[Object]) -> None:
    """Deletes the run's earlier jobs and steps, apart from prepare steps that need not repeat."""
    jobs = {title(job): job for job in filter(is_job, objects)}
    # Not by the run's label: under `naming: hash`, an edit changes that too.
    origins = set(map(_origin, jobs.values()))
    old, spared = [], [each for each in objects if not is_job(each)]
    for namespace in {job["metadata"]["namespace"] for job in jobs.values()}:
        found = all_jobs(cluster, namespace)
        done = _steps_still_done(objects, found)
        for live in found:
            if title(live) in done:
                spared.append(live)
            elif title(live) in jobs or _origin(live) in origins:
                old.append(live)
    delete_jobs(cluster, old, spared)
    _forget_endings(cluster, list(jobs.values()))
    # The new pods have the old ones' names, and write to the same checkpoints.
    if _still_there(cluster, old):
        cluster.report("waiting for the old pods to stop")
        while _still_there(cluster, old):
            time.sleep(1)


def _steps_still_done(objects: Sequence[Object], found: Sequence[Object]) -> set[str]:
    """The prepare steps that have succeeded as they are now, and follow none that must repeat."""

    def version(step: Object) -> tuple[str, str]:
        return title(step), annotation(step, SPEC_HASH)

    succeeded = {version(each) for each in found if state_of(each, []) == "Succeeded"}
    steps = list(filter(is_prepare_step, objects))
    done = set(map(title, steps))
    for job in filter(is_training_job, objects):
        to_repeat = dropwhile(lambda each: version(each) in succeeded, prepare_steps_of(job, steps))
        done -= set(map(title, to_repeat))
    return done


def _origin(job: Object) -> tuple[str | None, str | None]:
    submission = submission_of(job)
    return submission.get("name"), submission.get("runId")


def _still_there(cluster: Cluster, jobs: Sequence[Object]) -> bool:
    pods = [pod for each in pods_by_job(cluster, jobs) for pod in each]
    return any(pod["metadata"].get("ownerReferences") for pod in pods) or any(
        job["metadata"].get("finalizers") and cluster.find(cluster.path(job)) for job in jobs
    )
