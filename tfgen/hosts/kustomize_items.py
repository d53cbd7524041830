"""Keeps Kustomize's bookkeeping out of tfgen's way, and puts it back afterwards.

A name that tfgen would hash is left for Kustomize to hash, which it does after every edit.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence

from tfgen.build import Host
from tfgen.build.apis import api_of
from tfgen.documents import Document, Object, Source, dig, to_yaml
from tfgen.documents.written import WrittenDocument
from tfgen.hosts.kustomize_ignores import ignored_rules, moved_back, moved_to_placeholder
from tfgen.jobfile import is_job_file
from tfgen.patch.names import PREVIOUS_NAMES, NameMatch, name_match, names_of
from tfgen.patch.overlaying import with_fresh_hashes
from tfgen.render.hashes import HASH, annotated, is_hashed, with_hash
from tfgen.workloads.kinds import KINDS

# Only a generator can ask with `kustomize.config.k8s.io/needs-hash`, which then becomes this.
_NEEDS_HASH = "internal.config.kubernetes.io/needsHashSuffix"
_CONFIG_HASH = "tfgen.dev/config-hash"
# As long as Kustomize's suffix, so that the checks see a name of the final length.
_STAND_IN = "x" * 10
_JOB_KINDS = tuple(kind for kind in KINDS if kind != "TrainJob")
_BOOKKEEPING = (
    "internal.config.kubernetes.io/",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "config.k8s.io/id",
    "kustomize.config.k8s.io/id",
)


class Items(Host):
    """The objects from Kustomize. An edited one keeps its `source`, which identifies it."""

    def __init__(self, given: Sequence[WrittenDocument]) -> None:
        self._given: dict[Source | None, WrittenDocument] = {each.source: each for each in given}
        self.documents = [
            each if is_job_file(each) else _prepared(each) for each in moved_back(given)
        ]
        self._hashed_configs = [
            each.data
            for each in given
            if each.kind in ("ConfigMap", "Secret") and _NEEDS_HASH in _bookkeeping(each.data)
        ]
        self._prepared = {each.source: each.data for each in self.documents}

    def is_checked(self, document: Document) -> bool:
        """Only objects that tfgen has made or changed are checked."""
        return document.data is not self._prepared.get(document.source)

    def renamed(self, documents: list[Document]) -> list[Document]:
        def is_trainjob(document: Document) -> bool:
            return document.kind in _JOB_KINDS and api_of(document) == "trainjob"

        # Kustomize's hash of a TrainJob would miss the pods, which are in its runtime.
        if any(map(is_trainjob, documents)):
            documents = with_fresh_hashes(documents)
        return [
            each.with_data(with_hash(each.data, _STAND_IN))
            if each.kind in _JOB_KINDS
            and self.is_checked(each)
            and is_hashed(each.data)
            and not is_trainjob(each)
            else each
            for each in documents
        ]

    def texts(self, results: Sequence[Document]) -> list[str]:
        # Of a TrainingRuntime and its TrainJob, the last takes the original job's place.
        last_by_source = {each.source: each for each in results}
        texts = []
        for each in results:
            given = self._given.get(each.source) if last_by_source[each.source] is each else None
            is_hashed_later = _hash_of(each.data) == _STAND_IN
            is_stale = self._has_new_config(each.data) or (
                is_hashed_later and ignored_rules(each.data)
            )
            if given and not (self.is_checked(each) or is_stale):
                texts.append(given.text)
            else:
                kept = _bookkeeping(given.data) if given and not is_job_file(given) else {}
                data = self._restored(each.data, kept)
                parts = moved_to_placeholder(data) if is_hashed_later else [data]
                texts += [to_yaml([part]) for part in parts]
        return texts

    def _restored(self, data: Object, kept: Object) -> Object:
        data = annotated(data, {PREVIOUS_NAMES: None} | kept)
        if _hash_of(data) != _STAND_IN:
            is_job = data.get("kind") in tuple(KINDS)
            return annotated(data, {_NEEDS_HASH: None}) if is_job else data
        marks = {_NEEDS_HASH: "enabled", _CONFIG_HASH: self._config_hash(data)}
        return annotated(with_hash(data, None), marks)

    def _has_new_config(self, data: Object) -> bool:
        recorded = dig(data, "metadata", "annotations", _CONFIG_HASH)
        return _hash_of(data) == _STAND_IN and self._config_hash(data) != recorded

    def _config_hash(self, job: Object) -> str | None:
        """Kustomize hashes a job before it writes the hashed names of ConfigMaps into it."""
        contents = [
            [each.get(field) for field in ("data", "binaryData", "stringData")]
            for each in _named_by(job, self._hashed_configs)
        ]
        digest = hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()
        return digest[: len(_STAND_IN)] if contents else None


def _named_by(job: Object, configs: Sequence[Object]) -> list[Object]:
    """For each name in the job, the config of the job's own variant."""
    spec, namespace = json.dumps(job.get("spec")), dig(job, "metadata", "namespace")
    choices: dict[tuple[str, str], list[tuple[bool, NameMatch, int]]] = defaultdict(list)
    for place, each in enumerate(configs):
        is_beside = dig(each, "metadata", "namespace") == namespace
        for name in names_of(each):
            if json.dumps(name) in spec:
                choices[each["kind"], name].append((is_beside, name_match(job, name, each), place))
    return [configs[place] for place in sorted({max(each)[-1] for each in choices.values()})]


def _hash_of(data: Object) -> object:
    return dig(data, "metadata", "annotations", HASH)


def _bookkeeping(data: Object) -> Object:
    annotations = dig(data, "metadata", "annotations")
    found = annotations if isinstance(annotations, dict) else {}
    return {key: value for key, value in found.items() if key.startswith(_BOOKKEEPING)}


def _prepared(item: Document) -> Document:
    marks = _bookkeeping(item.data)
    data = annotated(item.data, dict.fromkeys(marks.keys() - {PREVIOUS_NAMES}))
    if item.kind in _JOB_KINDS and _NEEDS_HASH in marks:
        data = with_hash(data, _STAND_IN)
    return item.with_data(data)
