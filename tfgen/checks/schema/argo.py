"""The fields of Argo's workflows and templates: each that a release from 3.4 to 4.1 has."""

from tfgen.checks.schema import kubernetes
from tfgen.checks.schema.notation import (
    Crd,
    boolean,
    fields,
    int64,
    list_of,
    map_of,
    ref,
    resource,
    text,
)
from tfgen.documents import Object

API_VERSION = "argoproj.io/v1alpha1"

_ANY: Object = {}
_TEXTS, _TEXT_MAP = list_of(text()), map_of(text())
_SECRET = ref("SecretKeySelector")
_HOOKS = map_of(ref("LifecycleHook"))
# Also text, so that it can hold a placeholder.
_COUNT = ref("IntOrString")


def _object(texts: str = "", booleans: str = "", numbers: str = "", /, **others: Object) -> Object:
    """The first three each hold the names of the fields of that type."""
    return fields(
        **dict.fromkeys(texts.split(), text()),
        **dict.fromkeys(booleans.split(), boolean()),
        **dict.fromkeys(numbers.split(), int64()),
        **others,
    )


def _many(definition: str) -> Object:
    return list_of(ref(definition))


# What a workflow sets for all its pods, and a template for its own.
_POD_SETTINGS = {
    **dict.fromkeys(("podSpecPatch", "schedulerName", "serviceAccountName"), text()),
    "affinity": ref("Affinity"),
    "automountServiceAccountToken": boolean(),
    "executor": ref("ExecutorConfig"),
    "hostAliases": _many("HostAlias"),
    "metrics": ref("Metrics"),
    "nodeSelector": _TEXT_MAP,
    "podResources": ref("ResourceRequirements"),
    "resourceClaims": _many("PodResourceClaim"),
    "retryStrategy": ref("RetryStrategy"),
    "securityContext": ref("PodSecurityContext"),
    "synchronization": ref("Synchronization"),
    "tolerations": _many("Toleration"),
    "volumes": _many("Volume"),
}
_CALL = {
    **dict.fromkeys(("name", "template", "when", "withParam", "onExit"), text()),
    "arguments": ref("Arguments"),
    "continueOn": ref("ContinueOn"),
    "hooks": _HOOKS,
    "inline": ref("Template"),
    "templateRef": ref("TemplateRef"),
    "withItems": list_of(_ANY),
    "withSequence": ref("Sequence"),
}
_STORES = {
    "s3": ref("S3Artifact"),
    "gcs": ref("GCSArtifact"),
    "git": ref("GitArtifact"),
    **dict.fromkeys(("artifactory", "azure", "hdfs", "http", "oss", "plugin", "raw"), _ANY),
}
_VALUES = {"parameters": _many("Parameter"), "artifacts": _many("Artifact")}

