"""The pods that a job's controller would make, with loopback ports for their addresses."""

import json
import socket
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfgen.workloads.kinds import KINDS, OPERATOR_LABEL, replica_specs
from tfgen.workloads.objects import Object, dig

LOOPBACK = "127.0.0.1"


class PodPlan(NamedTuple):
    name: str
    # In lower case; empty for the pod of a plain Job.
    role: str
    number: int
    metadata: Object
    spec: Object
    restart_policy: str
    # The container whose end is the pod's. Sidecars are not run.
    main: Object

    @property
    def containers(self) -> list[Object]:
        """Those that are run, in turn."""
        init = self.spec.get("initContainers") or []
        return [*(each for each in init if each.get("restartPolicy") != "Always"), self.main]


Variables = dict[str, str]
# Each role's ports, by replica index.
Ports = dict[str, list[int]]


def _tensorflow_variables(job: Object, pod: PodPlan, ports: Ports) -> Variables:
    if sum(map(len, ports.values())) == 1:
        return {}
    cluster = {role: [f"{LOOPBACK}:{port}" for port in ports[role]] for role in sorted(ports)}
    task = {"type": pod.role, "index": pod.number}
    config = {"cluster": cluster, "task": task, "environment": "cloud"}
    return {"TF_CONFIG": json.dumps(config, separators=(",", ":"))}


def _pytorch_variables(job: Object, pod: PodPlan, ports: Ports) -> Variables:
    pods, processes = sum(map(len, ports.values())), job["spec"].get("nprocPerNode") or "auto"
    variables = {"PET_NNODES": str(pods), "PET_NPROC_PER_NODE": processes}
    if "master" not in ports:
        return variables
    rank = str(pod.number + (pod.role == "worker"))
    master = {"MASTER_ADDR": LOOPBACK, "MASTER_PORT": str(ports["master"][0])}
    return variables | {
        **master,
        **{f"PET_{name}": value for name, value in master.items()},
        "WORLD_SIZE": str(pods * (int(processes) if processes.isdecimal() else 1)),
        "RANK": rank,
        "PET_NODE_RANK": rank,
    }


def _jax_variables(job: Object, pod: PodPlan, ports: Ports) -> Variables:
    return {
        "COORDINATOR_ADDRESS": LOOPBACK,
        "COORDINATOR_PORT": str(ports["worker"][0]),
        "NUM_PROCESSES": str(len(ports["worker"])),
        "PROCESS_ID": str(pod.number),
    }


# The kinds that can run here, with the variables that each one's controller adds to a pod.
CONTROLLER_VARIABLES: dict[str, Callable[[Object, PodPlan, Ports], Variables]] = {
    "TFJob": _tensorflow_variables,
    "PyTorchJob": _pytorch_variables,
    "JAXJob": _jax_variables,
    "Job": lambda *_: {},
}


def replica_counts(job: Object) -> dict[str, int]:
    counts = {role: dig(spec, "replicas") for role, spec in replica_specs(job).items()}
    return {role: 1 if count is None else count for role, count in counts.items()}


def planned_pods(job: Object) -> list[PodPlan]:
    name, kind = job["metadata"]["name"], KINDS[job["kind"]]

    def metadata(template: Object, pod_name: str, labels: Variables) -> Object:
        own = template.get("metadata") or {}
        return own | {
            "name": pod_name,
            "namespace": job["metadata"].get("namespace") or "default",
            "labels": (own.get("labels") or {}) | labels | {kind.name_label: name},
        }

    if not (layout := kind.replicas):
        template = job["spec"]["template"]
        spec, own = template["spec"], metadata(template, name, {})
        return [PodPlan(name, "", 0, own, spec, "OnFailure", spec["containers"][0])]
    pods = []
    for key, count in replica_counts(job).items():
        role, replicas = key.lower(), replica_specs(job)[key]
        spec = replicas["template"]["spec"]
        main = next(each for each in spec["containers"] if each["name"] == layout.container)
        policy = replicas.get("restartPolicy") or layout.default_restart_policy
        for number in range(count):
            pod_name = f"{name}-{role}-{number}"
            labels = {"replica-type": role, "replica-index": str(number)}
            labels = {OPERATOR_LABEL + label: value for label, value in labels.items()}
            own = metadata(replicas["template"], pod_name, labels)
            pods.append(PodPlan(pod_name, role, number, own, spec, policy, main))
    return pods


def deciding_pods(job: Object, pods: list[PodPlan]) -> list[PodPlan]:
    """The job succeeds when these all have. The first of them writes the outputs."""
    if leaders := [pod for pod in pods if pod.role in ("", "chief", "master")]:
        return leaders
    workers = [pod for pod in pods if pod.role == "worker"]
    needs_one = job["kind"] == "TFJob" and job["spec"].get("successPolicy") != "AllWorkers"
    return workers[:1] if needs_one else workers


def most_restarts(job: Object) -> float:
    """Added up over the job's pods. The operator fails a job that reaches its limit."""
    if job["kind"] == "Job":
        return int(job["spec"].get("backoffLimit", 6))
    limit = dig(job, "spec", "runPolicy", "backoffLimit")
    return float("inf") if limit is None else max(0, limit - 1)


def free_ports(taken: set[int]) -> Iterator[int]:
    """Adds each port to `taken`, since a pod may take a while to listen on its own."""
    while True:
        with socket.socket() as probe:
            probe.bind((LOOPBACK, 0))
            port = probe.getsockname()[1]
        if port not in taken:
            taken.add(port)
            yield port
