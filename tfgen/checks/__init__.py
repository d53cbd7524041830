"""Finds what a cluster would refuse, and what it would admit but not run as meant."""

from collections.abc import Collection, Iterable

from tfgen.documents import Document
from tfgen.findings import Finding

__all__ = ["check"]


def check(
    documents: Iterable[Document],
    *,
    kubernetes_version: str | None = None,
    ignore: Collection[str] = (),
) -> list[Finding]:
    """Every finding on the documents, which are taken as one input, in order of position."""
    # Imported here, so that a command that only prints findings loads no rules.
    from tfgen.checks.checker import Checker

    return Checker(kubernetes_version, ignore).run(documents).findings
