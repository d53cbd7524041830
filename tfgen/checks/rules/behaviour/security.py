"""Pods that a node, or the Pod Security level of their namespace, will not let run."""

from collections.abc import Iterator

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.mpi import MPIJob
from tfgen.checks.views import Container, Job, Pod
from tfgen.phrases import listed, quoted

_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_RESTRICTED_VOLUME_KEYS = {
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
}


def security_setting(container: Container, key: str) -> Field:
    """The container's security setting, or else its pod's."""
    own = container["securityContext"][key]
    return own if own.is_set else container.pod["securityContext"][key]


@rule(
    "root-user-forbidden",
    "error",
    on="Container",
    mentions=("runAsUser",),
    reason="The kubelet does not start a container as user 0 under `runAsNonRoot`.",
    fix="Choose another `runAsUser`, or remove `runAsNonRoot`.",
)
def root_user_forbidden(container: Container) -> Faults:
    user = security_setting(container, "runAsUser")
    if user.value == 0 and security_setting(container, "runAsNonRoot"):
        yield user.fault("`runAsUser: 0` contradicts `runAsNonRoot`")


@rule(
    "pod-security",
    "error",
    on="PodSpec",
    reason="A namespace that enforces a Pod Security level admits the job and refuses its pods. "
    "A pod annotated `tfgen.dev/security` is held to the level that it names.",
    fix="Change these settings to meet the level, or use a lower level.",
)
def pod_security(pod: Pod) -> Faults:
    level = _level(pod)
    if level not in ("baseline", "restricted"):
        return
    offences = [*_against_baseline(pod), *(_against_restricted(pod) if level != "baseline" else ())]
    if offences:
        keys = listed(dict.fromkeys(field.key for field in offences), "and")
        # What is written has a line to point at; what is missing has none.
        first = next((field for field in offences if field.is_set), offences[0])
        yield first.fault(f"the Pod Security level {quoted(level)} is not met by {keys}")


@rule(
    "init-container-not-restricted",
    "error",
    on="PyTorchJob",
    reason="The operator adds an init container with no security context to PyTorch workers beside "
    "a Master, and to a v1 MPIJob's launcher. The `restricted` level refuses such a pod.",
    fix="Use `--api jobset` or `--api trainjob`. If your operator has an init container template "
    "that meets the level, ignore this rule.",
)
def init_container_not_restricted(job: Job) -> Faults:
    worker = job.role("Worker")
    if worker is None or job.role("Master") is None or not worker.is_active:
        return
    if _level(worker.pod) == "restricted" and not job.is_converted:
        message = "the operator adds an init container to the workers that is not `restricted`"
        yield worker.pod["securityContext"].fault(message)


@extends("init-container-not-restricted", on="MPIJob")
def launcher_not_restricted(job: MPIJob) -> Faults:
    launcher = job.role("Launcher")
    if launcher is not None and not job.uses_ssh and _level(launcher.pod) == "restricted":
        message = "the operator adds an init container to the launcher that is not `restricted`"
        fix = "Use the MPI operator's `kubeflow.org/v2beta1`, which adds none."
        yield launcher.pod["securityContext"].fault(message, fix)


def _level(pod: Pod) -> str:
    """The level that the pod claims to meet, or else that its namespace enforces."""
    if claimed := pod.metadata["annotations"]["tfgen.dev/security"].text:
        return claimed
    namespace = pod.manifest.namespace_object
    return "" if namespace is None else namespace.labels["pod-security.kubernetes.io/enforce"].text


def _against_baseline(pod: Pod) -> Iterator[Field]:
    yield from filter(None, (pod[key] for key in ("hostNetwork", "hostPID", "hostIPC")))
    yield from filter(None, (volume["hostPath"] for volume in pod["volumes"]))
    for container in pod.all_containers:
        context, seccomp = (
            container["securityContext"],
            security_setting(container, "seccompProfile"),
        )
        yield from filter(None, (port["hostPort"] for port in container["ports"]))
        if context["privileged"]:
            yield context["privileged"]
        if {each.text for each in context["capabilities"]["add"]} - _BASELINE_CAPABILITIES:
            yield context["capabilities"]
        if seccomp["type"].value == "Unconfined":
            yield seccomp
        if security_setting(container, "appArmorProfile")["type"].value == "Unconfined":
            yield security_setting(container, "appArmorProfile")


def _against_restricted(pod: Pod) -> Iterator[Field]:
    for volume in pod["volumes"]:
        yield from (source for source in volume if source.key not in _RESTRICTED_VOLUME_KEYS)
    for container in pod.all_containers:
        context = container["securityContext"]
        added, dropped = ({c.text for c in context["capabilities"][k]} for k in ("add", "drop"))
        if context["allowPrivilegeEscalation"].value is not False:
            yield context["allowPrivilegeEscalation"]
        if "ALL" not in dropped or added - {"NET_BIND_SERVICE"}:
            yield context["capabilities"]
        if not security_setting(container, "seccompProfile"):
            yield context["seccompProfile"]
        if not security_setting(container, "runAsNonRoot") and pod["hostUsers"].value is not False:
            yield security_setting(container, "runAsNonRoot")
