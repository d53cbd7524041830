"""A TrainingRuntime or ClusterTrainingRuntime on its own."""

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import INITIALIZERS, NODE, STEP_LABEL, ReplicatedJob
from tfgen.checks.kinds.runtime import FRAMEWORKS, LAUNCHER, Runtime
from tfgen.checks.rules.admission.pods import missing_container, repeats
from tfgen.checks.rules.kinds.jobset_admission import unknown_role
from tfgen.checks.rules.kinds.shared import INVALID_REPLICAS, NO_MAIN_CONTAINER, SETTING_IGNORED
from tfgen.checks.views import Neighbours
from tfgen.documents import dig
from tfgen.phrases import listed, quoted

# By the value of the step label, the container that Trainer edits.
_CONTAINERS = {"trainer": NODE, **{name: name for name in INITIALIZERS.values()}}


@extends("one-of", on="MLPolicy")
def several_frameworks(policy: Field) -> Faults:
    if len(chosen := policy.present(*FRAMEWORKS)) > 1:
        message = f"{listed(chosen, 'and')} exclude each other"
        yield policy[chosen[1]].fault(message, "Keep one of them.", at_key=True)


@extends("missing-field", on="MPIPolicy")
def empty_key_folder(policy: Field) -> Faults:
    if (folder := policy["sshAuthMountPath"]).value == "":
        yield folder.fault("`sshAuthMountPath` is empty", "Remove it, or give a folder.")


@extends(INVALID_REPLICAS, on="Runtime.role")
def labelled_role_replicas(role: ReplicatedJob) -> Faults:
    count = role["replicas"]
    if role.step_label.value in _CONTAINERS and count.value not in (None, 1):
        message = f"a role with Trainer's label has {count.value} replicas, and must have one"
        yield count.fault(message, "Set `replicas: 1`; `numNodes` gives the number of pods.")


@extends(NO_MAIN_CONTAINER, on="Runtime.role")
def labelled_role_container(role: ReplicatedJob) -> Faults:
    return missing_container(role, _CONTAINERS.get(role.step_label.text))


@rule(
    "trainer-label",
    "error",
    on="Runtime",
    reason=f"Trainer applies the ML policy and a TrainJob's settings to the roles whose Job "
    f"template has the label `{STEP_LABEL}`, and to no others.",
    fix=f"Give the role that trains the label `{STEP_LABEL}: trainer` in `template.metadata`.",
)
def no_trainer_label(runtime: Runtime) -> Faults:
    # MPI's and Flux's policies find their roles by name.
    if runtime.framework in ("torch", "jax", "xgboost") and not runtime.trainer_roles:
        policy = runtime.ml_policy[runtime.framework]
        message = f"no role has the trainer label, so the `{policy.key}` policy changes nothing"
        yield policy.fault(message, at_key=True)


@rule(
    "runtime-ttl",
    "error",
    on="Runtime",
    reason="When the TTL deletes the JobSet of a failed TrainJob, Trainer v2.3 makes it again, so "
    "the job runs for ever.",
    fix="Remove the TTL, and delete finished TrainJobs instead.",
)
def runtime_ttl(runtime: Runtime) -> Faults:
    if (ttl := runtime.set_spec["ttlSecondsAfterFinished"]).is_set:
        message = "`ttlSecondsAfterFinished` in a runtime runs a failed TrainJob again and again"
        yield ttl.fault(message, at_key=True)


@rule(
    "unknown-container",
    "error",
    on="Runtime",
    reason="`envInjection` and a TrainJob's patches name containers that the runtime has. Trainer "
    "refuses the TrainJob otherwise.",
    fix="Use the name of one of the role's containers.",
)
def injection_targets(runtime: Runtime) -> Faults:
    targets = list(runtime.ml_policy["torch"]["envInjection"]["targets"])
    for target in targets:
        role, names = runtime.role(target["jobName"].text), list(target["containerNames"])
        for index, name in enumerate(names):
            if name.text == NODE or name.text in [each.text for each in names[:index]]:
                yield name.fault(f"{quoted(name.text)} gets the variables already", "Remove it.")
            elif role is not None:
                yield from unknown_container(role, name)


