"""What the API server or the operator's webhook refuses, in an object or in its Pods and Services.

A test holds these rules to a real API server, in both directions.
"""

from tfgen.checks.rules.admission import (
    batch,
    containers,
    environment,
    metadata,
    pods,
    ports,
    resources,
    scheduling,
    security,
    volumes,
)

__all__ = [
    "batch",
    "containers",
    "environment",
    "metadata",
    "pods",
    "ports",
    "resources",
    "scheduling",
    "security",
    "volumes",
]
