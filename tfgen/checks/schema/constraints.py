"""What the API server demands of single fields of its own types, beyond their types.

Kubernetes' published schemas leave this out. Each entry is JSON Schema that is added to a field.
"""

from tfgen.checks.schema.notation import (
    ANNOTATIONS,
    DEFAULTED,
    LABELS,
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    between,
    each,
    form,
    keys,
    one_of,
)
from tfgen.documents import Object


def _required(*fields: str) -> dict[str, Object]:
    return dict.fromkeys(fields, REQUIRED)


_ID = between(0, 2**31 - 1)
_FILE_MODE = between(0, 0o777)
_PORT = between(1, 65535)
_PORT_OR_NAME = REQUIRED | _PORT | form("port-name")
_PROTOCOL = one_of("TCP", "UDP", "SCTP")
_PULL_POLICY = one_of("Always", "IfNotPresent", "Never")
_LABEL = form("dns-label")
_SUBDOMAIN = form("dns-subdomain")
_LABEL_KEY = form("label-key")
_METADATA = {"labels": LABELS, "annotations": ANNOTATIONS}
_WEIGHT = {"weight": REQUIRED | between(1, 100)}
_KEY_SELECTOR = {"name": REQUIRED | _SUBDOMAIN, "key": REQUIRED | form("data-key")}
_FILE = {"path": REQUIRED | form("file-name"), "mode": _FILE_MODE}
_ACCESS_MODES = REQUIRED | each(
    one_of("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
)
_PROFILE_TYPE = REQUIRED | one_of("RuntimeDefault", "Localhost", "Unconfined")
_INCLUSION_POLICY = one_of("Honor", "Ignore")

_PODS = {
    "PodTemplateSpec": _required("spec"),
    "PodSpec": {
        "containers": REQUIRED,
        "activeDeadlineSeconds": between(1, 2**31 - 1),
        "dnsPolicy": one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        "hostname": _LABEL,
        "subdomain": _LABEL,
        "nodeName": _SUBDOMAIN,
        "nodeSelector": LABELS,
        "preemptionPolicy": one_of("PreemptLowerPriority", "Never"),
        "priorityClassName": _SUBDOMAIN,
        "runtimeClassName": _SUBDOMAIN,
        "serviceAccount": _SUBDOMAIN,
        "serviceAccountName": _SUBDOMAIN,
    },
    "PodOS": {"name": REQUIRED | one_of("linux", "windows")},
    "PodDNSConfig": {
        "nameservers": {"maxItems": 3} | each(form("ip-address")),
        "searches": {"maxItems": 32} | each(form("search-domain")),
    },
    "PodDNSConfigOption": _required("name"),
    "HostAlias": {"ip": REQUIRED | form("ip-address"), "hostnames": each(_SUBDOMAIN)},
    "PodReadinessGate": {"conditionType": REQUIRED | _LABEL_KEY},
    "PodSchedulingGate": {"name": REQUIRED | _LABEL_KEY},
    "PodResourceClaim": {
        "name": REQUIRED | _LABEL,
        "resourceClaimName": _SUBDOMAIN,
        "resourceClaimTemplateName": _SUBDOMAIN,
    },
    "PodSecurityContext": {
        "runAsUser": _ID,
        "runAsGroup": _ID,
        "fsGroup": _ID,
        "supplementalGroups": each(_ID),
        "fsGroupChangePolicy": one_of("OnRootMismatch", "Always"),
        "supplementalGroupsPolicy": one_of("Merge", "Strict"),
        "seLinuxChangePolicy": one_of("Recursive", "MountOption"),
    },
    "Sysctl": {"name": REQUIRED | form("sysctl-name")},
    "SeccompProfile": {"type": _PROFILE_TYPE, "localhostProfile": form("relative-path")},
    "AppArmorProfile": {"type": _PROFILE_TYPE},
}

_CONTAINERS = {
    "Container": {
        "name": REQUIRED | _LABEL,
        "image": REQUIRED | form("image"),
        "imagePullPolicy": _PULL_POLICY,
        "terminationMessagePolicy": one_of("File", "FallbackToLogsOnError"),
    },
    "ContainerPort": {
        "name": form("port-name"),
        "containerPort": REQUIRED | _PORT,
        "hostPort": between(0, 65535),
        "protocol": _PROTOCOL,
    },
    "ContainerResizePolicy": {
        "resourceName": REQUIRED | one_of("cpu", "memory"),
        "restartPolicy": REQUIRED | one_of("NotRequired", "RestartContainer"),
    },
    "SecurityContext": {
        "runAsUser": _ID,
        "runAsGroup": _ID,
        "procMount": one_of("Default", "Unmasked"),
    },
    "EnvVar": {"name": REQUIRED | form("variable-name")},
    "EnvFromSource": {"prefix": form("variable-name")},
    "ConfigMapEnvSource": {"name": REQUIRED | form("source-name")},
    "SecretEnvSource": {"name": REQUIRED | form("source-name")},
    "ConfigMapKeySelector": _KEY_SELECTOR,
    "SecretKeySelector": _KEY_SELECTOR,
    "ObjectFieldSelector": {"apiVersion": one_of("v1"), "fieldPath": REQUIRED},
    "ResourceFieldSelector": _required("resource"),
    "ResourceClaim": {"name": REQUIRED, "request": _LABEL},
    "Probe": {
        "initialDelaySeconds": NOT_NEGATIVE,
        "timeoutSeconds": NOT_NEGATIVE,
        "periodSeconds": NOT_NEGATIVE,
        "successThreshold": NOT_NEGATIVE,
        "failureThreshold": NOT_NEGATIVE,
        "terminationGracePeriodSeconds": POSITIVE,
    },
    "ExecAction": _required("command"),
    "HTTPGetAction": {"port": _PORT_OR_NAME, "scheme": one_of("HTTP", "HTTPS")},
    "HTTPHeader": {"name": REQUIRED | form("header-name")},
    "TCPSocketAction": {"port": _PORT_OR_NAME},
    "GRPCAction": {"port": REQUIRED | _PORT},
    "SleepAction": {"seconds": NOT_NEGATIVE},
}

_VOLUMES = {
    "Volume": {"name": REQUIRED | _LABEL},
    "VolumeMount": {
        "name": REQUIRED,
        "mountPath": REQUIRED,
        "subPath": form("relative-path"),
        "subPathExpr": form("relative-path"),
        "mountPropagation": one_of("None", "HostToContainer", "Bidirectional"),
        "recursiveReadOnly": one_of("Disabled", "IfPossible", "Enabled"),
    },
    "VolumeDevice": {"name": REQUIRED, "devicePath": REQUIRED | form("host-path")},
    "HostPathVolumeSource": {
        "path": REQUIRED | form("host-path"),
        "type": one_of(
            *("DirectoryOrCreate", "Directory", "FileOrCreate", "File"),
            *("Socket", "CharDevice", "BlockDevice"),
        ),
    },
    "NFSVolumeSource": {"server": REQUIRED, "path": REQUIRED | form("absolute-path")},
    "PersistentVolumeClaimVolumeSource": _required("claimName"),
    "SecretVolumeSource": {"secretName": REQUIRED, "defaultMode": _FILE_MODE},
    "ConfigMapVolumeSource": {"name": REQUIRED, "defaultMode": _FILE_MODE},
    "KeyToPath": _FILE | _required("key"),
    "DownwardAPIVolumeSource": {"defaultMode": _FILE_MODE},
    "DownwardAPIVolumeFile": _FILE,
    "ProjectedVolumeSource": {"defaultMode": _FILE_MODE},
    "SecretProjection": _required("name"),
    "ConfigMapProjection": _required("name"),
    "ServiceAccountTokenProjection": {
        "path": REQUIRED | form("file-name"),
        "expirationSeconds": between(600, 2**32),
    },
    "CSIVolumeSource": {"driver": REQUIRED | form("driver-name")},
    "EphemeralVolumeSource": _required("volumeClaimTemplate"),
    "ImageVolumeSource": {"pullPolicy": _PULL_POLICY},
    "GitRepoVolumeSource": {"repository": REQUIRED, "directory": form("relative-path")},
    "GCEPersistentDiskVolumeSource": {"pdName": REQUIRED, "partition": between(0, 255)},
    "AWSElasticBlockStoreVolumeSource": {"volumeID": REQUIRED, "partition": between(0, 255)},
    "AzureFileVolumeSource": _required("secretName", "shareName"),
    "AzureDiskVolumeSource": _required("diskName", "diskURI")
    | {
        "cachingMode": one_of("None", "ReadOnly", "ReadWrite"),
        "kind": one_of("Shared", "Dedicated", "Managed"),
    },
    "CephFSVolumeSource": _required("monitors"),
    "CinderVolumeSource": _required("volumeID"),
    "FlexVolumeSource": _required("driver"),
    "GlusterfsVolumeSource": _required("endpoints", "path"),
    "ISCSIVolumeSource": _required("targetPortal", "iqn") | {"lun": between(0, 255)},
    "RBDVolumeSource": _required("monitors", "image"),
    "PersistentVolumeClaimSpec": {
        "accessModes": _ACCESS_MODES,
        "resources": REQUIRED,
        "storageClassName": _SUBDOMAIN,
        "volumeMode": one_of("Filesystem", "Block"),
    },
    "PersistentVolumeSpec": {
        "accessModes": _ACCESS_MODES,
        "capacity": REQUIRED,
        "storageClassName": _SUBDOMAIN,
        "persistentVolumeReclaimPolicy": one_of("Retain", "Delete", "Recycle"),
    },
    "TypedLocalObjectReference": _required("kind", "name"),
    "TypedObjectReference": _required("kind", "name"),
}

_SCHEDULING = {
    "Toleration": {
        "key": _LABEL_KEY,
        "operator": one_of("Equal", "Exists"),
        "value": form("label-value"),
        "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
    },
    "NodeSelector": _required("nodeSelectorTerms"),
    "NodeSelectorRequirement": {
        "key": REQUIRED | _LABEL_KEY,
        "operator": REQUIRED | one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
    },
    "PreferredSchedulingTerm": _WEIGHT,
    "WeightedPodAffinityTerm": _WEIGHT,
    "PodAffinityTerm": {
        "topologyKey": REQUIRED | _LABEL_KEY,
        "namespaces": each(_LABEL),
        "matchLabelKeys": each(_LABEL_KEY),
        "mismatchLabelKeys": each(_LABEL_KEY),
    },
    "LabelSelector": {"matchLabels": LABELS},
    "LabelSelectorRequirement": {
        "key": REQUIRED | _LABEL_KEY,
        "operator": REQUIRED | one_of("In", "NotIn", "Exists", "DoesNotExist"),
        "values": each(form("label-value")),
    },
    "TopologySpreadConstraint": {
        "maxSkew": REQUIRED | POSITIVE,
        "minDomains": POSITIVE,
        "topologyKey": REQUIRED,
        "whenUnsatisfiable": REQUIRED | one_of("DoNotSchedule", "ScheduleAnyway"),
        "nodeAffinityPolicy": _INCLUSION_POLICY,
        "nodeTaintsPolicy": _INCLUSION_POLICY,
        "matchLabelKeys": each(_LABEL_KEY),
    },
}

_OTHER_KINDS = {
    "ObjectMeta": _METADATA | {"namespace": _LABEL, "finalizers": each(_LABEL_KEY)},
    "OwnerReference": _required("kind", "name", "uid")
    | {"apiVersion": REQUIRED | form("api-version")},
    "ConfigMap": {"data": keys("data-key"), "binaryData": keys("data-key")},
    "Secret": {"data": keys("data-key"), "stringData": keys("data-key")},
    "PersistentVolumeClaim": _required("spec"),
    "ServiceSpec": {
        "selector": LABELS,
        "type": one_of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
    },
    "ServicePort": {"name": _LABEL, "port": REQUIRED | _PORT, "protocol": _PROTOCOL},
    "apps.v1.DeploymentSpec": {"replicas": NOT_NEGATIVE},
    "batch.v1.JobSpec": {
        "activeDeadlineSeconds": NOT_NEGATIVE,
        "backoffLimit": NOT_NEGATIVE,
        "backoffLimitPerIndex": NOT_NEGATIVE,
        "completionMode": one_of("Indexed", "NonIndexed"),
        "completions": NOT_NEGATIVE,
        "managedBy": form("manager") | {"maxLength": 63},
        "maxFailedIndexes": between(0, 10**5),
        "parallelism": NOT_NEGATIVE,
        "podReplacementPolicy": one_of("Failed", "TerminatingOrFailed"),
        "ttlSecondsAfterFinished": NOT_NEGATIVE,
    },
    "batch.v1.PodFailurePolicyRule": {
        "action": REQUIRED | one_of("FailJob", "FailIndex", "Ignore", "Count")
    },
    "batch.v1.PodFailurePolicyOnExitCodesRequirement": {
        "operator": REQUIRED | one_of("In", "NotIn"),
        "values": REQUIRED,
    },
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": {
        "type": REQUIRED | _LABEL_KEY,
        "status": DEFAULTED | one_of("True", "False", "Unknown"),
    },
    "batch.v1.SuccessPolicy": _required("rules"),
    "batch.v1.SuccessPolicyRule": {"succeededCount": NOT_NEGATIVE},
}

CONSTRAINTS: dict[str, dict[str, Object]] = (
    _PODS | _CONTAINERS | _VOLUMES | _SCHEDULING | _OTHER_KINDS
)

# Optional text that may not be empty. Elsewhere, empty text is the same as none.
NEVER_EMPTY = {
    "completionMode",
    "managedBy",
    "podReplacementPolicy",
    "fsGroupChangePolicy",
    "mountPropagation",
    "nodeAffinityPolicy",
    "nodeTaintsPolicy",
    "preemptionPolicy",
    "procMount",
    "recursiveReadOnly",
    "resourceClaimName",
    "resourceClaimTemplateName",
    "runtimeClassName",
    "seLinuxChangePolicy",
    "supplementalGroupsPolicy",
    "volumeMode",
}
