"""What JobSet's webhook refuses, in a JobSet or in the template of a runtime."""

from collections.abc import Iterator

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import JobSet, ReplicatedJob
from tfgen.checks.rules.admission.metadata import derived_name_faults, final_name
from tfgen.checks.rules.admission.pods import repeats
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.schema.jobset import RESTART_JOB_ACTIONS
from tfgen.phrases import counted, did_you_mean, listed, quoted
from tfgen.spelling import corrected_value

_SETS = ("JobSet", "Runtime")
_POD_SUFFIX = "-xxxxx"
_INT32_MAX = 2**31 - 1


@extends("name-too-long", on="JobSet")
def name_too_long(job: JobSet) -> Faults:
    pods = list(derived_name_faults(job, "pod", [_longest_suffix(role) for role in job.roles]))
    claims = [f"-{claim['metadata']['name'].text}" for claim in job.claim_templates]
    yield from pods or derived_name_faults(job, "claim", claims)


def _longest_suffix(role: ReplicatedJob) -> str:
    """Only the pods of an Indexed Job with `completions` are held to the limit."""
    jobs, pods = role["replicas"], role.job_spec["completions"]
    suffix = f"-{role.name}-{0 if jobs.is_unknown else role.job_count - 1}"
    if not (role.is_indexed and pods.is_set):
        return suffix
    return f"{suffix}-{0 if pods.is_unknown else pods.value - 1}{_POD_SUFFIX}"


@extends("out-of-range", on="ReplicatedJob")
def too_many_pods(role: ReplicatedJob) -> Faults:
    if role.replicas > _INT32_MAX:
        yield role["replicas"].fault(f"the role has {role.replicas:,} pods", "Use fewer.")


@extends("duplicate-entry", on=_SETS)
def duplicate_names(job: JobSet) -> Faults:
    yield from repeats("replicatedJobs", list(job.roles), ("name",))
    for role in job.roles:
        yield from repeats("dependsOn", list(role["dependsOn"]), ("name",))
    rules = [each for each in job.set_spec["failurePolicy"]["rules"] if each["name"]]
    yield from repeats("rules", rules, ("name",))
    yield from repeats("templates", [each["metadata"] for each in job.claim_templates], ("name",))


@extends("workload-restart-policy", on="ReplicatedJob")
def restart_policy(role: ReplicatedJob) -> Faults:
    if role.restart_policy not in ("OnFailure", "Never"):
        message = f"a Job's pods cannot have the `restartPolicy` {quoted(role.restart_policy)}"
        yield role.pod["restartPolicy"].fault(message, "Set it to `OnFailure` or `Never`.")


def _references(job: JobSet) -> Iterator[Field]:
    spec = job.set_spec
    yield from spec["successPolicy"]["targetReplicatedJobs"]
    for entry in spec["failurePolicy"]["rules"]:
        yield from entry["targetReplicatedJobs"]
    yield from (each["name"] for role in job.roles for each in role["dependsOn"])
    if spec["coordinator"].is_set:
        yield spec["coordinator"]["replicatedJob"]


@rule(
    "unknown-replicated-job",
    "error",
    on=_SETS,
    reason="Policies, dependencies, the coordinator and a TrainJob's patches name entries of "
    "`replicatedJobs`.",
    fix="Use the name of one of the replicated jobs.",
)
def unknown_replicated_job(job: JobSet) -> Faults:
    for name in _references(job):
        yield from unknown_role(job, name)


def unknown_role(job: JobSet, name: Field) -> Faults:
    names = [role.name for role in job.roles]
    if name.text not in names:
        message = f"there is no replicated job {quoted(name.text)}{did_you_mean(name.text, names)}"
        yield name.fault(message, f"Use {listed(names)}.").fixed_by(
            corrected_value(name.text, names)
        )


@rule(
    "invalid-dependency",
    "error",
    on="ReplicatedJob",
    needs=("dependsOn",),
    reason="A replicated job can wait only for those listed before it, and `dependsOn` excludes "
    "the older `startupPolicy`.",
    fix="Move the job that it waits for above it.",
)
def invalid_dependency(role: ReplicatedJob) -> Faults:
    dependencies = role["dependsOn"]
    names = [other.name for other in role.job.roles]
    later = {*names[role.key :]} - {*names[: role.key]}
    for name in (each["name"] for each in dependencies):
        if name.text in later:
            yield name.fault(f"{quoted(name.text)} does not come before {quoted(role.name)}")
    if dependencies and role.job.set_spec["startupPolicy"]["startupPolicyOrder"].value == "InOrder":
        message = "`dependsOn` is set beside the startup policy `InOrder`"
        yield dependencies.fault(message, "Remove `startupPolicy`.", at_key=True)


