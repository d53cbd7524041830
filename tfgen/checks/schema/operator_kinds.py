"""The training operator's kinds other than the TFJob, and the MPI operator's MPIJob."""

from tfgen.checks.schema.notation import (
    NOT_NEGATIVE,
    POSITIVE,
    between,
    boolean,
    fields,
    form,
    int32,
    int64,
    list_of,
    one_of,
    ref,
    text,
)
from tfgen.checks.schema.training_operator import ABSENT, DEFINITIONS, MULTIKUEUE, operator_crd

_ELASTIC = {
    "minReplicas": int32(POSITIVE),
    "maxReplicas": int32(POSITIVE),
    "maxRestarts": int32(NOT_NEGATIVE),
    "metrics": list_of(ref("autoscaling.v2.MetricSpec")),
}

PYTORCH_JOB = operator_crd(
    "PyTorchJob",
    {"nprocPerNode": text(form("process-count")), "elasticPolicy": ref("ElasticPolicy")},
    {
        "ElasticPolicy": fields(
            **_ELASTIC,
            nProcPerNode=int32(POSITIVE),
            rdzvBackend=text(),
            rdzvConf=list_of(ref("RendezvousSetting")),
            rdzvHost=text(),
            rdzvId=text(),
            rdzvPort=int32(between(1, 65535)),
            standalone=boolean(),
        ),
        "RendezvousSetting": fields(key=text(), value=text()),
    },
    retired={
        "PyTorchJobSpec": {
            "replicaSpecs": "Write the map `pytorchReplicaSpecs`, with `Master` and `Worker`.",
            "pytorchImage": "Give each container an `image`.",
            "terminationPolicy": "Remove it: the `Master` decides when the job ends.",
        },
        "ReplicaSpec": {
            "replicaType": "Remove it: the key in `pytorchReplicaSpecs` names the role.",
            "masterPort": "Declare a port named `pytorchjob-port` on the container.",
        },
    },
)
JAX_JOB = operator_crd("JAXJob", {})
XGBOOST_JOB = operator_crd("XGBoostJob", {})
PADDLE_JOB = operator_crd(
    "PaddleJob", {"elasticPolicy": ref("ElasticPolicy")}, {"ElasticPolicy": fields(**_ELASTIC)}
)

_RUN_POLICY = DEFINITIONS["RunPolicy"]["properties"]
_RETIRED_MPI_FIELDS = {
    **dict.fromkeys(
        ("gpus", "gpusPerNode", "processingUnits", "processingUnitsPerNode"),
        "Set the `Worker` role's `replicas`, and its container's `resources.limits`.",
    ),
    "processingResourceType": "Name the resource in the worker's `resources.limits`.",
    "launcherOnMaster": "Place the `Launcher` with its pod's `nodeSelector` and `tolerations`.",
    "mpiDistribution": "Use `mpiImplementation`, which only kubeflow.org/v2beta1 has.",
}

MPI_JOB_V1 = operator_crd(
    "MPIJob",
    {
        "slotsPerWorker": int32(NOT_NEGATIVE),
        "cleanPodPolicy": _RUN_POLICY["cleanPodPolicy"],
        "mainContainer": text(),
    },
    retired={"MPIJobSpec": _RETIRED_MPI_FIELDS},
)
MPI_JOB_V2BETA1 = operator_crd(
    "MPIJob",
    {
        "slotsPerWorker": int32(NOT_NEGATIVE),
        "launcherCreationPolicy": text(one_of("AtStartup", "WaitForWorkersReady")),
        "mpiImplementation": text(one_of("OpenMPI", "Intel", "MPICH")),
        "runLauncherAsWorker": boolean(),
        "sshAuthMountPath": text(),
    },
    {
        "RunPolicy": fields(
            **_RUN_POLICY
            | {
                "activeDeadlineSeconds": int64(NOT_NEGATIVE),
                "managedBy": text(one_of("kubeflow.org/mpi-operator", MULTIKUEUE)),
            }
        ),
        "ReplicaSpec": fields(
            **DEFINITIONS["ReplicaSpec"]["properties"]
            | {"restartPolicy": text(one_of("Never", "OnFailure"))}
        ),
    },
    retired={
        "MPIJobSpec": _RETIRED_MPI_FIELDS
        | {"mainContainer": "Remove it, and put the container that runs sshd first."}
    },
)._replace(absent=ABSENT | {"PodSpec": ("evictionResponders", "schedulingGroup")})
