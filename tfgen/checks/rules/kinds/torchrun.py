"""How PyTorch's processes start and meet, in a PyTorchJob or in a TrainJob."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfgen.checks.amounts import gpu_count, has_device
from tfgen.checks.commands import command_line, option, word_with
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.views import Container, Job
from tfgen.phrases import counted, quoted

_TORCH_JOBS = ("PyTorchJob", "TrainJobSet")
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
    "needs-torchrun",
    "warning",
    on=_TORCH_JOBS,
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
    on=_TORCH_JOBS,
    reason="torchrun's options override the controller's variables. If they do not fit the job, it "
    "waits for nodes that never come, trains each pod alone, or uses the wrong number of GPUs.",
    fix="Remove the option: the controller sets the right value.",
)
def torchrun_mismatch(job: Job) -> Faults:
    for trainer in _trainers(job):
        line, gpus = command_line(trainer.container), gpu_count(trainer.container)
        start, count = _TORCHRUN.search(line), trainer.process_count
        if "nproc" not in line and (0 < gpus < count or (start and 0 < count < gpus)):
            message = f"`{trainer.processes.key}` is {count}, for {counted(gpus, 'GPU')}"
            yield trainer.processes.fault(message, "Ask for one process for each GPU.")
        if start:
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
    if nodes and "WORLD_SIZE" in nodes["value"] and trainer.process_count > 1:
        yield "--nnodes", "`--nnodes` gets WORLD_SIZE, which counts processes and not pods"
    count = option(options, "--nproc[-_]per[-_]node")
    if count and count["value"].isdecimal() and gpus not in (0, int(count["value"])):
        yield count["name"], f"`{count['name']}` is {count['value']}, for {counted(gpus, 'GPU')}"
    if pods == 1:
        return
    if "--standalone" in options.split():
        yield "--standalone", f"with `--standalone` each of the {pods} pods trains alone"
    backend = option(options, "--rdzv[-_]backend")
    if backend and backend["value"] == "c10d" and not (is_elastic or "endpoint" in options):
        yield backend["name"], "with `c10d` and no `--rdzv-endpoint`, each pod waits at localhost"
    if "Master" in trainer.container.path:
        return  # the others do meet at its own address, and its rank is 0
    address = option(options, "--master[-_]addr|--rdzv[-_]endpoint")
    if address and _LOOPBACK.match(address["value"]):
        yield address["name"], f"the pods cannot meet at {quoted(address['value'])}"
    rank = option(options, "--node[-_]rank")
    if rank and rank["value"] == "0":
        yield rank["name"], f"`{rank['name']}` gives several pods the rank 0"


@rule(
    "process-per-node-cpu",
    "warning",
    on="PyTorchJob",
    reason="`nprocPerNode` is `auto` by default. With no GPU, torchrun then starts a process for "
    "each CPU of the node, whatever the pod asks for, and runs out of memory.",
    fix="Set `spec.nprocPerNode`, as a number in quotes.",
)
def process_per_node_cpu(job: Job) -> Faults:
    for trainer in _trainers(job):
        line, container = command_line(trainer.container), trainer.container
        is_automatic = trainer.processes.value in (None, "auto") and "nproc" not in line
        if is_automatic and _TORCHRUN.search(line) and not has_device(container):
            yield trainer.processes.fault("torchrun starts a process for each CPU of the node")
            return


@rule(
    "nccl-without-gpu",
    "warning",
    on=_TORCH_JOBS,
    reason="PyTorch's NCCL backend works only between GPUs.",
    fix="Add `nvidia.com/gpu` to the limits, or use the backend `gloo`.",
)
def nccl_without_gpu(job: Job) -> Faults:
    containers = [trainer.container for trainer in _trainers(job)]
    for container in () if any(map(has_device, containers)) else containers:
        backend = option(command_line(container), r"--[\w-]*backend")
        if backend and backend["value"] == "nccl":
            yield word_with(container, "nccl").fault("the backend is `nccl`, and no pod has a GPU")


@extends("small-shared-memory", on=_TORCH_JOBS)
def data_loader_memory(job: Job) -> Faults:
    for container in (trainer.container for trainer in _trainers(job)):
        loaders = option(command_line(container), r"--(\w+[-_])?num[-_]workers|--workers")
        paths = [mount["mountPath"].text.rstrip("/") for mount in container["volumeMounts"]]
        has_room = "/dev/shm" in paths or container.pod["hostIPC"]
        # A pod with several GPUs has this finding already.
        if loaders and loaders["value"] != "0" and not has_room and gpu_count(container) < 2:
            message = "the data loader's workers share the default 64 MB of `/dev/shm`"
            yield word_with(container, loaders["name"]).fault(message)
