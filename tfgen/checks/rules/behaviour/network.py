"""How the replicas of a job find each other."""

import re

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container, Job, Role
from tfgen.phrases import did_you_mean, quoted

_INJECT = "sidecar.istio.io/inject"
_OTHER_PURPOSE = re.compile(r"metric|prom|board|^tb|http|web|health|profil|debug|ssh|tpu|jupyter")
_OTHER_PORTS = (22, 6006, 8431, 8470, 8471)


@rule(
    "tf-config-replaced",
    "warning",
    on="TFJob.role",
    mentions=("TF_CONFIG",),
    reason="In a job of several pods the operator appends its own TF_CONFIG, which wins.",
    fix="Remove the variable, and pass your own settings under another name.",
)
def tf_config_replaced(role: Role) -> Faults:
    variable = None if role.trainer is None else role.trainer.variable("TF_CONFIG")
    if variable is not None and role.job.is_distributed:
        yield variable["name"].fault("the operator replaces this `TF_CONFIG`")


@rule(
    "tf-config-not-set",
    "warning",
    on="TFJob.role",
    mentions=("TF_CONFIG",),
    reason="The operator sets TF_CONFIG only in a job of several pods, only in the `tensorflow` "
    "container, and after its other variables. Elsewhere `$(TF_CONFIG)` stays as it is written.",
    fix="Read the variable in the program, and allow for its absence.",
)
def tf_config_not_set(role: Role) -> Faults:
    for container in role.pod.all_containers:
        if "$(TF_CONFIG)" not in str(container.raw) or container["envFrom"]:
            continue
        if container.variable("TF_CONFIG") is not None:
            continue
        words = container.words
        uses = [*words, *(variable["value"] for variable in container["env"])]
        if not role.job.is_distributed:
            cause = "a job of one pod gets no TF_CONFIG"
        elif container is not role.trainer:
            cause = f"the container {quoted(container['name'].text)} gets no TF_CONFIG"
        else:
            cause, uses = "TF_CONFIG is set after this variable", uses[len(words) :]
        for use in uses:
            if not use.is_unknown and "$(TF_CONFIG)" in use.text.replace("$$", ""):
                yield use.fault(f"`$(TF_CONFIG)` is not replaced: {cause}")


@rule(
    "port-not-tcp",
    "warning",
    on="OperatorJob.role",
    mentions=("containerPort",),
    reason="A job's replicas talk over TCP, and the operator makes each Service TCP "
    "whatever the port says.",
    fix="Remove `protocol`.",
)
def port_not_tcp(role: Role) -> Faults:
    name = role.job.layout.port_name
    for port in () if role.trainer is None else role.trainer["ports"]:
        if port["name"].value == name and (protocol := port["protocol"]).text not in ("", "TCP"):
            yield protocol.fault(f"`{name}` has the protocol {quoted(protocol.text)}")


@rule(
    "port-not-used",
    "warning",
    on="OperatorJob.role",
    mentions=("containerPort",),
    reason="The replicas are told only the port that has the kind's name for it, such as "
    "`tfjob-port` or `pytorchjob-port`. Without one, they are told the default.",
    fix="If the replicas should talk on this port, give it that name.",
)
def port_not_used(role: Role) -> Faults:
    layout = role.job.layout
    ports = [] if role.trainer is None else list(role.trainer["ports"])
    if not ports or any(port["name"].value == layout.port_name for port in ports):
        return
    for port in ports:
        name, number = port["name"].text, port["containerPort"].value
        is_other = _OTHER_PURPOSE.search(name) or number in (layout.port, *_OTHER_PORTS)
        if name and not is_other and role.job.is_distributed:
            message = f"the replicas are told port {layout.port}, not {number} ({quoted(name)})"
            fix = f"If they should talk on this port, name it `{layout.port_name}`."
            yield port["name"].fault(message, fix)
            return


@rule(
    "unknown-port-name",
    "warning",
    on=("HTTPGetAction", "TCPSocketAction"),
    reason="The kubelet looks a port's name up in the same container, and cannot run a probe or a "
    "hook whose port is not there.",
    fix="Declare the port under `ports`, or give its number.",
)
def unknown_port_name(action: Field) -> Faults:
    port, container = action["port"], action.enclosing(Container)
    if container is None or not port.text:
        return
    names = [each["name"].text for each in container["ports"]]
    role = container.enclosing(Role)
    if role is not None and container["name"].value == role.job.layout.container:
        names.append(str(role.job.layout.port_name))
    if port.text not in names:
        message = f"the container has no port named {quoted(port.text)}"
        yield port.fault(message + did_you_mean(port.text, names))


@rule(
    "no-cluster-dns",
    "warning",
    on="Job.role",
    mentions=("hostNetwork", "dnsPolicy"),
    reason="Replicas find each other by Service names. A pod on the host network, or with "
    "`dnsPolicy: Default`, asks the node's resolver, which does not know them.",
    fix="Set `dnsPolicy: ClusterFirstWithHostNet`.",
)
def no_cluster_dns(role: Role) -> Faults:
    policy, on_host = role.pod["dnsPolicy"], role.pod["hostNetwork"]
    is_nodes = role.dns_policy == "Default" or (on_host and role.dns_policy == "ClusterFirst")
    if is_nodes and role.job.is_distributed:
        field = policy if policy else on_host
        yield field.fault("with this `dnsPolicy` the pod cannot resolve the other replicas' names")


@rule(
    "istio-sidecar",
    "warning",
    on="Job.role",
    mentions=(_INJECT,),
    reason="Istio's proxy intercepts the replicas' traffic and never exits, so the pod never ends.",
    fix=f'Give the pod template the label or annotation `{_INJECT}: "false"`.',
)
def istio_sidecar(role: Role) -> Faults:
    if (choice := role.pod.marked(_INJECT)).text.lower() in ("true", "y", "yes", "on"):
        yield choice.fault("the pod asks for an Istio sidecar")


@extends("istio-sidecar", on="Job")
def namespace_adds_sidecar(job: Job) -> Faults:
    namespace = job.namespace_object
    if namespace is None or job.annotations[_INJECT] or job.labels[_INJECT]:
        return
    injection = namespace.labels["istio-injection"].text
    if injection == "enabled" or (not injection and namespace.labels["istio.io/rev"]):
        message = f"the namespace {quoted(namespace.name)} adds an Istio sidecar to these pods"
        for role in (each for each in job.roles if not each.pod.marked(_INJECT)):
            yield role["template"].fault(message, at_key=True)
