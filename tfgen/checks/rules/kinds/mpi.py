"""MPI's launcher and workers, in an MPIJob or in a TrainJob with an MPI runtime."""

import re
from typing import NamedTuple

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import NODE
from tfgen.checks.kinds.mpi import ROOT_KEY_FOLDER, MPIJob, MPIRole
from tfgen.checks.kinds.runtime import LAUNCHER
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.rules.behaviour.security import security_setting
from tfgen.checks.rules.kinds.shared import command_line, gpu_count, option, word_with, words_of
from tfgen.checks.views import Container, Role
from tfgen.phrases import counted, quoted

_MPI_JOBS = ("MPIJob", "TrainJobSet")
_MPIRUN = re.compile(r"\b(mpirun|mpiexec|horovodrun)\b")
_OWN_PLACEMENT = re.compile(r"(?i)oversubscribe| (-H|--?hosts?|--?hostfile|--?machinefile)[ =]")


class _Setup(NamedTuple):
    launcher: Container | None
    workers: Role | None
    launcher_computes: bool
    slots_field: Field
    # Where the SSH keys are mounted; None if the job does not use SSH.
    key_field: Field | None
    is_open_mpi: bool = True
    default_slots: int = 1

    @property
    def worker(self) -> Container | None:
        return None if self.workers is None else self.workers.trainer

    @property
    def slots(self) -> int:
        return int(self.slots_field.value or self.default_slots)


def _setup(job: MPIJob | TrainJobSet) -> _Setup | None:
    if isinstance(job, TrainJobSet):
        return _trainer_setup(job) if job.runtime.framework == "mpi" else None
    spec, role = job["spec"], job.role("Launcher")
    launcher = None if role is None else role.trainer
    has_gpu = launcher is not None and gpu_count(launcher) > 0
    return _Setup(
        launcher,
        job.role("Worker"),
        bool(spec["runLauncherAsWorker"]) if job.uses_ssh else has_gpu,
        spec["slotsPerWorker"],
        spec["sshAuthMountPath"] if job.uses_ssh else None,
        spec["mpiImplementation"].text in ("", "OpenMPI"),
    )


def _trainer_setup(job: TrainJobSet) -> _Setup:
    policy, role = job.runtime.ml_policy["mpi"], job.role(LAUNCHER)
    launcher = None if role is None else role.trainer
    slots = job.train_job.trainer["numProcPerNode"]
    # A runtime's count of one means a slot for each GPU.
    if not slots.is_set and policy["numProcPerNode"].value not in (None, 1):
        slots = policy["numProcPerNode"]
    gpus = 0 if launcher is None else gpu_count(launcher)
    computes, keys = job.runtime.launcher_is_node, policy["sshAuthMountPath"]
    return _Setup(launcher, job.role(NODE), computes, slots, keys, default_slots=max(gpus, 1))


def _mpirun_options(launcher: Container) -> str | None:
    line = command_line(launcher)
    start = _MPIRUN.search(line)
    return re.split(r"\bpython|\.py\b|[;&|]", line[start.end() :])[0] if start else None


@rule(
    "mpi-slots-mismatch",
    "warning",
    on=_MPI_JOBS,
    reason="The hostfile gives each worker `slotsPerWorker` slots, one by default. Open MPI "
    "refuses more processes than slots, and starts no more than that by itself.",
    fix="Set the slots to the number of processes for each worker, usually one for each GPU.",
)
def slots_mismatch(job: MPIJob | TrainJobSet) -> Faults:
    setup = _setup(job)
    if setup is None or setup.launcher is None or setup.workers is None:
        return
    options = _mpirun_options(setup.launcher)
    if options is None or _OWN_PLACEMENT.search(options):
        return
    hosts = setup.workers.replicas + setup.launcher_computes
    count = option(options, "--?np|-n")
    processes = int(count["value"]) if count and count["value"].isdecimal() else 0
    gpus = 0 if setup.worker is None else gpu_count(setup.worker)
    if count and setup.is_open_mpi and processes > hosts * setup.slots > 0:
        yield word_with(setup.launcher, count["name"]).fault(
            f"`{count['name']}` is {processes}, and the job has "
            f"{counted(hosts * setup.slots, 'slot')} on {counted(hosts, 'host')}",
            f"Raise `{setup.slots_field.key}` or the number of workers, or ask for no more "
            "processes than slots.",
        )
    elif not setup.slots_field.is_set and gpus > setup.slots:
        message = f"`{setup.slots_field.key}` is 1 by default, for workers with {gpus} GPUs"
        yield setup.slots_field.fault(message)


