"""The job file's outline, and guesses at the features that write several fields at once."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Object, dig
from tfgen.importer.fields import flags_as_map, trainer_of
from tfgen.importer.meaning import pod_count
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS
from tfgen.tpu import GENERATIONS
from tfgen.workloads.durations import format_duration
from tfgen.workloads.kinds import replica_specs
from tfgen.workloads.objects import OUTPUT_NAMES

_TRAINING_ROLES = {"chief", "master", "worker"}
_MERGED_BY_KEY = ("env", "scheduling")
_PLATFORM = "tfgen.dev/platform"
_KUEUE_LABEL = "kueue.x-k8s.io/queue-name"


def roles_of(job: Object) -> dict[str, Object]:
    return {name.lower(): role for name, role in replica_specs(job).items()}


def outline(job: Object) -> Object:
    """A job file with all that is outside the pod templates, and the images."""
    roles = roles_of(job)
    spec: Object = {"roles": {name: {"replicas": role["replicas"]} for name, role in roles.items()}}
    hoist(spec, "image", {name: trainer_of(r["template"])["image"] for name, r in roles.items()})
    if job["kind"] != "TFJob":
        spec["framework"] = next(name for name, k in FRAMEWORK_KINDS.items() if k == job["kind"])
    spec["run"] = run_of(job["spec"])
    usual = "OnFailure" if spec["run"].get("retries") else "Never"
    for name, role in roles.items():
        if role["restartPolicy"] != usual:
            spec["roles"][name]["restartPolicy"] = role["restartPolicy"]
    spec["scheduling"] = queues_of(
        job["spec"]["runPolicy"].get("schedulingPolicy", {}), pod_count(job)
    )
    metadata = job["metadata"].copy()
    if queue := dig(metadata, "labels", _KUEUE_LABEL):
        spec["scheduling"]["kueue"] = queue
        metadata["labels"] = {k: v for k, v in metadata["labels"].items() if k != _KUEUE_LABEL}
    metadata = {key: value for key, value in metadata.items() if value}
    return {
        "apiVersion": "tfgen.dev/v1",
        "kind": "TFJobGenerator",
        "metadata": metadata,
        "spec": spec,
    }


def hoist(spec: Object, field: str, by_role: dict[str, Any]) -> None:
    """Writes the roles' values of a field, with what they share said once for the job."""
    values = [by_role.get(name) for name in spec["roles"]]
    if not by_role:
        return
    if field == "storage":
        by_role = _hoist_volumes(spec, by_role)
    elif field in _MERGED_BY_KEY:
        shared = {k: v for k, v in (values[0] or {}).items() if all(dig(x, k) == v for x in values)}
        spec[field] = spec.get(field, {}) | shared
        by_role = {
            name: {key: item for key, item in value.items() if key not in shared}
            for name, value in by_role.items()
        }
    elif all(value == values[0] for value in values):
        spec[field] = flags_as_map(by_role.popitem()[1]) if field == "args" else values[0]
        by_role = {}
    elif all(isinstance(value, str | list) for value in values):
        commonest = max(values, key=values.count)
        if values.count(commonest) > 1 or field == "image":
            spec[field] = commonest
            by_role = {name: value for name, value in by_role.items() if value != commonest}
    for name, value in by_role.items():
        if value:
            spec["roles"][name][field] = value


def guesses(job: Object) -> Iterator[Object]:
    """Additions to the job file, each worth keeping only if the whole comes out shorter."""
    templates = {name: role["template"] for name, role in roles_of(job).items()}
    annotations = job["metadata"].get("annotations", {})
    if _PLATFORM in annotations:
        yield _for_annotation(_PLATFORM, platform=annotations[_PLATFORM])
    if OUTPUT_NAMES in annotations:
        yield _for_annotation(OUTPUT_NAMES, outputs=annotations[OUTPUT_NAMES].split(","))
    yield from ({"spec": each} for each in _gpus(templates))
    if tpu := tpu_of(templates.get("worker", {})):
        yield {"spec": {"tpu": tpu}}
    if any(trainer_of(each).get("securityContext") for each in templates.values()):
        yield {"spec": {"security": "restricted"}}
    if any({"affinity", "nodeSelector"} & each["spec"].keys() for each in templates.values()):
        yield {"spec": {"scheduling": {"spot": True}}}