def unknown_container(role: ReplicatedJob, name: Field) -> Faults:
    names = [container["name"].text for container in role.pod.all_containers]
    if name.text not in names:
        message = f"{quoted(role.name)} has no container {quoted(name.text)}"
        yield name.fault(message, f"Use {listed(names)}.")


@extends("unknown-replicated-job", on="Runtime")
def injection_roles(runtime: Runtime) -> Faults:
    for target in runtime.ml_policy["torch"]["envInjection"]["targets"]:
        yield from unknown_role(runtime, target["jobName"])


@extends("duplicate-entry", on="Runtime")
def taken_names(runtime: Runtime) -> Faults:
    targets = runtime.ml_policy["torch"]["envInjection"]["targets"]
    yield from repeats("targets", list(targets), ("jobName",))
    role = runtime.role(NODE) if runtime.framework == "flux" else None
    for name in () if role is None else (each["name"] for each in role.pod["initContainers"]):
        if name.value == "flux-installer":
            yield name.fault("Trainer adds an init container named `flux-installer` too")


@extends(SETTING_IGNORED, on="Runtime")
def ignored_in_runtime(runtime: Runtime) -> Faults:
    volcano = runtime["spec"]["podGroupPolicy"]["volcano"]
    if volcano.is_set and not any(role.pod["schedulerName"] for role in runtime.roles):
        message = "Trainer makes the PodGroup, but leaves the pods to the default scheduler"
        yield volcano.fault(message, "Set `schedulerName: volcano` in each pod.", at_key=True)
    for role in runtime.trainer_roles if runtime.ml_policy.is_set else ():
        if role.count_field.value not in (None, runtime.ml_policy["numNodes"].value or 1):
            message = "Trainer replaces this `parallelism` with `numNodes`"
            yield role.count_field.fault(message, "Set `mlPolicy.numNodes` instead.")


@rule(
    "several-launchers",
    "warning",
    on="Runtime",
    reason="`mlPolicy.numNodes` counts the pods of the role with the trainer label, which in an "
    "MPI runtime is the launcher. Only a TrainJob's `numNodes` counts the nodes.",
    fix="Set `numNodes: 1` here, and the number of nodes in the TrainJob.",
)
def several_launchers(runtime: Runtime) -> Faults:
    count, names = runtime.ml_policy["numNodes"], [role.name for role in runtime.trainer_roles]
    if runtime.framework == "mpi" and LAUNCHER in names and (count.value or 1) > 1:
        yield count.fault(f"`numNodes: {count.value}` starts {count.value} launchers")


@rule(
    "gang-waits-for-itself",
    "warning",
    on="Runtime",
    reason="Trainer's PodGroup needs the pods of all roles at once, and a role with `dependsOn` "
    "has none until the others have started.",
    fix="Remove `podGroupPolicy` or `dependsOn`.",
)
def gang_waits_for_itself(runtime: Runtime) -> Faults:
    if runtime["spec"]["podGroupPolicy"].present("coscheduling", "volcano"):
        for waits in (role["dependsOn"] for role in runtime.roles if role["dependsOn"]):
            yield waits.fault("with `dependsOn`, the `podGroupPolicy` is never met", at_key=True)


def _runtimes_in_use(neighbours: Neighbours) -> set[object]:
    return {dig(job.raw, "spec", "runtimeRef", "name") for job in neighbours.of_kind("TrainJob")}


@rule(
    "runtime-mount-without-volume",
    "warning",
    on="Runtime.role",
    reason="A runtime may leave a volume to its TrainJobs. The pods of a TrainJob that does not "
    "add it are refused.",
    fix="Add the volume to the pod's `volumes`, or to each TrainJob's `runtimePatches`.",
)
def runtime_mount_without_volume(role: ReplicatedJob) -> Faults:
    if role.job.name in role.job.neighbours.once(_runtimes_in_use):
        return  # `mount-without-volume` judges it with the TrainJob
    volumes = [*(volume["name"].text for volume in role.pod["volumes"]), *role.added_volumes]
    for name in role.pod.mounted_names:
        if name.text not in volumes:
            yield name.fault(f"the runtime has no volume {quoted(name.text)}")
