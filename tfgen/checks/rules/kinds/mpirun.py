"""The command with which MPI's launcher starts the processes."""

import re

from tfgen.checks.amounts import gpu_count
from tfgen.checks.commands import command_line, option, word_with
from tfgen.checks.engine import Faults, rule
from tfgen.checks.kinds.mpi import ROOT_KEY_FOLDER, MPIJob
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.rules.behaviour.security import security_setting
from tfgen.checks.rules.kinds.mpi_setup import MPI_JOBS, is_not_root, mpi_setup
from tfgen.checks.views import Container
from tfgen.phrases import counted, quoted

_OPEN_MPI_OPTION = re.compile(r"(?<!\S)--?(allow-run-as-root|mca|x)(?= )")
_HYDRA_OPTION = re.compile(r"(?<!\S)-(ppn|perhost|genv|genvall)(?= )")
_MPIRUN = re.compile(r"\b(mpirun|mpiexec|horovodrun)\b")
_OWN_PLACEMENT = re.compile(r"(?i)oversubscribe| (-H|--?hosts?|--?hostfile|--?machinefile)[ =]")


def _mpirun_options(launcher: Container) -> str | None:
    line = command_line(launcher)
    start = _MPIRUN.search(line)
    return re.split(r"\bpython|\.py\b|[;&|]", line[start.end() :])[0] if start else None


@rule(
    "mpi-slots-mismatch",
    "warning",
    on=MPI_JOBS,
    reason="The hostfile gives each worker `slotsPerWorker` slots, one by default. Open MPI "
    "refuses more processes than slots, and fewer leave hosts or GPUs idle.",
    fix="Set the slots to the number of processes for each worker, usually one for each GPU.",
)
def slots_mismatch(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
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
    elif gpus and gpus != setup.slots and processes in (0, hosts * setup.slots):
        message = f"each worker has {counted(setup.slots, 'slot')} and {counted(gpus, 'GPU')}"
        fix = f"Set `{setup.slots_field.key}: {gpus}`, for one process on each GPU."
        yield setup.slots_field.fault(message, fix)
    elif count and 0 < processes < hosts:
        yield word_with(setup.launcher, count["name"]).fault(
            f"`{count['name']}` is {processes}, which leaves some of the {hosts} hosts idle",
            f"Ask for {hosts * setup.slots} processes, one for each of the slots.",
        )


@rule(
    "mpirun-as-root",
    "warning",
    on=MPI_JOBS,
    reason="Open MPI's mpirun refuses to run as root unless it is told to.",
    fix="Add `--allow-run-as-root`, or run as another user.",
)
def mpirun_as_root(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
    if setup is None or setup.launcher is None or not setup.is_open_mpi:
        return
    launcher, keys = setup.launcher, setup.key_field
    has_root_keys = keys is not None and (keys.text or ROOT_KEY_FOLDER).startswith("/root/")
    is_root = security_setting(launcher, "runAsUser").value == 0 or (
        has_root_keys and not is_not_root(launcher)
    )
    text = f"{command_line(launcher)} {launcher['env'].raw}".lower().replace("_", "-")
    is_hydra = _HYDRA_OPTION.search(text) or re.search("intel|mpich", launcher["image"].text)
    if is_root and re.search(r"\bmpirun\b", text) and not (is_hydra or "run-as-root" in text):
        yield word_with(launcher, "mpirun").fault("mpirun runs as root, which it refuses")


@rule(
    "mpi-implementation-mismatch",
    "warning",
    on="MPIJob",
    reason="The operator writes the hostfile and the variables for the `mpiImplementation`, Open "
    "MPI by default. Another MPI does not read them, and runs in the launcher alone.",
    fix="Set `mpiImplementation` to the image's MPI: `OpenMPI`, `Intel` or `MPICH`.",
)
def implementation_mismatch(job: MPIJob) -> Faults:
    setup = mpi_setup(job)
    if setup is None or setup.launcher is None or not job.uses_ssh:
        return
    field, image = job["spec"]["mpiImplementation"], setup.launcher["image"].text
    foreign = _HYDRA_OPTION if setup.is_open_mpi else _OPEN_MPI_OPTION
    other_name = r"intel-?mpi|mpi\w*:intel|mpich" if setup.is_open_mpi else "openmpi"
    sign = foreign.search(_mpirun_options(setup.launcher) or "") or re.search(other_name, image)
    if sign:
        chosen = field.text or "OpenMPI"
        yield field.fault(
            f"`mpiImplementation` is `{chosen}`, which {quoted(sign[0])} does not fit"
        )


@rule(
    "mpi-workers-unused",
    "warning",
    on=MPI_JOBS,
    reason="The workers only wait. They train if the launcher runs mpirun, or a program that is "
    "given the hostfile `/etc/mpi/hostfile`.",
    fix="Start the program with mpirun.",
)
def workers_unused(job: MPIJob | TrainJobSet) -> Faults:
    setup = mpi_setup(job)
    if setup is None or setup.launcher is None or not (setup.workers and setup.workers.replicas):
        return
    launcher, line = setup.launcher, command_line(setup.launcher)
    if re.search(r"\bmpi(run|exec)\b|host| -H |launch|\.sh\b|\$\?", line):
        return
    if program := re.search(r"(?<![^\s/])(horovodrun|deepspeed)(?= )", line):
        message = f"with no hostfile, {program[0]} starts processes only in the launcher"
        yield word_with(launcher, program[0]).fault(message, "Add `--hostfile /etc/mpi/hostfile`.")
    elif program := re.match(r"(\S*/)?(python[\d.]*|torchrun)(?= )", line):
        yield word_with(launcher, program[0]).fault("with no mpirun, only the launcher trains")
