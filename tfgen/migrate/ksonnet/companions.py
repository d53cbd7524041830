"""What the objects beside a ksonnet app's TFJobs need on today's clusters."""

from typing import Any

from tfgen.documents import dig
from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import FIELD_DROPPED, REWRITTEN
from tfgen.phrases import quoted

_WORKLOADS = ("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet")
_RBAC_KINDS = ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
# Retired APIs whose fields live on in their successors.
_SUCCESSORS = {
    (old, kind): new
    for olds, kinds, new in (
        (("extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"), _WORKLOADS, "apps/v1"),
        (("batch/v1beta1", "batch/v2alpha1"), ("CronJob",), "batch/v1"),
        (("rbac.authorization.k8s.io/v1beta1",), _RBAC_KINDS, "rbac.authorization.k8s.io/v1"),
        (("storage.k8s.io/v1beta1",), ("StorageClass",), "storage.k8s.io/v1"),
    )
    for old in olds
    for kind in kinds
}
_CLUSTER_WIDE = (
    *("Namespace", "PersistentVolume", "StorageClass", "PriorityClass", "APIService"),
    *("CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)


def update_companion(manifest: Draft, everything: list[Any]) -> None:
    old, kind = str(manifest.get("apiVersion")), str(manifest.get("kind"))
    spec = manifest.part("spec")
    if new := _SUCCESSORS.get((old, kind)):
        manifest.set("apiVersion", new)
        manifest.report(REWRITTEN, "apiVersion", f"moved the {kind} from `{old}` to `{new}`")
        labels = spec.get("template", "metadata", "labels")
        if kind in _WORKLOADS and labels and not spec.get("selector"):
            spec.set("selector", {"matchLabels": labels}, before="template")  # the old default
    name = manifest.get("metadata", "name")
    is_block = kind == "PersistentVolumeClaim" and spec.get("volumeMode") == "Block"
    if is_block and _is_mounted(name, everything):
        message = (
            f"dropped `volumeMode: Block` from the claim {quoted(name)}: pods mount it as a "
            "folder, which worked only while clusters ignored the field"
        )
        spec.report(FIELD_DROPPED, "volumeMode", message)
        spec.remove("volumeMode")


def place_in_namespace(manifest: Draft, namespace: str) -> None:
    """As `ks apply` did for an object that names none."""
    kind, metadata = str(manifest.get("kind")), manifest.part("metadata")
    is_namespaced = kind not in _CLUSTER_WIDE and not kind.startswith("Cluster")
    if is_namespaced and metadata.fields() and not metadata.get("namespace"):
        metadata.set("namespace", namespace)


def _is_mounted(claim: Any, value: Any) -> bool:
    if isinstance(value, list):
        return any(_is_mounted(claim, item) for item in value)
    if not isinstance(value, dict):
        return False
    mounts = [
        dig(mount, "name")
        for container in _items(value.get("containers"))
        for mount in _items(dig(container, "volumeMounts"))
    ]
    return _is_mounted(claim, list(value.values())) or any(
        dig(volume, "persistentVolumeClaim", "claimName") == claim and dig(volume, "name") in mounts
        for volume in _items(value.get("volumes"))
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
