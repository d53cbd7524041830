"""The status of each kind, and how training-operator v1.9 changes it as a job runs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfgen.phrases import did_you_mean, listed, quoted
from tfgen.workloads.kinds import KINDS, replica_layout, replica_specs
from tfgen.workloads.objects import Object, dig


def _list_of(*names: str) -> Object:
    return {"#": dict.fromkeys(names)}


class _Status(NamedTuple):
    # `*` is a role and `#` an index. Empty if the fields are not listed here.
    fields: Object
    condition_types: tuple[str, ...]


_CONDITION = ("type", "status", "reason", "message", "lastTransitionTime")
_JOB_COUNTS = _list_of("name", "ready", "succeeded", "failed", "active", "suspended", "jobRestarts")
_OPERATOR_STATUS = _Status(
    {
        "conditions": _list_of(*_CONDITION, "lastUpdateTime"),
        "replicaStatuses": {
            "*": dict.fromkeys(("active", "succeeded", "failed", "selector", "labelSelector"))
        },
        **dict.fromkeys(("startTime", "completionTime", "lastReconcileTime")),
    },
    ("Created", "Running", "Restarting", "Suspended", "Succeeded", "Failed"),
)
_STATUSES = {
    **{kind: _OPERATOR_STATUS for kind, row in KINDS.items() if row.replicas},
    "JobSet": _Status(
        {
            "conditions": _list_of(*_CONDITION, "observedGeneration"),
            "replicatedJobsStatus": _JOB_COUNTS,
            **dict.fromkeys(("terminalState", "restarts", "restartsCountTowardsMax")),
        },
        (
            *("Completed", "Failed", "Suspended", "RestartingJobSet"),
            *("StartupPolicyInProgress", "StartupPolicyCompleted"),
        ),
    ),
    "Job": _Status(
        {},
        ("Complete", "Failed", "Suspended", "FailureTarget", "SuccessCriteriaMet"),
    ),
    "TrainJob": _Status(
        {
            "conditions": _list_of(*_CONDITION, "observedGeneration"),
            "jobsStatus": _JOB_COUNTS,
            "trainerStatus": {
                "metrics": _list_of("name", "value"),
                **dict.fromkeys(
                    ("progressPercentage", "estimatedRemainingSeconds", "lastUpdatedTime")
                ),
            },
        },
        ("Complete", "Failed", "Suspended"),
    ),
}
_RETIRED = {
    "status.tfReplicaStatuses": "status.replicaStatuses",
    "status.state": "status.conditions",
    "status.phase": "status.conditions",
}
_TIME = "2026-01-01T00:00:00Z"


@dataclass(frozen=True)
class JobShape:
    """What decides the statuses of a job."""

    replicas: dict[str, int]
    needs_all_workers: bool = False
    restarted_roles: tuple[str, ...] = ()
    has_limit: bool = False
    may_be_suspended: bool = False
    kind: str = "TFJob"

    @classmethod
    def of(cls, job: Any) -> "JobShape":
        """For a job with a map of roles."""
        kind, layout = job["kind"], replica_layout(job["kind"])
        assert layout is not None
        written = {role.lower(): spec for role, spec in replica_specs(job).items()}
        roles = {r: written[r.lower()] for r in sorted(layout.roles) if r.lower() in written}
        counts = {role: dig(spec, "replicas") for role, spec in roles.items()}
        policy = dig(job, "spec", "runPolicy")
        default = layout.default_restart_policy
        restarted = [r for r in roles if (dig(roles[r], "restartPolicy") or default) != "Never"]
        # A TFJob ends with worker 0 by default, and an elastic PyTorchJob with any worker.
        needs_all = kind != "TFJob" and dig(job, "spec", "elasticPolicy") is None
        return cls(
            {role: count if isinstance(count, int) else 1 for role, count in counts.items()},
            needs_all or dig(job, "spec", "successPolicy") == "AllWorkers",
            tuple(restarted),
            bool(dig(policy, "activeDeadlineSeconds"))
            or (bool(restarted) and dig(policy, "backoffLimit") is not None),
            bool(
                dig(policy, "suspend")
                or dig(job, "metadata", "labels", "kueue.x-k8s.io/queue-name")
            ),
            kind,
        )

    @property
    def deciding_role(self) -> str:
        return next((role for role in ("Chief", "Master") if role in self.replicas), "Worker")


@dataclass
class Run:
    """One way for a job to go. `story` ends the sentence "when ..."."""

    story: str
    shape: JobShape
    succeeds: bool = False
    statuses: list[Object] = field(default_factory=lambda: [{}])
    _conditions: dict[str, str] = field(default_factory=dict)

    def write(self, condition: str, status: str = "True", **counts: dict[str, int]) -> "Run":
        """Adds the next status. A changed condition moves to the end of the list."""
        evicted = {"Running": "Restarting", "Restarting": "Running"}.get(condition, "")
        self._conditions.pop(evicted, None)
        if condition in ("Succeeded", "Failed", "Suspended") and "Running" in self._conditions:
            self._conditions["Running"] = "False"
        if self._conditions.get(condition) != status:
            self._conditions.pop(condition, None)
            self._conditions[condition] = status
        self.succeeds = "Succeeded" in self._conditions and "Failed" not in self._conditions
        self.statuses.append(self._status(counts))
        return self

    def without_completion_time(self) -> "Run":
        del self.statuses[-1]["completionTime"]
        return self

    def _status(self, counts: dict[str, dict[str, int]]) -> Object:
        conditions = [
            {"type": name, "status": status, "reason": f"{self.shape.kind}{name}"}
            for name, status in self._conditions.items()
        ]
        by_role = {
            role: {name: of_roles[role] for name, of_roles in counts.items() if of_roles.get(role)}
            for role in self.shape.replicas
        }
        status = {"conditions": conditions, "replicaStatuses": by_role, "startTime": _TIME}
        has_ended = "Succeeded" in self._conditions or "Failed" in self._conditions
        return status | ({"completionTime": _TIME} if has_ended else {})


def missing_field(key: str, roles: Collection[str] | None, kind: str = "TFJob") -> str | None:
    """Why a job of this kind, with these roles, never has the dotted field, if it does not."""
    steps, layout = key.split("."), replica_layout(kind)
    if steps[0] in ("apiVersion", "kind", "metadata", "spec") or not _STATUSES[kind].fields:
        return None
    fields = {"status": _STATUSES[kind].fields}
    roles = roles or sorted(layout.roles if layout else ())
    for depth, step in enumerate(steps):
        so_far = ".".join(steps[: depth + 1])
        if so_far in _RETIRED and layout:
            return f"{quoted(so_far)} is from an old API; v1 has {quoted(_RETIRED[so_far])}"
        if "*" in fields and step not in roles:
            return f"the status lists {listed(roles, 'and')}, and no {quoted(step)}"
        if "#" in fields and not step.isdigit():
            return f"{quoted('.'.join(steps[:depth]))} is a list, with no entry {quoted(step)}"
        name = "*" if "*" in fields else "#" if "#" in fields else step
        if name not in fields:
            return f"a {kind} has no {quoted(so_far)}{did_you_mean(step, fields)}"
        fields = fields[name] or {}
    return None


def unknown_condition(types: Collection[str], kind: str) -> str | None:
    """Why a job of this kind never has a condition of one of these types, if it does not."""
    if not {*types} & {*_STATUSES[kind].condition_types}:
        ending = KINDS[kind].success
        return f"a {kind} has no condition {listed(types)}; it ends with `{ending}` or `Failed`"
    return None


def possible_runs(shape: JobShape) -> Iterator[Run]:
    """The ordinary success comes first."""
    yield from _successes(shape)
    yield from _failures(shape)


def _successes(shape: JobShape) -> Iterator[Run]:
    pods = shape.replicas
    yield _succeed(_running("the job runs and succeeds", shape))
    yield _succeed(Run("the job ends before it is seen running", shape).write("Created"))
    for role in shape.restarted_roles:
        run = _running(f"a {role} pod is restarted", shape)
        yield _succeed(
            run.write("Restarting", **_some(shape, role, "failed", 1)).write("Running", active=pods)
        )
    if shape.may_be_suspended:
        yield _succeed(_resumed("the job is suspended and resumed", shape))
    workers = pods.get("Worker", 0)
    has_leader = shape.deciding_role != "Worker"
    if early := workers if has_leader else max(workers - 1, 0):
        last = f"the {shape.deciding_role}" if has_leader else "the last one"
        run = _running(f"workers finish before {last}", shape)
        for count in sorted({*range(1, min(early, 64)), early}):
            run.write("Running", **_some(shape, "Worker", "succeeded", count))
        yield _succeed(run)


def _failures(shape: JobShape) -> Iterator[Run]:
    for role, count in shape.replicas.items():
        if role not in shape.restarted_roles:
            one = _some(shape, role, "failed", 1)
            yield _running(f"a {role} pod fails", shape).write("Failed", **one)
            every = _some(shape, role, "failed", count)
            yield _running(f"every {role} pod fails", shape).write("Failed", **every)
    role = shape.deciding_role
    failed = _some(shape, role, "failed", 1)
    yield Run("the job fails at once", shape).write("Created").write("Failed", **failed)
    if role in shape.restarted_roles:
        run = _running("a pod exits with a code that is not retried", shape)
        yield run.write("Failed", **failed).without_completion_time()
    if shape.has_limit:
        run = _running("the job passes its deadline or backoff limit", shape)
        yield run.write("Failed", active=shape.replicas)
    if shape.may_be_suspended:
        yield _resumed("the job fails after a suspension", shape).write("Failed", **failed)


def _running(story: str, shape: JobShape) -> Run:
    return Run(story, shape).write("Created").write("Running", active=shape.replicas)


def _resumed(story: str, shape: JobShape) -> Run:
    run = _running(story, shape).write("Suspended").write("Suspended", "False")
    return run.write("Running", active=shape.replicas)


def _succeed(run: Run) -> Run:
    """After success the operator counts even the pods that still run as succeeded."""
    return run.write("Succeeded", succeeded=run.shape.replicas)


def _some(shape: JobShape, role: str, state: str, count: int) -> dict[str, Any]:
    """Counters in which `count` pods of the role have ended, and all others run."""
    active = shape.replicas | {role: shape.replicas.get(role, 1) - count}
    return {"active": active, state: {role: count}}
