"""Finds jobs in a cluster by the name of a job or a sweep."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfgen.cluster.client import Cluster, Refused, is_forbidden
from tfgen.cluster.records import RUN_LABEL, submission_of
from tfgen.phrases import did_you_mean, listed
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.objects import LaunchError, Object, dig
from tfgen.workloads.steps import is_step
from tfgen.workloads.sweeps import SWEEP_LABEL, sweep_name

_NAME = re.compile(r"(?:([\w.]+)/)?([a-z0-9](?:[a-z0-9.-]{0,61}[a-z0-9])?)")


class Run(NamedTuple):
    """A job or a whole sweep, with its steps, as the cluster has them. Oldest first."""

    name: str
    jobs: list[Object]
    steps: list[Object]
    # The name as it was asked for, with any `KIND/`.
    target: str = ""

    @property
    def is_sweep(self) -> bool:
        return any(sweep_name(job) and job["metadata"]["name"] != self.name for job in self.jobs)

    @property
    def absent(self) -> int:
        """How many of a sweep's jobs are still to be created, or have been removed."""
        planned = max(submission_of(job).get("jobs", 0) for job in self.jobs) if self.jobs else 0
        return max(0, planned - len(self.jobs)) if self.is_sweep else 0


def kind_named(typed: str) -> str | None:
    """A kind of job from its name or plural, with or without its group."""
    name, _, group = typed.lower().partition(".")
    for kind, known in KINDS.items():
        if name in (kind.lower(), known.plural) and known.api_version.startswith(group):
            return kind
    return None


def served_version(cluster: Cluster, kind: str) -> str | None:
    """A cluster serves only one of the versions of MPIJob."""
    versions = KINDS[kind].api_version, *KINDS[kind].other_api_versions
    return next((each for each in versions if cluster.resource(each, kind)), None)


def all_jobs(
    cluster: Cluster, namespace: str, kinds: Iterable[str] = KINDS, **query: str
) -> list[Object]:
    """Of each kind that the user may list, oldest first, without the parts of other jobs."""
    found, refusals = [], []
    served = {kind: version for kind in kinds if (version := served_version(cluster, kind))}
    for kind, version in served.items():
        try:
            found += cluster.items(version, kind, namespace, **query)
        except Refused as refusal:
            if not is_forbidden(refusal):
                raise
            refusals.append(refusal)
    if refusals and len(refusals) == len(served):
        raise refusals[0]

    def is_part(job: Object) -> bool:
        return any(each["kind"] in KINDS for each in job["metadata"].get("ownerReferences") or [])

    jobs = [job for job in found if not is_part(job)]
    return sorted(jobs, key=lambda job: job["metadata"]["creationTimestamp"])


def _runs_named(name: str, members: Sequence[Object]) -> list[Run]:
    """One for each kind of job. A step that was asked for by its own name counts as the job."""
    steps: list[Object] = []
    by_kind: dict[str, list[Object]] = {}
    for each in members:
        if is_step(each) and each["metadata"]["name"] != name:
            steps.append(each)
        else:
            by_kind.setdefault(each["kind"], []).append(each)
    # A sweep over `framework` has jobs of several kinds, but no two of one name.
    jobs = [each for group in by_kind.values() for each in group]
    if len({job["metadata"]["name"] for job in jobs}) == len(jobs):
        return [Run(name, jobs, steps)]
    return [Run(name, group, steps) for group in by_kind.values()]


def all_runs(cluster: Cluster, with_foreign: bool = False) -> list[Run]:
    """Those that `submit` made; `with_foreign` adds the namespace's other jobs."""
    members: dict[str, list[Object]] = {}
    for job in all_jobs(
        cluster, cluster.namespace, labelSelector="" if with_foreign else RUN_LABEL
    ):
        name = dig(job, "metadata", "labels", RUN_LABEL) or sweep_name(job)
        members.setdefault(name or job["metadata"]["name"], []).append(job)
    if not members:
        _require_namespace(cluster)
    return [run for name, each in members.items() for run in _runs_named(name, each)]


def _require_namespace(cluster: Cluster) -> None:
    """A list of a namespace that does not exist is empty, and no error."""
    with suppress(Refused):
        if not cluster.find(f"/api/v1/namespaces/{cluster.namespace}"):
            raise LaunchError(
                f"the cluster has no namespace `{cluster.namespace}`\n"
                "  fix: Check `--namespace` and `--context`."
            )


def find_run(cluster: Cluster, target: str) -> Run:
    """`target` is a job's, a step's or a sweep's name, with or without `KIND/`."""
    match = _NAME.fullmatch(target.strip().lower())
    kind = match and match[1] and kind_named(match[1])
    if not match or (match[1] and not kind):
        raise LaunchError(f"`{target}` is not the name of a job, as in mnist or tfjob/mnist")
    name = match[2]
    for query in (
        {"labelSelector": f"{RUN_LABEL}={name}"},
        {"fieldSelector": f"metadata.name={name}"},
        {"labelSelector": f"{SWEEP_LABEL}={name},!{RUN_LABEL}"},
    ):
        found = all_jobs(cluster, cluster.namespace, {kind, "Job"} if kind else KINDS, **query)
        if found := [each for each in found if not kind or each["kind"] == kind or is_step(each)]:
            run, *others = _runs_named(name, found)
            if others:
                choices = [f"{each.jobs[0]['kind'].lower()}/{name}" for each in (run, *others)]
                raise LaunchError(
                    f"jobs of several kinds are named `{name}`\n  fix: Give {listed(choices)}."
                )
            return run._replace(target=target)
    names = [run.name for run in all_runs(cluster)]
    similar = [each for each in names if each.startswith(name)][-3:]
    hint = f"; did you mean {listed(similar)}?" if similar else did_you_mean(name, names)
    raise LaunchError(
        f"there is no job or sweep `{name}` in the namespace `{cluster.namespace}`{hint}\n"
        "  fix: See `tfgen list`, and check `--namespace`. A name includes its run id."
    )
