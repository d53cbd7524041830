"""The fields that many rules read, with what the controllers and Kubernetes assume about them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from tfgen.checks.fields import Field, Root, cached_property
from tfgen.documents import Document, dig
from tfgen.findings import FieldPath
from tfgen.workloads.commands import installer_length
from tfgen.workloads.kinds import ReplicaLayout, replica_layout

Answer = TypeVar("Answer")


class Manifest(Root):
    """One Kubernetes object, and the `neighbours` that came in the same input."""

    # What a rule may name in `on` to get this object, besides its schema type.
    groups: tuple[str, ...] = ("Manifest",)

    def __init__(self, document: Document, neighbours: "Neighbours", is_embedded: bool) -> None:
        super().__init__(document)
        self.kind = document.kind
        self.neighbours = neighbours
        self.is_embedded = is_embedded

    @property
    def name(self) -> str:
        return self["metadata"]["name"].text

    @cached_property
    def namespace(self) -> str:
        return self["metadata"]["namespace"].text

    @property
    def target_namespace(self) -> str:
        """An object that names none is taken to be for the namespace of a snapshot of just one."""
        return self.namespace or self.neighbours.once(_only_namespace)

    @property
    def namespace_object(self) -> "Manifest | None":
        return self.neighbours.find("Namespace", self.target_namespace)

    @property
    def labels(self) -> Field:
        return self["metadata"]["labels"]

    @property
    def annotations(self) -> Field:
        return self["metadata"]["annotations"]


class Neighbours:
    """The objects of one input, and the Kubernetes release, such as `1.34`, that they are for.

    `demands` is the `policy` of `.tfgen.yaml`.
    """

    def __init__(self, release: str, demands: Mapping[str, Any] | None = None) -> None:
        self.demands = demands or {}
        self.release = release
        self.minor_release = int(release.removeprefix("1."))
        self.jobs: list[Job] = []
        # The objects that came from the cluster's facts, which list each of their kinds in full.
        self.facts: set[Manifest] = set()
        self.has_cluster_objects = False
        self._by_kind: dict[str, list[Manifest]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], dict[str, list[Manifest]]] = defaultdict(dict)
        self._answers: dict[object, Any] = {}

    def add(self, manifest: Manifest) -> None:
        if isinstance(manifest, Job):
            self.jobs.append(manifest)
        name, namespace = (dig(manifest.raw, "metadata", key) for key in ("name", "namespace"))
        if isinstance(name, str) and isinstance(namespace, str | None):
            self._by_kind[manifest.kind].append(manifest)
            self._by_name[manifest.kind, name].setdefault(namespace or "", []).append(manifest)

    def of_kind(self, kind: str) -> list[Manifest]:
        return self._by_kind[kind]

    def has_facts_of(self, kind: str) -> bool:
        return not self.facts.isdisjoint(self.of_kind(kind))

    def by_namespace(self, kind: str, name: str) -> dict[str, list[Manifest]]:
        return self._by_name.get((kind, name), {})

    def find(self, kind: str, name: str, namespace: str = "") -> Manifest | None:
        """The object that a reference means, unless several could be meant.

        An object with no namespace goes wherever it is applied, so it matches any.
        """
        places = self.by_namespace(kind, name)
        matches = places.get(namespace) or places.get("") or []
        if not namespace and len(places) == 1:
            [matches] = places.values()
        return matches[0] if len(matches) == 1 else None

    def once(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        """`question(self, *arguments)`, worked out once for all the objects of the input."""
        if (key := (question, *arguments)) not in self._answers:
            self._answers[key] = question(self, *arguments)
        answer: Answer = self._answers[key]
        return answer


def _only_namespace(neighbours: Neighbours) -> str:
    names = [each.name for each in neighbours.of_kind("Namespace") if each in neighbours.facts]
    return names[0] if len(names) == 1 else ""


class Container(Field):
    @property
    def pod(self) -> "Pod":
        pod = self.enclosing(Pod)
        assert pod is not None
        return pod

    @property
    def is_init(self) -> bool:
        return self.parent is not None and self.parent.key == "initContainers"

    @cached_property
    def words(self) -> list[Field]:
        """The command and its arguments. Arguments that are not known count as one word."""
        args = self["args"]
        return self["command"].children(Field) + (
            [args] if args.is_unknown else args.children(Field)
        )

    @cached_property
    def own_words(self) -> list[Field]:
        """Without the installer of `code.requirements`; none if the image's entrypoint runs."""
        command = self["command"]
        return self.words[installer_length(command.raw) :] if command else []

    def variable(self, name: str) -> Field | None:
        return next((entry for entry in self["env"] if entry["name"].raw == name), None)

    @cached_property
    def amounts(self) -> dict[str, Field]:
        """By resource, the limit or else the request."""
        resources = self["resources"]
        entries = resources["requests"].children(Field) + resources["limits"].children(Field)
        return {entry.key: entry for entry in entries}


