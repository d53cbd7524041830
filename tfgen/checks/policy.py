"""The user's settings for a check. This is the only code that silences a finding."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tfgen.checks.schema.kubernetes import release_of
from tfgen.documents import Document, dig
from tfgen.documents.files import PathPatterns
from tfgen.findings import Finding, Severity

if TYPE_CHECKING:
    from tfgen.checks.baseline import Baseline

IGNORE_ANNOTATION = "tfgen.dev/ignore"
# A job with one of these errors cannot be taken apart, which `run` and `import` have to do.
ESSENTIAL_RULES = ("wrong-type", "missing-field", "no-tensorflow-container")

Silencer = Literal["ignore", "annotation", "config", "baseline"]
# By rule id.
Levels = Mapping[str, Severity | Literal["off"]]


class Silenced(NamedTuple):
    """A finding that is not reported, and the setting that silenced it."""

    finding: Finding
    by: Silencer


class Policy(NamedTuple):
    """What the flags and one `.tfgen.yaml` say."""

    kubernetes_version: str | None = None
    # The rules that the user silences for the whole run.
    ignore: Collection[str] = ()
    # The rules that do not hold for this command or host, even if they are enforced.
    inapplicable: Collection[str] = ()
    # The rules that this command depends on, so that no setting silences or lowers them.
    essential: Collection[str] = ()
    levels: Levels = MappingProxyType({})
    levels_by_path: Sequence[tuple[PathPatterns, Levels]] = ()
    enforce: Collection[str] = ()
    # The config's `policy`, which rules/organisation.py reads.
    demands: Mapping[str, Any] = MappingProxyType({})
    baseline: "Baseline | None" = None
    # Set while a baseline is being written.
    without_baseline: bool = False
    # What the target cluster has and allows, from `cluster_facts.read_facts`.
    cluster: Sequence[Document] = ()

    @property
    def release(self) -> str:
        """For example `1.34`. Raises TfgenError if there are no schemas for the version."""
        return release_of(self.kubernetes_version)

    def apply(
        self, findings: Iterable[Finding], *objects: Document
    ) -> tuple[list[Finding], list[Silenced]]:
        """Gives each finding its level, and splits those to report from those that are silenced.

        `objects` are the ones whose ignore annotation counts: the object that the findings are
        about, and any that holds it, such as a workflow.
        """
        reported, silenced = [], []
        for finding in (each for each in findings if each.rule not in self.inapplicable):
            level, silencer = self._level(finding), self._silencer(finding, objects)
            if finding.rule in self.essential:
                reported.append(finding)
            elif level == "off":
                silenced.append(Silenced(finding, "config"))
            elif not silencer:
                reported.append(replace(finding, severity=level))
            elif finding.rule in self.enforce:
                fix = f"{finding.fix} `.tfgen.yaml` enforces this rule, so it cannot be ignored."
                reported.append(replace(finding, severity=level, fix=fix))
            else:
                silenced.append(Silenced(replace(finding, severity=level), silencer))
        return reported, silenced

    def apply_baseline(
        self, findings: Sequence[Finding], written: Sequence[Document]
    ) -> tuple[list[Finding], list[Silenced]]:
        """Comes last, once repeats are merged, since a baseline counts its findings."""
        if self.without_baseline or not self.baseline:
            return list(findings), []
        known = self.baseline.known([f for f in findings if f.rule not in self.essential], written)
        new = [each for each in findings if each not in known]
        return new, [Silenced(each, "baseline") for each in findings if each in known]

    def _level(self, finding: Finding) -> Severity | Literal["off"]:
        is_file = not finding.file.startswith("<")
        for paths, levels in reversed(self.levels_by_path):
            if finding.rule in levels and is_file and Path(finding.file) in paths:
                return levels[finding.rule]
        return self.levels.get(finding.rule, finding.severity)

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
