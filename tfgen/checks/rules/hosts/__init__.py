"""Argo workflows and Katib experiments. These rules are loaded only when the input has one."""

from tfgen.checks.rules.hosts import (
    actions,
    arguments,
    conditions,
    katib,
    lifetime,
    names,
    permissions,
    placeholders,
)

__all__ = [
    "actions",
    "arguments",
    "conditions",
    "katib",
    "lifetime",
    "names",
    "permissions",
    "placeholders",
]
