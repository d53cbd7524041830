"""Pods and claims that a LimitRange refuses."""

from collections.abc import Iterator

from tfgen.checks.amounts import Amounts, amounts_in
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.rules.cluster.amounts import (
    Side,
    amount_field,
    container_amounts,
    limit_items,
    pod_amounts,
    shown,
    will_run,
)
from tfgen.checks.views import Container, Manifest, Pod
from tfgen.phrases import quoted

# The side and the resource that are at fault, what is wrong, and the fix.
_Breach = tuple[Side, str, str, str]


@rule(
    "limit-range",
    "error",
    on="PodSpec",
    reason="A LimitRange gives containers default amounts, and bounds what they ask for. The job "
    "is admitted, and its pods are refused.",
    fix="Change the amount, or ask the cluster's owners to change the LimitRange.",
)
def limit_range(pod: Pod) -> Faults:
    if not (pod.manifest.neighbours.of_kind("LimitRange") and will_run(pod)):
        return
    for holder, item in limit_items(pod.manifest, "Container"):
        for container in pod.all_containers:
            requests, limits = (container_amounts(container, s) for s in ("requests", "limits"))
            yield from _default_below_request(container, holder, item, requests, limits)
            for side, name, problem, fix in _breaches(item, requests, limits):
                message = f"the LimitRange {quoted(holder.name)} gives a container {problem}"
                yield amount_field(container, side, name).fault(message, fix)
    for holder, item in limit_items(pod.manifest, "Pod"):
        requests, limits = pod_amounts(pod, "requests"), pod_amounts(pod, "limits")
        for side, name, problem, fix in _breaches(item, requests, limits):
            message = f"the LimitRange {quoted(holder.name)} gives a pod {problem}"
            yield amount_field(pod, side, name).fault(message, fix)


def _default_below_request(
    container: Container, holder: Manifest, item: Field, requests: Amounts, limits: Amounts
) -> Faults:
    for name in amounts_in(item["default"]):
        is_default = not container["resources"]["limits"][name].is_set
        if is_default and requests[name] > limits[name]:
            request = shown(name, requests[name])
            yield amount_field(container, "requests", name).fault(
                f"the `{name}` request {request} is above the limit {shown(name, limits[name])} "
                f"that the LimitRange {quoted(holder.name)} gives by default",
                f"Set a `{name}` limit of at least {request} under `resources.limits`.",
            )


def _breaches(item: Field, requests: Amounts, limits: Amounts) -> Iterator[_Breach]:
    for name, least in amounts_in(item["min"]).items():
        bound = shown(name, least)
        if name not in requests or requests[name] < least:
            has = shown(name, requests[name]) if name in requests else "none"
            problem = f"at least {bound} of `{name}`, and this one requests {has}"
            yield "requests", name, problem, f"Request at least {bound}."
    for name, most in amounts_in(item["max"]).items():
        bound = shown(name, most)
        if name not in limits:
            problem = f"at most {bound} of `{name}`, and this one has no limit"
            yield "limits", name, problem, f"Set `{name}` under `resources.limits`."
        elif (largest := max(limits[name], requests.get(name, most))) > most:
            problem = f"at most {bound} of `{name}`, and this one asks for {shown(name, largest)}"
            yield "limits", name, problem, f"Ask for at most {bound}."
    for name, ratio in amounts_in(item["maxLimitRequestRatio"]).items():
        request, limit = requests.get(name), limits.get(name)
        if not (request and limit) or limit > request * ratio:
            problem = f"a `{name}` limit of at most {shown('', ratio)} times its request"
            yield "limits", name, problem, "Set both, and bring them closer together."


@extends("limit-range", on="PersistentVolumeClaim")
def claim_size(claim: Manifest) -> Faults:
    asked = claim["spec"]["resources"]["requests"]
    for holder, item in limit_items(claim, "PersistentVolumeClaim"):
        size = amounts_in(asked)
        for _, name, problem, fix in _breaches(item, size, size) if size else ():
            message = f"the LimitRange {quoted(holder.name)} gives a claim {problem}"
            yield asked[name].fault(message, fix)
