"""How much of a resource a container asks for."""

from collections.abc import Callable
from decimal import Decimal

from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import parse_quantity
from tfgen.checks.views import Container, Pod

Amounts = dict[str, Decimal]


def amount_of(field: Field) -> Decimal:
    return parse_quantity(field.value) or Decimal(0)


def amounts_in(field: Field) -> Amounts:
    """A map from resources to quantities."""
    parsed = {each.key: parse_quantity(str(each.value)) for each in field}
    return {name: amount for name, amount in parsed.items() if amount is not None}


def peak_amounts(pod: Pod, of_container: Callable[[Container], Amounts]) -> Amounts:
    """Sidecars stay while the containers after them run; other init containers run alone."""
    peak: Amounts = {}
    running: Amounts = {}
    for container in pod.all_containers:
        for name, amount in of_container(container).items():
            needed = running.get(name, 0) + amount
            peak[name] = max(peak.get(name, needed), needed)
            if not container.is_init or container["restartPolicy"].value == "Always":
                running[name] = needed
    return peak


def gpu_count(container: Container) -> int:
    amounts = (amount for name, amount in container.amounts.items() if name.endswith("/gpu"))
    return int(sum(map(amount_of, amounts)))


def has_device(container: Container) -> bool:
    """Whether it asks for any accelerator, by a resource's name or through a claim."""
    # A bare `gpu` is a slip that another rule reports.
    is_named = any("/" in name or "gpu" in name.lower() for name in container.amounts)
    return is_named or bool(container["resources"]["claims"])
