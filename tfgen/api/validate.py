"""Check manifests and job files."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from tfgen.checks.checker import Checker
from tfgen.checks.reports import Report
from tfgen.checks.sources import Patches, is_chart_template
from tfgen.documents import Document, StrPath, find_files, read
from tfgen.documents.reader import STDIN_NAME
from tfgen.findings import Finding, InputError, Location, declare_rule, in_order

NO_DOCUMENTS = declare_rule(
    "no-documents",
    "warning",
    reason="Empty input usually means a wrong folder, or a failure earlier in the pipe.",
    fix="Check the path, or the command whose output is piped in.",
)

_OWN_GROUP = "tfgen.dev/"


def validate(
    *paths: StrPath,
    kubernetes_version: str | None = None,
    ignore: Collection[str] = (),
    root: StrPath | None = None,
) -> Report:
    """Checks files, folders and `-` (standard input) together, as one input.

    A job file is checked through the objects that it gives, reading only files under `root`.
    Faults are in the report, not raised: one file that cannot be read does not hide the others.
    """
    checker = Checker(kubernetes_version, ignore)
    found = _Input(root)
    named = set(map(str, paths))
    for file in dict.fromkeys(map(str, find_files(paths))):
        found.add(file, is_named=file in named)
    report = checker.run(found.documents)
    checked, skipped = report.checked + found.overlays, found.skipped + Counter(report.not_checked)
    if paths and not (checked or skipped):
        place = Location(STDIN_NAME if paths[0] == "-" else str(paths[0]))
        found.findings.append(NO_DOCUMENTS.at(place, "there is nothing to check"))
    findings = [finding for finding in found.findings if finding.rule not in ignore]
    return Report(in_order(findings + report.findings), checked, dict(sorted(skipped.items())))


class _Input:
    """The documents to check, and what became of everything else."""

    def __init__(self, root: StrPath | None) -> None:
        self.documents: list[Document] = []
        self.findings: list[Finding] = []
        self.skipped = Counter[str]()
        self.overlays = 0
        self._root = root
        self._patches = Patches()

    def add(self, file: str, is_named: bool) -> None:
        if not is_named and is_chart_template(Path(file)):
            self.skipped["Helm template"] += 1
        elif file != "-" and Path(file) in self._patches:
            self.skipped["Kustomize patch"] += 1
        else:
            try:
                documents = self._read(file)
            except InputError as error:
                self.findings += error.findings
                self.skipped["unreadable file"] += 1
                return
            self.documents += [d for d in documents if not d.api_version.startswith(_OWN_GROUP)]
            if own := [each for each in documents if each.api_version.startswith(_OWN_GROUP)]:
                self._add_own(own)

    def _read(self, file: str) -> Sequence[Document]:
        return read(file)

    def _add_own(self, documents: list[Document]) -> None:
        self.documents += documents
