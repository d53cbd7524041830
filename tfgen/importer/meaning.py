"""One spelling for each meaning, so that two objects that run alike compare equal."""

import re
from typing import Any

from tfgen.checks.views import TRAINER
from tfgen.documents import Object, dig
from tfgen.migrate.metadata import LAST_APPLIED

_KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations", "finalizers")
# An empty map says nothing here. Elsewhere, as in `emptyDir: {}`, it does.
_VOID_IF_EMPTY = {
    *("metadata", "labels", "annotations", "resources", "limits", "requests"),
    *("nodeSelector", "securityContext", "affinity", "runPolicy", "schedulingPolicy"),
}
_OFF_BY_DEFAULT = {"readOnly", "suspend", "enableDynamicWorker"}
_REFERENCE = re.compile(r"\$\(([^)]+)\)")


def plain_object(manifest: Object) -> Object:
    """Without what a cluster added to an exported object, and without fields that say nothing."""
    written = manifest.get("metadata") or {}
    metadata = {key: written[key] for key in written if key in (*_KEPT_METADATA, "ownerReferences")}
    if LAST_APPLIED in (metadata.get("annotations") or {}):
        metadata["annotations"] = metadata["annotations"] | {LAST_APPLIED: None}
    result: Object = _pruned(manifest | {"metadata": metadata, "status": None})
    return result


def plain_job(job: Object) -> Object:
    """With the operator's defaults written out. Lists keep their order."""
    job = plain_object(job)
    spec = job["spec"]
    policy = spec["runPolicy"] = {"cleanPodPolicy": "None"} | spec.get("runPolicy", {})
    if spec.get("successPolicy") == "":
        del spec["successPolicy"]
    for role in spec["tfReplicaSpecs"].values():
        role.setdefault("replicas", 1)
        role["restartPolicy"] = role.get("restartPolicy") or "Never"
        role["template"]["spec"].pop("restartPolicy", None)
        # In a gang, a job file writes out the requests that Kubernetes gives a pod.
        for container in role["template"]["spec"]["containers"]:
            if "schedulingPolicy" in policy and (limits := dig(container, "resources", "limits")):
                resources = container["resources"]
                resources["requests"] = limits | resources.get("requests", {})
    never_restarts = all(r["restartPolicy"] == "Never" for r in spec["tfReplicaSpecs"].values())
    if never_restarts and policy.get("backoffLimit") == 0:
        del policy["backoffLimit"]
    return job


def meaning_of(job: Object) -> Object:
    """`plain_job`, with the lists whose order does not count in one order."""
    job = plain_job(job)
    if gang := job["spec"]["runPolicy"].get("schedulingPolicy"):
        gang.setdefault("minAvailable", pod_count(job))
    for role in job["spec"]["tfReplicaSpecs"].values():
        pod = role["template"]["spec"]
        pod["containers"].sort(key=lambda container: container["name"] != TRAINER)
        for holder in (pod, *pod["containers"]):
            for field in ("volumes", "tolerations", "volumeMounts"):
                holder.get(field, []).sort(key=lambda item: repr(sorted(item.items())))
        for container in pod["containers"]:
            if "env" in container:
                container["env"] = _variables(container["env"])
    return job


def pod_count(job: Object) -> int:
    return sum(role["replicas"] for role in job["spec"]["tfReplicaSpecs"].values())


def _variables(env: list[Object]) -> Object:
    """Order counts only in that `$(NAME)` is expanded if NAME comes earlier."""
    by_name: Object = {}
    for variable in env:
        names = _REFERENCE.findall(dig(variable, "value") or "")
        by_name[variable["name"]] = (variable, [name for name in names if name in by_name])
    return by_name


def _pruned(value: Any, field: str = "") -> Any:
    if isinstance(value, list):
        return [_pruned(item) for item in value]
    if not isinstance(value, dict):
        return value
    if field in ("limits", "requests"):
        return {key: str(amount) for key, amount in value.items() if amount is not None}
    items = ((key, _pruned(item, key)) for key, item in value.items())
    return {key: item for key, item in items if not _is_void(key, item)}


def _is_void(key: str, value: Any) -> bool:
    return (
        value in (None, [])
        or (value == {} and key in _VOID_IF_EMPTY)
        or (value is False and key in _OFF_BY_DEFAULT)
    )
