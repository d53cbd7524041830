"""Argo workflows and Katib experiments. These rules are loaded only when the input has one."""

from tfgen.checks.rules.hosts import actions, conditions, katib, lifetime, names, placeholders

__all__ = ["actions", "conditions", "katib", "lifetime", "names", "placeholders"]
