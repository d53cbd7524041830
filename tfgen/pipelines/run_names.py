"""The names that a workflow gives its objects: `<name>-<run id><suffix>`."""

import base64
import hashlib
from collections.abc import Iterator

from tfgen.documents import Object, dig
from tfgen.findings import Finding
from tfgen.pipelines.placeholders import LONGEST_SUFFIX, RUN_ID, RUN_ID_LENGTH, RUN_SUFFIX, Text
from tfgen.pipelines.work import Resource, Work
from tfgen.workloads.kinds import is_job
from tfgen.workloads.naming import LONGEST_LABEL, name_limit, runtime_of

# Lets the exit handler find the run's jobs.
RUN_LABEL = "tfgen.dev/pipeline-run"
_HASH_LENGTH = 5
_SHORTEST_STEM = len("a-") + _HASH_LENGTH
_ROOM_IN_LABEL = LONGEST_LABEL - RUN_ID_LENGTH - 1


class RunNames:
    def __init__(self, work: Work, *, takes_suffix: bool) -> None:
        self.takes_suffix = takes_suffix
        self._runtimes = _runtimes(work)
        self._rooms = {job: self._room(job) for job in work.per_run}
        # Less than usual where long role names leave little room, as those of a JobSet do.
        spare = min([LONGEST_SUFFIX, *(room - _SHORTEST_STEM for room in self._rooms.values())])
        self.suffix_length = max(spare, 0) if takes_suffix else 0
        self.run = self._name(work.name, _ROOM_IN_LABEL, set())
        taken: set[str] = set()
        self._names = {job: self._name(job.name, room, taken) for job, room in self._rooms.items()}
        # A runtime that is made for one job is named and owned as that job is.
        taken = set()
        for runtime in dict.fromkeys(self._runtimes.values()):
            self._names[runtime] = self._name(runtime.name, _ROOM_IN_LABEL, taken)

    def faults(self) -> Iterator[Finding]:
        for job, room in self._rooms.items():
            if room < _SHORTEST_STEM:
                message = "the role names leave no room for a run id in the job's name"
                yield job.refusal(("metadata", "name"), message, "Shorten the longest role name.")

    def is_per_run(self, resource: Resource) -> bool:
        return resource in self._names

    def renamed(self, resource: Resource) -> Object:
        manifest = resource.manifest
        if not self.is_per_run(resource):
            return manifest
        metadata = {k: v for k, v in manifest["metadata"].items() if k != "generateName"}
        metadata["name"] = self._names[resource]
        metadata["labels"] = (metadata.get("labels") or {}) | {RUN_LABEL: self.run}
        if runtime := self._runtimes.get(resource):
            reference = manifest["spec"]["runtimeRef"] | {"name": self._names[runtime]}
            manifest = manifest | {"spec": manifest["spec"] | {"runtimeRef": reference}}
        return manifest | {"metadata": metadata}

    def _room(self, job: Resource) -> int:
        runtimes = [self._runtimes[job].largest] if job in self._runtimes else []
        limit = name_limit(job.largest, runtimes) if is_job(job.plain) else LONGEST_LABEL
        return limit - RUN_ID_LENGTH - 1

    def _name(self, name: str, room: int, taken: set[str]) -> Text:
        """A name that is cut ends in a hash of the whole, which keeps a sweep's jobs apart."""
        room -= self.suffix_length
        stem, digest = name, name.encode()
        # Among a thousand jobs, two may have the same short hash.
        while (len(stem) > room and stem is name) or stem in taken:
            digest = hashlib.sha256(digest).digest()
            start = name[: room - _HASH_LENGTH - 1].rstrip("-.")
            stem = f"{start}-{base64.b32encode(digest).decode().lower()[:_HASH_LENGTH]}"
        taken.add(stem)
        return Text((f"{stem}-", RUN_ID, *([RUN_SUFFIX] if self.takes_suffix else [])))


def _runtimes(work: Work) -> dict[Resource, Resource]:
    """By job, the TrainingRuntime that comes with it."""
    by_name = {(each.plain["kind"], each.name): each for each in work.companions}
    found = {
        job: by_name.get(("TrainingRuntime", dig(job.plain, "spec", "runtimeRef", "name")))
        for job in work.jobs
    }
    return {
        job: each for job, each in found.items() if each and runtime_of(job.plain, [each.plain])
    }
