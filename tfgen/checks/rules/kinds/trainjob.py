"""A TrainJob, judged with its runtime."""

from collections.abc import Iterator
from difflib import get_close_matches

from tfgen.checks.amounts import gpu_count
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import INITIALIZERS, NODE, STEP_LABEL, ReplicatedJob
from tfgen.checks.kinds.runtime import LAUNCHER, SHIPPED
from tfgen.checks.kinds.trainjob import TrainJob, TrainJobSet
from tfgen.checks.placement import EXCLUSIVE
from tfgen.checks.rules.admission.pods import repeats
from tfgen.checks.rules.kinds.jobset_admission import unknown_role
from tfgen.checks.rules.kinds.runtimes import unknown_container
from tfgen.checks.rules.kinds.shared import MISSING_ROLE, SETTING_IGNORED
from tfgen.checks.rules.kinds.torchrun import has_own_rendezvous
from tfgen.checks.rules.kinds.variables import BY_FRAMEWORK
from tfgen.checks.schema.trainer import RUNTIME_KINDS
from tfgen.phrases import listed, quoted

# The policies that point every pod at `<job>-node-0-0.<job>`.
_FIXED_HOST = ("torch", "jax", "xgboost")
# The lists that the CRD keys, each with the field that tells items apart.
_KEYS = {
    **dict.fromkeys(("env", "replicatedJobs", "containers", "initContainers", "volumes"), "name"),
    **dict.fromkeys(("imagePullSecrets", "schedulingGates", "volumeMounts"), "name"),
    "runtimePatches": "manager",
}
# By container, the part of a TrainJob's spec that sets its variables.
_OWN_SETTINGS = {NODE: "trainer"} | {
    name: f"initializer.{key}" for key, name in INITIALIZERS.items()
}


@extends(
    "duplicate-entry",
    on=("TrainJobSpec", "Trainer", "Initializer", "JobSetSpecPatch", "PodPatch", "ContainerPatch"),
)
def duplicate_entry(owner: Field) -> Faults:
    for name in owner.present(*_KEYS):
        yield from repeats(name, list(owner[name]), (_KEYS[name],))


@rule(
    "runtime-kind",
    "error",
    on="TrainJob",
    reason="`runtimeRef.kind` is `ClusterTrainingRuntime` by default, and Trainer refuses a "
    "TrainJob whose runtime it does not find under that kind.",
    fix="Set `runtimeRef.kind` to the runtime's kind.",
)
def runtime_kind(job: TrainJob) -> Faults:
    name, [other] = job.reference["name"].text, set(RUNTIME_KINDS) - {job.runtime_kind}
    is_absent = job.runtime is None and not job.neighbours.by_namespace(job.runtime_kind, name)
    if is_absent and job.neighbours.by_namespace(other, name):
        message = f"the runtime {quoted(name)} is a {other}, not a {job.runtime_kind}"
        yield job.reference["kind"].fault(message, f"Set `kind: {other}` in `runtimeRef`.")


@rule(
    "unknown-runtime",
    "warning",
    on="TrainJob",
    reason="Trainer refuses a TrainJob whose runtime does not exist. A TrainingRuntime serves only "
    "its own namespace.",
    fix="Correct `runtimeRef`, or put the runtime in the job's namespace.",
)
def unknown_runtime(job: TrainJob) -> Faults:
    name, kind, neighbours = job.reference["name"], job.runtime_kind, job.neighbours
    if job.runtime is not None:
        return
    in_input = [each.name for either in RUNTIME_KINDS for each in neighbours.of_kind(either)]
    places = neighbours.by_namespace(kind, name.text)
    if places and job.namespace and not places.keys() & {"", job.namespace}:
        yield name.fault(f"the {kind} {quoted(name.text)} is in the namespace {listed(places)}")
    elif name.text in in_input:
        return
    elif name.text in SHIPPED:
        message = f"Trainer ships {quoted(name.text)} as a ClusterTrainingRuntime"
        yield job.reference["kind"].fault(message, "Remove `kind`.")
    elif neighbours.has_facts_of(kind):
        return  # reported as `not-in-cluster`
    elif similar := get_close_matches(name.text, [*in_input, *SHIPPED], n=1, cutoff=0.92):
        yield name.fault(f"unknown runtime {quoted(name.text)}; did you mean `{similar[0]}`?")


