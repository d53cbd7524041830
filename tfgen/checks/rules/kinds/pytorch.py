"""A PyTorchJob's roles and its elastic policy."""

from tfgen.checks.amounts import gpu_count
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.rules.kinds.operator import lacking
from tfgen.checks.rules.kinds.shared import MISSING_ROLE, SETTING_IGNORED
from tfgen.checks.rules.kinds.torchrun import has_own_rendezvous
from tfgen.checks.views import Job, Role


@rule(
    "pytorch-no-rendezvous",
    "error",
    on="PyTorchJob",
    reason="The operator tells the pods their address and rank only if the job has a `Master` or "
    "an `elasticPolicy`.",
    fix="Make one of the workers a `Master`, or add an `elasticPolicy` and start with torchrun.",
)
def no_rendezvous(job: Job) -> Faults:
    if [role.name for role in job.roles] != ["Worker"] or job["spec"]["elasticPolicy"].is_set:
        return
    [workers] = job.roles
    trainer = workers.trainer
    if workers.replicas > 1 and trainer is not None and not has_own_rendezvous(trainer):
        message = "with no `Master` and no `elasticPolicy`, the workers get no MASTER_ADDR or RANK"
        yield workers.fault(message, at_key=True)


@rule(
    "uneven-gpus",
    "warning",
    on="PyTorchJob",
    reason="A PyTorchJob's `Master` is rank 0 and trains like the workers, so it needs the same "
    "devices.",
    fix="Give the `Master` and the workers the same GPUs.",
)
def uneven_gpus(job: Job) -> Faults:
    containers = [role.trainer for role in job.active_roles if role.trainer is not None]
    without = [each for each in containers if not gpu_count(each)]
    if 0 < len(without) < len(containers):
        yield without[0]["resources"].fault("this role has no GPU, and the other role has")


@extends(MISSING_ROLE, on="PyTorchJob")
def elastic_without_workers(job: Job) -> Faults:
    if job["spec"]["elasticPolicy"].is_set:
        yield from lacking(job, "Worker", "a job with an `elasticPolicy`")


def _bounds(policy: Field) -> tuple[Field, Field]:
    """The operator copies one bound to the other if that is missing."""
    least, most = policy["minReplicas"], policy["maxReplicas"]
    return least if least.is_set else most, most if most.is_set else least


@rule(
    "invalid-elastic-policy",
    "error",
    on="PyTorchJob",
    reason="The operator does not compare the bounds of an `elasticPolicy`, and torchrun starts "
    "only once `minReplicas` pods have joined.",
    fix="Keep `minReplicas` at or below both the number of pods and `maxReplicas`.",
)
def invalid_elastic_policy(job: Job) -> Faults:
    policy = job["spec"]["elasticPolicy"]
    if policy["nProcPerNode"].is_set and job["spec"]["nprocPerNode"].is_set:
        message = "`nProcPerNode` is set beside `spec.nprocPerNode`"
        yield policy["nProcPerNode"].fault(message, "Remove it.", at_key=True)
    if policy["rdzvConf"].value == []:
        yield policy["rdzvConf"].fault("an empty `rdzvConf` crashes the operator", "Remove it.")
    least, most = _bounds(policy)
    if least.is_set and least.value > most.value:
        yield least.fault(f"`minReplicas` is {least.value}, above `maxReplicas` {most.value}")
    elif least.is_set and least.value > job.pod_count and not policy["metrics"]:
        message = f"`{least.key}` makes torchrun wait for {least.value} pods, of {job.pod_count}"
        yield least.fault(message)


@rule(
    "elastic-pods-left-out",
    "warning",
    on="PyTorchJob",
    reason="torchrun admits at most `maxReplicas` pods. That is by default the number of workers, "
    "which leaves out a `Master`.",
    fix="Set `maxReplicas` to at least the number of pods, or remove the `Master`.",
)
def elastic_pods_left_out(job: Job) -> Faults:
    policy, workers = job["spec"]["elasticPolicy"], job.role("Worker")
    if policy.is_set and workers is not None:
        least, most = _bounds(policy)
        limit = most.value or workers.replicas
        if job.pod_count > limit >= (least.value or 0):
            message = f"the `elasticPolicy` admits {limit} of the job's {job.pod_count} pods"
            yield most.fault(message)


@rule(
    "deprecated-field",
    "warning",
    on="PyTorchJob",
    reason="The operator still reads `elasticPolicy.nProcPerNode`, but warns of it.",
    fix="Set `spec.nprocPerNode` instead, as text.",
)
def deprecated_field(job: Job) -> Faults:
    field = job["spec"]["elasticPolicy"]["nProcPerNode"]
    if field.is_set and not job["spec"]["nprocPerNode"].is_set:
        yield field.fault("`nProcPerNode` is deprecated", at_key=True)


@extends(SETTING_IGNORED, on="PyTorchJob")
def elastic_settings(job: Job) -> Faults:
    policy = job["spec"]["elasticPolicy"]
    if policy["standalone"]:
        message = "`standalone` becomes an empty PET_STANDALONE, which torchrun does not obey"
        yield policy["standalone"].fault(message, "Pass `--standalone` to torchrun instead.")
    if policy["rdzvBackend"].text.startswith("etcd") and not policy["rdzvHost"]:
        message = "with no `rdzvHost`, torchrun looks for etcd in worker 0"
        yield policy["rdzvBackend"].fault(message, "Set `rdzvHost`, or use the backend `c10d`.")


@rule(
    "elastic-never-restarts",
    "warning",
    on="PyTorchJob.role",
    reason="Under `Never` one failed or lost pod fails the whole job, however few pods the "
    "`elasticPolicy` would go on with.",
    fix="Set `restartPolicy: OnFailure`.",
)
def elastic_never_restarts(role: Role) -> Faults:
    least, most = _bounds(role.job["spec"]["elasticPolicy"])
    if role.restart_policy == "Never" and least.is_set and least.value < most.value:
        yield role["restartPolicy"].fault("under `Never` an elastic job fails when it loses a pod")
