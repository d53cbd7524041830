"""Finds the objects that belong to a job, and puts changed versions back in their places."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from tfgen.documents import Document, Object, Source, dig, leaves
from tfgen.findings import FieldPath, Location
from tfgen.jobfile.validation import without_nulls
from tfgen.patch.companions import merged, with_labels
from tfgen.patch.names import name_match, names_of
from tfgen.render.hashes import annotated, plain_name
from tfgen.workloads.kinds import is_operator_job, replica_layout, replica_specs
from tfgen.workloads.steps import STEP_LISTS, is_step, step_field, step_ids, step_name

CODE_VOLUMES = ("tfgen-code", "tfgen-runtime")
_LONGEST_BASE = 63 - len("-tensorboard")
_CLAIM = "PersistentVolumeClaim"

# Kind, namespace and name.
Key = tuple[str, str, str]


def edited(old: Document, new: Document) -> Document:
    """`new`, with findings placed in `old` unless they are about a value that has changed."""

    def locate(path: FieldPath, key: bool) -> Location:
        was, now = dig(old.data, *path), dig(new.data, *path)
        is_old = was == now or (isinstance(was, dict | list) and type(was) is type(now))
        return (old if is_old else new).locate(path, key)

    return Document(new.data, locate, [*old.faults, *new.faults], old.source)


class JobGroup(NamedTuple):
    """A job and its dependants: steps, TensorBoard and bucket volumes, which are made from it.

    Numbers are places in an ObjectList. `replaced` are the dependants that a patch makes anew.
    """

    place: int
    job: Document
    dependants: dict[int, Document]
    replaced: list[int]

    @property
    def data(self) -> list[Object]:
        return [self.job.data, *(each.data for each in self.dependants.values())]


class ObjectList:
    """Documents that keep their places, while new ones are put before or after a job."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents: dict[int, Document] = dict(enumerate(documents))
        self._order = {place: (place, 0, False) for place in self._documents}
        self._places: dict[Key, list[int]] = defaultdict(list)
        self._steps = {step_name(each.data) for each in documents if is_step(each.data)}
        for place in self._documents:
            self._index(place)

    def in_order(self) -> list[Document]:
        return [
            self._documents[place] for place in sorted(self._documents, key=self._order.__getitem__)
        ]

    def jobs(self) -> list[tuple[int, Document]]:
        return [(n, each) for n, each in self._documents.items() if is_operator_job(each.data)]

    def group(self, place: int, replaced: Collection[str] = ()) -> JobGroup:
        """The job with its dependants, less those made by the job file fields in `replaced`."""
        job = _without_null_roles(self._documents[place])
        found = {
            each: self._documents[each]
            for each in sorted(self._related(job.data))
            if _is_dependant(self._documents[each])
        }
        gone = [each for each, document in found.items() if _made_by(document) in replaced]
        kept = {each: document for each, document in found.items() if each not in gone}
        return JobGroup(place, job, kept, gone)

    def companions(self, job: Object) -> list[Object]:
        """The objects that belong to the job, each under the name by which the job knows it."""
        return [
            merged(self._documents[place].data, {"metadata": {"name": name}})
            for place, name in self._related(job).items()
        ]

    def replace(
        self, group: JobGroup, objects: list[Object], document_of: Callable[[Object], Document]
    ) -> None:
        """Puts the objects in the group's place. A companion that exists already is merged."""
        first = min(self._order[each] for each in (group.place, *group.dependants))
        order = first[0], -1
        for each in group.replaced:
            self._documents.pop(each, None)
        for data in objects:
            new = document_of(data)
            if is_operator_job(data):
                self._documents[group.place] = edited(group.job, new)
                order = group.place, 1
            elif (place := self._find(data, group)) is None:
                self._add(new, order, group.job)
            elif place in group.dependants:
                self._documents[place] = edited(self._documents[place], new)
            else:
                self._merge(place, new)

    def label_companions(self, job_place: int, labels: Object) -> None:
        """Passes on those labels that reached the job's pods. None removes a label."""
        job = self._documents[job_place].data
        roles = replica_specs(job).values()
        on_pods = {key for r in roles for key in dig(r, "template", "metadata", "labels") or ()}
        labels = {key: value for key, value in labels.items() if value is None or key in on_pods}
        for place in self._related(job):
            old = self._documents[place]
            new = without_nulls(merged(dig(old.data, "metadata", "labels"), labels))
            if (data := with_labels(old.data, new)) != old.data:
                self._documents[place] = old.with_data(data)

    def generated_companions(self, jobs: Sequence[Document]) -> set[int]:
        """The places of the claims, volumes, ConfigMaps and Services that tfgen made for them."""
        places = {place for job in jobs for place in self._related(job.data)}
        return {place for place in places if _is_generated(self._documents[place])}

    def unannotate(self, places: set[int], key: str) -> None:
        for place in places:
            old = self._documents[place]
            if dig(old.data, "metadata", "annotations", key) is not None:
                self._documents[place] = old.with_data(annotated(old.data, {key: None}))

    def drop_unused(self, places: set[int]) -> None:
        """Drops each of these objects that no job or other object refers to any more."""
        unused = places and places - self.generated_companions([job for _, job in self.jobs()])
        if not unused:
            return
        named = {
            value
            for place, each in self._documents.items()
            if place not in unused
            for _, value in leaves(dig(each.data, "spec"))
        }
        for place in unused & self._documents.keys():
            if named.isdisjoint(names_of(self._documents[place].data)):
                del self._documents[place]

    def _related(self, job: Object) -> dict[int, str]:
        """By place, the name under which the job has each of its companions."""
        namespace = _namespace(job)
        keys = [("Job", namespace, each) for field in STEP_LISTS for each in step_ids(job, field)]
        for base in names_of(job):
            keys += [("Job", namespace, f"{base}-{step}") for step in self._steps]
            keys += [("Deployment", namespace, f"{base[:_LONGEST_BASE].rstrip('-')}-tensorboard")]
        found = {}
        for key in keys:
            for place in self._made_with(job, key):
                if _is_dependant(self._documents[place]):
                    found[place] = key[2]
                    if key[0] == "Deployment":
                        found |= dict.fromkeys(self._made_with(job, ("Service", *key[1:])), key[2])
        for kind, name in _references(job):
            for place in self._meant_by(job, (kind, namespace, name)):
                found[place] = name
                claim = self._documents[place].data
                if volume := kind == _CLAIM and dig(claim, "spec", "volumeName"):
                    key = "PersistentVolume", "", str(volume)
                    found |= dict.fromkeys(self._meant_by(claim, key), key[2])
        return found

    def _named(self, key: Key) -> list[int]:
        return [place for place in self._places.get(key, ()) if place in self._documents]

    def _meant_by(self, owner: Object, key: Key) -> list[int]:
        """Of the objects that have or had this name, those in the owner's own variant of a base."""
        ranks = {p: name_match(owner, key[2], self._documents[p].data) for p in self._named(key)}
        best = max(ranks.values(), default=None)
        return [place for place, rank in ranks.items() if rank == best]

    def _made_with(self, job: Object, key: Key) -> Iterator[int]:
        """As `_meant_by`, but never an object with another prefix or suffix than the job's."""
        for place in self._meant_by(job, key):
            data = self._documents[place].data
            if name_match(job, key[2], data).is_exact or key[2] not in plain_name(data):
                yield place

    def _find(self, data: Object, group: JobGroup) -> int | None:
        key = str(data.get("kind")), _namespace(data), plain_name(data)
        own = [
            place
            for place, each in group.dependants.items()
            if (each.kind, _namespace(each.data), plain_name(each.data)) == key
        ]
        return next(iter(own or self._meant_by(group.job.data, key)), None)

    def _add(self, document: Document, order: tuple[int, int], job: Document) -> None:
        place = len(self._order)
        # The job's file name puts it under the job's `.tfgen.yaml`. The source is a new one, since
        # the plugins take an object with the job's own source for the job.
        source = Source(job.source.name if job.source else job.locate().file, "")
        self._documents[place] = Document(document.data, document.locate, document.faults, source)
        # Among the new ones beside a job, what others depend on still comes first.
        self._order[place] = (*order, document.kind == "Job")
        if is_step(document.data):
            self._steps.add(step_name(document.data))
        self._index(place)

    def _merge(self, place: int, new: Document) -> None:
        old = self._documents[place]
        data = merged(old.data, new.data)
        data["metadata"] = data["metadata"] | {"name": old.data["metadata"]["name"]}
        if old.kind == _CLAIM and _is_generated(old):
            unset = {"storageClassName", "volumeName"} - new.data["spec"].keys()
            data["spec"] = {key: value for key, value in data["spec"].items() if key not in unset}
        if data != old.data:
            self._documents[place] = edited(old, new.with_data(data))

    def _index(self, place: int) -> None:
        document = self._documents[place]
        if isinstance(dig(document.data, "metadata", "name"), str):
            for name in names_of(document.data):
                self._places[document.kind, _namespace(document.data), name].append(place)