@rule(
    "invalid-coordinator",
    "error",
    on="JobSet",
    reason="The coordinator is one pod of an Indexed Job, and its host name goes into a label.",
    fix="Name a pod that exists; indexes count from 0.",
)
def invalid_coordinator(job: JobSet) -> Faults:
    coordinator = job.set_spec["coordinator"]
    role = job.role(coordinator["replicatedJob"].text) if coordinator.is_set else None
    if role is None:
        return
    completions = role.job_spec["completions"]
    if not (role.is_indexed and completions.is_set):
        message = "the coordinator's Job is not Indexed, or has no `completions`"
        yield coordinator["replicatedJob"].fault(message, "Set both in the Job's spec.")
        return
    indexes = {key: coordinator[key].value or 0 for key in ("jobIndex", "podIndex")}
    counts = {"jobIndex": (role.job_count, "Job"), "podIndex": (completions.value, "pod")}
    for key, (count, noun) in counts.items():
        if indexes[key] >= count:
            yield coordinator[key].fault(f"`{key}` is {indexes[key]}, of {counted(count, noun)}")
    _, name = final_name(job)
    subdomain = job.set_spec["network"]["subdomain"].text or name
    host = f"{name}-{role.name}-{indexes['jobIndex']}-{indexes['podIndex']}.{subdomain}"
    if FORMATS["service-name"].accepts(name) and not FORMATS["label-value"].accepts(host):
        message = f"the coordinator's host name {quoted(host)} is too long for a label"
        yield coordinator.fault(message, "Shorten the name or `network.subdomain`.", at_key=True)


@rule(
    "invalid-claim-template",
    "error",
    on="JobSet",
    reason="JobSet makes a claim of each template in `volumeClaimPolicies`, and adds it as a "
    "volume to the pods that mount its name.",
    fix="Name the template like a mount, and give it no volume and no namespace.",
)
def invalid_claim_template(job: JobSet) -> Faults:
    mounted = {name.text for role in job.roles for name in role.pod.mounted_names}
    volumes = [volume["name"] for role in job.roles for volume in role.pod["volumes"]]
    # A mount without a volume is likely meant for the template, and is reported already.
    is_settled = mounted <= {*job.added_volumes, *(volume.text for volume in volumes)}
    for metadata in (claim["metadata"] for claim in job.claim_templates):
        name = metadata["name"]
        if metadata["namespace"]:
            yield metadata["namespace"].fault("a claim template cannot have a namespace")
        if is_settled and not FORMATS["dns-label"].accepts(name.text):
            yield name.fault(f"{quoted(name.text)} cannot name a claim and its volume")
        elif is_settled and name.text not in mounted:
            yield name.fault(f"no container mounts the claim template {quoted(name.text)}")
        for volume in (each for each in volumes if each.value == name.value):
            yield volume.fault(f"a claim template is also named {quoted(name.text)}")


@rule(
    "in-place-restart",
    "error",
    on="JobSet",
    reason="Under `InPlaceRestart` no Job may fail, or replace a pod that still runs, and all its "
    "pods must run at once. JobSet refuses it otherwise.",
    fix=f"Give each Job `backoffLimit: {_INT32_MAX}`, `podReplacementPolicy: Failed`, and equal "
    "`parallelism` and `completions`.",
)
def in_place_restart(job: JobSet) -> Faults:
    if (
        job.set_spec["failurePolicy"]["restartStrategy"].value != "InPlaceRestart"
        or job.is_template
    ):
        return
    for role in job.roles:
        needed = {"backoffLimit": _INT32_MAX, "podReplacementPolicy": "Failed"}
        needed |= dict.fromkeys(("parallelism", "completions"), role.pods_per_job)
        for key, value in needed.items():
            if (field := role.job_spec[key]).value != value:
                yield field.fault(f"`InPlaceRestart` needs `{key}: {value}`", "Set it so.")


@rule(
    "needs-feature-gate",
    "warning",
    on="FailurePolicy",
    reason="JobSet refuses `InPlaceRestart` and `RestartJob` unless their feature gates are on, "
    "and they are off by default.",
    fix="Turn the gate on in JobSet's configuration, or restart the whole JobSet.",
)
def needs_feature_gate(policy: Field) -> Faults:
    job = policy.enclosing(JobSet)
    if job is not None and any(in_place_restart(job)):
        return  # no gate helps
    for field in (policy["restartStrategy"], *(entry["action"] for entry in policy["rules"])):
        if field.value in ("InPlaceRestart", *RESTART_JOB_ACTIONS):
            yield field.fault(f"{quoted(field.value)} needs a feature gate that is off by default")
