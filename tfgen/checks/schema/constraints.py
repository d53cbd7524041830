"""What the API server and the operator demand of single fields, beyond their types.

Kubernetes' published schemas leave this out. Each entry is JSON Schema that is added to a field.
"""

from tfgen.documents import Object

# Not JSON Schema: marks a field that must be set, and not be empty.
REQUIRED: Object = {"isRequired": True}


def _one_of(*values: str) -> Object:
    return {"enum": list(values)}


def _form(name: str) -> Object:
    return {"format": name}


def _between(least: int, most: int) -> Object:
    return {"minimum": least, "maximum": most}


def _each(constraint: Object) -> Object:
    return {"items": constraint}


def _keys(name: str) -> Object:
    return {"propertyNames": _form(name)}


def _required(*fields: str) -> dict[str, Object]:
    return dict.fromkeys(fields, REQUIRED)


_NOT_NEGATIVE = {"minimum": 0}
_POSITIVE = {"minimum": 1}
_ID = _between(0, 2**31 - 1)
_FILE_MODE = _between(0, 0o777)
_PORT = _between(1, 65535)
_PORT_OR_NAME = REQUIRED | _PORT | _form("port-name")
_PROTOCOL = _one_of("TCP", "UDP", "SCTP")
_PULL_POLICY = _one_of("Always", "IfNotPresent", "Never")
_LABEL = _form("dns-label")
_SUBDOMAIN = _form("dns-subdomain")
_LABEL_KEY = _form("label-key")
_LABELS = _keys("label-key") | {"additionalProperties": _form("label-value")}
_METADATA = {"labels": _LABELS, "annotations": _keys("annotation-key")}
_WEIGHT = {"weight": REQUIRED | _between(1, 100)}
_KEY_SELECTOR = {"name": REQUIRED | _SUBDOMAIN, "key": REQUIRED | _form("data-key")}
_FILE = {"path": REQUIRED | _form("file-name"), "mode": _FILE_MODE}
_ACCESS_MODES = REQUIRED | _each(
    _one_of("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
)
_PROFILE_TYPE = REQUIRED | _one_of("RuntimeDefault", "Localhost", "Unconfined")
_INCLUSION_POLICY = _one_of("Honor", "Ignore")

_TFJOB = {
    "TFJob": _required("spec"),
    "TFJobSpec": {"tfReplicaSpecs": REQUIRED, "successPolicy": _one_of("AllWorkers")},
    "RunPolicy": {
        "activeDeadlineSeconds": _POSITIVE,
        "backoffLimit": _NOT_NEGATIVE,
        "cleanPodPolicy": _one_of("None", "Running", "All"),
        "managedBy": _one_of("kubeflow.org/training-operator", "kueue.x-k8s.io/multikueue"),
        "ttlSecondsAfterFinished": _NOT_NEGATIVE,
    },
    "SchedulingPolicy": {"minAvailable": _NOT_NEGATIVE, "scheduleTimeoutSeconds": _NOT_NEGATIVE},
    "ReplicaSpec": {
        "replicas": _NOT_NEGATIVE,
        "restartPolicy": _one_of("Never", "OnFailure", "ExitCode", "Always"),
        "template": REQUIRED,
    },
    "TemplateMeta": _METADATA | {"finalizers": _each(_LABEL_KEY)},
}

_PODS = {
    "PodTemplateSpec": _required("spec"),
    "PodSpec": {
        "containers": REQUIRED,
        "activeDeadlineSeconds": _between(1, 2**31 - 1),
        "dnsPolicy": _one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        "hostname": _LABEL,
        "subdomain": _LABEL,
        "nodeName": _SUBDOMAIN,
        "nodeSelector": _LABELS,
        "preemptionPolicy": _one_of("PreemptLowerPriority", "Never"),
        "priorityClassName": _SUBDOMAIN,
        "runtimeClassName": _SUBDOMAIN,
        "serviceAccount": _SUBDOMAIN,
        "serviceAccountName": _SUBDOMAIN,
    },
    "PodOS": {"name": REQUIRED | _one_of("linux", "windows")},
    "PodDNSConfig": {
        "nameservers": {"maxItems": 3} | _each(_form("ip-address")),
        "searches": {"maxItems": 32} | _each(_form("search-domain")),
    },
    "PodDNSConfigOption": _required("name"),
    "HostAlias": {"ip": REQUIRED | _form("ip-address"), "hostnames": _each(_SUBDOMAIN)},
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
        "supplementalGroups": _each(_ID),
        "fsGroupChangePolicy": _one_of("OnRootMismatch", "Always"),
        "supplementalGroupsPolicy": _one_of("Merge", "Strict"),
        "seLinuxChangePolicy": _one_of("Recursive", "MountOption"),
    },
    "Sysctl": {"name": REQUIRED | _form("sysctl-name")},
    "SeccompProfile": {"type": _PROFILE_TYPE, "localhostProfile": _form("relative-path")},
    "AppArmorProfile": {"type": _PROFILE_TYPE},
}

