"""Which roles a job has, and how many of each."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.rules.behaviour.frameworks import runs_tensorflow_1
from tfgen.checks.views import Job, Role
from tfgen.phrases import closest, listed, quoted
from tfgen.spelling import corrected_key

_OTHER_WORDS = {
    "eval": ("Evaluator",),
    **dict.fromkeys(("param", "server"), ("PS",)),
    **dict.fromkeys(("launch", "chief", "master"), ("Chief", "Master", "Launcher")),
}


@rule(
    "unknown-role",
    "error",
    on="ReplicaJob.role",
    reason="Each kind has a fixed set of roles. For another role a TFJob starts pods but ignores "
    "how they end, and the other kinds refuse the job or start no pods.",
    fix="Use one of the kind's roles.",
)
def unknown_role(role: Role) -> Faults:
    known = role.job.layout.roles
    if role.name not in known:
        guesses = (names for word, names in _OTHER_WORDS.items() if word in role.name.lower())
        usual = (name for names in guesses for name in names if name in known)
        meant = closest(role.name, known) or next(usual, None)
        hint = f"; did you mean {quoted(meant)}?" if meant else ""
        message, fix = f"unknown role {quoted(role.name)}{hint}", f"Use {listed(known)}."
        yield role.fault(message, fix, at_key=True).fixed_by(corrected_key(role.key, known))


@rule(
    "duplicate-role",
    "error",
    on="TFJob",
    reason="The operator reads role names in any letter case, so one spelling replaces the other.",
    fix="Merge the two entries, or rename one.",
)
def duplicate_role(job: Job) -> Faults:
    first_keys: dict[str, str] = {}
    for role in job.roles:
        if (first := first_keys.setdefault(role.name, role.key)) != role.key:
            yield role.fault(f"{quoted(first)} and {quoted(role.key)} are one role", at_key=True)


@rule(
    "chief-and-master",
    "error",
    on="TFJob",
    reason="Master is the old name of Chief, and the operator refuses a job with both.",
    fix="Keep `Chief`, and make the other a `Worker`.",
)
def chief_and_master(job: Job) -> Faults:
    if job.role("Chief") is not None and (master := job.role("Master")) is not None:
        yield master.fault("the job has both `Chief` and `Master`", at_key=True)


@rule(
    "several-chiefs",
    "error",
    on="TFJob.role",
    reason="TensorFlow refuses a cluster with more than one chief; the operator does not check.",
    fix="Set `replicas: 1`, and add the others as `Worker` replicas.",
)
def several_chiefs(role: Role) -> Faults:
    if role.name in ("Chief", "Master") and role.replicas > 1:
        yield role["replicas"].fault(
            f"`{role.name}` has {role.replicas} replicas, and may have one"
        )


@rule(
    "several-evaluators",
    "warning",
    on="TFJob.role",
    reason="TensorFlow allows one evaluator; current operators do not check.",
    fix="Set `replicas: 1`.",
)
def several_evaluators(role: Role) -> Faults:
    if role.name == "Evaluator" and role.replicas > 1:
        yield role["replicas"].fault(f"`Evaluator` has {role.replicas} replicas")


@rule(
    "no-deciding-role",
    "error",
    on="OperatorJob",
    reason="A job succeeds when its Chief, its Master or else its workers do. With none of them "
    "it runs for ever.",
    fix="Add a `Worker`, or a leader such as `Chief`.",
)
def no_deciding_role(job: Job) -> Faults:
    if job.deciding_role is None and all(role.name in job.layout.roles for role in job.roles):
        message = f"the job has no {listed(job.deciding_names)}, so it can never succeed"
        yield job.roles_field.fault(message, at_key=True)


@rule(
    "succeeds-at-once",
    "error",
    on="OperatorJob",
    reason="The job succeeds when no replica of its deciding role is left to finish.",
    fix="Give the role a replica, or remove it. To hold a job, set `runPolicy.suspend`.",
)
def succeeds_at_once(job: Job) -> Faults:
    if (role := job.deciding_role) is not None and role.replicas == 0:
        yield role["replicas"].fault(f"`{role.name}` has 0 replicas, so the job succeeds at once")


@rule(
    "empty-role",
    "warning",
    on="OperatorJob.role",
    reason="The operator makes room for one pod even in a role with no replicas, and so creates "
    "and deletes that pod over and over.",
    fix="Remove the role, instead of giving it `replicas: 0`.",
)
def empty_role(role: Role) -> Faults:
    if role.is_active or role.job.is_converted:
        return
    # The other cases are errors of their own.
    if role is not role.job.deciding_role and role.job.kind != "PyTorchJob":
        yield role["replicas"].fault(f"`{role.name}` has 0 replicas, and still gets a pod")


@rule(
    "master-role",
    "warning",
    on="TFJob",
    reason="The role's name becomes the task type in TF_CONFIG, and `tf.distribute` strategies "
    "know `chief`, not `master`.",
    fix="Rename the role to `Chief`, unless the program looks for the task type `master`.",
)
def master_role(job: Job) -> Faults:
    master = job.role("Master")
    if master is None or job.role("Chief") is not None or len(job.active_roles) == 1:
        return
    if not runs_tensorflow_1(master):
        yield master.fault("TensorFlow 2 does not know the role `Master`", at_key=True)


@rule(
    "dynamic-worker-with-other-roles",
    "warning",
    on="TFJob",
    mentions=("enableDynamicWorker",),
    reason="With `enableDynamicWorker`, TF_CONFIG lists only workers and parameter servers, so any "
    "other role sees an empty cluster.",
    fix="Remove `enableDynamicWorker`, or use only `Worker` and `PS`.",
)
def dynamic_worker_with_other_roles(job: Job) -> Faults:
    others = [
        role.name for role in job.active_roles if role.name in ("Chief", "Master", "Evaluator")
    ]
    if others and (field := job["spec"]["enableDynamicWorker"]):
        yield field.fault(f"`enableDynamicWorker` leaves {listed(others, 'and')} with no cluster")


@rule(
    "sidecar-blocks-success",
    "warning",
    on="Job",
    reason="The pod that decides success, which is the chief or else worker 0, succeeds only when "
    "all its containers have ended, which a sidecar seldom does.",
    fix="Move it to `initContainers` with `restartPolicy: Always`, so that it stops with "
    "the trainer.",
)
def sidecar_blocks_success(job: Job) -> Faults:
    role = job.deciding_role
    if role is None or role.trainer is None:
        return
    for name in (container["name"] for container in role.pod.containers):
        if name.text != role.trainer["name"].text:
            yield name.fault(f"the job cannot succeed while {quoted(name.text)} runs")
