"""Check manifests and job files."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tfgen.api.generate import expand
from tfgen.build.inputs import followed, read_any
from tfgen.checks import Policy, check
from tfgen.checks.reports import Report
from tfgen.checks.sources import Patches, is_chart_template
from tfgen.documents import Document, StrPath, find_files
from tfgen.documents.reader import STDIN_NAME
from tfgen.findings import Finding, InputError, Location, declare_rule, in_order
from tfgen.jobfile import Overlay, is_job_file, is_overlay

NO_DOCUMENTS = declare_rule(
    "no-documents",
    "warning",
    reason="Empty input usually means a wrong folder, or a failure earlier in the pipe.",
    fix="Check the path, or the command whose output is piped in.",
)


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
    policy = Policy(kubernetes_version, ignore)
    found = _Input(root)
    named = set(map(str, paths))
    for file in dict.fromkeys(map(str, find_files(paths))):
        found.add(file, is_named=file in named)
    report = check(found.documents, policy)
    checked, skipped = report.checked + found.overlays, found.skipped + Counter(report.not_checked)
    if paths and not (checked or skipped):
        place = Location(STDIN_NAME if paths[0] == "-" else str(paths[0]))
        found.findings.append(NO_DOCUMENTS.at(place, "there is nothing to check"))
    findings, silenced = policy.apply(found.findings)
    return Report(
        in_order(findings + report.findings),
        checked,
        dict(sorted(skipped.items())),
        [*silenced, *report.silenced],
    )


class _Input:
    """The documents to check, and what became of everything else."""

    def __init__(self, root: StrPath | None) -> None:
        self.documents: list[Document] = []
        self.findings: list[Finding] = []
        self.skipped = Counter[str]()
        self.overlays = 0
        self._root = root
        self._patches = Patches()
        self._places_seen: set[tuple[Path, int]] = set()

    def add(self, file: str, is_named: bool) -> None:
        if not is_named and is_chart_template(Path(file)):
            self.skipped["Helm template"] += 1
        elif file != "-" and Path(file) in self._patches:
            self.skipped["Kustomize patch"] += 1
        else:
            with self._noting_faults("unreadable file"):
                self._add_documents(read_any(file, self._root))

    def _add_documents(self, documents: list[Document]) -> None:
        """As in `generate`, a file's overlays apply to its job files."""
        job_files: list[Document] = []
        overlays: list[Overlay] = []
        for document in documents:
            if not (is_job_file(document) or is_overlay(document)):
                self.documents.append(document)
                continue
            with self._noting_faults("faulty job file"):
                for each in filter(self._is_new, followed(document, self._root)):
                    if is_overlay(each):
                        self.overlays += 1
                        overlays.append(Overlay(each))
                    else:
                        job_files.append(each)
        if job_files:
            with self._noting_faults("faulty job file"):
                self.documents += expand(job_files, overlays=overlays, root=self._root)

    def _is_new(self, document: Document) -> bool:
        """A folder may hold both a job file and a `from` that leads to it."""
        if document.source is None:
            return True
        location = document.locate()
        place = Path(location.file).resolve(), location.line
        is_new = place not in self._places_seen
        self._places_seen.add(place)
        return is_new

    @contextmanager
    def _noting_faults(self, kind: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.findings += error.findings
            self.skipped[kind] += 1
