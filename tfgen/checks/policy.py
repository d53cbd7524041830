"""The user's settings for a check. This is the only code that silences a finding."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from tfgen.checks.schema.kubernetes import release_of
from tfgen.documents import Document, dig
from tfgen.findings import Finding

IGNORE_ANNOTATION = "tfgen.dev/ignore"

Silencer = Literal["ignore", "annotation"]


class Silenced(NamedTuple):
    """A finding that is not reported, and the setting that silenced it."""

    finding: Finding
    by: Silencer


class Policy(NamedTuple):
    """`ignore` holds the ids of the rules that are silenced for the whole run."""

    kubernetes_version: str | None = None
    ignore: Collection[str] = ()

    @property
    def release(self) -> str:
        """For example `1.34`. Raises TfgenError if there are no schemas for the version."""
        return release_of(self.kubernetes_version)

    def apply(
        self, findings: Iterable[Finding], *objects: Document
    ) -> tuple[list[Finding], list[Silenced]]:
        """Splits the findings into those to report and those that are silenced.

        `objects` are the ones whose ignore annotation counts: the object that the findings are
        about, and any that holds it, such as a workflow.
        """
        reported, silenced = [], []
        for finding in findings:
            if silencer := self._silencer(finding, objects):
                silenced.append(Silenced(finding, silencer))
            else:
                reported.append(finding)
        return reported, silenced

    def _silencer(self, finding: Finding, objects: Iterable[Document]) -> Silencer | None:
        if finding.rule in self.ignore:
            return "ignore"
        if any(finding.rule in _annotated_rules(each) for each in objects):
            return "annotation"
        return None


DEFAULT_POLICY = Policy()


def _annotated_rules(document: Document) -> list[str]:
    text = dig(document.data, "metadata", "annotations", IGNORE_ANNOTATION)
    return text.replace(",", " ").split() if isinstance(text, str) else []
