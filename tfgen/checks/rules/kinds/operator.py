"""What the training operator demands of its kinds beyond what it demands of a TFJob."""

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.rules.admission.pods import missing_container
from tfgen.checks.rules.kinds.shared import (
    INVALID_REPLICAS,
    MISSING_ROLE,
    NO_MAIN_CONTAINER,
    SETTING_IGNORED,
)
from tfgen.checks.views import Job, Role
from tfgen.findings import Rename
from tfgen.phrases import quoted
from tfgen.workloads.kinds import KINDS

_KINDS = tuple(kind for kind, row in KINDS.items() if row.replicas and kind != "TFJob")
OPERATOR_ROLES = tuple(f"{kind}.role" for kind in _KINDS)


@extends(NO_MAIN_CONTAINER, on=OPERATOR_ROLES)
def no_main_container(role: Role) -> Faults:
    return missing_container(role, role.job.layout.container)


@extends("unknown-role", on=OPERATOR_ROLES)
def miscased_role(role: Role) -> Faults:
    if role.key != role.name:
        message = f"a {role.job.kind} knows the role {quoted(role.key)} only as `{role.name}`"
        fault = role.fault(message, f"Write `{role.name}`.", at_key=True)
        yield fault.fixed_by([Rename(role.key, role.name)])


@extends(MISSING_ROLE, on=("XGBoostJob", "MPIJob"))
def no_leader(job: Job) -> Faults:
    return lacking(job, job.layout.roles[0], f"the {job.kind}")


def lacking(job: Job, name: str, subject: str) -> Faults:
    # A misspelt role is likely the missing one, and is reported already.
    if job.role(name) is None and all(role.name in job.layout.roles for role in job.roles):
        yield job.roles_field.fault(f"{subject} has no `{name}`", f"Add a `{name}`.", at_key=True)


@extends(INVALID_REPLICAS, on=("PyTorchJob.role", "XGBoostJob.role"))
def invalid_replicas(role: Role) -> Faults:
    count = role["replicas"]
    if role.name == "Master" and not count.is_set:
        yield role.fault("`Master` must state `replicas: 1`", at_key=True)
    elif role.name == "Master" and count.value != 1:
        message = f"`Master` has {count.value} replicas, and must have one"
        yield count.fault(message, "Set `replicas: 1`; the other pods are `Worker` replicas.")
    elif role.job.kind == "PyTorchJob" and count.value == 0:
        yield count.fault(f"`{role.name}` has 0 replicas", "Remove the role, or give it a replica.")


@extends(SETTING_IGNORED, on="PaddleJob")
def paddle_elastic_policy(job: Job) -> Faults:
    if (policy := job["spec"]["elasticPolicy"]).is_set:
        yield policy.fault("the operator never reads a PaddleJob's `elasticPolicy`", at_key=True)


@extends(SETTING_IGNORED, on="JAXJob")
def jax_managed_by(job: Job) -> Faults:
    manager = job.run_policy["managedBy"]
    if manager.text.startswith("kueue.") and not job.is_converted:
        yield manager.fault("the operator runs a JAXJob itself, whatever `managedBy` says")


@rule(
    "ttl-misses-failure",
    "warning",
    on=tuple(kind for kind in _KINDS if kind != "MPIJob"),
    reason="The TTL counts from the job's completion time, and the operator records none when a "
    "role fails under `ExitCode`.",
    fix="Use the `restartPolicy` `OnFailure` or `Never`, or delete failed jobs yourself.",
)
def ttl_misses_failure(job: Job) -> Faults:
    ttl = job.run_policy["ttlSecondsAfterFinished"]
    if ttl.is_set and any(role.restart_policy == "ExitCode" for role in job.active_roles):
        message = "`ttlSecondsAfterFinished` never deletes a job that fails under `ExitCode`"
        yield ttl.fault(message, at_key=True)


@rule(
    "xgboost-lost-pod",
    "warning",
    on="XGBoostJob.role",
    reason="An XGBoostJob replaces an evicted or lost pod only under `ExitCode`. Under `OnFailure` "
    "the job fails.",
    fix="Set `restartPolicy: ExitCode`.",
)
def xgboost_lost_pod(role: Role) -> Faults:
    if role.is_active and role.restart_policy == "OnFailure":
        yield role["restartPolicy"].fault("under `OnFailure` one lost pod fails an XGBoostJob")
