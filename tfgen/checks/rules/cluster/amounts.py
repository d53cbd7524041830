"""What a pod asks for once its namespace has filled in the defaults."""

from decimal import Decimal
from pathlib import Path
from typing import Literal

from tfgen.checks.amounts import Amounts, amounts_in, peak_amounts
from tfgen.checks.fields import Field, Undecided
from tfgen.checks.views import Container, Manifest, Neighbours, Pod, Role

Side = Literal["requests", "limits"]


def will_run(pod: Pod) -> bool:
    """Whether pods are made of it as it stands."""
    role = pod.enclosing(Role)
    return role is None or (role.is_active and not role.job.is_template)


def governing(manifest: Manifest, kind: str) -> list[Manifest]:
    """The ResourceQuotas or LimitRanges of the object's namespace."""
    by_place = manifest.neighbours.once(_by_place, kind)
    if not by_place:
        return []
    return [*by_place.get(manifest.target_namespace, ()), *by_place.get(_folder(manifest), ())]


def _by_place(neighbours: Neighbours, kind: str) -> dict[str | Path, list[Manifest]]:
    """One with no namespace is taken to be applied together with the files beside it."""
    found: dict[str | Path, list[Manifest]] = {}
    for each in neighbours.of_kind(kind):
        # Namesakes are alternatives, such as those of two overlays.
        if len(neighbours.by_namespace(kind, each.name)[each.namespace]) == 1:
            found.setdefault(each.namespace or _folder(each), []).append(each)
    return found


def _folder(manifest: Manifest) -> Path:
    document = manifest.document
    return Path(document.source.name if document.source else document.locate().file).parent


def limit_items(manifest: Manifest, type: str) -> list[tuple[Manifest, Field]]:
    """Each entry for this type of object, after its LimitRange."""
    ranges = governing(manifest, "LimitRange")
    return [(r, item) for r in ranges for item in r["spec"]["limits"] if item["type"].text == type]


def defaults(manifest: Manifest, side: Side) -> Amounts:
    """What the LimitRanges give a container that sets nothing."""
    keys = ("max", "default") if side == "limits" else ("min", "max", "default", "defaultRequest")
    found: Amounts = {}
    for _, item in limit_items(manifest, "Container"):
        own = {name: n for key in keys for name, n in amounts_in(item[key]).items()}
        if any(found.setdefault(name, amount) != amount for name, amount in own.items()):
            raise Undecided  # the API server takes either
    return found


def container_amounts(container: Container, side: Side) -> Amounts:
    """A limit of the container's own stands for a request before any default does."""
    resources = container["resources"]
    own = amounts_in(resources["limits"]) | amounts_in(resources[side])
    return defaults(container.pod.manifest, side) | own


def pod_amounts(pod: Pod, side: Side) -> Amounts:
    peak = peak_amounts(pod, lambda container: container_amounts(container, side))
    return peak | amounts_in(pod["resources"][side])


def amount_field(owner: Container | Pod, side: Side, name: str) -> Field:
    """Where the amount is written, or would be."""
    containers = [owner, *owner.containers] if isinstance(owner, Pod) else [owner]
    sides = (side, "limits", "requests")
    written = (each["resources"][key][name] for each in containers for key in sides)
    main = containers[1:2] or containers
    return next((each for each in written if each.is_set), main[0]["resources"])


def shown(name: str, amount: Decimal) -> str:
    """For example `1.5` for CPUs, and `16Gi` for memory."""
    if any(word in name for word in ("memory", "storage", "hugepages")):
        for power, unit in reversed(list(enumerate(("Ki", "Mi", "Gi", "Ti", "Pi"), 1))):
            if amount >= 1024**power:
                return f"{float(amount / 1024**power):.6g}{unit}"
    return f"{amount.normalize():f}"
