"""Pods, jobs and claims that a ResourceQuota has no room for, even in an empty namespace."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from tfgen.checks.amounts import amounts_in
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field, Undecided
from tfgen.checks.placement import meets
from tfgen.checks.rules.cluster.amounts import (
    Side,
    amount_field,
    container_amounts,
    governing,
    pod_amounts,
    shown,
    will_run,
)
from tfgen.checks.views import Job, Manifest, Pod, Role
from tfgen.phrases import counted, listed, quoted

_QUOTA = "ResourceQuota"
_POD_COUNTS = ("pods", "count/pods")
_SERVICE_COUNTS = ("services", "count/services")
_CLASS_INFIX = ".storageclass.storage.k8s.io/"


def _resource(key: str) -> tuple[Side, str] | None:
    """What a key of `hard`, such as `limits.cpu`, adds up over pods."""
    side, _, name = key.partition(".")
    if key in ("cpu", "memory", "ephemeral-storage") or key.startswith("hugepages-"):
        return "requests", key
    if side == "limits" and name in ("cpu", "memory", "ephemeral-storage"):
        return "limits", name
    return ("requests", name) if side == "requests" and name != "storage" else None


def _covers(quota: Manifest, pod: Pod) -> bool:
    spec = quota["spec"]
    scopes: list[tuple[str, str, list[str]]] = [(s.text, "Exists", []) for s in spec["scopes"]]
    scopes += [
        (each["scopeName"].text, each["operator"].text, [value.text for value in each["values"]])
        for each in spec["scopeSelector"]["matchExpressions"]
    ]
    return all(meets(_scopes_of(pod), *scope) for scope in scopes)


def _scopes_of(pod: Pod) -> dict[str, str]:
    asked = pod_amounts(pod, "requests") | pod_amounts(pod, "limits")
    scopes = {
        "Terminating" if pod["activeDeadlineSeconds"].is_set else "NotTerminating": "",
        "NotBestEffort" if asked.get("cpu") or asked.get("memory") else "BestEffort": "",
    }
    classes = pod.manifest.neighbours.of_kind("PriorityClass")
    default = next((each.name for each in classes if each["globalDefault"]), "")
    priority = pod["priorityClassName"].text or default
    return scopes | ({"PriorityClass": priority} if priority else {})


@rule(
    "quota-needs-amount",
    "error",
    on="PodSpec",
    reason="A ResourceQuota on CPU or memory refuses a pod unless each of its containers states "
    "that amount, or gets it from a LimitRange.",
    fix="Add the amount to the container's `resources`.",
)
def needs_amount(pod: Pod) -> Faults:
    for quota in governing(pod.manifest, _QUOTA):
        if pod["resources"] or not (will_run(pod) and _covers(quota, pod)):
            continue
        covered = filter(None, (_resource(each.key) for each in quota["spec"]["hard"]))
        needed = sorted({(side, name) for side, name in covered if name in ("cpu", "memory")})
        for container in pod.all_containers:
            absent = [f"{s}.{n}" for s, n in needed if n not in container_amounts(container, s)]
            if absent:
                names = listed(absent, "and")
                who = f"the container {quoted(container['name'].text)}"
                message = f"the quota {quoted(quota.name)} refuses {who} without {names}"
                yield container["resources"].fault(message, f"Set {names} under `resources`.")


@rule(
    "over-quota",
    "error",
    on="Job",
    reason="A job's pods run together. If they need more than a ResourceQuota allows in all, some "
    "are never created, however long the job waits.",
    fix="Ask for less or for fewer pods, or have the quota raised.",
)
def job_over_quota(job: Job) -> Faults:
    for quota in governing(job, _QUOTA):
        covered = [role for role in job.active_roles if _covers(quota, role.pod)]
        for key, hard in amounts_in(quota["spec"]["hard"]).items():
            for pods in _pods_at_once(job, covered):
                needs = {role: _usage(role.pod, key) * count for role, count in pods}
                if key in _SERVICE_COUNTS and _has_service_per_pod(job):
                    needs = {role: Decimal(count) for role, count in pods}
                if (total := sum(needs.values(), Decimal(0))) > hard:
                    role = max(needs, key=needs.__getitem__)
                    who = counted(sum(count for _, count in pods), "pod")
                    yield from _excess(quota, key, total, _field_of(role, key), who)
                    break


def _pods_at_once(job: Job, roles: Sequence[Role]) -> Iterator[list[tuple[Role, int]]]:
    """Each set of pods that must exist together."""
    spec = job["spec"]
    is_elastic = spec["elasticPolicy"].is_set or spec["enableDynamicWorker"]
    is_staged = spec["startupPolicy"].is_set or any(role["dependsOn"] for role in job.roles)
    counts = [(role, 1 if is_elastic else role.replicas) for role in roles]
    return iter([[each] for each in counts] if is_staged else [counts])


def _has_service_per_pod(job: Job) -> bool:
    return job.layout.port is not None and not job.is_converted


def _usage(pod: Pod, key: str) -> Decimal:
    if (resource := _resource(key)) is None:
        return Decimal(key in _POD_COUNTS)
    side, name = resource
    try:
        return pod_amounts(pod, side).get(name, Decimal(0))
    except Undecided:
        return Decimal(0)


def _field_of(role: Role, key: str) -> Field:
    resource = _resource(key)
    field = role.count_field if resource is None else amount_field(role.pod, *resource)
    return field if field.is_set else role.count_field


def _excess(quota: Manifest, key: str, total: Decimal, field: Field, who: str) -> Faults:
    hard = quota["spec"]["hard"][key].value
    yield field.fault(
        f"the quota {quoted(quota.name)} allows {hard} of {quoted(key)}, and {who} would take "
        f"{shown(key, total)}"
    )


@extends("over-quota", on="PodSpec")
def pod_over_quota(pod: Pod) -> Faults:
    """Of a built-in kind, such as a prepare step's Job."""
    for quota in () if pod.enclosing(Job) is not None else governing(pod.manifest, _QUOTA):
        for key, hard in amounts_in(quota["spec"]["hard"]).items() if _covers(quota, pod) else ():
            if (resource := _resource(key)) and (usage := _usage(pod, key)) > hard:
                yield from _excess(quota, key, usage, amount_field(pod, *resource), "one pod")


@extends("over-quota", on="PersistentVolumeClaim")
def claim_over_quota(claim: Manifest) -> Faults:
    asked = claim["spec"]["resources"]["requests"]
    prefixes = ("", claim["spec"]["storageClassName"].text + _CLASS_INFIX)
    for quota in governing(claim, _QUOTA):
        if quota["spec"]["scopes"] or quota["spec"]["scopeSelector"]:
            continue
        size = amounts_in(asked).get("storage", Decimal(0))
        usage = {"requests.storage": size, "persistentvolumeclaims": Decimal(1)}
        usage = {prefix + key: amount for prefix in prefixes for key, amount in usage.items()}
        for key, hard in amounts_in(quota["spec"]["hard"]).items():
            if usage.get(key, hard) > hard:
                yield from _excess(quota, key, usage[key], asked["storage"], "this claim")
