"""Views of the kinds that the table of kinds does not describe in full, for their rules."""

from tfgen.checks.kinds.jobset import JobSet
from tfgen.checks.kinds.mpi import MPIJob
from tfgen.checks.kinds.runtime import Runtime
from tfgen.checks.kinds.trainjob import TrainJob
from tfgen.checks.views import Manifest

VIEWS: dict[str, type[Manifest]] = {
    "MPIJob": MPIJob,
    "JobSet": JobSet,
    "TrainJob": TrainJob,
    "TrainingRuntime": Runtime,
    "ClusterTrainingRuntime": Runtime,
}
