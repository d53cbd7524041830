"""The schema of each custom kind but the TFJob. A run on TFJobs alone does not load these."""

from tfgen.checks.schema import jobset, operator_kinds, trainer
from tfgen.workloads.kinds import KINDS

_CURRENT = {
    "PyTorchJob": operator_kinds.PYTORCH_JOB,
    "JAXJob": operator_kinds.JAX_JOB,
    "XGBoostJob": operator_kinds.XGBOOST_JOB,
    "PaddleJob": operator_kinds.PADDLE_JOB,
    "MPIJob": operator_kinds.MPI_JOB_V1,
    "JobSet": jobset.JOBSET,
    "TrainJob": trainer.TRAIN_JOB,
}

# By apiVersion and kind.
CRDS = {
    **{(KINDS[kind].api_version, kind): crd for kind, crd in _CURRENT.items()},
    **{(KINDS["TrainJob"].api_version, kind): crd for kind, crd in trainer.RUNTIMES.items()},
    ("kubeflow.org/v2beta1", "MPIJob"): operator_kinds.MPI_JOB_V2BETA1,
}