class Pod(Field):
    """A pod's `spec`, in a job or in any built-in kind."""

    @property
    def manifest(self) -> Manifest:
        manifest = self.enclosing(Manifest)
        assert manifest is not None
        return manifest

    @property
    def metadata(self) -> Field:
        assert self.parent is not None
        return self.parent["metadata"]

    @property
    def restart_policy(self) -> str:
        """In a job, the role decides it."""
        if (role := self.enclosing(Role)) is None:
            return self["restartPolicy"].text or "Always"
        return role.restart_policy.replace("ExitCode", "Never")

    def marked(self, key: str) -> Field:
        """The label of this key, or else the annotation."""
        label = self.metadata["labels"][key]
        return label if label.is_set else self.metadata["annotations"][key]

    @cached_property
    def containers(self) -> list[Container]:
        return self["containers"].children(Container)

    @cached_property
    def all_containers(self) -> list[Container]:
        return self["initContainers"].children(Container) + self.containers

    def container(self, name: str) -> Container | None:
        return next((each for each in self.containers if each["name"].value == name), None)

    @cached_property
    def mounted_names(self) -> list[Field]:
        """The `name` of each mount and each device of each container."""
        return [
            use["name"]
            for container in self.all_containers
            for key in container.present("volumeMounts", "volumeDevices")
            for use in container[key]
        ]


class Role(Field):
    """A group of like pods in a job: an entry of a map such as `tfReplicaSpecs`."""

    # From the role to its pod template.
    template_path: tuple[str, ...] = ("template",)

    @cached_property
    def job(self) -> "Job":
        job = self.enclosing(Job)
        assert job is not None
        return job

    @cached_property
    def name(self) -> str:
        """The operator's spelling, or the key itself if the operator knows no such role."""
        known = (name for name in self.job.layout.roles if name.lower() == self.key.lower())
        return next(known, str(self.key))

    @property
    def count_field(self) -> Field:
        """Where the number of pods is written."""
        return self["replicas"]

    @property
    def replicas(self) -> int:
        """The number of pods."""
        count: int | None = self["replicas"].value
        return 1 if count is None else count

    @property
    def pods_per_job(self) -> int:
        """The pods that are placed as one group. A JobSet's role may have several groups."""
        return self.replicas

    @property
    def is_active(self) -> bool:
        """Whether it has pods, or may have."""
        return bool(self["replicas"].raw != 0)

    @property
    def restart_policy(self) -> str:
        return self["restartPolicy"].text or self.job.layout.default_restart_policy

    @property
    def dns_policy(self) -> str:
        return self.pod["dnsPolicy"].text or "ClusterFirst"

    @property
    def added_volumes(self) -> list[str]:
        """The names of the volumes that the controller adds to the pod."""
        return []

    @cached_property
    def pod(self) -> Pod:
        template: Field = self
        for key in self.template_path:
            template = template[key]
        return Pod(template["spec"].value, template, "spec")

    @cached_property
    def trainer(self) -> Container | None:
        """The container that the controller takes for the one that trains."""
        name = self.job.layout.container
        return self.pod.container(name) if name else next(iter(self.pod.containers), None)


class Job(Manifest):
    """A training job, read through its kind's row in the table of kinds."""

    groups: tuple[str, ...] = ("Manifest", "Job", "ReplicaJob", "OperatorJob")
    role_class = Role
    # True for a runtime, whose pods a TrainJob still changes.
    is_template = False

    @cached_property
    def layout(self) -> ReplicaLayout:
        layout = replica_layout(self.kind)
        assert layout is not None
        return layout

    @property
    def roles_path(self) -> FieldPath:
        return ("spec", self.layout.field)

    @property
    def roles_field(self) -> Field:
        field: Field = self
        for key in self.roles_path:
            field = field[str(key)]
        return field

    @cached_property
    def roles(self) -> Sequence[Role]:
        return self.roles_field.children(self.role_class)

    @cached_property
    def active_roles(self) -> list[Role]:
        """The roles that have pods."""
        return [role for role in self.roles if role.is_active]

    @property
    def is_converted(self) -> bool:
        """Whether tfgen writes it as a JobSet or TrainJob, which the operator never sees."""
        return self.annotations["tfgen.dev/api"].text in ("jobset", "trainjob")

    @property
    def run_policy(self) -> Field:
        return self["spec"]["runPolicy"]

    @property
    def clean_pod_policy(self) -> str:
        return self.run_policy["cleanPodPolicy"].text or "None"

    @property
    def pod_count(self) -> int:
        return sum(role.replicas for role in self.roles)

    @property
    def is_distributed(self) -> bool:
        return len(self.active_roles) > 1 or self.pod_count > 1

    @property
    def deciding_names(self) -> tuple[str, ...]:
        """The roles that can decide success, by precedence: the leaders, then the workers."""
        return self.layout.roles[: self.layout.roles.index("Worker") + 1]

    @cached_property
    def deciding_role(self) -> Role | None:
        """The role whose exit makes the job succeed."""
        roles = map(self.role, self.deciding_names)
        return next((role for role in roles if role is not None), None)

    def role(self, name: str) -> Role | None:
        return next((role for role in self.roles if role.name == name), None)
