"""Jobs that are admitted, but never start, never finish, finish at once or ignore a setting."""

from tfgen.checks.rules.behaviour import (
    accelerators,
    clouds,
    commands,
    containers,
    fabrics,
    frameworks,
    gitops,
    labels,
    network,
    policies,
    queues,
    references,
    roles,
    security,
    storage,
)

__all__ = [
    "accelerators",
    "clouds",
    "commands",
    "containers",
    "fabrics",
    "frameworks",
    "gitops",
    "labels",
    "network",
    "policies",
    "queues",
    "references",
    "roles",
    "security",
    "storage",
]
