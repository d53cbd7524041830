"""The JobSet of release v0.12."""

from tfgen.checks.schema import training_operator
from tfgen.checks.schema.notation import (
    NOT_NEGATIVE,
    REQUIRED,
    Crd,
    at_most,
    boolean,
    fields,
    form,
    int32,
    list_of,
    one_of,
    ref,
    resource,
    text,
)

RESTART_JOB_ACTIONS = ("RestartJob", "RestartJobAndIgnoreMaxRestarts")
_ACTIONS = ("FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts")
_FAILURE_REASONS = (
    *("BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes"),
    *("MaxFailedIndexesExceeded", "PodFailurePolicy"),
)

DEFINITIONS = {
    "JobSetSpec": fields(
        replicatedJobs=list_of(ref("ReplicatedJob"), REQUIRED),
        network=ref("Network"),
        coordinator=ref("Coordinator"),
        successPolicy=ref("SuccessPolicy"),
        failurePolicy=ref("FailurePolicy"),
        startupPolicy=ref("StartupPolicy"),
        volumeClaimPolicies=list_of(ref("VolumeClaimPolicy"), at_most(50)),
        managedBy=text(form("manager"), {"maxLength": 63}),
        suspend=boolean(),
        ttlSecondsAfterFinished=int32(NOT_NEGATIVE),
    ),
    "ReplicatedJob": fields(
        name=text(REQUIRED, form("name-part")),
        groupName=text(form("service-name")),
        replicas=int32(NOT_NEGATIVE),
        dependsOn=list_of(ref("Dependency"), at_most(5)),
        template=ref("batch.v1.JobTemplateSpec", REQUIRED),
    ),
    "Dependency": fields(name=text(REQUIRED), status=text(REQUIRED, one_of("Ready", "Complete"))),
    "Network": fields(
        enableDNSHostnames=boolean(),
        publishNotReadyAddresses=boolean(),
        subdomain=text(form("service-name")),
    ),
    "Coordinator": fields(
        replicatedJob=text(REQUIRED), jobIndex=int32(NOT_NEGATIVE), podIndex=int32(NOT_NEGATIVE)
    ),
    "SuccessPolicy": fields(
        operator=text(REQUIRED, one_of("All", "Any")), targetReplicatedJobs=list_of(text())
    ),
    "FailurePolicy": fields(
        maxRestarts=int32(),
        restartStrategy=text(one_of("Recreate", "BlockingRecreate", "InPlaceRestart")),
        rules=list_of(ref("FailureRule")),
    ),
    "FailureRule": fields(
        name=text(form("rule-name")),
        action=text(REQUIRED, one_of(*_ACTIONS, *RESTART_JOB_ACTIONS)),
        onJobFailureReasons=list_of(text(one_of(*_FAILURE_REASONS))),
        onJobFailureMessagePatterns=list_of(text()),
        targetReplicatedJobs=list_of(text()),
    ),
    "StartupPolicy": fields(startupPolicyOrder=text(REQUIRED, one_of("AnyOrder", "InOrder"))),
    "VolumeClaimPolicy": fields(
        templates=list_of(ref("PersistentVolumeClaim"), REQUIRED, at_most(50)),
        retentionPolicy=ref("RetentionPolicy"),
    ),
    "RetentionPolicy": fields(whenDeleted=text(one_of("Delete", "Retain"))),
}
ABSENT = training_operator.ABSENT | {
    "batch.v1.JobSpec": ("scheduling",),
    "PersistentVolumeClaimStatus": ("healthStatus",),
}
RETIRED = {"ReplicatedJob": {"network": "Move it up, beside `replicatedJobs`."}}
CONSTRAINTS = {"batch.v1.JobTemplateSpec": {"spec": REQUIRED}}

JOBSET = Crd({"JobSet": resource("JobSetSpec"), **DEFINITIONS}, ABSENT, RETIRED, CONSTRAINTS)
