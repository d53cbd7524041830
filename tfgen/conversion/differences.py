"""Warnings on what a JobSet or TrainJob does differently from the job that it came from."""

import re
from collections.abc import Iterator
from typing import Any

from tfgen.conversion.obstacles import Fault, layout_of, replicas, roles_path, running_roles
from tfgen.conversion.rules import DIFFERS, OPERATOR_REFERENCE
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath, Finding
from tfgen.phrases import listed, quoted

POLICY = ("spec", "runPolicy")
GANG = (*POLICY, "schedulingPolicy")
_LABEL = re.compile(r"training\.kubeflow\.org/[a-z-]+")


def differences(job: Document, converted: list[Object], api: str) -> list[Finding]:
    found = [*_endings(job, api), *_restarts(job), *_host_names(job), *_gang(job, api)]
    found += _jobs_of_one_pod(job, converted, api)
    return [DIFFERS.at(job.locate(path), message, fix) for path, message, fix in found]


def _pod_count(job: Document) -> int:
    return sum(map(replicas, running_roles(job).values()))


def _endings(job: Document, api: str) -> Iterator[Fault]:
    clean = dig(job.data, *POLICY, "cleanPodPolicy") or "None"
    if clean == "All":
        message = "`cleanPodPolicy: All` has no equivalent: finished pods stay with the job"
        fix = "Set a TTL to have them removed." if api == "jobset" else "Delete the TrainJob."
        yield (*POLICY, "cleanPodPolicy"), message, fix
    elif clean == "None" and _pod_count(job) > 1:
        message = (
            "`cleanPodPolicy: None`, the operator's default, has no equivalent: pods that still "
            "run, such as an evaluator, are deleted when the job ends"
        )
        has_evaluator = "evaluator" in map(str.lower, running_roles(job))
        fix = "Have the deciding pod wait for it." if has_evaluator else "Set it to `Running`."
        yield (*POLICY, "cleanPodPolicy"), message, fix
    if api == "trainjob" and dig(job.data, *POLICY, "ttlSecondsAfterFinished") is not None:
        message = "the TTL is left out, since with one Trainer 2.3 runs a failed job again for ever"
        fix = "Delete the TrainJob and its runtime yourself, or use `jobset`."
        yield (*POLICY, "ttlSecondsAfterFinished"), message, fix
    if dig(job.data, "spec", "enableDynamicWorker"):
        message = (
            "dynamic workers have no equivalent: the count is fixed, TF_CONFIG lists every pod, "
            "and a worker's failure fails the job"
        )
        yield ("spec", "enableDynamicWorker"), message, "Keep a job that must resize as a TFJob."
    if dig(job.data, "spec", "elasticPolicy") is not None:
        message = (
            "the pods still meet by torchrun's rendezvous, but nothing resizes the job, and the "
            "success of one worker no longer ends it"
        )
        yield ("spec", "elasticPolicy"), message, "Keep a job that must resize as a PyTorchJob."


def _restarts(job: Document) -> Iterator[Fault]:
    default = layout_of(job).default_restart_policy
    policies = {
        key: role.get("restartPolicy") or default for key, role in running_roles(job).items()
    }
    for key in (key for key, policy in policies.items() if policy == "Always"):
        message = "`Always` becomes `OnFailure`: a container that exits with 0 is not restarted"
        yield (*roles_path(job), key, "restartPolicy"), message, None
    limit = dig(job.data, *POLICY, "backoffLimit")
    restarting = [key for key, policy in policies.items() if policy != "Never"]
    if limit and len(restarting) > 1 and job.kind == "TFJob":
        message = (
            f"the limit on restarts holds for each of {listed(restarting, 'and')}, "
            "no longer for their sum"
        )
        yield (*POLICY, "backoffLimit"), message, "Lower it if the total matters."
    if limit is not None and "ExitCode" in policies.values():
        message = "the limit on restarts now also bounds `ExitCode` retries, as it never did before"
        yield (*POLICY, "backoffLimit"), message, "Raise it if pods are often preempted."


