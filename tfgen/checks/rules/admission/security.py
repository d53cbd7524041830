"""Security contexts and host namespaces."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Pod
from tfgen.phrases import quoted

_HOST_NAMESPACES = ("hostNetwork", "hostPID", "hostIPC")
_SYSCTL_PREFIXES = {
    "hostNetwork": ("net.",),
    "hostIPC": ("kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."),
}
_ONLY_ON = {
    "windows": ("windowsOptions",),
    "linux": (
        *("appArmorProfile", "seLinuxOptions", "seccompProfile", "seLinuxChangePolicy", "sysctls"),
        *("fsGroup", "fsGroupChangePolicy", "supplementalGroups", "supplementalGroupsPolicy"),
        *("runAsUser", "runAsGroup", "capabilities", "readOnlyRootFilesystem", "privileged"),
        *("allowPrivilegeEscalation", "procMount"),
    ),
}


@rule(
    "privilege-conflict",
    "error",
    on="SecurityContext",
    reason="A privileged container can always gain privileges, and an unmasked `/proc` needs a "
    "user namespace.",
    fix="Remove one of the two settings.",
)
def privilege_conflict(context: Field) -> Faults:
    escalation, pod = context["allowPrivilegeEscalation"], context.enclosing(Pod)
    if escalation.value is False:
        if context["privileged"]:
            yield escalation.fault("`allowPrivilegeEscalation: false` contradicts `privileged`")
        elif "CAP_SYS_ADMIN" in (context["capabilities"]["add"].value or ()):
            yield escalation.fault("`allowPrivilegeEscalation: false` contradicts `CAP_SYS_ADMIN`")
    is_unmasked = context["procMount"].value == "Unmasked"
    if is_unmasked and pod is not None and pod["hostUsers"].value is not False:
        message = "`procMount: Unmasked` needs `hostUsers: false`"
        yield context["procMount"].fault(message, "Set it on the pod, or remove `procMount`.")


@rule(
    "invalid-profile",
    "error",
    on=("SeccompProfile", "AppArmorProfile"),
    reason="A profile of type `Localhost` names a file on the node, and no other type does.",
    fix="Set `localhostProfile` with the type `Localhost`, and only then.",
)
def invalid_profile(profile: Field) -> Faults:
    kind, file = profile["type"], profile["localhostProfile"]
    if kind.value == "Localhost" and not file:
        yield kind.fault("the type `Localhost` has no `localhostProfile`")
    elif kind.value != "Localhost" and file.is_set:
        yield file.fault(f"the type {quoted(kind.value)} takes no `localhostProfile`", at_key=True)


@rule(
    "host-namespace-conflict",
    "error",
    on="PodSpec",
    needs=("hostNetwork", "hostPID", "hostIPC"),
    reason="A pod that shares a namespace with its node cannot also have, or tune, its own.",
    fix="Remove one of the two settings.",
)
def host_namespace_conflict(pod: Pod) -> Faults:
    for key in pod.present(*_HOST_NAMESPACES):
        if not pod[key]:
            continue
        if pod["hostUsers"].value is False:
            yield pod[key].fault(f"`{key}` contradicts `hostUsers: false`")
        if key == "hostPID" and pod["shareProcessNamespace"]:
            yield pod[key].fault("`hostPID` contradicts `shareProcessNamespace`")
        for sysctl in pod["securityContext"]["sysctls"]:
            name = sysctl["name"]
            if name.text.replace("/", ".").startswith(_SYSCTL_PREFIXES.get(key, ())):
                yield name.fault(f"the sysctl {quoted(name.text)} cannot be set with `{key}`")


@rule(
    "wrong-operating-system",
    "error",
    on=("PodSecurityContext", "SecurityContext"),
    reason="A pod that names its operating system cannot use the other one's security settings.",
    fix="Remove the setting, or correct `os.name`.",
)
def wrong_operating_system(context: Field) -> Faults:
    pod = context.enclosing(Pod)
    if pod is not None and (system := pod["os"]["name"].text):
        other = "linux" if system == "windows" else "windows"
        for key in context.present(*_ONLY_ON[other])[:1]:
            yield context[key].fault(f"a {system} pod cannot have `{key}`", at_key=True)