def _for_annotation(annotation: str, **fields: Any) -> Object:
    return {"metadata": {"annotations": {annotation: None}}, "spec": fields}


def _hoist_volumes(spec: Object, by_role: dict[str, Object]) -> dict[str, Object]:
    for name in dict.fromkeys(name for volumes in by_role.values() for name in volumes):
        users = [role for role, volumes in by_role.items() if name in volumes]
        volume = by_role[users[0]][name]
        if all(by_role[role][name] == volume for role in users):
            limit = {} if len(users) == len(spec["roles"]) else {"roles": users}
            spec.setdefault("storage", {})[name] = volume | limit
            for role in users:
                del by_role[role][name]
    return by_role


def run_of(spec: Object) -> Object:
    policy = spec.get("runPolicy", {})
    cleaning = policy.get("cleanPodPolicy")
    run = {
        "timeout": format_duration(policy.get("activeDeadlineSeconds")),
        "retries": max(policy["backoffLimit"] - 1, 0) if "backoffLimit" in policy else None,
        "cleanPods": None if cleaning == "Running" else cleaning,
        "ttl": format_duration(policy.get("ttlSecondsAfterFinished")),
        "successPolicy": spec.get("successPolicy"),
        "suspend": policy.get("suspend"),
        "dynamicWorkers": spec.get("enableDynamicWorker"),
        "processes": spec.get("nprocPerNode"),
        "managedBy": policy.get("managedBy"),
    }
    return {key: value for key, value in run.items() if value is not None}


def queues_of(policy: Object, pods: int) -> Object:
    queues: Object = {}
    if "queue" in policy:
        queues["volcano"] = policy["queue"]
    names = {name: name for name in ("minAvailable", "minResources", "priorityClass")}
    names["scheduleTimeoutSeconds"] = "timeout"
    if gang := {new: policy[old] for old, new in names.items() if old in policy}:
        queues["gang"] = True if gang == {"minAvailable": pods} else gang
    return queues


def _gpus(templates: dict[str, Object]) -> Iterator[Object]:
    wishes = {name: wish for name, each in templates.items() if (wish := gpu_of(each))}
    if not wishes:
        return
    yield {"roles": {name: {"gpu": wish} for name, wish in wishes.items()}}
    first, *others = wishes.values()
    if wishes.keys() == templates.keys() & _TRAINING_ROLES and all(
        each == first for each in others
    ):
        yield {"gpu": first, "roles": {name: {"gpu": None} for name in wishes}}


def gpu_of(template: Object) -> Object | int | None:
    limits = dig(trainer_of(template), "resources", "limits") or {}
    resource = next((name for name in limits if "gpu" in name or "nvidia.com/" in name), None)
    if resource is None or not str(limits[resource]).isdigit():
        return None
    wish: Object = {"count": int(limits[resource])}
    if resource != "nvidia.com/gpu":
        wish["resource"] = resource
    shm = next((v for v in template["spec"].get("volumes", []) if v["name"] == "tfgen-shm"), None)
    if shm is None or dig(shm, "emptyDir", "sizeLimit"):
        wish["shm"] = dig(shm, "emptyDir", "sizeLimit") or False
    return wish if len(wish) > 1 else wish["count"]


def tpu_of(template: Object) -> Object | None:
    selector = dig(template, "spec", "nodeSelector") or {}
    for name, generation in GENERATIONS.items():
        if selector.get("cloud.google.com/gke-tpu-accelerator") == generation["accelerator"]:
            return {"type": name, "topology": selector.get("cloud.google.com/gke-tpu-topology")}
    return None
