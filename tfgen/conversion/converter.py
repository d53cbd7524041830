"""Finds the jobs, has the jsonnet library convert them, and gathers the findings."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from tfgen.checks import Policy
from tfgen.checks.embedded.sites import find_sites
from tfgen.conversion.differences import differences, stale_in_job, stale_in_neighbour
from tfgen.conversion.obstacles import is_convertible, name_faults, obstacles
from tfgen.conversion.rules import EMBEDDED, KIND_STAYS, NOT_CONVERTIBLE
from tfgen.documents import Document, Object, dig, is_list, open_lists
from tfgen.findings import Finding, in_order
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS
from tfgen.render.library import LibraryError, each_result
from tfgen.workloads.kinds import replica_layout


class Conversion:
    def __init__(self, api: str, is_enforced: Callable[[Finding], bool] | None) -> None:
        self._api = api
        self._is_enforced = is_enforced
        self._findings: list[Finding] = []
        self._jobs: list[Document] = []
        self._neighbours: list[Document] = []
        # By the id of a job's data, since a List gives new documents each time it is opened.
        self._replacements: dict[int, list[Object]] = {}

    def run(self, documents: Sequence[Document]) -> tuple[list[Document], list[Finding]]:
        self._convert_all(list(filter(is_convertible, open_lists(documents))))
        results = [result for document in documents for result in self._converted(document)]
        for document in self._neighbours:
            self._report(document, _embedded_jobs(document))
            # Without a converted job, the operator's labels are those of some other job.
            if self._jobs:
                self._report(document, stale_in_neighbour(document, self._jobs))
        return results, in_order(self._findings)

    def _converted(self, document: Document) -> list[Document]:
        if is_convertible(document):
            objects = self._replacements.get(id(document.data), [])
            return [document.with_data(each) for each in objects] or [document]
        if replica_layout(document.kind):
            reason = "only TFJobs, PyTorchJobs and JAXJobs are"
            message = f"this {document.kind} is not converted: {reason}"
            self._report(document, [KIND_STAYS.at(document.locate(("kind",)), message)])
            return [document]
        if not is_list(document.data):
            self._neighbours.append(document)
            return [document]
        parts = list(open_lists([document]))
        items = [part.data for part in parts]
        new_items = [each.data for part in parts for each in self._converted(part)]
        changes = {"apiVersion": "v1", "kind": "List", "items": new_items}
        return [document if new_items == items else document.with_data(document.data | changes)]

    def _convert_all(self, jobs: list[Document]) -> None:
        """In one call, since loading the library takes longer than converting a job."""
        faults = [obstacles(job) for job in jobs]
        self._findings += [fault for own in faults for fault in own]
        waiting = deque(job for job, own in zip(jobs, faults, strict=True) if not own)
        function = f"(import 'apis/{self._api}.libsonnet').objects"
        while waiting:
            try:
                for objects in each_result(function, [job.data for job in waiting]):
                    self._replace(waiting.popleft(), objects)
            except LibraryError as error:
                message = f"the job cannot be converted: {error}"
                fix = "Correct what `tfgen validate` finds in it."
                self._findings.append(NOT_CONVERTIBLE.at(waiting.popleft().locate(), message, fix))

    def _replace(self, job: Document, objects: list[Object]) -> None:
        self._replacements[id(job.data)] = objects
        self._jobs.append(job)
        self._findings += name_faults(job, objects)
        self._report(job, [*differences(job, objects, self._api), *stale_in_job(job, objects)])

    def _report(self, document: Document, warnings: Iterable[Finding]) -> None:
        for each in warnings:
            enforced = [each.rule] if self._is_enforced and self._is_enforced(each) else []
            self._findings += Policy(enforce=enforced).apply([each], document)[0]


def _embedded_jobs(document: Document) -> Iterator[Finding]:
    for site in find_sites(document.data) if isinstance(document.data, dict) else ():
        text = str(dig(document.data, *site.path))
        for kind in (kind for kind in FRAMEWORK_KINDS.values() if kind in text):
            yield EMBEDDED.at(document.locate(site.path), f"this embedded {kind} stays a {kind}")
