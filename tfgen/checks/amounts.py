"""How much of a resource a container asks for."""

from decimal import Decimal

from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import parse_quantity
from tfgen.checks.views import Container


def amount_of(field: Field) -> Decimal:
    return parse_quantity(field.value) or Decimal(0)


def gpu_count(container: Container) -> int:
    amounts = (amount for name, amount in container.amounts.items() if name.endswith("/gpu"))
    return int(sum(map(amount_of, amounts)))


def has_device(container: Container) -> bool:
    """Whether it asks for any accelerator, by a resource's name or through a claim."""
    # A bare `gpu` is a slip that another rule reports.
    is_named = any("/" in name or "gpu" in name.lower() for name in container.amounts)
    return is_named or bool(container["resources"]["claims"])
