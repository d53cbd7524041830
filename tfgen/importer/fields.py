"""Job file fields that say just what a part of a pod template says.

Each reader takes the fragment that a role still lacks, and gives the field's value or None.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfgen.documents import Object, dig
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS

_CLAIM_MODES = {"ReadWriteMany": "shared", "ReadWriteOnce": "single-node"}
_SINGLE_NODE_LABEL = "tfgen.dev/single-node"
_GCS_OPTIONS = re.compile(r"implicit-dirs,file-mode=666,dir-mode=777(?:,only-dir=([^,]+))?")
_IDENTITIES = {
    "iam.gke.io/gcp-service-account": "gcpServiceAccount",
    "eks.amazonaws.com/role-arn": "awsRole",
    "azure.workload.identity/client-id": "azureClientId",
    "azure.workload.identity/tenant-id": "azureTenantId",
}
# For each kind of volume: the storage mode, and the job file's names for its fields.
_VOLUMES = {
    "persistentVolumeClaim": ("claim", {"claimName": "claimName"}),
    "nfs": ("nfs", {"server": "server", "path": "path"}),
    "hostPath": ("host-path", {"path": "path", "type": "type"}),
    "emptyDir": ("scratch", {"medium": "medium", "sizeLimit": "size"}),
    "configMap": ("config-map", {"name": "name"}),
    "secret": ("secret", {"secretName": "name"}),
}


@dataclass(frozen=True)
class Lack:
    """A role's missing fragment, and the claims and accounts that the job file could make."""

    fragment: Object
    job_name: str
    companions: list[Object]

    @property
    def pod(self) -> Object:
        return self.fragment.get("spec") or {}

    @property
    def trainer(self) -> Object:
        return trainer_of(self.fragment)

    def companion(self, kind: str, name: Any) -> Object | None:
        wanted = (kind, name)
        return next(
            (c for c in self.companions if (c["kind"], c["metadata"]["name"]) == wanted), None
        )


def trainer_of(template: Object) -> Object:
    containers = dig(template, "spec", "containers") or []
    return next((each for each in containers if each["name"] in FRAMEWORK_KINDS), {})


def flags_as_map(args: list[str]) -> Object | list[str]:
    """Only flags that are in the order in which a map is written out."""
    pairs = [re.fullmatch(r"--(\w[\w.-]*)=(.*)", each, re.DOTALL) for each in args]
    flags = {pair[1]: pair[2] for pair in pairs if pair}
    return flags if len(flags) == len(args) and list(flags) == sorted(flags) else args


def _env(lack: Lack) -> Object:
    """A variable that reads one left in `podTemplate` stays there too, to come after it."""
    lifted: Object = {}
    left: list[str] = []
    for variable in lack.trainer.get("env", []):
        value = _variable(variable)
        if value is None or any(f"$({name})" in value for name in left):
            left.append(variable["name"])
        else:
            lifted[variable["name"]] = value
    return lifted


def _variable(variable: Object) -> str | Object | None:
    for source, kind in (("secretKeyRef", "secret"), ("configMapKeyRef", "configMap")):
        if reference := dig(variable, "valueFrom", source):
            return {kind if key == "name" else key: item for key, item in reference.items()}
    return variable.get("value")


def _resources(lack: Lack) -> Object:
    resources = lack.trainer.get("resources", {})
    full = {part: resources[part] for part in ("requests", "limits") if part in resources}
    requests = full.get("requests", {})
    limit = {"memory": requests["memory"]} if "memory" in requests else None
    is_short = requests.keys() <= {"cpu", "memory"} and full.get("limits") == limit
    return requests if is_short else full


def _storage(lack: Lack) -> Object:
    storage = {}
    for volume in lack.pod.get("volumes", []):
        mounts = lack.trainer.get("volumeMounts", [])
        mounts = [mount for mount in mounts if mount.get("name") == volume["name"]]
        if mounts and (source := _volume(volume, lack)):
            place = {
                k: mounts[0][k] for k in ("mountPath", "subPath", "readOnly") if k in mounts[0]
            }
            storage[volume["name"]] = {"mode": source["mode"]} | place | source
    return storage


def _volume(volume: Object, lack: Lack) -> Object | None:
    if template := dig(volume, "ephemeral", "volumeClaimTemplate"):
        return {"mode": "per-replica"} | _claim_options(template)
    attributes = dig(volume, "csi", "volumeAttributes") or {}
    if fuse := _GCS_OPTIONS.fullmatch(attributes.get("mountOptions", "")):
        url = f"gs://{attributes.get('bucketName')}/{fuse[1] or ''}"
        return {"mode": "bucket", "url": url.removesuffix("/")}
    kind = next((kind for kind in _VOLUMES if kind in volume), None)
    if kind is None or not volume[kind].keys() <= _VOLUMES[kind][1].keys():
        return None
    mode, names = _VOLUMES[kind]
    options = {"mode": mode} | {names[key]: value for key, value in volume[kind].items()}
    claim = lack.companion("PersistentVolumeClaim", options.get("claimName"))
    made = _CLAIM_MODES.get(dig(claim, "spec", "accessModes", 0))
    # `single-node` also places the pods, so it fits only a job that was placed in that way.
    is_placed = dig(lack.fragment, "metadata", "labels", _SINGLE_NODE_LABEL)
    if claim and (made == "shared" or (made and is_placed)):
        options |= {"mode": made} | _claim_options(claim)
        if options["claimName"] == f"{lack.job_name}-{volume['name']}":
            del options["claimName"]
    return options


def _claim_options(claim: Object) -> Object:
    options = {
        "size": dig(claim, "spec", "resources", "requests", "storage"),
        "storageClass": dig(claim, "spec", "storageClassName"),
    }
    return {key: value for key, value in options.items() if value is not None}


def _service_account(lack: Lack) -> str | Object | None:
    name: str | None = lack.pod.get("serviceAccountName")
    if (account := lack.companion("ServiceAccount", name)) is None:
        return name
    annotations = account["metadata"].get("annotations")
    identity = {new: dig(annotations, key) for key, new in _IDENTITIES.items()}
    return {"name": name} | {field: value for field, value in identity.items() if value}


def _scheduling(lack: Lack) -> Object:
    names = {
        "nodeSelector": "nodeSelector",
        "tolerations": "tolerations",
        "priorityClassName": "priorityClass",
        "schedulerName": "schedulerName",
    }
    return {new: lack.pod[old] for old, new in names.items() if lack.pod.get(old)}


def _of_trainer(field: str) -> Callable[[Lack], Any]:
    return lambda lack: lack.trainer.get(field)


READERS: dict[str, Callable[[Lack], Any]] = {
    **{name: _of_trainer(name) for name in ("command", "args", "workingDir", "imagePullPolicy")},
    "imagePullSecrets": lambda lack: [s.get("name") for s in lack.pod.get("imagePullSecrets", [])],
    "env": _env,
    "envFrom": _of_trainer("envFrom"),
    "resources": _resources,
    "storage": _storage,
    "serviceAccount": _service_account,
    "scheduling": _scheduling,
}
