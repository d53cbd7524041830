"""How MPI's launcher reaches its workers."""

import re

from tfgen.checks.commands import command_line
from tfgen.checks.engine import Faults, rule
from tfgen.checks.kinds.jobset import NODE
from tfgen.checks.kinds.mpi import ROOT_KEY_FOLDER, MPIJob, MPIRole
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.rules.kinds.mpi_setup import MPI_JOBS, is_not_root, mpi_setup
from tfgen.phrases import quoted


@rule(
    "mpi-worker-without-sshd",
    "warning",
    on=MPI_JOBS,
    reason="The launcher starts the processes through SSH. A worker's `command` or `args` take the "
    "place of the sshd that it would run.",
    fix="Remove the worker's `command` and `args`, or end them with `/usr/sbin/sshd -De`.",
)
def worker_without_sshd(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
    worker = None if setup is None or setup.key_field is None else setup.worker
    if worker is None:
        return
    if isinstance(job, TrainJobSet) and NODE in [role.name for role in job.runtime.trainer_roles]:
        return  # `trainer-label` reports this
    if worker.words and not re.search(r"ssh|\.sh\b|\$\?", command_line(worker)):
        yield worker.words[0].fault("the worker runs this command, and so no sshd")


@rule(
    "mpi-ssh-keys-misplaced",
    "warning",
    on=MPI_JOBS,
    reason="SSH reads the keys from the user's home folder, and they are mounted at "
    f"`{ROOT_KEY_FOLDER}` by default.",
    fix="Set `sshAuthMountPath` to the `.ssh` folder in the home of the user that the pods run as.",
)
def ssh_keys_misplaced(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
    if setup is None or setup.key_field is None:
        return
    folder = setup.key_field.text or ROOT_KEY_FOLDER
    for container in (setup.launcher, setup.worker):
        if container is not None and folder.startswith("/root/") and is_not_root(container):
            message = f"the pods do not run as root, and the SSH keys are in {quoted(folder)}"
            yield setup.key_field.fault(message)
            return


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


@rule(
    "mpi-variable-not-forwarded",
    "warning",
    on=MPI_JOBS,
    reason="A process that is started through SSH gets none of its container's variables, and Open "
    "MPI passes on only those of the launcher that mpirun is told to.",
    fix="Add `-x NAME=value` to mpirun.",
)
def variable_not_forwarded(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
    if setup is None or setup.key_field is None or setup.launcher is None or setup.worker is None:
        return
    line = command_line(setup.launcher)
    passes_others = re.search(r"\$|env_list|tune", f"{line} {setup.launcher['env'].raw}")
    if not (setup.is_open_mpi and re.search(r"\bmpirun\b", line)) or passes_others:
        return
    for name in (each["name"] for c in (setup.launcher, setup.worker) for each in c["env"]):
        if name.text.startswith(("NCCL_", "FI_", "UCX_")) and name.text not in line:
            yield name.fault(f"{quoted(name.text)} does not reach the processes on the workers")
