"""Points a finding in a generated object at the line of the job file that caused it."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Location
from tfgen.jobfile import ComposedJob
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS, MASTER_IS_WORKER
from tfgen.workloads.commands import installer_length
from tfgen.workloads.kinds import replica_layout, replica_specs
from tfgen.workloads.steps import step_field, step_name

# Fields of generated objects, and the job file's fields that they come from.
_POLICY_FIELDS: dict[Any, FieldPath] = {
    "activeDeadlineSeconds": ("run", "timeout"),
    "backoffLimit": ("run", "retries"),
    "cleanPodPolicy": ("run", "cleanPods"),
    "ttlSecondsAfterFinished": ("run", "ttl"),
    "enableDynamicWorker": ("run", "dynamicWorkers"),
    "successPolicy": ("run", "successPolicy"),
    "nprocPerNode": ("run", "processes"),
    "suspend": ("run", "suspend"),
    "managedBy": ("run", "managedBy"),
    "schedulingPolicy": ("scheduling",),
    "queue": ("scheduling", "volcano"),
    "priorityClass": ("scheduling", "gang", "priorityClass"),
}
_POD_FIELDS: dict[Any, FieldPath] = {
    "activeDeadlineSeconds": ("run", "timeout"),
    "imagePullSecrets": ("imagePullSecrets",),
    "nodeSelector": ("scheduling", "nodeSelector"),
    "tolerations": ("scheduling", "tolerations"),
    "priorityClassName": ("scheduling", "priorityClass"),
    "schedulerName": ("scheduling", "schedulerName"),
    "serviceAccountName": ("serviceAccount",),
}
_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_GPU_LABEL_ENDS = ("gke-accelerator", "gpu-name", "gpu.product", "instance-type")
_CODE_PARTS = ("tfgen-code", "tfgen-runtime", "tfgen-packages", "tfgen-clone", "tfgen-git-secret")
_CLAIM_FIELDS = {"accessModes": "mode", "storageClassName": "storageClass", "resources": "size"}


def generated_document(data: Object, job: ComposedJob) -> Document:
    def locate(path: FieldPath, key: bool) -> Location:
        written, label = job.stack.data, path[-3:]
        # Pods and companions have the job's labels.
        is_passed_on = dig(data, *path) is not None and dig(data, *path) == dig(written, *label)
        if label[:2] == ("metadata", "labels") and is_passed_on:
            return job.stack.locate(label, key)
        causes = (
            cause for cause in _causes(data, path, written) if dig(written, *cause) is not None
        )
        return job.stack.locate(next(causes, ("metadata", "name")), key)

    return Document(data, locate, job.warnings, job.stack.layers[0].document.source)


def _causes(data: Object, path: FieldPath, written: Object) -> Iterator[FieldPath]:
    """Fields of the job file, the most likely first."""
    kind, name = data.get("kind"), str(dig(data, "metadata", "name"))
    if replica_layout(kind):
        yield from _job_causes(data, path, written)
    elif kind == "ServiceAccount":
        yield ("spec", "serviceAccount")
    elif kind == "ConfigMap":
        yield from _and_parents(("spec", "code", "files"))
    elif kind in ("Deployment", "Service"):
        if path[-1:] == ("image",):
            yield ("spec", "tensorboard", "image")
        # The rest of its pod is made from the trainers', so a shared fault has the same cause.
        elif path[:3] == ("spec", "template", "spec"):
            scopes: list[FieldPath] = [("spec", "tensorboard"), ("spec",)]
            yield from _template_causes(data["spec"]["template"], path[2:], scopes, written)
        yield ("spec", "tensorboard")
    elif field := step_field(data):
        steps = ("spec", field, _index_of(dig(written, "spec", field), step_name(data)))
        if path[:3] == ("spec", "template", "spec"):
            yield from _template_causes(
                data["spec"]["template"], path[2:], [steps, ("spec",)], written
            )
        yield steps
    elif kind in ("PersistentVolumeClaim", "PersistentVolume"):
        for volume, options in (dig(written, "spec", "storage") or {}).items():
            if name.endswith(f"-{volume}") or name == dig(options, "claimName"):
                option = _CLAIM_FIELDS.get(str(dig(list(path), 1)), "mode")
                yield from _and_parents(("spec", "storage", volume, option))


def _job_causes(data: Object, path: FieldPath, written: Object) -> Iterator[FieldPath]:
    if path[:1] == ("metadata",):
        if path[-1] == _QUEUE_LABEL:
            yield ("spec", "scheduling", "kueue")
        yield from _and_parents(path)
    elif len(path) > 2 and dig(data, *path[:2]) is replica_specs(data):
        is_worker = dig(data, "metadata", "annotations", MASTER_IS_WORKER)
        role = ("spec", "roles", "worker" if is_worker else str(path[2]).lower())
        if path[3:4] == ("template",):
            yield from _template_causes(dig(data, *path[:4]), path[4:], [role, ("spec",)], written)
        yield from ((*role, *path[3:4]), role, ("spec", "image"))
    else:
        yield from (
            ("spec", *_POLICY_FIELDS[step]) for step in path[::-1] if step in _POLICY_FIELDS
        )
        yield ("spec", "roles")


def _template_causes(
    template: Object, path: FieldPath, scopes: list[FieldPath], written: Object
) -> Iterator[FieldPath]:
    fragments = [_in_fragment(template, path, (*scope, "podTemplate"), written) for scope in scopes]
    yield from (field for field, is_whole in fragments if is_whole)
    for field in _settings(template, path):
        yield from ((*scope, *field) for scope in scopes)
    yield from (field for field, _ in fragments)


def _in_fragment(
    template: Object, path: FieldPath, start: FieldPath, written: Object
) -> tuple[FieldPath, bool]:
    """As much of the path as a `podTemplate` has, with list items found by name."""
    field = start
    for depth, step in enumerate(path, start=1):
        if isinstance(step, int) and (name := dig(template, *path[:depth], "name")):
            step = _index_of(dig(written, *field), name)
        if dig(written, *field, step) is None:
            return field, False
        field = (*field, step)
    # The trainer itself is not the fragment's doing, though a fragment may name it.
    return field, len(path) > 1 and dig(template, *path, "name") not in FRAMEWORK_KINDS


def _settings(template: Object, path: FieldPath) -> Iterator[FieldPath]:
    """The pod-level fields of a job file that set this part of a template."""
    field = dig(list(path), 1)
    label = path[-1] if field == "nodeSelector" else dig(template, *path[:-2], "key")
    if str(label).endswith(_GPU_LABEL_ENDS):
        yield from [("scheduling", "nodeSelector", label), ("gpu", "type")]
    if dig(template, *path[:3], "name") in _CODE_PARTS:
        yield ("code",)
    elif field == "volumes":
        yield ("storage", dig(template, *path[:3], "name"))
    elif field in _POD_FIELDS:
        yield from _and_parents((*_POD_FIELDS[field], *path[2:]), shortest=1)
    elif field == "containers" and path[2:3] == (0,) and len(path) > 3:
        yield from _container_settings(dig(template, *path[:3]), path[3:])
    if field in ("nodeSelector", "affinity") and "spot" in f"{path}{dig(template, *path)}".lower():
        yield ("scheduling", "spot")
    if field in ("nodeSelector", "affinity") or any("/" in str(step) for step in path[3:]):
        yield from [("tpu",), ("gpu", "count" if field == "containers" else "type"), ("gpu",)]


def _container_settings(container: Object, path: FieldPath) -> Iterator[FieldPath]:
    name = dig(container, *path[:2], "name")
    if path[0] == "env" and name:
        yield from [("env", name, "field"), ("env", name)]
    elif path[0] == "command" and len(path) > 1 and isinstance(path[1], int):
        yield from [("command", path[1] - installer_length(container["command"])), ("command",)]
    elif path[0] == "volumeMounts" and name:
        # Of two mounts at one path, an overlay may have written only the other.
        place = dig(container, *path[:2], "mountPath")
        rivals = [dig(m, "name") for m in container[path[0]] if dig(m, "mountPath") == place]
        for each in (name, *rivals):
            yield from [("storage", each, *path[2:3]), ("storage", each)]
    elif path[0] == "resources" and path[2:3] in (("cpu",), ("memory",)):
        yield from [path, ("resources", path[2])]
    else:
        yield from _and_parents(path, shortest=1 if len(path) < 3 else 2)


def _and_parents(path: FieldPath, shortest: int = 2) -> Iterator[FieldPath]:
    return (path[:length] for length in range(len(path), shortest - 1, -1))


def _index_of(items: Any, name: Any) -> int:
    """-1, which leads nowhere, if there is no such item."""
    names = [dig(item, "name") for item in items] if isinstance(items, list) else []
    return names.index(name) if name in names else -1
