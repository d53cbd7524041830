"""One spelling for each meaning, so that two objects that run alike compare equal."""

import re
from typing import Any

from tfgen.documents import Object, dig
from tfgen.importer.fields import trainer_of
from tfgen.jobfile.frameworks import MASTER_IS_WORKER
from tfgen.render.hashes import annotated
from tfgen.workloads.kinds import replica_layout, replica_specs
from tfgen.workloads.objects import LAST_APPLIED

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
    for field, default in (("successPolicy", ""), ("nprocPerNode", "auto")):
        if spec.get(field) == default:
            del spec[field]
    layout, roles = replica_layout(job["kind"]), replica_specs(job)
    assert layout is not None
    for role in roles.values():
        role.setdefault("replicas", 1)
        role["restartPolicy"] = role.get("restartPolicy") or layout.default_restart_policy
        role["template"]["spec"].pop("restartPolicy", None)
        # In a gang, a job file writes out the requests that Kubernetes gives a pod.
        for container in role["template"]["spec"]["containers"]:
            if "schedulingPolicy" in policy and (limits := dig(container, "resources", "limits")):
                resources = container["resources"]
                resources["requests"] = limits | resources.get("requests", {})
    never_restarts = all(r["restartPolicy"] == "Never" for r in roles.values())
    if never_restarts and policy.get("backoffLimit") == 0:
        del policy["backoffLimit"]
    return _with_master_among_workers(job) if has_master_of_workers(job) else job


def has_master_of_workers(job: Object) -> bool:
    return dig(job, "metadata", "annotations", MASTER_IS_WORKER) is not None


def _with_master_among_workers(job: Object) -> Object:
    """As a job file counts them. A Master that differs from the workers stays a role."""
    roles = replica_specs(job)
    if "Master" not in roles:
        return job
    if roles.get("Worker", roles["Master"]) | {"replicas": 1} != roles["Master"]:
        return annotated(job, {MASTER_IS_WORKER: None})
    count = pod_count(job)
    roles["Worker"] = roles.pop("Master") | {"replicas": count}
    return job


def meaning_of(job: Object) -> Object:
    """`plain_job`, with the lists whose order does not count in one order."""
    job = plain_job(job)
    if gang := job["spec"]["runPolicy"].get("schedulingPolicy"):
        gang.setdefault("minAvailable", pod_count(job))
    for role in replica_specs(job).values():
        pod, trainer = role["template"]["spec"], trainer_of(role["template"])
        pod["containers"].sort(key=lambda container: container is not trainer)
        for holder in (pod, *pod["containers"]):
            for field in ("volumes", "tolerations", "volumeMounts"):
                holder.get(field, []).sort(key=lambda item: repr(sorted(item.items())))
        for container in pod["containers"]:
            if "env" in container:
                container["env"] = _variables(container["env"])
    return job


def pod_count(job: Object) -> int:
    return sum(role["replicas"] for role in replica_specs(job).values())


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