_CONTAINERS = {
    "Container": {
        "name": REQUIRED | _LABEL,
        "image": REQUIRED | _form("image"),
        "imagePullPolicy": _PULL_POLICY,
        "terminationMessagePolicy": _one_of("File", "FallbackToLogsOnError"),
    },
    "ContainerPort": {
        "name": _form("port-name"),
        "containerPort": REQUIRED | _PORT,
        "hostPort": _between(0, 65535),
        "protocol": _PROTOCOL,
    },
    "ContainerResizePolicy": {
        "resourceName": REQUIRED | _one_of("cpu", "memory"),
        "restartPolicy": REQUIRED | _one_of("NotRequired", "RestartContainer"),
    },
    "SecurityContext": {
        "runAsUser": _ID,
        "runAsGroup": _ID,
        "procMount": _one_of("Default", "Unmasked"),
    },
    "EnvVar": {"name": REQUIRED | _form("variable-name")},
    "EnvFromSource": {"prefix": _form("variable-name")},
    "ConfigMapEnvSource": {"name": REQUIRED | _form("source-name")},
    "SecretEnvSource": {"name": REQUIRED | _form("source-name")},
    "ConfigMapKeySelector": _KEY_SELECTOR,
    "SecretKeySelector": _KEY_SELECTOR,
    "ObjectFieldSelector": {"apiVersion": _one_of("v1"), "fieldPath": REQUIRED},
    "ResourceFieldSelector": _required("resource"),
    "ResourceClaim": {"name": REQUIRED, "request": _LABEL},
    "Probe": {
        "initialDelaySeconds": _NOT_NEGATIVE,
        "timeoutSeconds": _NOT_NEGATIVE,
        "periodSeconds": _NOT_NEGATIVE,
        "successThreshold": _NOT_NEGATIVE,
        "failureThreshold": _NOT_NEGATIVE,
        "terminationGracePeriodSeconds": _POSITIVE,
    },
    "ExecAction": _required("command"),
    "HTTPGetAction": {"port": _PORT_OR_NAME, "scheme": _one_of("HTTP", "HTTPS")},
    "HTTPHeader": {"name": REQUIRED | _form("header-name")},
    "TCPSocketAction": {"port": _PORT_OR_NAME},
    "GRPCAction": {"port": REQUIRED | _PORT},
    "SleepAction": {"seconds": _NOT_NEGATIVE},
}

_VOLUMES = {
    "Volume": {"name": REQUIRED | _LABEL},
    "VolumeMount": {
        "name": REQUIRED,
        "mountPath": REQUIRED,
        "subPath": _form("relative-path"),
        "subPathExpr": _form("relative-path"),
        "mountPropagation": _one_of("None", "HostToContainer", "Bidirectional"),
        "recursiveReadOnly": _one_of("Disabled", "IfPossible", "Enabled"),
    },
    "VolumeDevice": {"name": REQUIRED, "devicePath": REQUIRED | _form("host-path")},
    "HostPathVolumeSource": {
        "path": REQUIRED | _form("host-path"),
        "type": _one_of(
            *("DirectoryOrCreate", "Directory", "FileOrCreate", "File"),
            *("Socket", "CharDevice", "BlockDevice"),
        ),
    },
    "NFSVolumeSource": {"server": REQUIRED, "path": REQUIRED | _form("absolute-path")},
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
        "path": REQUIRED | _form("file-name"),
        "expirationSeconds": _between(600, 2**32),
    },
    "CSIVolumeSource": {"driver": REQUIRED | _form("driver-name")},
    "EphemeralVolumeSource": _required("volumeClaimTemplate"),
    "ImageVolumeSource": {"pullPolicy": _PULL_POLICY},
    "GitRepoVolumeSource": {"repository": REQUIRED, "directory": _form("relative-path")},
    "GCEPersistentDiskVolumeSource": {"pdName": REQUIRED, "partition": _between(0, 255)},
    "AWSElasticBlockStoreVolumeSource": {"volumeID": REQUIRED, "partition": _between(0, 255)},
    "AzureFileVolumeSource": _required("secretName", "shareName"),
    "AzureDiskVolumeSource": _required("diskName", "diskURI")
    | {
        "cachingMode": _one_of("None", "ReadOnly", "ReadWrite"),
        "kind": _one_of("Shared", "Dedicated", "Managed"),
    },
    "CephFSVolumeSource": _required("monitors"),
    "CinderVolumeSource": _required("volumeID"),
    "FlexVolumeSource": _required("driver"),
    "GlusterfsVolumeSource": _required("endpoints", "path"),
    "ISCSIVolumeSource": _required("targetPortal", "iqn") | {"lun": _between(0, 255)},
    "RBDVolumeSource": _required("monitors", "image"),
    "PersistentVolumeClaimSpec": {
        "accessModes": _ACCESS_MODES,
        "resources": REQUIRED,
        "storageClassName": _SUBDOMAIN,
        "volumeMode": _one_of("Filesystem", "Block"),
    },
    "PersistentVolumeSpec": {
        "accessModes": _ACCESS_MODES,
        "capacity": REQUIRED,
        "storageClassName": _SUBDOMAIN,
        "persistentVolumeReclaimPolicy": _one_of("Retain", "Delete", "Recycle"),
    },
    "TypedLocalObjectReference": _required("kind", "name"),
    "TypedObjectReference": _required("kind", "name"),
}