def _namespace(data: Object) -> str:
    return str(dig(data, "metadata", "namespace") or "")


def _made_by(dependant: Document) -> str | None:
    """The job file's field that generates this object, such as `prepare`."""
    return "tensorboard" if dependant.kind == "Deployment" else step_field(dependant.data)


def _has_own_label(document: Document) -> bool:
    labels = dig(document.data, "metadata", "labels")
    return isinstance(labels, dict) and any(key.startswith("tfgen.dev/") for key in labels)


def _is_dependant(document: Document) -> bool:
    """Whether tfgen made it from a job. A user's own Deployment may have the same name."""
    spec = dig(document.data, "spec")
    sign = dig(spec, "template", "spec", "containers", 0, "name") or dig(spec, "csi", "driver")
    return _has_own_label(document) and isinstance(sign, str)


def _is_generated(companion: Document) -> bool:
    """Whether tfgen made it. False for accounts, which have no mark, and for steps."""
    if companion.kind == _CLAIM:
        options = dig(companion.data, "metadata", "annotations", "argocd.argoproj.io/sync-options")
        return bool(options == "Prune=false,Delete=false")
    is_labelled = companion.kind in ("PersistentVolume", "Service") and _has_own_label(companion)
    return is_labelled or companion.kind == "ConfigMap"


def _references(job: Object) -> Iterator[tuple[str, str]]:
    """The kind and name of the job's claims, its accounts and the ConfigMap of its code."""
    for role in replica_specs(job).values():
        pod = dig(role, "template", "spec")
        yield "ServiceAccount", str(dig(pod, "serviceAccountName"))
        for volume in volumes if isinstance(volumes := dig(pod, "volumes"), list) else ():
            yield _CLAIM, str(dig(volume, "persistentVolumeClaim", "claimName"))
            if dig(volume, "name") in CODE_VOLUMES:
                yield "ConfigMap", str(dig(volume, "configMap", "name"))


def _without_null_roles(job: Document) -> Document:
    """A chart writes null for a role that is turned off, and the API server drops it."""
    layout, roles = replica_layout(job.kind), replica_specs(job.data)
    if layout is None or None not in roles.values():
        return job
    kept = {name: role for name, role in roles.items() if role is not None}
    return job.with_data(job.data | {"spec": job.data["spec"] | {layout.field: kept}})
