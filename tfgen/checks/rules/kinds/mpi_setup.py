"""MPI's launcher and workers, read alike from an MPIJob and from a TrainJob of an MPI runtime."""

from typing import NamedTuple

from tfgen.checks.amounts import gpu_count
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import NODE
from tfgen.checks.kinds.mpi import MPIJob
from tfgen.checks.kinds.runtime import LAUNCHER
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.rules.behaviour.security import security_setting
from tfgen.checks.views import Container, Role

MPI_JOBS = ("MPIJob", "TrainJobSet")


class MPISetup(NamedTuple):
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


def mpi_setup(job: MPIJob | TrainJobSet) -> MPISetup | None:
    if isinstance(job, TrainJobSet):
        return _trainer_setup(job) if job.runtime.framework == "mpi" else None
    spec, role = job["spec"], job.role("Launcher")
    launcher = None if role is None else role.trainer
    has_gpu = launcher is not None and gpu_count(launcher) > 0
    return MPISetup(
        launcher,
        job.role("Worker"),
        bool(spec["runLauncherAsWorker"]) if job.uses_ssh else has_gpu,
        spec["slotsPerWorker"],
        spec["sshAuthMountPath"] if job.uses_ssh else None,
        spec["mpiImplementation"].text in ("", "OpenMPI"),
    )


def _trainer_setup(job: TrainJobSet) -> MPISetup:
    policy, role = job.runtime.ml_policy["mpi"], job.role(LAUNCHER)
    launcher = None if role is None else role.trainer
    slots = job.train_job.trainer["numProcPerNode"]
    # A runtime's count of one means a slot for each GPU.
    if not slots.is_set and policy["numProcPerNode"].value not in (None, 1):
        slots = policy["numProcPerNode"]
    gpus = 0 if launcher is None else gpu_count(launcher)
    computes, keys = job.runtime.launcher_is_node, policy["sshAuthMountPath"]
    return MPISetup(launcher, job.role(NODE), computes, slots, keys, default_slots=max(gpus, 1))


def is_not_root(container: Container) -> bool:
    return any(security_setting(container, key) for key in ("runAsUser", "runAsNonRoot"))
