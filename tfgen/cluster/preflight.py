"""Asks the server what it would say to a run, before anything is created."""

import json
import re
from collections.abc import Iterator, Sequence

from tfgen.cluster.client import Cluster, Refused, is_forbidden
from tfgen.cluster.creating import apply, existing
from tfgen.cluster.diagnosis import fix_for
from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.lifecycle import pod_templates
from tfgen.workloads.naming import runtime_of
from tfgen.workloads.objects import LaunchError, Object, dig, title
from tfgen.workloads.references import NAME_KINDS, references
from tfgen.workloads.steps import is_after_step

_CLASS_VERSIONS = {
    "PriorityClass": "scheduling.k8s.io/v1",
    "RuntimeClass": "node.k8s.io/v1",
    "StorageClass": "storage.k8s.io/v1",
}
# Refusals that hold for a controller's pods too. Others may pass, or depend on who asks.
_NEVER_ADMITTED = "is invalid|violates PodSecurity|failed quota|usage per|request ratio per"


def check_on_server(cluster: Cluster, objects: Sequence[Object], replace: bool) -> None:
    """Raises LaunchError for what the server refuses, and warns of what is absent."""
    for each in objects:
        if each["kind"] == "Namespace" and not cluster.find(cluster.path(each)):
            cluster.report(f"no dry run was made, since {title(each)} does not exist yet")
            return
    check = _Check(cluster, objects)
    jobs = [job for job in _one_of_each_shape(objects) if replace or not _has_begun(cluster, job)]
    runtimes = {id(runtime_of(job, objects)) for job in objects if job["kind"] == "TrainJob"}
    runtimes -= {id(runtime_of(job, objects)) for job in jobs}
    for each in objects:
        if not is_job(each) and id(each) not in runtimes:
            check.companion(each)
    for job in jobs:
        check.job(job)
    if check.unchecked:
        cluster.report(f"not checked, for lack of permission: {', '.join(sorted(check.unchecked))}")


def _has_begun(cluster: Cluster, job: Object) -> bool:
    return not is_after_step(job) and existing(cluster, job) is not None


def _one_of_each_shape(objects: Sequence[Object]) -> list[Object]:
    """Most jobs of a sweep differ only in text that the server does not look at."""

    def without_text(fields: Object) -> Object:
        return {key: fields[key] for key in fields if key not in ("command", "args", "value")}

    shapes: dict[str, Object] = {}
    for job in filter(is_job, objects):
        text = json.dumps((runtime_of(job, objects) or job).get("spec"))
        shape = job["metadata"]["namespace"], json.loads(text, object_hook=without_text)
        shapes.setdefault(json.dumps(shape), job)
    return list(shapes.values())


class _Check:
    def __init__(self, cluster: Cluster, objects: Sequence[Object]) -> None:
        self._cluster = cluster
        self._objects = objects
        self._given = {(each["kind"], each["metadata"]["name"]) for each in objects}
        self._absent: dict[tuple[str, str, str], bool] = {}
        self.unchecked: set[str] = set()

    def companion(self, each: Object) -> None:
        if not is_claim(each):
            apply(self._cluster, each, dryRun="All")
        elif not self._cluster.find(self._cluster.path(each)):
            self._create(each)
            # A claim that names its volume needs no provisioner, and so no class.
            if each["kind"] == "PersistentVolumeClaim" and not dig(each, "spec", "volumeName"):
                self._warn_of_absent(each, each.get("spec"))

    def job(self, job: Object) -> None:
        runtime = runtime_of(job, self._objects)
        # Trainer refuses a TrainJob until its runtime exists.
        if not runtime:
            self._create(job)
        self._warn_of_absent(job, [job.get("spec"), dig(runtime, "spec")])
        # With these, the controller completes the templates.
        if not {"trainer", "runtimePatches", "volumeClaimPolicies"} & set(job.get("spec") or ()):
            for role, template in pod_templates(runtime or job).items():
                self._pod(job, role, template)

    def _create(self, each: Object) -> None:
        if refusal := self._refusal(each):
            raise LaunchError(f"cannot create {title(each)}: {refusal}")

    def _refusal(self, each: Object) -> Refused | None:
        try:
            path = self._cluster.collection(each)
            self._cluster.call("POST", path, each, dryRun="All", fieldValidation="Strict")
        except Refused as refusal:
            # The object that is about to be replaced still has the name, and counts in quotas.
            is_there = is_job(each) and self._cluster.find(self._cluster.path(each))
            if not (is_there and re.search("already exists|exceeded quota", str(refusal))):
                return refusal
        return None

    def _pod(self, job: Object, role: str, template: Object) -> None:
        namespace = job["metadata"]["namespace"]
        # An account or a class that is still to come would hide the server's other answers.
        spec = {
            key: value
            for key, value in template["spec"].items()
            if key not in NAME_KINDS or not self._is_to_come(namespace, NAME_KINDS[key], value)
        }
        metadata = {"generateName": "tfgen-dry-run-", "namespace": namespace}
        metadata |= {key: dig(template, "metadata", key) for key in ("labels", "annotations")}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
        if not (refusal := self._refusal(pod)):
            return
        if is_forbidden(refusal):
            self.unchecked.add("Pod")
            return
        reason = re.sub(r'^\w+ "tfgen-dry-run-\w*" ', "", str(refusal))
        message = f"{title(job)}: a pod{f' of `{role}`' * (role != 'pods')} {reason}"
        message += "".join(f"\n  fix: {fix}" for fix in [fix_for(reason)] if fix)
        if re.search(_NEVER_ADMITTED, reason):
            raise LaunchError(message)
        self._cluster.report(f"warning: {message}")

    def _is_to_come(self, namespace: str, kind: str, name: str) -> bool:
        return (kind, name) in self._given or self._absent.get((namespace, kind, name), False)

    def _warn_of_absent(self, user: Object, spec: object) -> None:
        namespace = user["metadata"]["namespace"]
        for kind, name in self._newly_absent(namespace, spec):
            place = "the cluster" if kind in _CLASS_VERSIONS else f"the namespace `{namespace}`"
            self._cluster.report(
                f"warning: {title(user)} needs the {kind} `{name}`, which {place} does not have\n"
                "  fix: Create it, or correct its name."
            )

    def _newly_absent(self, namespace: str, spec: object) -> Iterator[tuple[str, str]]:
        for kind, name in references(spec):
            if (kind, name) in self._given or (namespace, kind, name) in self._absent:
                continue
            head = {"apiVersion": _CLASS_VERSIONS.get(kind, "v1"), "kind": kind}
            path = self._cluster.path(head | {"metadata": {"name": name, "namespace": namespace}})
            self._absent[namespace, kind, name] = False
            try:
                self._absent[namespace, kind, name] = not self._cluster.find(path)
            except Refused:
                self.unchecked.add(kind)
            if self._absent[namespace, kind, name]:
                yield kind, name
