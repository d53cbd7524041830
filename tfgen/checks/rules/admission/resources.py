"""Requests and limits."""

from decimal import Decimal

from tfgen.checks.amounts import Amounts, amount_of, amounts_in, peak_amounts
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import FORMATS, parse_quantity
from tfgen.checks.views import Container, Pod
from tfgen.phrases import closest, quoted
from tfgen.spelling import corrected_key

_STANDARD = ("cpu", "memory", "ephemeral-storage")
_HUGE_PAGES = "hugepages-"
_USUAL_MEANINGS = {
    "gpu": "nvidia.com/gpu",
    "gpus": "nvidia.com/gpu",
    "tpu": "google.com/tpu",
    "mem": "memory",
    "ram": "memory",
    "disk": "ephemeral-storage",
    "storage": "ephemeral-storage",
}


def _entries(resources: Field) -> list[Field]:
    """Each resource once: its limit, or else its request."""
    entries = (*resources["requests"], *resources["limits"])
    return list({entry.key: entry for entry in entries}.values())


def _is_only_cpu_and_memory(resources: Field) -> bool:
    """As in most jobs, which spares them the rules about other resources."""
    sides = resources.raw.values()
    return all(isinstance(side, dict) and side.keys() <= {"cpu", "memory"} for side in sides)


def _pairs(resources: Field) -> list[tuple[Field, Field]]:
    """Each request with its limit, set or not, if both can be judged."""
    limits = resources["limits"]
    pairs = ((request, limits[request.key]) for request in resources["requests"])
    return [
        (request, limit) for request, limit in pairs if not (request.is_unknown or limit.is_unknown)
    ]


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name and _is_resource_name(name)


def _is_resource_name(name: str) -> bool:
    if "/" in name:
        return FORMATS["label-key"].accepts(name) and not name.startswith("requests.")
    return name in _STANDARD or _page_size(name) > 0


def _page_size(name: str) -> Decimal:
    size = parse_quantity(name.removeprefix(_HUGE_PAGES)) if name.startswith(_HUGE_PAGES) else None
    return size or Decimal(0)


@rule(
    "unknown-resource",
    "error",
    on="ResourceRequirements",
    reason="A resource is `cpu`, `memory`, `ephemeral-storage`, `hugepages-<size>`, or has a "
    "vendor's domain. A pod as a whole may ask only for CPU, memory and huge pages.",
    fix="Use the resource's full name, such as `nvidia.com/gpu`.",
)
def unknown_resource(resources: Field) -> Faults:
    if not isinstance(resources.parent, Container | Pod):
        return  # before Kubernetes 1.29, a claim's size has the same type
    for entry in () if _is_only_cpu_and_memory(resources) else _entries(resources):
        name = entry.key
        if not _is_resource_name(name):
            meant = _USUAL_MEANINGS.get(name.lower()) or closest(name, _STANDARD)
            fix = meant and f"Write {quoted(meant)}."
            fault = entry.fault(f"{quoted(name)} is not a resource", fix, at_key=True)
            yield fault.fixed_by(corrected_key(name, _STANDARD))
        elif isinstance(resources.parent, Pod) and not (name in _STANDARD[:2] or _page_size(name)):
            message = f"a pod as a whole cannot ask for {quoted(name)}"
            yield entry.fault(message, "Move it to a container's `resources`.", at_key=True)


@rule(
    "invalid-amount",
    "error",
    on=("ResourceRequirements", "EmptyDirVolumeSource"),
    reason="No amount is negative, and devices and huge pages come only whole.",
    fix="Ask for a whole, positive amount.",
)
def invalid_amount(owner: Field) -> Faults:
    reported = set()
    for entry in (*owner["limits"], *owner["requests"], owner["sizeLimit"]):
        if not entry.is_set or entry.is_unknown or entry.key in reported:
            continue
        amount = amount_of(entry)
        unit = 1 if _is_extended(entry.key) else _page_size(entry.key)
        if amount < 0 or (unit and amount / unit != int(amount / unit)):
            reported.add(entry.key)
            yield entry.fault(f"{quoted(entry.value)} is not a possible amount of `{entry.key}`")


@rule(
    "request-above-limit",
    "error",
    on="ResourceRequirements",
    reason="A container cannot reserve more than it may use.",
    fix="Lower the request, or raise the limit.",
)
def request_above_limit(resources: Field) -> Faults:
    for request, limit in _pairs(resources):
        if request.key in _STANDARD and limit.is_set and amount_of(request) > amount_of(limit) >= 0:
            yield request.fault(
                f"the `{request.key}` request {quoted(request.value)} is above its limit "
                f"{quoted(limit.value)}"
            )


@rule(
    "request-needs-equal-limit",
    "error",
    on="ResourceRequirements",
    reason="GPUs, other devices and huge pages are never shared, so a request must equal a limit.",
    fix="Put the amount under `limits`; the request then follows.",
)
def request_needs_equal_limit(resources: Field) -> Faults:
    for request, limit in () if _is_only_cpu_and_memory(resources) else _pairs(resources):
        if not (_is_extended(request.key) or _page_size(request.key)):
            continue
        if not limit.is_set:
            yield request.fault(f"{quoted(request.key)} has a request and no limit", at_key=True)
        elif amount_of(request) != amount_of(limit):
            yield request.fault(
                f"the {quoted(request.key)} request {quoted(request.value)} differs from its limit "
                f"{quoted(limit.value)}"
            )


@rule(
    "huge-pages-alone",
    "error",
    on="ResourceRequirements",
    mentions=("hugepages-",),
    reason="Huge pages are granted only beside CPU or memory.",
    fix="Also ask for `cpu` or `memory`.",
)
def huge_pages_alone(resources: Field) -> Faults:
    entries = _entries(resources)
    pages = [entry for entry in entries if entry.key.startswith(_HUGE_PAGES)]
    if pages and not any(entry.key in ("cpu", "memory") for entry in entries):
        yield pages[0].fault(f"{quoted(pages[0].key)} comes without CPU or memory", at_key=True)


@rule(
    "pod-resources-too-small",
    "error",
    on="PodSpec",
    needs=("resources",),
    reason="What a pod asks for as a whole must cover its containers.",
    fix="Raise the pod's amount, or lower the containers'.",
)
def pod_resources_too_small(pod: Pod) -> Faults:
    if not (resources := pod["resources"]):
        return
    for whole in (*resources["requests"], *resources["limits"]):
        needed = peak_amounts(pod, _requests).get(whole.key, Decimal(0))
        if whole.path[-2] == "limits":
            limits = (each["resources"]["limits"][whole.key] for each in pod.containers)
            needed = max([needed, *map(amount_of, limits)])
        if needed > amount_of(whole) >= 0:
            message = (
                f"the pod's {quoted(whole.value)} of `{whole.key}` is less than its containers'"
            )
            yield whole.fault(message)


def _requests(container: Container) -> Amounts:
    return amounts_in(container["resources"]["limits"]) | amounts_in(
        container["resources"]["requests"]
    )


@rule(
    "undeclared-resource-claim",
    "error",
    on="ResourceClaim",
    reason="A container can use only the device claims that its pod lists.",
    fix="Add the claim to the pod's `resourceClaims`.",
)
def undeclared_resource_claim(claim: Field) -> Faults:
    pod, name = claim.enclosing(Pod), claim["name"]
    if claim.enclosing(Container) is None:
        yield claim.fault(
            "only a container can use a claim", "Move it to a container's `resources`."
        )
    elif pod is not None and name.value not in [
        each["name"].value for each in pod["resourceClaims"]
    ]:
        yield name.fault(f"the pod has no resource claim {quoted(name.value)}")
