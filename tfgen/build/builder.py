"""Expands the inputs, checks the objects, and converts them to the chosen API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tfgen.build.apis import converted, with_chosen_api
from tfgen.build.errors import Errors
from tfgen.build.expansion import expand
from tfgen.build.inputs import Inputs
from tfgen.build.ordering import order_warnings
from tfgen.checks import DEFAULT_POLICY, Policy
from tfgen.checks.policy import ESSENTIAL_RULES
from tfgen.checks.reports import Report
from tfgen.config.checking import ConfiguredChecks
from tfgen.documents import Document, Object, open_lists
from tfgen.findings import Finding, has_errors, in_order, raise_on_errors

# What will create the objects. `tfgen` is `submit`, `run` and `pipeline`, which run steps in
# order themselves. `other` is kubectl, Helm, Flux or anything else. `validate` cannot know.
Runner = Literal["tfgen", "argocd", "other", "unknown"]

# The rules that do not hold under a runner.
_RULES_LEFT_OUT: dict[Runner, tuple[str, ...]] = {
    "tfgen": ("gitops-ttl", "gitops-generate-name", "kueue-starts-held-step"),
}


class Host:
    """What a plugin may change about a build. By default every object is checked as it is."""

    def renamed(self, documents: list[Document]) -> list[Document]:
        """Called between expansion and the checks."""
        return documents

    def is_checked(self, document: Document) -> bool:
        """An object that is not checked is still seen by the rules about references."""
        return True


@dataclass(frozen=True)
class Build:
    """`documents` are in the order in which to create them."""

    documents: list[Document]
    report: Report

    @property
    def objects(self) -> list[Object]:
        return [each.data for each in self.documents]

    @property
    def findings(self) -> list[Finding]:
        return self.report.findings


def build(
    *inputs: Inputs,
    api: str | None = None,
    policy: Policy = DEFAULT_POLICY,
    runner: Runner = "other",
    parameters: Mapping[str, Any] | None = None,
    host: Host | None = None,
    errors: Errors | None = None,
) -> Build:
    """Raises InputError with every fault found, unless `errors` says to keep going.

    Each of several `inputs` is expanded on its own, and all are checked together. `policy`
    holds the command's flags, which add to each document's `.tfgen.yaml`.
    """
    host, errors = host or Host(), errors or Errors()
    policy = policy._replace(inapplicable=(*policy.inapplicable, *_RULES_LEFT_OUT.get(runner, ())))
    if runner == "tfgen":
        policy = policy._replace(essential=ESSENTIAL_RULES)
    checks = checks_for(inputs, policy)
    documents = [each for part in inputs for each in _expanded(part, api, parameters, errors)]
    documents = host.renamed(list(open_lists(documents)) if runner == "tfgen" else documents)
    report = _checked(documents, checks, host)
    notes: list[Finding] = []
    # Conversion trusts its input. A file that failed to build gave no documents, and may be in
    # the baseline, so it must not keep the others from being converted and checked.
    if not has_errors(report.findings):
        originals = documents
        with errors.collecting():
            documents, notes = converted(documents, checks.is_enforced)
        if documents != originals and not has_errors(notes):
            report = _with_converted(report, documents, set(originals), checks)
    if runner in ("argocd", "other"):
        notes += order_warnings(list(filter(host.is_checked, documents)), runner == "argocd")
    apply_policy = checks.apply if errors.keep_going else checks.apply_to_warnings
    kept, silenced = apply_policy([*errors.findings, *notes])
    findings, silenced = in_order([*kept, *report.findings]), [*silenced, *report.silenced]
    if not errors.keep_going:
        raise_on_errors(findings)
    return Build(documents, Report(findings, report.checked, report.not_checked, silenced))


def checks_for(inputs: Sequence[Inputs], flags: Policy = DEFAULT_POLICY) -> ConfiguredChecks:
    written = [each for part in inputs for each in part.written]
    return ConfiguredChecks(inputs[0].configs, written, flags)


def unchecked(
    inputs: Inputs,
    *,
    api: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    errors: Errors | None = None,
) -> list[Document]:
    """As `build`, with Lists opened and no rules run: for placeholders, or a diff's old side."""
    errors = errors or Errors()
    documents, notes = converted(list(open_lists(_expanded(inputs, api, parameters, errors))))
    errors.findings += notes
    errors.end_stage()
    return documents


def _expanded(
    inputs: Inputs, api: str | None, parameters: Mapping[str, Any] | None, errors: Errors
) -> list[Document]:
    documents = expand(inputs, parameters, errors)
    with errors.collecting():
        documents = with_chosen_api(documents, inputs.overlays, api)
    errors.end_stage()
    return documents


def _with_converted(
    report: Report, documents: list[Document], originals: set[Document], checks: ConfiguredChecks
) -> Report:
    """Checks JobSets and TrainJobs as what they are. Their pods' findings are in `report`."""
    new = [each for each in documents if each not in originals]
    added = checks.check(new, [each for each in documents if each in originals])
    known = {(f.file, f.rule) for f in (*report.findings, *(f for f, _ in report.silenced))}
    return Report(
        [*report.findings, *(f for f in added.findings if (f.file, f.rule) not in known)],
        report.checked,
        report.not_checked,
        [
            *report.silenced,
            *(s for s in added.silenced if (s.finding.file, s.finding.rule) not in known),
        ],
    )


def _checked(documents: Sequence[Document], checks: ConfiguredChecks, host: Host) -> Report:
    own = [each for each in documents if host.is_checked(each)]
    return checks.check(own, [each for each in documents if not host.is_checked(each)])
