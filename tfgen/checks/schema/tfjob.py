"""The TFJob of training-operator v1.9, in the form of Kubernetes' own definitions."""

from tfgen.documents import Object

API_VERSION = "kubeflow.org/v1"
# Every group that has served the TFJob.
GROUPS = ("kubeflow.org", "tensorflow.org", "mlkube.io")

_TEXT = {"type": "string"}
_BOOLEAN = {"type": "boolean"}
_INT32 = {"type": "integer", "format": "int32"}
_INT64 = {"type": "integer", "format": "int64"}


def _fields(**properties: Object) -> Object:
    return {"type": "object", "properties": properties}


def _map_of(values: Object) -> Object:
    return {"type": "object", "additionalProperties": values}


def _a(definition: str) -> Object:
    return {"$ref": definition}


DEFINITIONS = {
    "TFJob": _fields(
        apiVersion=_TEXT, kind=_TEXT, metadata=_a("ObjectMeta"), spec=_a("TFJobSpec"), status={}
    ),
    "TFJobSpec": _fields(
        runPolicy=_a("RunPolicy"),
        successPolicy=_TEXT,
        enableDynamicWorker=_BOOLEAN,
        tfReplicaSpecs=_map_of(_a("ReplicaSpec")),
    ),
    "RunPolicy": _fields(
        activeDeadlineSeconds=_INT64,
        backoffLimit=_INT32,
        cleanPodPolicy=_TEXT,
        managedBy=_TEXT,
        schedulingPolicy=_a("SchedulingPolicy"),
        suspend=_BOOLEAN,
        ttlSecondsAfterFinished=_INT32,
    ),
    "SchedulingPolicy": _fields(
        minAvailable=_INT32,
        minResources=_map_of(_a("Quantity")),
        priorityClass=_TEXT,
        queue=_TEXT,
        scheduleTimeoutSeconds=_INT32,
    ),
    "ReplicaSpec": _fields(replicas=_INT32, restartPolicy=_TEXT, template=_a("PodTemplateSpec")),
    "TemplateMeta": _fields(
        name=_TEXT,
        namespace=_TEXT,
        labels=_map_of(_TEXT),
        annotations=_map_of(_TEXT),
        finalizers={"type": "array", "items": _TEXT},
    ),
}

# Where the CRD's copy of a Kubernetes type is narrower than the original.
NARROWED = {
    "PodTemplateSpec": {"metadata": _a("TemplateMeta")},
    "PersistentVolumeClaimTemplate": {"metadata": _a("TemplateMeta")},
}

# Pod fields of other Kubernetes releases, which the CRD does not have.
NOT_IN_CRD = {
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

# Fields of earlier TFJob APIs that v1 has under no name.
RETIRED = {
    "TFJobSpec": (
        "replicaSpecs",
        "replica_specs",
        "tensorboard",
        "tfImage",
        "terminationPolicy",
        "RuntimeId",
        "cleanupPodPolicy",
        "ttlSecondsAfterFinishing",
    ),
    "ReplicaSpec": ("tfReplicaType", "tf_replica_type", "tfPort", "tf_port"),
}
