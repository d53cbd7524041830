"""How PyTorch's processes start and meet, in a PyTorchJob or in a TrainJob."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.rules.kinds.operator import lacking
from tfgen.checks.rules.kinds.shared import (
    MISSING_ROLE,
    SETTING_IGNORED,
    command_line,
    gpu_count,
    option,
    word_with,
)
from tfgen.checks.views import Container, Job
from tfgen.phrases import counted, quoted

_TORCHRUN = re.compile(r"\btorchrun\b|torch\.distributed\.(run|launch)")
# Other programs that start a process for each device, and scripts that may call one.
_OTHER_LAUNCHER = re.compile(
    r"\b(accelerate|deepspeed|tune|fabric|composer|mpirun|horovodrun|ray)\b|launch|\.sh\b"
)
_PYTHON = re.compile(r"\bpython[\d.]* ")
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1)\b")
_OWN_RENDEZVOUS = re.compile(
    r"(?i)master[-_]addr|rdzv[-_]endpoint|standalone|init[-_]method|dist[-_]url|main_process_ip"
)


def has_own_rendezvous(container: Container) -> bool:
    """Whether the container itself says where the processes meet."""
    # Reading a variable does not set it.
    line = re.sub(r"\$[({]?\w+", "", command_line(container))
    names = " ".join(variable["name"].text for variable in container["env"])
    return bool(container["envFrom"] or _OWN_RENDEZVOUS.search(f"{line} {names}"))


class _Trainer(NamedTuple):
    container: Container
    pods: int
    # The field that asks for a number of processes in each pod; it may not be set.
    processes: Field

    @property
    def process_count(self) -> int:
        text = str(self.processes.value)
        return int(text) if text.isdecimal() else 0


def _trainers(job: Job) -> Iterator[_Trainer]:
    if isinstance(job, TrainJobSet):
        role = job.trainer_role
        if job.runtime.framework == "torch" and role is not None and role.trainer is not None:
            yield _Trainer(role.trainer, role.replicas, job.train_job.trainer["numProcPerNode"])
        return
    old = job["spec"]["elasticPolicy"]["nProcPerNode"]
    processes = old if old.is_set else job["spec"]["nprocPerNode"]
    for each in job.active_roles:
        if each.trainer is not None:
            yield _Trainer(each.trainer, job.pod_count, processes)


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
    "needs-torchrun",
    "warning",
    on=("PyTorchJob", "TrainJobSet"),
    reason="The controller only sets variables. It is torchrun that reads them, starts a process "
    "for each GPU, and joins an elastic job or the nodes of a TrainJob.",
    fix="Start the program with torchrun, as in `command: [torchrun, train.py]`.",
)
def needs_torchrun(job: Job) -> Faults:
    for trainer in _trainers(job):
        container, line = trainer.container, command_line(trainer.container)
        if _TORCHRUN.search(line) or _OTHER_LAUNCHER.search(line):
            continue
        if not (need := _need_for_torchrun(job, trainer)):
            continue
        if _PYTHON.search(line):
            yield word_with(container, "python").fault(f"{need}, and nothing starts torchrun")
        elif isinstance(job, TrainJobSet) and container["args"] and not container["command"]:
            message = "there are `args` but no `command`, and Trainer does not add torchrun"
            yield container["args"].fault(message, at_key=True)


def _need_for_torchrun(job: Job, trainer: _Trainer) -> str | None:
    if trainer.process_count > 1:
        return f"`{trainer.processes.key}` asks for {trainer.process_count} processes in each pod"
    if not trainer.process_count and gpu_count(trainer.container) > 1:
        return "each pod has several GPUs"
    if isinstance(job, TrainJobSet):
        is_needed = trainer.pods > 1 and not has_own_rendezvous(trainer.container)
        return "Trainer sets no RANK, WORLD_SIZE or MASTER_ADDR" if is_needed else None
    is_elastic = job["spec"]["elasticPolicy"].is_set and job.role("Master") is None
    return "the job is elastic" if is_elastic else None


@rule(
    "torchrun-mismatch",
    "warning",
    on=("PyTorchJob", "TrainJobSet"),
    reason="torchrun's options override the controller's variables. If they do not fit the job, it "
    "waits for nodes that never come, trains each pod alone, or runs out of GPUs.",
    fix="Remove the option: the controller sets the right value.",
)
def torchrun_mismatch(job: Job) -> Faults:
    for trainer in _trainers(job):
        line, gpus = command_line(trainer.container), gpu_count(trainer.container)
        if 0 < gpus < trainer.process_count:
            message = f"{trainer.process_count} processes in each pod share {counted(gpus, 'GPU')}"
            yield trainer.processes.fault(message, "Ask for one process for each GPU.")
        if start := _TORCHRUN.search(line):
            # What follows the script's name is for the script.
            options = re.split(r"\.py\b|[;&|]", line[start.end() :])[0]
            for text, problem in _wrong_options(job, trainer, options):
                yield word_with(trainer.container, text).fault(problem)


def _wrong_options(job: Job, trainer: _Trainer, options: str) -> Iterator[tuple[str, str]]:
    """Each as the option's name and the problem."""
    pods, gpus = trainer.pods, gpu_count(trainer.container)
    nodes, is_elastic = option(options, "--nnodes"), job["spec"]["elasticPolicy"].is_set
    if nodes and nodes["value"].isdecimal() and int(nodes["value"]) != pods and not is_elastic:
        yield "--nnodes", f"`--nnodes` is {nodes['value']}, and the job has {counted(pods, 'pod')}"
    count = option(options, "--nproc[-_]per[-_]node")
    if count and count["value"].isdecimal() and 0 < gpus < int(count["value"]):
        yield count["name"], f"`{count['name']}` is {count['value']}, for {counted(gpus, 'GPU')}"
    if pods == 1:
        return
    if "--standalone" in options.split():
        yield "--standalone", f"with `--standalone` each of the {pods} pods trains alone"
    if trainer.container.pod.manifest.kind == "PyTorchJob" and _is_master(trainer.container):
        return  # the others do meet at its own address, and its rank is 0
    address = option(options, "--master[-_]addr|--rdzv[-_]endpoint")
    if address and _LOOPBACK.match(address["value"]):
        yield address["name"], f"the pods cannot meet at {quoted(address['value'])}"
    rank = option(options, "--node[-_]rank")
    if rank and rank["value"] == "0":
        yield rank["name"], f"`{rank['name']}` gives several pods the rank 0"


def _is_master(container: Container) -> bool:
    return "Master" in container.path


@rule(
    "uneven-gpus",
    "warning",
    on="PyTorchJob",
    reason="A PyTorchJob's `Master` is rank 0 and trains like the workers, so it needs the same "
    "devices.",
    fix="Give the `Master` and the workers the same GPUs.",
)
def uneven_gpus(job: Job) -> Faults:
    containers = [trainer.container for trainer in _trainers(job)]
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