@rule(
    "reserved-variable",
    "error",
    on="TrainJob",
    reason="Trainer refuses a TrainJob that sets a variable of the runtime's ML policy, or that "
    "patches the variables of a container that `trainer` or `initializer` sets.",
    fix="Remove the variable; `numNodes` and `numProcPerNode` decide these.",
)
def reserved_variable(job: TrainJob) -> Faults:
    for _, pod in _pod_patches(job):
        for container in pod["containers"]:
            if container["env"] and (name := container["name"].text) in _OWN_SETTINGS:
                message = f"a patch cannot set the `env` of {quoted(name)}"
                fix = f"Move it to `spec.{_OWN_SETTINGS[name]}.env`."
                yield container["env"].fault(message, fix, at_key=True)
    framework = None if job.runtime is None else job.runtime.framework
    for field in (variable["name"] for variable in job.trainer["env"]):
        if framework != "jax" and field.value in BY_FRAMEWORK.get(framework, ()):
            yield field.fault(f"the `{framework}` policy reserves {quoted(field.value)}")


def _pod_patches(job: TrainJob) -> Iterator[tuple[Field, Field]]:
    """Each as the name of a role, and the patch of its pod."""
    for patch in job.patches:
        for role in patch["spec"]["replicatedJobs"]:
            yield role["name"], role["template"]["spec"]["template"]["spec"]


@extends("unknown-replicated-job", on="TrainJob")
def patched_role(job: TrainJob) -> Faults:
    if job.runtime is not None:
        for name, _ in _pod_patches(job):
            yield from unknown_role(job.runtime, name)


@extends("unknown-container", on="TrainJob")
def patched_container(job: TrainJob) -> Faults:
    for name, pod in _pod_patches(job):
        if job.runtime is not None and (role := job.runtime.role(name.text)) is not None:
            for container in (*pod["containers"], *pod["initContainers"]):
                yield from unknown_container(role, container["name"])


@extends("trainer-label", on="TrainJob")
def trainer_reaches_wrong_roles(job: TrainJob) -> Faults:
    runtime = job.runtime
    if runtime is None or not job.trainer:
        return
    names = [role.name for role in runtime.trainer_roles]
    # With one of these policies, the runtime has the finding.
    if not names and runtime.framework not in _FIXED_HOST:
        message = "no role of the runtime has the trainer label, so `trainer` changes nothing"
        yield job.trainer.fault(message, at_key=True)
    has_launcher = runtime.framework == "mpi" and runtime.role(LAUNCHER) is not None
    if has_launcher and NODE in names and job.trainer["command"]:
        message = "the `node` role has the trainer label, so this command replaces its sshd"
        fix = f"Keep the label `{STEP_LABEL}` on `launcher` only."
        yield job.trainer["command"].fault(message, fix, at_key=True)


@extends(MISSING_ROLE, on="TrainJob")
def mpi_roles(job: TrainJob) -> Faults:
    runtime, nodes = job.runtime, job.trainer["numNodes"]
    if runtime is not None and runtime.launcher_is_node and (nodes.value or 1) > 1:
        for name in (each for each in (LAUNCHER, NODE) if runtime.role(each) is None):
            message = f"{nodes.value} nodes need a role named `{name}` in the MPI runtime"
            yield nodes.fault(message, "Add the role to the runtime, or set `numNodes: 1`.")


@extends("missing-field", on="TrainJobSet.role")
def no_image(role: ReplicatedJob) -> Faults:
    for container in role.pod.all_containers:
        if not container["image"]:
            message = f"neither the TrainJob nor its runtime gives {quoted(container['name'].text)}"
            yield container["image"].fault(f"{message} an `image`", "Add `image`.")


@rule(
    "trainer-host-name",
    "error",
    on="TrainJobSet",
    reason="Trainer tells every pod to meet at `<job>-node-0-0.<job>`, whatever the runtime calls "
    "its role and its subdomain.",
    fix="Name the role `node`, and remove `subdomain` and `enableDNSHostnames`.",
)
def trainer_host_name(job: TrainJobSet) -> Faults:
    role, network = job.trainer_role, job.set_spec["network"]
    trainer = None if role is None else role.pod.container(NODE)
    if job.runtime.framework not in _FIXED_HOST or role is None or trainer is None:
        return
    is_own = has_own_rendezvous(trainer) or trainer.variable("JAX_COORDINATOR_ADDRESS")
    if role.replicas < 2 or is_own or not job.train_job.trainer.is_set:
        return
    if role.name != NODE:
        yield role["name"].fault(f"the pods look for a role `node`, not {quoted(role.name)}")
    elif (subdomain := network["subdomain"]).text not in ("", job.name):
        yield subdomain.fault(f"the pods do not look in the `subdomain` {quoted(subdomain.text)}")
    elif network["enableDNSHostnames"].value is False:
        yield network["enableDNSHostnames"].fault("the pods have no host names to meet at")


