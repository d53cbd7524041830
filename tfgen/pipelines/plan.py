"""The steps that run the work under an Argo controller, for Argo and Kubeflow Pipelines v1."""

import base64
import copy
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfgen.checks.rules.hosts.lifetime import SAFE_TTL_SECONDS
from tfgen.documents import Object, dig
from tfgen.findings import Finding
from tfgen.pipelines.helpers import OUTPUT_FOLDER, Script, state_program
from tfgen.pipelines.inputs import LONGEST_SUFFIX, RUN_ID, RUN_ID_LENGTH, RUN_SUFFIX, Text
from tfgen.pipelines.kinds import CONDITIONS, Conditions, pod_selector, reference
from tfgen.pipelines.limits import Limit, input_check, suffix_limit
from tfgen.pipelines.work import Item, Work
from tfgen.workloads.kinds import is_job
from tfgen.workloads.naming import LONGEST_LABEL, name_limit, runtime_of

RETRIES = 5
RETRY_SECONDS = 10
_HASH_LENGTH = 5
_SHORTEST_STEM = len("a-") + _HASH_LENGTH


@dataclass(frozen=True)
class Resource:
    """A step that is a resource template. `outputs` maps names to JSONPath queries."""

    name: str
    item: Item
    manifest: Object
    action: str = "apply"
    is_owned: bool = False
    conditions: Conditions = field(default_factory=Conditions)
    outputs: dict[str, str] = field(default_factory=dict)
    timeout: int | None = None


Step = Resource | Script


@dataclass(frozen=True)
class Plan:
    """The steps of a stage run side by side. The last stage is one step, which has the outputs.

    `finish` runs after them however they end.
    """

    stages: list[list[Step]]
    finish: Script

    @property
    def steps(self) -> list[Step]:
        return [step for stage in self.stages for step in stage]


def plan_for(work: Work, text_limit: Limit, *, takes_suffix: bool) -> Plan:
    length = suffix_length(work) if takes_suffix else None
    planner = _Planner(work, length)
    check = input_check(work, text_limit, None if length is None else suffix_limit(length))
    stages: list[list[Step]] = [[check]] if check.arguments else []
    # One at a time: an object may need the one before it.
    stages += [[planner.companion(item)] for item in work.companions]
    for item in work.prepare_steps:
        label = item.plain["metadata"]["labels"]["tfgen.dev/prepare-step"]
        stages.append([planner.job(item, f"prepare-{label}")])
    names = [f"train-{n + 1}" for n in range(len(work.jobs))] if work.is_sweep else ["train"]
    jobs = [planner.job(item, name) for item, name in zip(work.jobs, names, strict=True)]
    stages.append([*jobs])
    if unwatched := [job for job in jobs if not job.conditions.success]:
        stages.append([planner.wait(job) for job in unwatched])
        stages += [[planner.query(unwatched[0])]] if work.queries else []
    if work.trainer_outputs or work.is_sweep:
        stages.append([planner.results()])
    return Plan(stages, planner.finish())


def plan_faults(work: Work) -> Iterator[Finding]:
    """Settings that would end a job, or take it away, before its step has seen it through."""
    for job in work.per_run:
        for section in (("spec",), ("spec", "runPolicy")):
            path = (*section, "ttlSecondsAfterFinished")
            if isinstance(ttl := dig(job.plain, *path), int) and ttl < SAFE_TTL_SECONDS:
                message = f"a TTL of {ttl} seconds can delete the job before its step sees it end"
                yield job.refusal(path, message, f"Make it at least {SAFE_TTL_SECONDS} seconds.")
        if dig(job.plain, "metadata", "ownerReferences"):
            message = "the job names an owner, and the step makes its workflow the owner"
            yield job.refusal(("metadata", "ownerReferences"), message, "Remove `ownerReferences`.")
        if _room_for_name(job, work) < _SHORTEST_STEM:
            message = "the role names leave no room for a run id in the job's name"
            yield job.refusal(("metadata", "name"), message, "Shorten the longest role name.")


def suffix_length(work: Work) -> int:
    """Less than usual where long role names leave little room, as those of a JobSet do."""
    spare = (_room_for_name(job, work) - _SHORTEST_STEM for job in work.per_run)
    return max(min([LONGEST_SUFFIX, *spare]), 0)


