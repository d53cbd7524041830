"""A pod as a whole."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import UNKNOWN, Field
from tfgen.checks.views import Job, Pod, Role
from tfgen.phrases import listed, quoted

# The fields that tell the items of a list apart.
_KEYS = {
    "volumes": ("name",),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "resourceClaims": ("name",),
    "schedulingGates": ("name",),
    "sysctls": ("name",),
    "resizePolicy": ("resourceName",),
    "topologySpreadConstraints": ("topologyKey", "whenUnsatisfiable"),
}
# A Pod may repeat these, but a job's CRD does not let a template do so.
_KEYS_IN_JOB = _KEYS | {
    "env": ("name",),
    "claims": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "ports": ("containerPort", "protocol"),
}
_DEFAULTS = {"protocol": "TCP"}
# By the field that holds them, the alternatives of which exactly one must be set.
_ALTERNATIVES: dict[str | int, tuple[str, ...]] = {
    **dict.fromkeys(
        ("livenessProbe", "readinessProbe", "startupProbe"),
        ("exec", "httpGet", "tcpSocket", "grpc"),
    ),
    **dict.fromkeys(("postStart", "preStop"), ("exec", "httpGet", "tcpSocket", "sleep")),
    "envFrom": ("configMapRef", "secretRef"),
    "valueFrom": ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"),
    "items": ("fieldRef", "resourceFieldRef"),
    "resourceClaims": ("resourceClaimName", "resourceClaimTemplateName", "source"),
}
_RESTART_POLICIES = {
    "Pod": ("Always", "OnFailure", "Never"),
    **dict.fromkeys(("Job", "CronJob"), ("OnFailure", "Never")),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), ("Always",)),
}


@rule(
    "no-tensorflow-container",
    "error",
    on="TFJob.role",
    reason="The operator finds the trainer by the name `tensorflow`, and refuses a role "
    "without it.",
    fix="Name the container that trains `tensorflow`.",
)
def no_tensorflow_container(role: Role) -> Faults:
    return missing_container(role, role.job.layout.container)


def missing_container(role: Role, wanted: str | None) -> Faults:
    if wanted and role.pod.container(wanted) is None:
        name = role.pod.containers[0]["name"]
        message = f"no container is named `{wanted}`; the first is {quoted(name.text)}"
        yield name.fault(message, f"Name the container that trains `{wanted}`.")


@rule(
    "duplicate-entry",
    "error",
    on=("PodSpec", "Container", "PodSecurityContext", "ResourceRequirements"),
    reason="Containers, volumes, mount paths and the like must be unique in a pod. A job's CRD "
    "demands the same of variables, ports, host aliases and pull secrets.",
    fix="Remove or rename one of the two.",
)
def duplicate_entry(owner: Field) -> Faults:
    if isinstance(owner, Pod):
        yield from repeats("containers", list(owner.all_containers), ("name",))
    for name, items in owner.raw.items():
        if name in _KEYS_IN_JOB and isinstance(items, list) and len(items) > 1:
            keys = _KEYS if owner.enclosing(Job) is None else _KEYS_IN_JOB
            if name in keys:
                yield from repeats(name, list(owner[name]), keys[name])


def repeats(name: str, items: list[Field], keys: tuple[str, ...]) -> Faults:
    seen = set()
    for item in items:
        if not isinstance(item.raw, dict):
            continue
        identity = tuple([item.raw.get(key) or _DEFAULTS.get(key, "") for key in keys])
        if UNKNOWN in identity:
            continue
        if identity in seen:
            yield item[keys[0]].fault(f"`{name}` has {quoted(identity[0])} twice")
        seen.add(identity)


@rule(
    "one-of",
    "error",
    on=(
        *("Probe", "LifecycleHandler", "EnvFromSource", "EnvVarSource"),
        *("DownwardAPIVolumeFile", "PodResourceClaim"),
    ),
    reason="A probe, a hook, a source of values or a Katib search takes one of several fields.",
    fix="Set exactly one of the alternatives.",
)
def one_of(owner: Field) -> Faults:
    choices = _ALTERNATIVES[owner.path[-2] if isinstance(owner.key, int) else owner.key]
    chosen = owner.present(*choices)
    if len(chosen) > 1:
        message = f"{listed(chosen, 'and')} exclude each other"
        yield owner[chosen[1]].fault(message, "Keep one of them.", at_key=True)
    elif not chosen:
        label = f"an item of `{owner.path[-2]}`" if isinstance(owner.key, int) else f"`{owner.key}`"
        usual = [choice for choice in choices if choice not in ("fileKeyRef", "source")]
        yield owner.fault(f"{label} does not say what to use", f"Add {listed(usual)}.")


@rule(
    "no-nameservers",
    "error",
    on="PodSpec",
    needs=("dnsPolicy",),
    reason="With `dnsPolicy: None` a pod has only the nameservers that it lists.",
    fix="List `dnsConfig.nameservers`, or remove `dnsPolicy`.",
)
def no_nameservers(pod: Pod) -> Faults:
    if pod["dnsPolicy"].value == "None" and not pod["dnsConfig"]["nameservers"]:
        yield pod["dnsPolicy"].fault("`dnsPolicy` is `None`, and there is no nameserver")


@rule(
    "server-set-field",
    "error",
    on="PodSpec",
    needs=("ephemeralContainers", "overhead", "priority", "preemptionPolicy"),
    reason="The API server fills in these pod fields itself, and refuses a new pod that sets them.",
    fix="Remove the field.",
)
def server_set_field(pod: Pod) -> Faults:
    if pod.manifest.kind == "Pod":
        return  # it may have been read back from a cluster
    if pod["ephemeralContainers"]:
        message = "`ephemeralContainers` can only be added to a running pod"
        yield pod["ephemeralContainers"].fault(message, at_key=True)
    if pod["overhead"] and not pod["runtimeClassName"]:
        yield pod["overhead"].fault("`overhead` comes from the `runtimeClassName`", at_key=True)
    for key, default in ("priority", 0), ("preemptionPolicy", "PreemptLowerPriority"):
        if pod[key].value not in (None, default) and not pod["priorityClassName"]:
            yield pod[key].fault(f"`{key}` comes from a class", "Set `priorityClassName` instead.")


@rule(
    "workload-restart-policy",
    "error",
    on="PodSpec",
    reason="A Job's pods must be able to end, and a Deployment's must not.",
    fix="Use a restart policy that the kind allows.",
)
def workload_restart_policy(pod: Pod) -> Faults:
    kind = pod.manifest.kind
    if kind in _RESTART_POLICIES and pod.restart_policy not in _RESTART_POLICIES[kind]:
        yield pod["restartPolicy"].fault(
            f"a {kind}'s pods cannot have the `restartPolicy` {quoted(pod.restart_policy)}",
            f"Set it to {listed(_RESTART_POLICIES[kind])}.",
        )


@rule(
    "selector-mismatch",
    "error",
    on=("apps.v1.DeploymentSpec", "apps.v1.StatefulSetSpec", "apps.v1.DaemonSetSpec"),
    reason="A workload must select the pods that it makes.",
    fix="Give the pod template every label of the selector.",
)
def selector_mismatch(spec: Field) -> Faults:
    labels = spec["template"]["metadata"]["labels"]
    for wanted in spec["selector"]["matchLabels"]:
        if labels[wanted.key].value != wanted.value:
            yield wanted.fault(f"the pods lack the label {quoted(f'{wanted.key}={wanted.value}')}")
