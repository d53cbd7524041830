"""Finds what a cluster would refuse, and what it would admit but not run as meant."""

from collections.abc import Iterable

from tfgen.checks.policy import DEFAULT_POLICY, Policy
from tfgen.checks.reports import Report
from tfgen.documents import Document

__all__ = ["DEFAULT_POLICY", "Policy", "check"]


def check(
    documents: Iterable[Document],
    policy: Policy = DEFAULT_POLICY,
    context: Iterable[Document] = (),
) -> Report:
    """Checks the documents together, as one input.

    Rules can look up the objects in `context`, such as a claim that a job mounts, but those
    objects get no findings of their own and are not counted.
    """
    # Imported here, so that a command that only prints findings loads no rules.
    from tfgen.checks.checker import run_checks

    return run_checks(documents, policy, context)