def _room_for_name(job: Item, work: Work) -> int:
    others = [each.largest for each in work.items]
    limit = name_limit(job.largest, others) if is_job(job.plain) else LONGEST_LABEL
    return limit - RUN_ID_LENGTH - 1


def _name_for_run(name: str, room: int, suffix_length: int | None) -> Text:
    """A name that is cut ends in a hash of the whole, which keeps a sweep's jobs apart."""
    room -= suffix_length or 0
    if len(name) > room:
        digest = base64.b32encode(hashlib.sha256(name.encode()).digest()).decode().lower()
        name = f"{name[: room - _HASH_LENGTH - 1].rstrip('-.')}-{digest[:_HASH_LENGTH]}"
    return Text((f"{name}-", RUN_ID, *([] if suffix_length is None else [RUN_SUFFIX])))


class _Planner:
    def __init__(self, work: Work, suffix_length: int | None) -> None:
        self._work = work
        self._taken = {"check-inputs", "results", "finish"}
        self._names = {
            job.document: _name_for_run(job.name, _room_for_name(job, work), suffix_length)
            for job in work.per_run
        }
        # A runtime that is made for one job is named and owned as that job is.
        plain = [each.plain for each in work.items]
        for job in work.jobs:
            runtime = runtime_of(job.plain, plain)
            for item in work.companions:
                if item.plain is runtime:
                    room = LONGEST_LABEL - RUN_ID_LENGTH - 1
                    self._names[item.document] = _name_for_run(item.name, room, suffix_length)

    def companion(self, item: Item) -> Resource:
        kind = "claim" if item.plain["kind"] == "PersistentVolumeClaim" else item.plain["kind"]
        is_per_run = item.document in self._names
        name = self._step_name(f"{kind}-{item.name}")
        return Resource(name, item, self._renamed(item), is_owned=is_per_run)

    def job(self, item: Item, name: str) -> Resource:
        work = self._work
        own = Conditions(work.success, work.failure)
        conditions = own if work.success else CONDITIONS[item.plain["kind"]]
        has_outputs = conditions.success and item is work.jobs[0]
        return Resource(
            self._step_name(name),
            item,
            self._renamed(item),
            is_owned=item.document in self._names,
            conditions=conditions,
            outputs=work.queries if has_outputs else {},
            timeout=work.time_allowed(item),
        )

    def wait(self, job: Resource) -> Script:
        arguments: list[str | Text] = [state_program(self._work), self._reference(job.item)]
        return Script(f"wait-for-{job.name}", "wait", arguments, timeout=job.timeout)

    def query(self, job: Resource) -> Resource:
        manifest = {key: job.manifest[key] for key in ("apiVersion", "kind")}
        manifest["metadata"] = {"name": self._names[job.item.document]}
        return Resource("results", job.item, manifest, "get", outputs=self._work.queries)

    def results(self) -> Script:
        work = self._work
        output, is_highest = work.best or ("", True)
        names = json.dumps(work.trainer_outputs)
        arguments: list[str | Text] = [OUTPUT_FOLDER, names, output, "1" if is_highest else "-1"]
        for job in work.jobs:
            selector = pod_selector(job.plain, self._names[job.document], deciding=True)
            arguments += [self._reference(job), selector]
        files = {name: f"{OUTPUT_FOLDER}/{name}" for name in work.outputs}
        return Script("results", "results", arguments, files)

    def finish(self) -> Script:
        arguments: list[str | Text] = [state_program(self._work)]
        for job in self._work.per_run:
            arguments += [self._reference(job), pod_selector(job.plain, self._names[job.document])]
        return Script("finish", "finish", arguments)

    def _reference(self, job: Item) -> Text:
        return reference(job.plain, self._names[job.document])

    def _renamed(self, item: Item) -> Object:
        manifest = copy.deepcopy(item.manifest)
        if name := self._names.get(item.document):
            manifest["metadata"].pop("generateName", None)
            manifest["metadata"]["name"] = name
        runtime = runtime_of(item.plain, [each.plain for each in self._work.companions])
        for each in self._work.companions:
            if each.plain is runtime:
                manifest["spec"]["runtimeRef"]["name"] = self._names[each.document]
        return manifest

    def _step_name(self, wanted: str) -> str:
        name = stem = re.sub("[^a-z0-9]+", "-", wanted.lower())[:50].rstrip("-")
        while name in self._taken:
            name = f"{stem}-{len(self._taken)}"
            stem = name
        self._taken.add(name)
        return name