_DEFINITIONS = {
    "CronWorkflowSpec": _object(
        "concurrencyPolicy schedule timezone when",
        "suspend",
        "failedJobsHistoryLimit successfulJobsHistoryLimit startingDeadlineSeconds",
        schedules=_TEXTS,
        stopStrategy=ref("Expression"),
        workflowMetadata=ref("ObjectMeta"),
        workflowSpec=ref("WorkflowSpec"),
    ),
    "WorkflowSpec": _object(
        "entrypoint onExit dnsPolicy podPriorityClassName shutdown",
        "archiveLogs hostNetwork suspend",
        "activeDeadlineSeconds parallelism podPriority priority",
        arguments=ref("Arguments"),
        templates=_many("Template"),
        artifactGC=ref("WorkflowArtifactGC"),
        artifactRepositoryRef=ref("ArtifactRepositoryRef"),
        dnsConfig=ref("PodDNSConfig"),
        executorPlugins=list_of(_ANY),
        hooks=_HOOKS,
        imagePullSecrets=_many("LocalObjectReference"),
        podDisruptionBudget=ref("policy.v1.PodDisruptionBudgetSpec"),
        podGC=ref("PodGC"),
        podMetadata=ref("Metadata"),
        templateDefaults=ref("Template"),
        ttlStrategy=ref("TTLStrategy"),
        volumeClaimGC=ref("VolumeClaimGC"),
        volumeClaimTemplates=_many("PersistentVolumeClaim"),
        workflowMetadata=ref("WorkflowMetadata"),
        workflowTemplateRef=ref("WorkflowTemplateRef"),
        **_POD_SETTINGS,
    ),
    # The order decides which of several homes is suggested for a misplaced field.
    "Template": _object(
        "name priorityClassName timeout pendingTimeout",
        "daemon failFast",
        "parallelism priority",
        resource=ref("ResourceTemplate"),
        container=ref("Container"),
        script=ref("ScriptTemplate"),
        steps=list_of(_many("Step")),
        dag=ref("DAGTemplate"),
        inputs=ref("Arguments"),
        outputs=ref("Outputs"),
        metadata=ref("Metadata"),
        activeDeadlineSeconds=_COUNT,
        annotations=_TEXT_MAP,
        archiveLocation=ref("ArtifactLocation"),
        containerSet=ref("ContainerSetTemplate"),
        data=_ANY,
        http=ref("HTTPTemplate"),
        initContainers=_many("UserContainer"),
        memoize=ref("Memoize"),
        plugin=_ANY,
        sidecars=_many("UserContainer"),
        suspend=ref("SuspendTemplate"),
        **_POD_SETTINGS,
    ),
    "ResourceTemplate": _object(
        "action mergeStrategy manifest successCondition failureCondition",
        "setOwnerReference",
        flags=_TEXTS,
        manifestFrom=ref("ManifestFrom"),
    ),
    "ManifestFrom": fields(artifact=ref("Artifact")),
    "Step": fields(**_CALL),
    "DAGTask": _object("depends", dependencies=_TEXTS, **_CALL),
    "DAGTemplate": _object("target", "failFast", tasks=_many("DAGTask")),
    "ContainerSetTemplate": fields(
        containers=_many("ContainerNode"), retryStrategy=_ANY, volumeMounts=_many("VolumeMount")
    ),
    "HTTPTemplate": _object(
        "body method successCondition url",
        "insecureSkipVerify",
        "timeoutSeconds",
        bodyFrom=_ANY,
        headers=list_of(_ANY),
    ),
    "SuspendTemplate": fields(duration=_COUNT),
    "Arguments": fields(**_VALUES),
    "Outputs": _object("exitCode result", **_VALUES),
    # Argo turns a number or a boolean into text here.
    "Parameter": _object(
        "name globalName",
        **dict.fromkeys(("value", "default", "description"), _ANY),
        enum=list_of(_ANY),
        valueFrom=ref("ValueFrom"),
    ),
    "ValueFrom": _object(
        "event expression jqFilter jsonPath parameter path",
        configMapKeyRef=ref("ConfigMapKeySelector"),
        default=_ANY,
        supplied=_ANY,
    ),
    "Artifact": _object(
        "name path from fromExpression globalName subPath",
        "archiveLogs deleted optional recurseMode",
        "mode",
        archive=ref("ArchiveStrategy"),
        artifactGC=ref("ArtifactGC"),
        **_STORES,
    ),
    "ArtifactLocation": _object("", "archiveLogs", **_STORES),
    "S3Artifact": _object(
        "addressingStyle bucket endpoint key region roleARN",
        "insecure useSDKCreds",
        **dict.fromkeys(("accessKeySecret", "secretKeySecret"), _SECRET),
        **dict.fromkeys(("caSecret", "sessionTokenSecret"), _SECRET),
        **dict.fromkeys(("createBucketIfNotPresent", "encryptionOptions"), _ANY),
    ),
    "GCSArtifact": _object("bucket key", serviceAccountKeySecret=_SECRET),
    "GitArtifact": _object(
        "branch repo revision",
        "disableSubmodules insecureIgnoreHostKey insecureSkipTLS singleBranch",
        "depth",
        fetch=_TEXTS,
        **dict.fromkeys(("usernameSecret", "passwordSecret", "sshPrivateKeySecret"), _SECRET),
    ),
    "ArchiveStrategy": fields(none=_ANY, tar=_ANY, zip=_ANY),
    "ArtifactGC": _object("serviceAccountName strategy", podMetadata=ref("Metadata")),
    "WorkflowArtifactGC": _object(
        "podSpecPatch serviceAccountName strategy",
        "forceFinalizerRemoval",
        podMetadata=ref("Metadata"),
    ),
    "ArtifactRepositoryRef": _object("configMap key"),
    "ContinueOn": _object("", "error failed"),
    "ExecutorConfig": _object("serviceAccountName"),
    "Expression": _object("expression"),
    "LifecycleHook": _object(
        "expression template", arguments=ref("Arguments"), templateRef=ref("TemplateRef")
    ),
    "Memoize": _object("key maxAge", cache=_ANY),
    "Metadata": fields(annotations=_TEXT_MAP, labels=_TEXT_MAP),
    "Metrics": fields(prometheus=list_of(_ANY)),
    "PodGC": _object("strategy deleteDelayDuration", labelSelector=ref("LabelSelector")),
    "RetryStrategy": _object(
        "expression retryPolicy", limit=_COUNT, backoff=ref("Backoff"), affinity=_ANY
    ),
    "Backoff": _object("cap duration maxDuration", factor=_COUNT),
    "Sequence": _object("format", count=_COUNT, start=_COUNT, end=_COUNT),
    "Synchronization": fields(
        mutex=ref("Mutex"),
        mutexes=_many("Mutex"),
        semaphore=ref("Semaphore"),
        semaphores=_many("Semaphore"),
    ),
    "Mutex": _object("name namespace", "database"),
    "Semaphore": _object("namespace", configMapKeyRef=ref("ConfigMapKeySelector"), database=_ANY),
    "TemplateRef": _object("name template", "clusterScope"),
    "TTLStrategy": _object(
        "", "", "secondsAfterCompletion secondsAfterFailure secondsAfterSuccess"
    ),
    "VolumeClaimGC": _object("strategy"),
    "WorkflowMetadata": fields(
        annotations=_TEXT_MAP, labels=_TEXT_MAP, labelsFrom=map_of(ref("Expression"))
    ),
    "WorkflowTemplateRef": _object("name", "clusterScope"),
}

_RETIRED = {
    "WorkflowSpec": {"ttlSecondsAfterFinished": "Use `ttlStrategy.secondsAfterCompletion`."},
}


def argo_crd(kind: str, release: str) -> Crd:
    container = kubernetes.definitions(release)["Container"]["properties"]
    containers = {
        "ScriptTemplate": fields(source=text(), **container),
        "UserContainer": fields(mirrorVolumeMounts=boolean(), **container),
        "ContainerNode": fields(dependencies=_TEXTS, **container),
    }
    root = resource("CronWorkflowSpec" if kind == "CronWorkflow" else "WorkflowSpec")
    return Crd({kind: root, **_DEFINITIONS, **containers}, {}, _RETIRED, is_only_decoded=True)