@rule(
    "no-trainer-section",
    "warning",
    on="TrainJob",
    reason="Trainer sets the variables of the torch, jax and xgboost policies only if the TrainJob "
    "has `spec.trainer`.",
    fix="Add `trainer: {}`, or any of its settings.",
)
def no_trainer_section(job: TrainJob) -> Faults:
    framework = None if job.runtime is None else job.runtime.framework
    if framework in _FIXED_HOST and not job.trainer.is_set:
        yield job.trainer.fault(f"with no `trainer`, the pods get no `{framework}` variables")


@rule(
    "deadline-deletes-logs",
    "warning",
    on="TrainJobSet",
    reason="At a TrainJob's deadline Trainer deletes the JobSet, and with it the pods and their "
    "logs.",
    fix="Collect the logs elsewhere, or also set `activeDeadlineSeconds` on the runtime's pods.",
)
def deadline_deletes_logs(job: TrainJobSet) -> Faults:
    deadline = job.train_job["spec"]["activeDeadlineSeconds"]
    owners = [owner for role in job.roles for owner in (role.pod, role.job_spec)]
    if deadline.is_set and not any(owner["activeDeadlineSeconds"].is_set for owner in owners):
        yield deadline.fault("`activeDeadlineSeconds` deletes the pods' logs too", at_key=True)


@extends(SETTING_IGNORED, on="TrainJob")
def ignored_in_train_job(job: TrainJob) -> Faults:
    if (mark := job.annotations[EXCLUSIVE]).is_set:
        fix = "Set it in `runtimePatches[].trainingRuntimeSpec.template.metadata`."
        yield mark.fault("Trainer does not copy this annotation to the JobSet", fix, at_key=True)
    runtime, trainer = job.runtime, job.trainer
    if runtime is None or not runtime.trainer_roles:
        return
    if trainer["resourcesPerNode"] and not runtime.ml_policy.is_set:
        message = "`resourcesPerNode` has no effect, since the runtime has no `mlPolicy`"
        yield trainer["resourcesPerNode"].fault(message, "Give the runtime one.", at_key=True)
    if trainer["numProcPerNode"].is_set and runtime.framework not in ("torch", "mpi", "flux"):
        message = "only the torch, mpi and flux policies read `numProcPerNode`"
        yield trainer["numProcPerNode"].fault(message, at_key=True)
    has_node = runtime.role(NODE) is not None
    if runtime.launcher_is_node and has_node and trainer["numNodes"].value == 1:
        message = "`numNodes: 1` gives two hosts: the launcher, and at least one `node`"
        yield trainer["numNodes"].fault(message, "Use a runtime with only a `launcher` role.")


@extends(SETTING_IGNORED, on=("Trainer", "Initializer"))
def value_beside_source(owner: Field) -> Faults:
    for value in (each["value"] for each in owner["env"] if each["valueFrom"].is_set):
        if value:
            yield value.fault("Trainer drops a `value` beside a `valueFrom`", at_key=True)


@rule(
    "gpus-not-counted",
    "warning",
    on="TrainJobSet",
    reason="If a TrainJob has `resourcesPerNode`, Trainer v2.3 counts only the GPUs there to "
    "decide the number of processes, though the pods still get the runtime's.",
    fix="Repeat the GPUs in `resourcesPerNode`.",
)
def gpus_not_counted(job: TrainJobSet) -> Faults:
    trainer, role = job.train_job.trainer, job.trainer_role
    resources = trainer["resourcesPerNode"]
    if job.runtime.framework in (None, "jax") or role is None or role.trainer is None:
        return
    is_silent = resources.is_set and "gpu" not in str(resources.value)
    if is_silent and gpu_count(role.trainer) and not trainer["numProcPerNode"].is_set:
        message = "`resourcesPerNode` has no GPUs, so the number of processes ignores the runtime's"
        yield resources.fault(message, at_key=True)
