"""`validate --changed`: some files of a repository, judged together with the files beside them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfgen.build.builder import Host
from tfgen.build.inputs import Inputs
from tfgen.build.reading import Reader
from tfgen.build.repository import load_found
from tfgen.checks.reports import Report
from tfgen.config.lookup import EXCLUDED, NOT_KUBERNETES
from tfgen.config.other_tools import may_hold_objects
from tfgen.documents import Document, StrPath
from tfgen.documents.files import MANIFEST_SUFFIXES


class Changes(Host):
    """`files` are those of the paths that a walk would find. A deleted file is passed over."""

    def __init__(self, paths: Sequence[StrPath], reader: Reader) -> None:
        configs, skipped = reader.configs, reader.errors.skipped
        self.files: list[Path] = []
        for file in (Path(each) for path in paths for each in configs.files(path)):
            if not os.path.lexists(file):
                continue
            if configs.excludes(file):
                skipped[EXCLUDED] += 1
            elif file.name.lower().endswith(MANIFEST_SUFFIXES) and may_hold_objects(file):
                self.files.append(file)
            else:
                skipped[NOT_KUBERNETES] += 1
        folders = dict.fromkeys(file.parent for file in self.files)
        found = [Path(each) for folder in folders for each in configs.files(folder, deep=False)]
        self._beside = {str(each) for each in found} - {str(each) for each in self.files}
        # In the order of a walk, which is that of the overlays among them.
        parts = load_found(sorted({*self.files, *found}), reader)
        # Changed documents come last, since a clash of names is reported at the later one.
        self.inputs: list[Inputs] = [
            replace(part, documents=sorted(part.documents, key=self._is_changed)) for part in parts
        ]
        overlays = (each.document for part in self.inputs for each in part.overlays)
        self.overlays = [each for each in overlays if self._is_changed(each)]

    def is_checked(self, document: Document) -> bool:
        """If an overlay has changed, every job is checked, since its faults show only there."""
        return bool(self.overlays) or self._is_changed(document)

    def own_part(self, report: Report) -> Report:
        """Without the findings in files that have not changed."""
        findings = [each for each in report.findings if each.file not in self._beside]
        silenced = [each for each in report.silenced if each.finding.file not in self._beside]
        return Report(findings, report.checked, report.not_checked, silenced)

    def _is_changed(self, document: Document) -> bool:
        return not document.source or document.source.name not in self._beside
