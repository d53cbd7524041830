"""Finds what belongs to a finished TFJob among other objects, and puts changed versions back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfgen.checks.schema.tfjob import GROUPS
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Location
from tfgen.patch.companions import overlaid
from tfgen.render.hashes import plain_name
from tfgen.workloads.steps import STEP_LISTS, is_step, step_field, step_ids, step_name
from tfgen.workloads.sweeps import SWEEP_LABEL

# Kustomize renames objects long before it mends the references to them.
FORMER_NAMES = "internal.config.kubernetes.io/previousNames"
_LONGEST_BASE = 63 - len("-tensorboard")

Key = tuple[str, str, str]


def is_tfjob(document: Document) -> bool:
    """Of any version, but not another vendor's kind of the same name."""
    group = document.api_version.partition("/")[0]
    return document.kind.lower() == "tfjob" and group in ("", *GROUPS)


def names_of(data: Object) -> list[str]:
    """Every name that an object goes by, less any hash. A sweep's jobs go by the sweep's too."""
    sweep = dig(data, "metadata", "labels", SWEEP_LABEL) if data.get("kind") == "TFJob" else None
    return [plain_name(data), *_former_names(data), *([sweep] if isinstance(sweep, str) else [])]


class Closeness(NamedTuple):
    """How much of one object's prefix and suffix another has, and whether it has no more."""

    shared: int
    is_exact: bool


def closeness(owner: Object, name: str, candidate: Object) -> Closeness:
    """Ranks the objects that once had `name`: the owner means the one that was renamed with it."""
    now = plain_name(candidate)
    return max(
        Closeness(len(prefix + suffix), now == prefix + name + suffix)
        for prefix, suffix in _affixes(owner)
        if not prefix + suffix or fnmatchcase(now, f"{prefix}*{name}*{suffix}")
    )


def _affixes(data: Object) -> Iterator[tuple[str, str]]:
    """What Kustomize has put around each name that the object had, its present one included."""
    now = plain_name(data)
    for name in (now, *_former_names(data)):
        starts = (start for start in range(len(now) + 1) if now.startswith(name, start))
        yield from ((now[:start], now[start + len(name) :]) for start in starts)


def _former_names(data: Object) -> list[str]:
    former = dig(data, "metadata", "annotations", FORMER_NAMES)
    return former.split(",") if isinstance(former, str) else []


def edited(old: Document, new: Document) -> Document:
    """`new`, with findings placed in `old` unless they are about a value that has changed."""

    def locate(path: FieldPath, key: bool) -> Location:
        was, now = dig(old.data, *path), dig(new.data, *path)
        is_old = was == now or (isinstance(was, dict | list) and type(was) is type(now))
        return (old if is_old else new).locate(path, key)

    return Document(new.data, locate, [*old.faults, *new.faults], old.source)


class Family(NamedTuple):
    """A TFJob and its dependants, by their places. Those in `replaced` are being made anew."""

    place: int
    job: Document
    dependants: dict[int, Document]
    replaced: list[int]

    @property
    def data(self) -> list[Object]:
        return [self.job.data, *(each.data for each in self.dependants.values())]


