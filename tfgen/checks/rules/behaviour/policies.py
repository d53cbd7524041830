"""Restarts, success, deadlines and clean-up."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.views import Job, Role
from tfgen.phrases import quoted
from tfgen.workloads.objects import OUTPUT_NAMES

_SHORT_TTL_SECONDS = 60
_RESTARTED_IN_PLACE = ("OnFailure", "Always")


@rule(
    "restart-policy-in-template",
    "warning",
    on="ReplicaJob.role",
    reason="The role's `restartPolicy`, or else the kind's default, replaces the pod template's.",
    fix="Move `restartPolicy` up to the role, beside `replicas`.",
)
def restart_policy_in_template(role: Role) -> Faults:
    own = role.pod["restartPolicy"]
    if own and own.value not in (role.restart_policy, role.pod.restart_policy):
        yield own.fault(
            f"the pod's `restartPolicy` {quoted(own.text)} is replaced by the role's "
            f"{quoted(role.restart_policy)}"
        )


@rule(
    "never-succeeds",
    "error",
    on="ReplicaJob",
    reason="Under `Always` a container starts again even after exit code 0, so its pod never ends.",
    fix="Use `OnFailure`, `ExitCode` or `Never` for this role.",
)
def never_succeeds(job: Job) -> Faults:
    if (role := job.deciding_role) is not None and role.restart_policy == "Always":
        message = f"`{role.name}` has the `restartPolicy` `Always`, so the job can never succeed"
        yield role["restartPolicy"].fault(message)


@rule(
    "unbounded-restarts",
    "warning",
    on="OperatorJob",
    reason="There is no default limit on restarts, so a program that always crashes holds its "
    "nodes for ever.",
    fix="Set `spec.runPolicy.backoffLimit`, or in a job file `run.retries`.",
)
def unbounded_restarts(job: Job) -> Faults:
    if job.run_policy.present("backoffLimit", "activeDeadlineSeconds"):
        return
    for role in job.active_roles:
        if role.restart_policy == "OnFailure":
            yield role["restartPolicy"].fault("`OnFailure` has no `backoffLimit` to end it")
        elif role.restart_policy == "ExitCode":
            yield role["restartPolicy"].fault(
                "`ExitCode` retries a pod that runs out of memory or crashes for ever",
                "Set `spec.runPolicy.activeDeadlineSeconds`, or in a job file `run.timeout`. "
                "`backoffLimit` does not count these.",
            )


@rule(
    "backoff-limit-unused",
    "warning",
    on="OperatorJob",
    mentions=("backoffLimit",),
    reason="`backoffLimit` counts restarts of containers in place. Under `Never` the first failure "
    "ends the job, and under `ExitCode` each new pod counts from zero.",
    fix="Set `restartPolicy: OnFailure` on the roles, or remove the limit.",
)
def backoff_limit_unused(job: Job) -> Faults:
    limit = job.run_policy["backoffLimit"]
    if limit and not any(role.restart_policy in _RESTARTED_IN_PLACE for role in job.active_roles):
        yield limit.fault("`backoffLimit` has no effect, since no role restarts `OnFailure`")


@rule(
    "backoff-limit-of-one",
    "warning",
    on="OperatorJob",
    mentions=("backoffLimit",),
    reason="The job fails as soon as the restarts of all its containers reach `backoffLimit`. "
    "Where pods train in step, one failure restarts them all.",
    fix="Set it to one more than the retries that you want.",
)
def backoff_limit_of_one(job: Job) -> Faults:
    limit = job.run_policy["backoffLimit"]
    if limit.value == 1 and any(role.restart_policy == "OnFailure" for role in job.active_roles):
        yield limit.fault("`backoffLimit: 1` allows no retry")
    elif limit.value and limit.value <= (count := _pods_that_restart_together(job)):
        message = f"one failure restarts all {count} pods, and the limit allows {limit.value - 1}"
        fix = (
            f"Allow {count} restarts for each retry: at least `run.retries: {count}` in a job "
            f"file, or `backoffLimit: {count + 1}`."
        )
        yield limit.fault(message, fix)


def _pods_that_restart_together(job: Job) -> int:
    """Those of an all-reduce. With parameter servers or an elastic job, one can fail alone."""
    roles = [role for role in job.active_roles if role.name != "Evaluator"]
    is_elastic = job["spec"]["elasticPolicy"].is_set or job["spec"]["enableDynamicWorker"]
    if is_elastic or job.kind not in ("TFJob", "PyTorchJob", "JAXJob") or job.role("PS"):
        return 0
    return sum(role.replicas for role in roles if role.restart_policy == "OnFailure")


@rule(
    "success-policy-ignored",
    "warning",
    on="TFJob",
    reason="When a job has a Chief or a Master, that role alone decides success.",
    fix="Remove `successPolicy`, or make the chief one of the workers.",
)
def success_policy_ignored(job: Job) -> Faults:
    policy, role = job["spec"]["successPolicy"], job.deciding_role
    if policy and role is not None and role.name != "Worker":
        yield policy.fault(f"`successPolicy` has no effect beside a `{role.name}`")


@rule(
    "deadline-not-enforced",
    "warning",
    on="OperatorJob",
    mentions=("activeDeadlineSeconds",),
    reason="The operator has no timer: it notices a job's deadline only when something else "
    "happens. The kubelet does enforce a pod's.",
    fix="Also set `activeDeadlineSeconds` in each role's `template.spec`.",
)
def deadline_not_enforced(job: Job) -> Faults:
    deadline = job.run_policy["activeDeadlineSeconds"]
    if deadline and not _pods_have_deadline(job):
        yield deadline.fault("a job that hangs will overrun `activeDeadlineSeconds`", at_key=True)


def _pods_have_deadline(job: Job) -> bool:
    return any(role.pod["activeDeadlineSeconds"].is_set for role in job.active_roles)


@rule(
    "pods-left-running",
    "warning",
    on="OperatorJob",
    reason="`cleanPodPolicy` is `None` by default, so pods that do not exit by themselves keep "
    "their nodes after the job has ended.",
    fix="Set `spec.runPolicy.cleanPodPolicy`, or in a job file `run.cleanPods`, to `Running`.",
)
def pods_left_running(job: Job) -> Faults:
    policy, decider = job.run_policy, job.deciding_role
    if (
        job.clean_pod_policy != "None"
        or policy["ttlSecondsAfterFinished"].is_set
        or decider is None
    ):
        return
    for role in job.active_roles:
        if role.name == "PS" or (role is not decider and role.restart_policy == "Always"):
            message = f"`{role.name}` pods keep running after the job ends"
            yield role.fault(message, at_key=True)
            return
    # With an evaluator, `None` is what lets it finish.
    is_by_default = not policy["cleanPodPolicy"] and job.role("Evaluator") is None
    if is_by_default and policy["backoffLimit"] and decider.restart_policy == "OnFailure":
        yield policy.fault("pods go on restarting after the job has failed", at_key=True)
    elif is_by_default and policy["activeDeadlineSeconds"] and not _pods_have_deadline(job):
        yield policy.fault("pods go on training after the job's deadline", at_key=True)


@rule(
    "evaluator-cut-short",
    "warning",
    on="TFJob",
    mentions=("Evaluator",),
    reason="The job succeeds when training ends, and clean-up then deletes the evaluator before "
    "it has evaluated the last checkpoint.",
    fix="Set `cleanPodPolicy: None` (`run.cleanPods` in a job file), with a TTL if pods must go.",
)
def evaluator_cut_short(job: Job) -> Faults:
    active = [role.name for role in job.active_roles]
    # Parameter servers never exit, so a job that has them needs `Running`.
    harmless = ("None", "Running") if "PS" in active else ("None",)
    if "Evaluator" in active and job.clean_pod_policy not in harmless:
        message = f"`{job.clean_pod_policy}` deletes the `Evaluator` as soon as training ends"
        yield job.run_policy["cleanPodPolicy"].fault(message)


@rule(
    "outputs-deleted",
    "error",
    on="ReplicaJob",
    mentions=(OUTPUT_NAMES,),
    reason="A job's outputs are read from its finished pod, which must still exist.",
    fix="Use `cleanPodPolicy: Running`, and a TTL of a minute or more.",
)
def outputs_deleted(job: Job) -> Faults:
    if not job.annotations[OUTPUT_NAMES].is_set:
        return
    ttl = job.run_policy["ttlSecondsAfterFinished"]
    if job.clean_pod_policy == "All":
        message = "`cleanPodPolicy: All` deletes the pod that holds the job's outputs"
        yield job.run_policy["cleanPodPolicy"].fault(message)
    if ttl.is_set and ttl.value < _SHORT_TTL_SECONDS:
        yield ttl.fault(f"a TTL of {ttl.value} s leaves too little time to read the job's outputs")
