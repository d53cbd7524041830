"""The TrainJob, and the JobSet that Trainer makes of it and its runtime."""

from functools import cached_property

from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import INITIALIZERS, NODE, JobSet, ReplicatedJob
from tfgen.checks.kinds.patching import Patched
from tfgen.checks.kinds.runtime import SHIPPED, UNSEEN, Runtime
from tfgen.checks.views import Manifest
from tfgen.documents import Document, Object
from tfgen.findings import FieldPath

_CLUSTER_RUNTIME = "ClusterTrainingRuntime"


class TrainJob(Manifest):
    @property
    def reference(self) -> Field:
        return self["spec"]["runtimeRef"]

    @property
    def runtime_kind(self) -> str:
        return self.reference["kind"].text or _CLUSTER_RUNTIME

    @property
    def trainer(self) -> Field:
        return self["spec"]["trainer"]

    @property
    def patches(self) -> list[Field]:
        """Each patch of the runtime's `template`."""
        return [each["trainingRuntimeSpec"]["template"] for each in self["spec"]["runtimePatches"]]

    @cached_property
    def runtime(self) -> Runtime | None:
        """The runtime in the input, or else the one of that name that Trainer ships."""
        kind, name = self.runtime_kind, self.reference["name"].text
        namespace = "" if kind == _CLUSTER_RUNTIME else self.namespace
        if isinstance(found := self.neighbours.find(kind, name, namespace), Runtime):
            return found
        is_shipped = kind == _CLUSTER_RUNTIME and name in SHIPPED
        is_replaced = bool(self.neighbours.by_namespace(kind, name))
        return self._described(SHIPPED[name]) if is_shipped and not is_replaced else None

    def _described(self, spec: Object) -> Runtime:
        """A runtime with no file, whose findings point at the reference to it."""
        data = {"kind": _CLUSTER_RUNTIME, "spec": spec}
        document = Document(data, lambda *_: self.document.locate(self.reference["name"].path))
        return Runtime(document, self.neighbours, is_embedded=True)

    def job_set(self) -> "TrainJobSet":
        """Raises Undecided if a field that it depends on is faulty."""
        runtime = self._described(UNSEEN) if self.runtime is None else self.runtime
        return TrainJobSet(self, runtime)


class TrainJobSet(JobSet):
    """Each of its fields is located in the TrainJob or the runtime that it came from."""

    groups = ("Job", "TrainJobSet")

    def __init__(self, job: TrainJob, runtime: Runtime) -> None:
        super().__init__(_built(job, runtime), job.neighbours, is_embedded=True)
        self.train_job = job
        self.runtime = runtime

    @property
    def added_volumes(self) -> list[str]:
        return self.runtime.added_volumes

    @property
    def trainer_role(self) -> ReplicatedJob | None:
        return next((role for role in self.roles if role.step_label.value == "trainer"), None)


def _built(job: TrainJob, runtime: Runtime) -> Document:
    result = Patched(job, kind="TrainJob")
    result.put(("metadata",), job["metadata"])
    result.put(("spec",), runtime.set_spec)
    for key in ("suspend", "managedBy"):
        result.put(("spec", key), job["spec"][key])
    for template in (runtime["spec"]["template"], *job.patches):
        for key in ("labels", "annotations"):
            result.merge(("metadata", key), template["metadata"][key])
    for patch in job.patches:
        result.merge(("spec",), patch["spec"])
    for role in runtime.roles:
        job_spec = ("spec", "replicatedJobs", role.key, "template", "spec")
        source, count = _pod_count(job, runtime, role)
        for key in ("parallelism", "completions"):
            result.put((*job_spec, key), source, count)
        for container in role.pod.containers:
            path = (*job_spec, "template", "spec", "containers", container.key)
            if container["name"].value == NODE:
                _set_trainer(result, path, job, runtime, role)
            elif container["name"].value == role.step_label.value:
                _set_initializer(result, path, job, role.step_label.text)
    return result.document()


def _pod_count(job: TrainJob, runtime: Runtime, role: ReplicatedJob) -> tuple[Field, object]:
    """The field that decides it, and the number."""
    nodes, is_trainer = job.trainer["numNodes"], role.step_label.value == "trainer"
    if nodes.is_set and (role.name == NODE if runtime.framework == "mpi" else is_trainer):
        is_one_less = runtime.launcher_is_node and not nodes.is_unknown
        return nodes, max(nodes.value - 1, 1) if is_one_less else nodes.raw
    has_policy = is_trainer and runtime.ml_policy.is_set
    field = runtime.ml_policy["numNodes"] if has_policy else role.count_field
    return field, field.raw if field.is_set else 1


def _set_trainer(
    result: Patched, path: FieldPath, job: TrainJob, runtime: Runtime, role: ReplicatedJob
) -> None:
    is_trainer = role.step_label.value == "trainer"
    if is_trainer:
        for key in ("image", "command", "args"):
            result.put((*path, key), job.trainer[key])
    if is_trainer or (runtime.launcher_is_node and role.name == NODE):
        result.upsert((*path, "env"), job.trainer["env"])
        if runtime.ml_policy.is_set:
            result.merge((*path, "resources"), job.trainer["resourcesPerNode"])


def _set_initializer(result: Patched, path: FieldPath, job: TrainJob, step: str) -> None:
    for key, name in INITIALIZERS.items():
        if name == step:
            result.upsert((*path, "env"), job["spec"]["initializer"][key]["env"])
