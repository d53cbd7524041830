"""The MPIJob's own fields. It has no webhook, so a faulty job is admitted and never starts."""

from tfgen.checks.amounts import gpu_count
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.kinds.mpi import MPIJob, MPIRole
from tfgen.checks.rules.admission.metadata import derived_name_faults, final_name
from tfgen.checks.rules.admission.pods import missing_container
from tfgen.checks.rules.kinds.shared import INVALID_REPLICAS, NO_MAIN_CONTAINER, SETTING_IGNORED
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.views import Neighbours
from tfgen.phrases import quoted


@extends("invalid-name", on="MPIJob")
def invalid_name(job: MPIJob) -> Faults:
    field, name = final_name(job)
    form = FORMATS["service-name"]
    # A name that is only too long, or that no object may have, is reported already.
    if (
        job.uses_ssh
        and FORMATS["dns-subdomain"].accepts(name)
        and not form.accepts(name[:62] + "x")
    ):
        yield field.fault(f"{quoted(field.text)} is not a valid name", f"Use {form.demand}.")


@extends("name-too-long", on="MPIJob")
def name_too_long(job: MPIJob) -> Faults:
    if not job.uses_ssh:
        return derived_name_faults(job, "label", [""])
    workers = job.role("Worker")
    is_counted = workers is not None and not workers["replicas"].is_unknown
    last = max(workers.replicas - 1, 0) if workers is not None and is_counted else 0
    return derived_name_faults(job, "host name", [f"-worker-{last}"])


@extends(INVALID_REPLICAS, on="MPIJob.role")
def invalid_replicas(role: MPIRole) -> Faults:
    count = role["replicas"]
    if role.name == "Launcher" and role.replicas != 1:
        yield count.fault(f"`Launcher` has {role.replicas} replicas, and must have one")
    elif role.name == "Worker" and role.job.uses_ssh and role.replicas == 0:
        message = "`Worker` has 0 replicas" if count.is_set else "`Worker` must state `replicas`"
        yield count.fault(message, "Set `replicas` to 1 or more, or remove the role.")


@extends(NO_MAIN_CONTAINER, on="MPIJob.role")
def no_main_container(role: MPIRole) -> Faults:
    if role.name == "Worker":
        yield from missing_container(role, role.job["spec"]["mainContainer"].text)


@extends("duplicate-entry", on="MPIJob.role")
def taken_by_the_controller(role: MPIRole) -> Faults:
    for name in (volume["name"] for volume in role.pod["volumes"]):
        if name.text in role.added_mounts:
            yield name.fault(f"the operator adds a volume named {quoted(name.text)} too")
    for mount in () if role.trainer is None else role.trainer["volumeMounts"]:
        if (path := mount["mountPath"]).text in role.added_mounts.values():
            yield path.fault(f"the operator mounts its own volume at {quoted(path.text)}")


@extends("pods-left-running", on="MPIJob")
def workers_left_running(job: MPIJob) -> Faults:
    workers = job.role("Worker")
    is_deleted = not job.uses_ssh and job.run_policy["ttlSecondsAfterFinished"].is_set
    if (
        job.clean_pod_policy == "None"
        and workers is not None
        and workers.replicas
        and not is_deleted
    ):
        yield workers.fault("`Worker` pods keep running after the job ends", at_key=True)


@extends(SETTING_IGNORED, on="MPIJob")
def ignored_policies(job: MPIJob) -> Faults:
    flat, nested = job["spec"]["cleanPodPolicy"], job.run_policy["cleanPodPolicy"]
    if flat and nested and flat.value != nested.value:
        yield flat.fault(f"`runPolicy.cleanPodPolicy` {quoted(nested.value)} wins over this one")
    if job.uses_ssh and (ttl := job.run_policy["ttlSecondsAfterFinished"]).is_set:
        message = "`ttlSecondsAfterFinished` deletes only the launcher's Job, never the MPIJob"
        yield ttl.fault(message, "Remove it, and delete finished MPIJobs yourself.", at_key=True)


@extends(SETTING_IGNORED, on="MPIJob.role")
def ignored_in_v1_workers(role: MPIRole) -> Faults:
    if role.job.uses_ssh or role.name != "Worker":
        return
    if not role["replicas"].is_set:
        message = "with no `replicas`, this MPIJob starts no `Worker`"
        yield role.fault(message, "Set `replicas`.", at_key=True)
    if role.trainer is not None and role.trainer["args"] and not role.trainer["command"]:
        message = "a worker with no `command` runs `sleep`, and its `args` are dropped"
        yield role.trainer["args"].fault(message, "Add a `command`, or remove them.", at_key=True)


@extends(SETTING_IGNORED, on="MPIJob.role")
def launcher_restarts(role: MPIRole) -> Faults:
    policy, limit = role["restartPolicy"], role.job.run_policy["backoffLimit"]
    if role.name != "Launcher":
        return
    if policy.value == "ExitCode":
        yield policy.fault("an MPIJob takes `ExitCode` for `Never`", "Use `OnFailure` for retries.")
    elif role.job.uses_ssh and policy.value == "Never" and not limit.is_set:
        message = "in spite of `Never`, the launcher's Job retries six times"
        yield policy.fault(message, "Set `runPolicy.backoffLimit`, to 0 for no retries.")


def _has_v2beta1(neighbours: Neighbours) -> bool:
    return any(isinstance(job, MPIJob) and job.uses_ssh for job in neighbours.jobs)


@rule(
    "mpi-versions-mixed",
    "warning",
    on="MPIJob",
    reason="The training operator's MPIJob (v1) and the MPI operator's (v2beta1) have one CRD "
    "name, so a cluster serves only one of them.",
    fix="Use the version that the cluster serves for all MPIJobs.",
)
def versions_mixed(job: MPIJob) -> Faults:
    if not job.uses_ssh and job.neighbours.once(_has_v2beta1):
        yield job["apiVersion"].fault("this MPIJob is v1, and another in the input is v2beta1")


@rule(
    "mpi-launcher-gpu-unused",
    "warning",
    on="MPIJob.role",
    reason="The MPI operator hides the GPUs from a launcher that is not also a worker.",
    fix="Remove the launcher's GPUs, or set `runLauncherAsWorker: true`.",
)
def launcher_gpu_unused(role: MPIRole) -> Faults:
    is_idle = role.job.uses_ssh and not role.job["spec"]["runLauncherAsWorker"]
    if is_idle and role.name == "Launcher" and role.trainer is not None and gpu_count(role.trainer):
        yield role.trainer["resources"].fault("the launcher holds a GPU that it cannot use")