_SCHEDULING = {
    "Toleration": {
        "key": _LABEL_KEY,
        "operator": _one_of("Equal", "Exists"),
        "value": _form("label-value"),
        "effect": _one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
    },
    "NodeSelector": _required("nodeSelectorTerms"),
    "NodeSelectorRequirement": {
        "key": REQUIRED | _LABEL_KEY,
        "operator": REQUIRED | _one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
    },
    "PreferredSchedulingTerm": _WEIGHT,
    "WeightedPodAffinityTerm": _WEIGHT,
    "PodAffinityTerm": {
        "topologyKey": REQUIRED | _LABEL_KEY,
        "namespaces": _each(_LABEL),
        "matchLabelKeys": _each(_LABEL_KEY),
        "mismatchLabelKeys": _each(_LABEL_KEY),
    },
    "LabelSelector": {"matchLabels": _LABELS},
    "LabelSelectorRequirement": {
        "key": REQUIRED | _LABEL_KEY,
        "operator": REQUIRED | _one_of("In", "NotIn", "Exists", "DoesNotExist"),
        "values": _each(_form("label-value")),
    },
    "TopologySpreadConstraint": {
        "maxSkew": REQUIRED | _POSITIVE,
        "minDomains": _POSITIVE,
        "topologyKey": REQUIRED,
        "whenUnsatisfiable": REQUIRED | _one_of("DoNotSchedule", "ScheduleAnyway"),
        "nodeAffinityPolicy": _INCLUSION_POLICY,
        "nodeTaintsPolicy": _INCLUSION_POLICY,
        "matchLabelKeys": _each(_LABEL_KEY),
    },
}

_OTHER_KINDS = {
    "ObjectMeta": _METADATA | {"namespace": _LABEL, "finalizers": _each(_LABEL_KEY)},
    "OwnerReference": _required("kind", "name", "uid")
    | {"apiVersion": REQUIRED | _form("api-version")},
    "ConfigMap": {"data": _keys("data-key"), "binaryData": _keys("data-key")},
    "Secret": {"data": _keys("data-key"), "stringData": _keys("data-key")},
    "PersistentVolumeClaim": _required("spec"),
    "ServiceSpec": {
        "selector": _LABELS,
        "type": _one_of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
    },
    "ServicePort": {"name": _LABEL, "port": REQUIRED | _PORT, "protocol": _PROTOCOL},
    "apps.v1.DeploymentSpec": {"replicas": _NOT_NEGATIVE},
    "batch.v1.JobSpec": {
        "activeDeadlineSeconds": _NOT_NEGATIVE,
        "backoffLimit": _NOT_NEGATIVE,
        "completions": _NOT_NEGATIVE,
        "parallelism": _NOT_NEGATIVE,
        "ttlSecondsAfterFinished": _NOT_NEGATIVE,
    },
}

CONSTRAINTS: dict[str, dict[str, Object]] = (
    _TFJOB | _PODS | _CONTAINERS | _VOLUMES | _SCHEDULING | _OTHER_KINDS
)

# Optional text that may not be empty. Elsewhere, empty text is the same as none.
NEVER_EMPTY = {
    "managedBy",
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
