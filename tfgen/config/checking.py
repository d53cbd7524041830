"""Checks each document under the config that is nearest to it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfgen.checks import DEFAULT_POLICY, Policy, check
from tfgen.checks.policy import Silenced
from tfgen.checks.reports import Report
from tfgen.config.lookup import Config, Configs
from tfgen.documents import Document
from tfgen.findings import Finding, in_order


@dataclass(frozen=True)
class ConfiguredChecks:
    """`written` are the input's own documents. What `flags` sets wins over a config."""

    configs: Configs
    written: Sequence[Document]
    flags: Policy = DEFAULT_POLICY

    def check(self, documents: Sequence[Document], context: Sequence[Document] = ()) -> Report:
        """As `checks.check`. Documents under different configs still see each other."""
        groups: dict[Config, list[Document]] = defaultdict(list)
        for each in documents:
            file = each.source.name if each.source else each.locate().file
            groups[self.configs.of_file(file)].append(each)
        reports = []
        for config, own in groups.items():
            others = [each for key, group in groups.items() if key is not config for each in group]
            reports.append(check(own, self._policy(config), [*others, *context]))
        findings, known = self._apply_baselines(each for r in reports for each in r.findings)
        return Report(
            findings,
            sum(each.checked for each in reports),
            sum((Counter(each.not_checked) for each in reports), Counter[str]()),
            [*(each for report in reports for each in report.silenced), *known],
        )

    def apply(self, findings: Iterable[Finding]) -> tuple[list[Finding], list[Silenced]]:
        """As `Policy.apply`, for the findings of other stages than the checks."""
        results = [self._policy(c).apply(own) for c, own in self.by_config(findings).items()]
        reported, known = self._apply_baselines(each for kept, _ in results for each in kept)
        return reported, [*(each for _, silenced in results for each in silenced), *known]

    def apply_to_warnings(
        self, findings: Sequence[Finding]
    ) -> tuple[list[Finding], list[Silenced]]:
        """As `apply`, but errors stay: a job that failed to build cannot be written."""
        reported, silenced = self.apply(each for each in findings if each.severity != "error")
        return [*(each for each in findings if each.severity == "error"), *reported], silenced

    def is_enforced(self, finding: Finding) -> bool:
        return finding.rule in self.configs.of_file(finding.file).policy.enforce

    def by_config(self, findings: Iterable[Finding]) -> dict[Config, list[Finding]]:
        groups = defaultdict(list)
        for each in in_order(findings):
            groups[self.configs.of_file(each.file)].append(each)
        return groups

    def _apply_baselines(self, findings: Iterable[Finding]) -> tuple[list[Finding], list[Silenced]]:
        results = [
            self._policy(config).apply_baseline(own, self.written)
            for config, own in self.by_config(findings).items()
        ]
        reported = in_order(each for new, _ in results for each in new)
        return reported, [each for _, known in results for each in known]

    def _policy(self, config: Config) -> Policy:
        return config.policy._replace(**{k: v for k, v in self.flags._asdict().items() if v})
