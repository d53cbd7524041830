"""Ports, in pods and in the Services that the operator makes from them."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container, Pod, Role
from tfgen.phrases import quoted
from tfgen.workloads.kinds import ReplicaLayout


@rule(
    "duplicate-port-name",
    "error",
    on=("Container", "ServiceSpec"),
    needs=("ports",),
    reason="A name stands for one port.",
    fix="Rename one of the two ports.",
)
def duplicate_port_name(owner: Field) -> Faults:
    seen = set()
    for port in owner["ports"]:
        if (name := port["name"].text) and name in seen:
            yield port["name"].fault(f"two ports are named {quoted(name)}")
        seen.add(name)


@rule(
    "invalid-service-ports",
    "error",
    on=("OperatorJob.role", "ServiceSpec"),
    reason="A Service with several ports needs a name and a number of its own for each. A "
    "replica's Service has every port of the container that trains, and the kind's own: for a "
    "TFJob `tfjob-port`, which is 2222 unless it is declared.",
    fix="Give the port a `name`.",
)
def invalid_service_ports(owner: Field) -> Faults:
    if isinstance(owner, Role):
        if owner.trainer is not None and owner.is_active:
            yield from _trainer_port_faults(owner.trainer, owner.job.layout)
    elif len(ports := list(owner["ports"])) > 1:
        for port in ports:
            if not port["name"]:
                yield port.fault(f"port {port['port'].value} has no name", "Give it a `name`.")
    elif not ports and owner["clusterIP"].value != "None" and owner["type"].value != "ExternalName":
        yield owner["ports"].fault("the Service has no ports", "Add `ports`.")


def _trainer_port_faults(trainer: Container, layout: ReplicaLayout) -> Faults:
    ports = list(trainer["ports"])
    is_declared = any(port["name"].value == layout.port_name for port in ports)
    protocols: dict[int, str] = {}
    for port in ports:
        number, protocol = port["containerPort"].value, port["protocol"].text or "TCP"
        if not port["name"]:
            yield port.fault(
                f"port {number} has no name, so the replica's Service is refused",
                f"Give it a `name`; the one that the replicas talk on is `{layout.port_name}`.",
            )
        elif number == layout.port and not is_declared:
            message = f"port {number} clashes with the `{layout.port_name}` that the operator adds"
            yield port["name"].fault(message, f"Name it `{layout.port_name}`.")
        elif protocols.setdefault(number, protocol) != protocol:
            message = f"the replica's Service would have port {number} twice, both as TCP"
            yield port.fault(message, "Declare the number once.")


@rule(
    "host-port-conflict",
    "error",
    on="PodSpec",
    mentions=("containerPort",),
    reason="A pod can hold a port of its node only once, and on the host network a container's "
    "port is the node's.",
    fix="Remove `hostPort`, or choose another port.",
)
def host_port_conflict(pod: Pod) -> Faults:
    is_on_host = bool(pod["hostNetwork"])
    taken = _added_host_ports(pod) if is_on_host else set()
    for container in pod.all_containers:
        for port in container["ports"]:
            inner = port["containerPort"].value
            outer = port["hostPort"].value or (inner if is_on_host else None)
            socket = outer, port["protocol"].text or "TCP", port["hostIP"].text
            if is_on_host and outer != inner:
                message = f"on the host network, `hostPort` {outer} must equal {inner}"
                yield port["hostPort"].fault(message)
            elif outer and socket in taken and not container.is_init:
                yield port["hostPort"].fault(f"the node's port {outer} is taken twice")
            if not container.is_init:
                taken.add(socket)


def _added_host_ports(pod: Pod) -> set[tuple[int | None, str, str]]:
    """The port that the operator adds to a trainer that declares neither its name nor number."""
    role = pod.enclosing(Role)
    if role is None or role.trainer is None or not (layout := role.job.layout).port:
        return set()
    for port in role.trainer["ports"]:
        if port["name"].value == layout.port_name or port["containerPort"].value == layout.port:
            return set()
    return {(layout.port, "TCP", "")}
