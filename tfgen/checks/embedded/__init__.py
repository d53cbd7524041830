"""Manifests inside Argo workflows and Katib experiments, and the rules for their steps."""

from tfgen.checks.embedded.host import check_host

__all__ = ["check_host"]
