"""The fields that many rules read, with what the operator and Kubernetes assume about them."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from tfgen.checks.fields import Field, Root
from tfgen.documents import Document, dig

ROLES = ("Chief", "Master", "Worker", "PS", "Evaluator")
TRAINER = "tensorflow"
PORT_NAME = "tfjob-port"
DEFAULT_PORT = 2222
OPERATOR_LABEL = "training.kubeflow.org/"

Answer = TypeVar("Answer")
_ROLES_BY_LOWER_CASE = {role.lower(): role for role in ROLES}


class Manifest(Root):
    """One Kubernetes object, and the `neighbours` that came in the same input."""

    def __init__(self, document: Document, neighbours: "Neighbours") -> None:
        super().__init__(document)
        self.kind = document.kind
        self.neighbours = neighbours

    @property
    def name(self) -> str:
        return self["metadata"]["name"].text

    @cached_property
    def namespace(self) -> str:
        return self["metadata"]["namespace"].text

    @property
    def labels(self) -> Field:
        return self["metadata"]["labels"]

    @property
    def annotations(self) -> Field:
        return self["metadata"]["annotations"]


class Neighbours:
    """The objects of one input, and the minor release of the Kubernetes that they are for."""

    def __init__(self, minor_release: int) -> None:
        self.minor_release = minor_release
        self._by_kind: dict[str, list[Manifest]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], dict[str, list[Manifest]]] = defaultdict(dict)
        self._answers: dict[object, Any] = {}

    def add(self, manifest: Manifest) -> None:
        name, namespace = (dig(manifest.raw, "metadata", key) for key in ("name", "namespace"))
        if isinstance(name, str) and isinstance(namespace, str | None):
            if manifest.kind != "TFJob":
                self._answers.clear()  # a pipeline's step adds what it creates after the first look
            self._by_kind[manifest.kind].append(manifest)
            self._by_name[manifest.kind, name].setdefault(namespace or "", []).append(manifest)

    def of_kind(self, kind: str) -> list[Manifest]:
        return self._by_kind[kind]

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


class Container(Field):
    @property
    def pod(self) -> "Pod":
        pod = self.enclosing(Pod)
        assert pod is not None
        return pod

    @property
    def is_init(self) -> bool:
        return self.parent is not None and self.parent.key == "initContainers"

    def variable(self, name: str) -> Field | None:
        return next((entry for entry in self["env"] if entry["name"].raw == name), None)

    @cached_property
    def amounts(self) -> dict[str, Field]:
        """By resource, the limit or else the request."""
        resources = self["resources"]
        return {entry.key: entry for entry in (*resources["requests"], *resources["limits"])}


class Pod(Field):
    """A pod's `spec`, in a TFJob or in any built-in kind."""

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
        """In a TFJob, the role's policy replaces the pod's own."""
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

    def mounted_names(self) -> list[Field]:
        """The `name` of each mount and each device of each container."""
        return [
            use["name"]
            for container in self.all_containers
            for key in container.present("volumeMounts", "volumeDevices")
            for use in container[key]
        ]


class Role(Field):
    """An entry of `tfReplicaSpecs`."""

    @property
    def job(self) -> "Job":
        job = self.enclosing(Job)
        assert job is not None
        return job

    @property
    def name(self) -> str:
        """The operator's spelling, or the key itself if the operator knows no such role."""
        return _ROLES_BY_LOWER_CASE.get(self.key.lower(), str(self.key))

    @property
    def replicas(self) -> int:
        count: int | None = self["replicas"].value
        return 1 if count is None else count

    @property
    def restart_policy(self) -> str:
        return self["restartPolicy"].text or "Never"

    @cached_property
    def pod(self) -> Pod:
        spec = self["template"]["spec"]
        return Pod(spec.value, spec.parent, spec.key)

    @cached_property
    def trainer(self) -> Container | None:
        return next((each for each in self.pod.containers if each["name"].value == TRAINER), None)


class Job(Manifest):
    """A kubeflow.org/v1 TFJob."""

    @cached_property
    def roles(self) -> list[Role]:
        return self["spec"]["tfReplicaSpecs"].children(Role)

    @cached_property
    def active_roles(self) -> list[Role]:
        """The roles that have pods."""
        return [role for role in self.roles if role["replicas"].raw != 0]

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
    def deciding_role(self) -> Role | None:
        """The role whose exit makes the job succeed."""
        roles = (self.role(name) for name in ("Chief", "Master", "Worker"))
        return next((role for role in roles if role is not None), None)

    def role(self, name: str) -> Role | None:
        return next((role for role in self.roles if role.name == name), None)
