"""How the replicas of a job find each other."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import DEFAULT_PORT, OPERATOR_LABEL, PORT_NAME, Job, Role
from tfgen.phrases import quoted

_INJECT = "sidecar.istio.io/inject"
_OTHER_PURPOSE = re.compile(r"metric|prom|board|^tb|http|web|health|profil|debug|ssh|tpu|jupyter")
_OTHER_PORTS = (22, 6006, 8431, 8470, 8471)
_OPERATOR_LABELS = [
    OPERATOR_LABEL + name for name in ("operator-name", "job-name", "replica-type", "replica-index")
]
_RENAMED_LABELS = {
    old.replace("-", separator): OPERATOR_LABEL + new
    for separator in "-_"
    for old, new in (
        ("tf-job-name", "job-name"),
        ("tf-job-key", "job-name"),
        ("tf-job-role", "job-role"),
        ("tf-replica-type", "replica-type"),
        ("tf-replica-index", "replica-index"),
    )
}


def _is_distributed(job: Job) -> bool:
    return len(job.active_roles) > 1 or job.pod_count > 1


@rule(
    "tf-config-replaced",
    "warning",
    on="ReplicaSpec",
    reason="In a job of several pods the operator appends its own TF_CONFIG, which wins.",
    fix="Remove the variable, and pass your own settings under another name.",
)
def tf_config_replaced(role: Role) -> Faults:
    variable = None if role.trainer is None else role.trainer.variable("TF_CONFIG")
    if variable is not None and _is_distributed(role.job):
        yield variable["name"].fault("the operator replaces this `TF_CONFIG`")


@rule(
    "port-not-used",
    "warning",
    on="ReplicaSpec",
    reason="Only the port named `tfjob-port` goes into TF_CONFIG. Without one, it holds 2222.",
    fix="If TensorFlow should listen here, name the port `tfjob-port`.",
)
def port_not_used(role: Role) -> Faults:
    ports = [] if role.trainer is None else list(role.trainer["ports"])
    if not ports or any(port["name"].value == PORT_NAME for port in ports):
        return
    for port in ports:
        name, number = port["name"].text, port["containerPort"].value
        is_other = _OTHER_PURPOSE.search(name) or number in (DEFAULT_PORT, *_OTHER_PORTS)
        if name and not is_other and _is_distributed(role.job):
            message = f"TF_CONFIG will hold port {DEFAULT_PORT}, not {number} ({quoted(name)})"
            yield port["name"].fault(message)
            return


@rule(
    "no-cluster-dns",
    "warning",
    on="ReplicaSpec",
    reason="TF_CONFIG holds names of Services. A pod on the host network, or with `dnsPolicy: "
    "Default`, asks the node's resolver, which does not know them.",
    fix="Set `dnsPolicy: ClusterFirstWithHostNet`.",
)
def no_cluster_dns(role: Role) -> Faults:
    policy, on_host = role.pod["dnsPolicy"], role.pod["hostNetwork"]
    is_nodes = policy.value == "Default" or (on_host and policy.text in ("", "ClusterFirst"))
    if is_nodes and _is_distributed(role.job):
        field = policy if policy else on_host
        yield field.fault("with this `dnsPolicy` the pod cannot resolve the other replicas' names")


@rule(
    "istio-sidecar",
    "warning",
    on="ReplicaSpec",
    reason="Istio's proxy intercepts the replicas' traffic and never exits, so the pod never ends.",
    fix=f'Give the pod template the label or annotation `{_INJECT}: "false"`.',
)
def istio_sidecar(role: Role) -> Faults:
    job, choice = role.job, role.pod.marked(_INJECT)
    if choice.text.lower() in ("true", "y", "yes", "on"):
        yield choice.fault("the pod asks for an Istio sidecar")
    namespace = job.neighbours.find("Namespace", job.namespace)
    if choice or namespace is None or job.annotations[_INJECT] or job.labels[_INJECT]:
        return
    injection = namespace.labels["istio-injection"].text
    if injection == "enabled" or (not injection and namespace.labels["istio.io/rev"]):
        message = f"the namespace {quoted(job.namespace)} adds an Istio sidecar to these pods"
        yield role["template"].fault(message, at_key=True)


@rule(
    "operator-label-replaced",
    "warning",
    on="ReplicaSpec",
    reason="The operator labels each pod with its job, role and index, over the template's labels.",
    fix="Remove the label, or use a key of your own.",
)
def operator_label_replaced(role: Role) -> Faults:
    labels = role.pod.metadata["labels"]
    for key in labels.present(*_OPERATOR_LABELS):
        yield labels[key].fault(f"the operator replaces the label `{key}`", at_key=True)


@rule(
    "renamed-label",
    "warning",
    on=("LabelSelector", "ServiceSpec"),
    reason="The operator's pod labels now start with `training.kubeflow.org/`, so a selector on "
    "the old ones matches nothing.",
    fix="Select by the new label.",
)
def renamed_label(owner: Field) -> Faults:
    keys = [(entry, entry.key) for entry in (*owner["matchLabels"], *owner["selector"])]
    keys += [(each["key"], each["key"].text) for each in owner["matchExpressions"]]
    role = owner.enclosing(Role)
    for field, key in keys:
        if key in _RENAMED_LABELS and (role is None or not role.pod.marked(key).is_set):
            message = f"the operator no longer sets the label {quoted(key)}"
            yield field.fault(message, f"Use `{_RENAMED_LABELS[key]}`.")
