"""The TrainJob and the two kinds of runtime of Kubeflow Trainer v2.3."""

from tfgen.checks.schema import jobset
from tfgen.checks.schema.notation import (
    LABELS,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    Crd,
    at_most,
    boolean,
    fields,
    form,
    int32,
    int64,
    list_of,
    map_of,
    one_of,
    ref,
    resource,
    text,
)
from tfgen.checks.schema.training_operator import MULTIKUEUE

GROUP = "trainer.kubeflow.org"
RUNTIME_KINDS = ("ClusterTrainingRuntime", "TrainingRuntime")

_ENV = list_of(ref("EnvVar"), at_most(128))
_WORDS = list_of(text(), at_most(128))
_CONTAINER_PATCHES = list_of(ref("ContainerPatch"), at_most(64))
_ONLY_A_NUMBER = {
    "typeFix": "Since Trainer 2.2 it is a number without quotes. Leave it out to mean `auto`."
}

_TRAIN_JOB = {
    "TrainJob": resource("TrainJobSpec"),
    "TrainJobSpec": fields(
        runtimeRef=ref("RuntimeRef", REQUIRED),
        trainer=ref("Trainer"),
        initializer=ref("Initializers"),
        runtimePatches=list_of(ref("RuntimePatch"), at_most(16)),
        activeDeadlineSeconds=int64(POSITIVE),
        managedBy=text(one_of(f"{GROUP}/trainjob-controller", MULTIKUEUE)),
        suspend=boolean(),
    ),
    "RuntimeRef": fields(
        name=text(REQUIRED, form("dns-subdomain")),
        kind=text(one_of(*RUNTIME_KINDS)),
        apiGroup=text(one_of(GROUP)),
    ),
    "Trainer": fields(
        image=text(form("image"), {"maxLength": 500}),
        command=_WORDS,
        args=_WORDS,
        env=_ENV,
        numNodes=int32(POSITIVE),
        numProcPerNode=int32(POSITIVE, _ONLY_A_NUMBER),
        resourcesPerNode=ref("ResourceRequirements"),
    ),
    "Initializers": fields(dataset=ref("Initializer"), model=ref("Initializer")),
    "Initializer": fields(
        storageUri=text(form("storage-uri")), env=_ENV, secretRef=ref("InitializerSecret")
    ),
    "InitializerSecret": fields(name=text(REQUIRED, form("source-name"))),
    "RuntimePatch": fields(
        manager=text(REQUIRED, form("manager")),
        time=ref("Time"),
        trainingRuntimeSpec=ref("RuntimeSpecPatch"),
    ),
    "RuntimeSpecPatch": fields(template=ref("JobSetPatch")),
    "JobSetPatch": fields(metadata=ref("TemplateMeta"), spec=ref("JobSetSpecPatch")),
    "JobSetSpecPatch": fields(replicatedJobs=list_of(ref("ReplicatedJobPatch"), at_most(100))),
    "ReplicatedJobPatch": fields(name=text(REQUIRED), template=ref("JobPatch")),
    "JobPatch": fields(metadata=ref("TemplateMeta"), spec=ref("JobSpecPatch")),
    "JobSpecPatch": fields(template=ref("PodTemplatePatch")),
    "PodTemplatePatch": fields(metadata=ref("TemplateMeta"), spec=ref("PodPatch")),
    "PodPatch": fields(
        affinity=ref("Affinity"),
        containers=_CONTAINER_PATCHES,
        initContainers=_CONTAINER_PATCHES,
        imagePullSecrets=list_of(ref("LocalObjectReference"), at_most(64)),
        nodeSelector=map_of(text(), LABELS),
        schedulingGates=list_of(ref("PodSchedulingGate"), at_most(16)),
        securityContext=ref("PodSecurityContext"),
        serviceAccountName=text(form("dns-subdomain")),
        terminationGracePeriodSeconds=int64(NOT_NEGATIVE),
        tolerations=list_of(ref("Toleration"), at_most(128)),
        volumes=list_of(ref("Volume"), at_most(128)),
    ),
    "ContainerPatch": fields(
        name=text(REQUIRED),
        env=_ENV,
        securityContext=ref("SecurityContext"),
        volumeMounts=list_of(ref("VolumeMount"), at_most(128)),
    ),
}
_USE_PATCHES = "Since Trainer 2.2, write it under `runtimePatches[].trainingRuntimeSpec.template"
_RETIRED_IN_JOB = {
    "TrainJobSpec": {
        **dict.fromkeys(("podSpecOverrides", "podTemplateOverrides"), f"{_USE_PATCHES}.spec`."),
        **dict.fromkeys(("labels", "annotations"), f"{_USE_PATCHES}.metadata`."),
        "datasetConfig": "Write it as `initializer.dataset`.",
        "modelConfig": "Write its `input` as `initializer.model`.",
    }
}

TRAIN_JOB = Crd(_TRAIN_JOB, jobset.ABSENT, _RETIRED_IN_JOB)

_RUNTIME = {
    "RuntimeSpec": fields(
        mlPolicy=ref("MLPolicy"),
        podGroupPolicy=ref("PodGroupPolicy"),
        template=ref("JobSetTemplate", REQUIRED),
    ),
    "JobSetTemplate": fields(metadata=ref("TemplateMeta"), spec=ref("JobSetSpec", REQUIRED)),
    "MLPolicy": fields(
        numNodes=int32(POSITIVE),
        torch=ref("TorchPolicy"),
        mpi=ref("MPIPolicy"),
        flux=ref("FluxPolicy"),
        jax=ref("EmptyPolicy"),
        xgboost=ref("EmptyPolicy"),
    ),
    "EmptyPolicy": fields(),
    "FluxPolicy": fields(numProcPerNode=int32(POSITIVE)),
    "MPIPolicy": fields(
        mpiImplementation=text(one_of("OpenMPI")),
        numProcPerNode=int32(POSITIVE),
        runLauncherAsNode=boolean(),
        sshAuthMountPath=text({"maxLength": 4096}),
    ),
    "TorchPolicy": fields(envInjection=ref("EnvInjection")),
    "EnvInjection": fields(targets=list_of(ref("InjectionTarget"), at_most(16))),
    "InjectionTarget": fields(
        jobName=text(REQUIRED), containerNames=list_of(text(), REQUIRED, at_most(8))
    ),
    "PodGroupPolicy": fields(coscheduling=ref("Coscheduling"), volcano=ref("Volcano")),
    "Coscheduling": fields(scheduleTimeoutSeconds=int32()),
    "Volcano": fields(networkTopology=ref("NetworkTopology")),
    "NetworkTopology": fields(highestTierAllowed=int64(), mode=text(one_of("hard", "soft"))),
    **jobset.DEFINITIONS,
}
_RETIRED_IN_RUNTIME = jobset.RETIRED | {
    "TorchPolicy": {
        "numProcPerNode": "Since Trainer 2.2, only a TrainJob sets it: `trainer.numProcPerNode`.",
        "elasticPolicy": "Remove it: since Trainer 2.2 there is no elastic policy.",
    }
}
_RUNTIME_CONSTRAINTS = jobset.CONSTRAINTS | {
    # A TrainJob may bring the image.
    "Container": {"image": form("image")},
    # No webhook fills in the name, as one does for a JobSet.
    "FailureRule": {"name": REQUIRED},
}

RUNTIMES = {
    kind: Crd(
        {kind: resource("RuntimeSpec"), **_RUNTIME},
        jobset.ABSENT,
        _RETIRED_IN_RUNTIME,
        _RUNTIME_CONSTRAINTS,
    )
    for kind in RUNTIME_KINDS
}