@rule(
    "mpi-worker-without-sshd",
    "warning",
    on=_MPI_JOBS,
    reason="The launcher starts the processes through SSH. A worker's `command` or `args` take the "
    "place of the sshd that it would run.",
    fix="Remove the worker's `command` and `args`, or end them with `/usr/sbin/sshd -De`.",
)
def worker_without_sshd(job: MPIJob | TrainJobSet) -> Faults:
    setup = _setup(job)
    worker = None if setup is None or setup.key_field is None else setup.worker
    if worker is None:
        return
    if isinstance(job, TrainJobSet) and NODE in [role.name for role in job.runtime.trainer_roles]:
        return  # `trainer-label` reports this
    if words_of(worker) and not re.search(r"ssh|\.sh\b|\$\?", command_line(worker)):
        yield words_of(worker)[0].fault("the worker runs this command, and so no sshd")


@rule(
    "mpi-ssh-keys-misplaced",
    "warning",
    on=_MPI_JOBS,
    reason="SSH reads the keys from the user's home folder, and they are mounted at "
    f"`{ROOT_KEY_FOLDER}` by default.",
    fix="Set `sshAuthMountPath` to the `.ssh` folder in the home of the user that the pods run as.",
)
def ssh_keys_misplaced(job: MPIJob | TrainJobSet) -> Faults:
    setup = _setup(job)
    if setup is None or setup.key_field is None:
        return
    folder = setup.key_field.text or ROOT_KEY_FOLDER
    for container in (setup.launcher, setup.worker):
        if container is not None and folder.startswith("/root/") and _is_not_root(container):
            message = f"the pods do not run as root, and the SSH keys are in {quoted(folder)}"
            yield setup.key_field.fault(message)
            return


def _is_not_root(container: Container) -> bool:
    return any(security_setting(container, key) for key in ("runAsUser", "runAsNonRoot"))


@rule(
    "mpirun-as-root",
    "warning",
    on=_MPI_JOBS,
    reason="Open MPI's mpirun refuses to run as root unless it is told to.",
    fix="Add `--allow-run-as-root`, or run as another user.",
)
def mpirun_as_root(job: MPIJob | TrainJobSet) -> Faults:
    setup = _setup(job)
    if setup is None or setup.launcher is None or not setup.is_open_mpi:
        return
    launcher, keys = setup.launcher, setup.key_field
    has_root_keys = keys is not None and (keys.text or ROOT_KEY_FOLDER).startswith("/root/")
    is_root = security_setting(launcher, "runAsUser").value == 0 or (
        has_root_keys and not _is_not_root(launcher)
    )
    text = f"{command_line(launcher)} {launcher['env'].raw}".lower().replace("_", "-")
    if is_root and re.search(r"\bmpirun\b", text) and "allow-run-as-root" not in text:
        yield word_with(launcher, "mpirun").fault("mpirun runs as root, which it refuses")


@rule(
    "mpi-launcher-gpu-unused",
    "warning",
    on="MPIJob.role",
    reason="The MPI operator hides the GPUs from a launcher that is not also a worker.",
    fix="Remove the launcher's GPUs, or set `runLauncherAsWorker: true`.",
)
def launcher_gpu_unused(role: MPIRole) -> Faults:
    is_idle = role.job.uses_ssh and not role.job["spec"]["runLauncherAsWorker"]
    if is_idle and role.name == "Launcher" and role.trainer is not None and gpu_count(role.trainer):
        yield role.trainer["resources"].fault("the launcher holds a GPU that it cannot use")


@rule(
    "host-network-clash",
    "warning",
    on="MPIJob.role",
    reason="On the host network, two workers on one node listen on the same port. The scheduler "
    "keeps them apart only if the port is declared.",
    fix="Declare sshd's port under `ports`, or add pod anti-affinity. The node's own sshd has 22.",
)
def host_network_clash(role: MPIRole) -> Faults:
    pod = role.pod
    if not (role.job.uses_ssh and pod["hostNetwork"] and role.replicas > 1):
        return
    is_spread = pod["affinity"]["podAntiAffinity"] or pod["topologySpreadConstraints"]
    if not (is_spread or any(container["ports"] for container in pod.containers)):
        yield pod["hostNetwork"].fault("with `hostNetwork`, nothing keeps two workers off one node")


@rule(
    "mpi-launcher-starts-early",
    "warning",
    on="MPIJob",
    reason="The launcher starts together with the workers, and fails if they are not ready yet. "
    "Only its retries hide this.",
    fix="Set `launcherCreationPolicy: WaitForWorkersReady`.",
)
def launcher_starts_early(job: MPIJob) -> Faults:
    limit, launcher = job.run_policy["backoffLimit"], job.role("Launcher")
    if not job.uses_ssh or limit.value != 0 or launcher is None or job.role("Worker") is None:
        return
    waits = job["spec"]["launcherCreationPolicy"].value == "WaitForWorkersReady"
    if not (waits or launcher.pod["initContainers"]):
        yield limit.fault("the launcher has no retry, and does not wait for the workers")
