"""What the kinds of training-operator v1.9 have in common."""

from collections.abc import Mapping

from tfgen.checks.schema.notation import (
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    Crd,
    boolean,
    fields,
    int32,
    int64,
    map_of,
    one_of,
    ref,
    resource,
    text,
)
from tfgen.documents import Object
from tfgen.workloads.kinds import replica_layout

MULTIKUEUE = "kueue.x-k8s.io/multikueue"

DEFINITIONS = {
    "RunPolicy": fields(
        activeDeadlineSeconds=int64(POSITIVE),
        backoffLimit=int32(NOT_NEGATIVE),
        cleanPodPolicy=text(one_of("None", "Running", "All")),
        managedBy=text(one_of("kubeflow.org/training-operator", MULTIKUEUE)),
        schedulingPolicy=ref("SchedulingPolicy"),
        suspend=boolean(),
        ttlSecondsAfterFinished=int32(NOT_NEGATIVE),
    ),
    "SchedulingPolicy": fields(
        minAvailable=int32(NOT_NEGATIVE),
        minResources=map_of(ref("Quantity")),
        priorityClass=text(),
        queue=text(),
        scheduleTimeoutSeconds=int32(NOT_NEGATIVE),
    ),
    "ReplicaSpec": fields(
        replicas=int32(NOT_NEGATIVE),
        restartPolicy=text(one_of("Never", "OnFailure", "ExitCode", "Always")),
        template=ref("PodTemplateSpec", REQUIRED),
    ),
}

# Pod fields of other Kubernetes releases, which the operator's CRDs do not have.
ABSENT = {
    "ClusterTrustBundleProjection": ("user",),
    "ConfigMapVolumeSource": ("defaultUser",),
    "DownwardAPIVolumeFile": ("user",),
    "DownwardAPIVolumeSource": ("defaultUser",),
    "EmptyDirVolumeSource": ("mode",),
    "GRPCAction": ("mode",),
    "HTTPGetAction": ("protocol",),
    "KeyToPath": ("user",),
    "PodCertificateProjection": ("user",),
    "PodResourceClaim": ("source",),
    "PodSpec": ("evictionResponders", "workloadRef"),
    "ProjectedVolumeSource": ("defaultUser",),
    "SecretVolumeSource": ("defaultUser",),
    "ServiceAccountTokenProjection": ("user",),
    "VolumeMount": ("bindMountOptions",),
}


def operator_crd(
    kind: str,
    own_fields: Mapping[str, Object],
    own_definitions: Mapping[str, Object] | None = None,
    retired: Mapping[str, Mapping[str, str]] | None = None,
) -> Crd:
    """The kind's `spec` has a run policy, a map of roles, and `own_fields`."""
    layout = replica_layout(kind)
    assert layout is not None
    roles = {layout.field: map_of(ref("ReplicaSpec"), REQUIRED)}
    spec = fields(runPolicy=ref("RunPolicy"), **own_fields, **roles)
    definitions = {kind: resource(f"{kind}Spec"), f"{kind}Spec": spec, **DEFINITIONS}
    return Crd(definitions | dict(own_definitions or {}), ABSENT, retired or {})