def _jobs_of_one_pod(job: Document, converted: list[Object], api: str) -> Iterator[Fault]:
    """Beside a Master with a template of its own, each PyTorch worker becomes a Job."""
    spec = dig(converted, 0, "spec", "template", "spec") or converted[0]["spec"]
    job_count = sum(role["replicas"] for role in spec["replicatedJobs"])
    if job.kind != "PyTorchJob" or job_count == 1:
        return
    if dig(job.data, *POLICY, "backoffLimit"):
        message = "the limit on restarts holds for each pod, no longer for their sum"
        yield (*POLICY, "backoffLimit"), message, "Lower it if the total matters."
    if api == "trainjob" and dig(job.data, *GANG) is not None and job_count > 2:
        message = f"Trainer counts one Job of each role, so the gang has 2 of the {job_count} pods"
        yield GANG, message, "Use a Kueue queue, or a job file with only `roles: {worker: N}`."


def _host_names(job: Document) -> Iterator[Fault]:
    for key, role in running_roles(job).items():
        for field in ("hostname", "subdomain"):
            if dig(role, "template", "spec", field):
                message = f"JobSet gives each pod its own {quoted(field)}, in place of this one"
                yield (*roles_path(job), key, "template", "spec", field), message, "Remove it."


def _gang(job: Document, api: str) -> Iterator[Fault]:
    if (gang := dig(job.data, *GANG)) is None:
        return
    if api == "jobset":
        message = "a JobSet makes no PodGroup, so its pods are not scheduled as a gang"
        yield GANG, message, "Use `trainjob`, which makes one, or a Kueue queue."
        return
    if gang.get("minAvailable") not in (None, _pod_count(job)):
        message = f"the gang is all {_pod_count(job)} pods, not {gang['minAvailable']} of them"
        yield (*GANG, "minAvailable"), message, None
    if gang.get("minResources"):
        message = "`minResources` has no equivalent: Trainer adds up the pods' requests"
        yield (*GANG, "minResources"), message, None
    pods = [dig(role, "template", "spec") for role in running_roles(job).values()]
    if not gang.get("queue") and not all(dig(pod, "schedulerName") for pod in pods):
        message = "Trainer does not choose the gang's scheduler, and the default one ignores gangs"
        yield GANG, message, "Name it on the pods (`scheduling.schedulerName` in a job file)."
    priority = gang.get("priorityClass")
    if priority and any(dig(pod, "priorityClassName") != priority for pod in pods):
        message = "`priorityClass` has no equivalent: the gang takes its pods' priority class"
        yield (*GANG, "priorityClass"), message, "Set `priorityClassName` on the pods."


def stale_in_job(job: Document, converted: list[Object]) -> Iterator[Finding]:
    """The operator's labels and host names that the conversion left in the pod templates."""
    left = {(_field(path), text) for path, text in _texts(converted, ())}
    for path, text in _texts(dig(job.data, *roles_path(job)), roles_path(job)):
        if (_field(path), text) in left:
            yield from _stale(job, path, text, [job], with_variables=True)


def stale_in_neighbour(document: Document, jobs: list[Document]) -> Iterator[Finding]:
    for path, text in _texts(dig(document.data, "spec"), ("spec",)):
        yield from _stale(document, path, text, jobs, with_variables=False)


def _stale(
    document: Document, path: FieldPath, text: str, jobs: list[Document], with_variables: bool
) -> Iterator[Finding]:
    if label := _LABEL.search(text):
        message = f"JobSet's pods do not have the label {quoted(label[0])}"
        yield OPERATOR_REFERENCE.at(document.locate(path), message)
    hosts = re.finditer(r"(?<![\w-])([a-z0-9-]+|\$\(\w+\))-([a-z]+)-(\d+|\$\(\w+\))(?![\w-])", text)
    for host in hosts:
        name, role, index = host.groups()
        owners = [
            job.kind
            for job in jobs
            if name == job.data["metadata"].get("name") or (with_variables and "$" in name)
            if role in map(str.lower, running_roles(job))
        ]
        if owners:
            message = f"under JobSet there is no pod or Service {quoted(host[0])}"
            fix = f"If it is a host, write `{name}-{role}-0-{index}.{name}`."
            if owners[0] == "PyTorchJob":
                fix = "Use the host names of the converted job; `$(MASTER_ADDR)` is rank 0's."
            yield OPERATOR_REFERENCE.at(document.locate(path), message, fix)
            return


def _field(path: FieldPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))


def _texts(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """Every key and text value."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), key
            yield from _texts(item, (*path, key))