class Objects:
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

    def tfjobs(self) -> list[tuple[int, Document]]:
        return [(place, each) for place, each in self._documents.items() if is_tfjob(each)]

    def family(self, place: int, replaced: Collection[str] = ()) -> Family:
        """`replaced` names fields of a job file, whose dependants are left out."""
        job = _without_null_roles(self._documents[place])
        found = {each: self._documents[each] for each in sorted(set(self._dependants(job.data)))}
        gone = [each for each, document in found.items() if _made_by(document) in replaced]
        kept = {each: document for each, document in found.items() if each not in gone}
        return Family(place, job, kept, gone)

    def replace(
        self, family: Family, objects: list[Object], document_of: Callable[[Object], Document]
    ) -> None:
        """Puts the objects in the family's place. A companion that exists already is merged."""
        first = min(self._order[each] for each in (family.place, *family.dependants))
        order = first[0], -1
        for each in family.replaced:
            self._documents.pop(each, None)
        for data in objects:
            new = document_of(data)
            if new.kind == "TFJob":
                self._documents[family.place] = edited(family.job, new)
                order = family.place, 1
            elif (place := self._find(data, family)) is None:
                self._add(new, order)
            elif place in family.dependants:
                self._documents[place] = edited(self._documents[place], new)
            else:
                self._merge(place, new)

    def _dependants(self, job: Object) -> Iterator[int]:
        namespace = _namespace(job)
        keys = [("Job", namespace, each) for field in STEP_LISTS for each in step_ids(job, field)]
        for base in names_of(job):
            keys += [("Job", namespace, f"{base}-{step}") for step in self._steps]
            keys += [("Deployment", namespace, f"{base[:_LONGEST_BASE].rstrip('-')}-tensorboard")]
        places = [place for key in keys for place in self._made_with(job, key)]
        for name in _claims_of(job):
            for place in self._meant_by(job, ("PersistentVolumeClaim", namespace, name)):
                claim = self._documents[place].data
                volume = str(dig(claim, "spec", "volumeName"))
                places += self._meant_by(claim, ("PersistentVolume", "", volume))
        return (place for place in places if _is_dependant(self._documents[place]))

    def _named(self, key: Key) -> list[int]:
        return [place for place in self._places.get(key, ()) if place in self._documents]

    def _meant_by(self, owner: Object, key: Key) -> list[int]:
        """Of the objects that have or had this name, those in the owner's own variant of a base."""
        ranks = {p: closeness(owner, key[2], self._documents[p].data) for p in self._named(key)}
        best = max(ranks.values(), default=None)
        return [place for place, rank in ranks.items() if rank == best]

    def _made_with(self, job: Object, key: Key) -> Iterator[int]:
        """Not another variant's, even if this one has none: that has its own prefix or suffix."""
        for place in self._meant_by(job, key):
            data = self._documents[place].data
            if closeness(job, key[2], data).is_exact or key[2] not in plain_name(data):
                yield place

    def _find(self, data: Object, family: Family) -> int | None:
        key = str(data.get("kind")), _namespace(data), plain_name(data)
        own = [
            place
            for place, each in family.dependants.items()
            if (each.kind, _namespace(each.data), plain_name(each.data)) == key
        ]
        return next(iter(own or self._meant_by(family.job.data, key)), None)

    def _add(self, document: Document, order: tuple[int, int]) -> None:
        place = len(self._order)
        self._documents[place] = Document(document.data, document.locate, document.faults)
        # Among the new ones beside a job, what others depend on still comes first.
        self._order[place] = (*order, document.kind == "Job")
        if is_step(document.data):
            self._steps.add(step_name(document.data))
        self._index(place)

    def _merge(self, place: int, new: Document) -> None:
        old = self._documents[place]
        data = overlaid(old.data, new.data)
        data["metadata"] = data["metadata"] | {"name": old.data["metadata"]["name"]}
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
    """The field of a job file that makes it."""
    return "tensorboard" if dependant.kind == "Deployment" else step_field(dependant.data)


def _is_dependant(document: Document) -> bool:
    """One that tfgen made: somebody's own Deployment may have the same name."""
    labels = dig(document.data, "metadata", "labels")
    is_ours = isinstance(labels, dict) and any(key.startswith("tfgen.dev/") for key in labels)
    spec = dig(document.data, "spec")
    sign = dig(spec, "template", "spec", "containers", 0, "name") or dig(spec, "csi", "driver")
    return is_ours and isinstance(sign, str)


def _roles(job: Object) -> Object:
    roles = dig(job, "spec", "tfReplicaSpecs")
    return roles if isinstance(roles, dict) else {}


def _claims_of(job: Object) -> Iterator[str]:
    for role in _roles(job).values():
        volumes = dig(role, "template", "spec", "volumes")
        for volume in volumes if isinstance(volumes, list) else ():
            yield str(dig(volume, "persistentVolumeClaim", "claimName"))


def _without_null_roles(job: Document) -> Document:
    """A chart leaves one behind for a role that is off, and the API server drops it."""
    roles = {name: role for name, role in _roles(job.data).items() if role is not None}
    if len(roles) == len(_roles(job.data)):
        return job
    return job.with_data(job.data | {"spec": job.data["spec"] | {"tfReplicaSpecs": roles}})
