"""JobSets that are admitted, but whose pods never meet, never end, or restart out of step."""

import re

from tfgen.checks.commands import command_line
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.kinds.jobset import JobSet, ReplicatedJob
from tfgen.checks.placement import EXCLUSIVE
from tfgen.checks.rules.kinds.shared import SETTING_IGNORED
from tfgen.checks.views import Container
from tfgen.phrases import listed, quoted

_SERVER = re.compile(r"\bsshd\b[^;&]*$|\bsleep (inf|infinity)$|\btail -f /dev/null$|^tensorboard ")
_RULE_FILTERS = ("targetReplicatedJobs", "onJobFailureReasons", "onJobFailureMessagePatterns")
_SETTINGS_BY_REASON = {
    "PodFailurePolicy": "podFailurePolicy",
    "DeadlineExceeded": "activeDeadlineSeconds",
    "FailedIndexes": "backoffLimitPerIndex",
    "MaxFailedIndexesExceeded": "maxFailedIndexes",
}


@rule(
    "jobset-not-indexed",
    "error",
    on="JobSet.role",
    reason="Only the pods of an Indexed Job have a host name and an index, and this JobSet asks "
    "for one of them.",
    fix="Remove `completionMode`: it is `Indexed` by default.",
)
def not_indexed(role: ReplicatedJob) -> Faults:
    if role.is_indexed:
        return
    is_addressed = re.search(rf"-{re.escape(role.name)}-\d+-[\d$]", str(role.job.set_spec.raw))
    reads_index = re.search(r"(?i)job.completion.index", str(role.pod.raw))
    has_names = role.job.set_spec["network"]["enableDNSHostnames"]
    if is_addressed or reads_index or (has_names and not any(r.is_indexed for r in role.job.roles)):
        message = "with the `completionMode` `NonIndexed` the pods get no host name and no index"
        yield role.job_spec["completionMode"].fault(message)


@rule(
    "backoff-hides-failure",
    "warning",
    on="JobSet.role",
    reason="A `failurePolicy` acts only when a Job has failed. Until its `backoffLimit`, 6 by "
    "default, the Job restarts single pods while the others run on.",
    fix="Set `backoffLimit: 0` in the Job's spec.",
)
def backoff_hides_failure(role: ReplicatedJob) -> Faults:
    policy, limit = role.job.set_spec["failurePolicy"], role.job_spec["backoffLimit"]
    restarts_together = (
        policy["maxRestarts"] and policy["restartStrategy"].value != "InPlaceRestart"
    )
    has_own_policy = role.job_spec.present("podFailurePolicy", "backoffLimitPerIndex")
    if restarts_together and limit.value != 0 and role.replicas > 1 and not has_own_policy:
        count = 6 if limit.value is None else limit.value
        yield limit.fault(f"a `backoffLimit` of {count} retries single pods before `failurePolicy`")


@rule(
    "pods-not-together",
    "warning",
    on="JobSet.role",
    reason="A Job runs `parallelism` pods at a time, one by default, and never more than "
    "`completions`. The pods of a training job must all run at once.",
    fix="Set `parallelism` and `completions` to the same number.",
)
def pods_not_together(role: ReplicatedJob) -> Faults:
    completions = role.job_spec["completions"]
    if completions.is_set and completions.value != role.pods_per_job:
        message = f"`completions` is {completions.value}, and `parallelism` {role.pods_per_job}"
        yield completions.fault(message)


def _never_exits(role: ReplicatedJob) -> bool:
    def is_server(container: Container) -> bool:
        return _SERVER.search(command_line(container).strip()) is not None

    return role.name in ("ps", "parameter-server") or any(map(is_server, role.pod.containers))


@rule(
    "jobset-never-completes",
    "warning",
    on="JobSet",
    reason="By default a JobSet completes when all its Jobs have, and a server such as sshd or a "
    "parameter server never exits.",
    fix="List the roles that do end in `successPolicy.targetReplicatedJobs`, and wait for a server "
    "with `status: Ready`.",
)
def never_completes(job: JobSet) -> Faults:
    servers = {role.name: role for role in job.roles if _never_exits(role)}
    for dependency in (each for role in job.roles for each in role["dependsOn"]):
        if (name := dependency["name"].text) in servers and dependency["status"].text == "Complete":
            yield dependency["status"].fault(f"{quoted(name)} never completes")
    awaited = [name for name in job.deciding_names if name in servers]
    needs_all = job.set_spec["successPolicy"]["operator"].value != "Any"
    if awaited and needs_all and len(servers) < len(job.roles):
        message = f"with this `successPolicy` the job waits for {listed(awaited, 'and')} to exit"
        yield servers[awaited[0]]["name"].fault(message)


@rule(
    "tpu-slices-not-exclusive",
    "warning",
    on="JobSet.role",
    reason="Each Job needs a TPU slice of its own. Without exclusive placement, the pods of two "
    "Jobs can share the slices, and neither starts.",
    fix=f"Give the JobSet the annotation `{EXCLUSIVE}: cloud.google.com/gke-nodepool`.",
)
def tpu_slices_not_exclusive(role: ReplicatedJob) -> Faults:
    if role.trainer is None or "google.com/tpu" not in role.trainer.amounts:
        return
    # The mark in a wrong place has a finding of its own.
    marks = str([each.raw for each in (role.job["metadata"], role["template"])])
    is_placed = role.pod["affinity"]["podAffinity"] or EXCLUSIVE in marks or "/podset-" in marks
    if role.job_count > 1 and role.pods_per_job > 1 and not is_placed:
        message = f"{role.job_count} Jobs each need a TPU slice, and have no exclusive placement"
        yield role["replicas"].fault(message)


@extends("one-node-volume-shared", on="JobSet.role")
def claim_template_shared(role: ReplicatedJob) -> Faults:
    mounted = [name.text for name in role.pod.mounted_names]
    if role.replicas < 2 or role.pod["affinity"]["podAffinity"]:
        return
    for claim in role.job.claim_templates:
        name, modes = claim["metadata"]["name"].text, claim["spec"]["accessModes"]
        if name in mounted and modes.value == ["ReadWriteOnce"]:
            yield modes.fault(f"several pods share the `ReadWriteOnce` claim {quoted(name)}")


@extends(SETTING_IGNORED, on="ReplicatedJob")
def ignored_in_role(role: ReplicatedJob) -> Faults:
    if role["replicas"].value == 0 and not role.step_label:
        message = "JobSet takes `replicas: 0` for the default, and starts one Job"
        yield role["replicas"].fault(message, "Remove the replicated job.")
    if (mark := role.pod.metadata["annotations"][EXCLUSIVE]).is_set:
        fix = "Move it to the annotations of the JobSet, or of the Job's template."
        yield mark.fault(f"JobSet does not read `{EXCLUSIVE}` on a pod", fix, at_key=True)
    for owner in (role.job["metadata"], role["template"]["metadata"]):
        if (mark := owner["labels"][EXCLUSIVE]).is_set:
            message = f"JobSet reads `{EXCLUSIVE}` only as an annotation"
            yield mark.fault(message, "Move it to `annotations`.", at_key=True)


@rule(
    "jobset-job-ttl",
    "warning",
    on="ReplicatedJob",
    reason="JobSet makes a missing Job again, so one that its TTL deletes before the others have "
    "ended runs a second time.",
    fix="Set `ttlSecondsAfterFinished` in the JobSet's own spec.",
)
def job_ttl(role: ReplicatedJob) -> Faults:
    ttl = role.job_spec["ttlSecondsAfterFinished"]
    if ttl.is_set and (len(role.job.roles) > 1 or role.job_count > 1):
        yield ttl.fault("a Job that this `ttlSecondsAfterFinished` deletes runs again", at_key=True)


@rule(
    "failure-rule-unused",
    "warning",
    on="JobSet",
    reason="The first rule of a `failurePolicy` that matches decides. A Job fails for a reason "
    "only if it has the setting for it, and `RestartJobSet` counts against `maxRestarts`.",
    fix="Correct the rule, or remove it.",
)
def failure_rule_unused(job: JobSet) -> Faults:
    policy, is_shadowed = job.set_spec["failurePolicy"], False
    for entry in policy["rules"]:
        targets = [each.text for each in entry["targetReplicatedJobs"]]
        specs = [role.job_spec for role in job.roles if not targets or role.name in targets]
        if is_shadowed:
            yield entry.fault("an earlier rule matches every failure", "Move this rule above it.")
        elif entry["action"].value == "RestartJobSet" and not policy["maxRestarts"]:
            message = "with `maxRestarts` at 0, `RestartJobSet` fails the JobSet"
            yield entry["action"].fault(message, "Set `failurePolicy.maxRestarts`.")
        for reason in entry["onJobFailureReasons"] if specs else ():
            key = _SETTINGS_BY_REASON.get(reason.text)
            if key and not any(spec[key].is_set for spec in specs):
                message = f"no Job fails with {quoted(reason.text)}, since none has `{key}`"
                yield reason.fault(message, f"Set `{key}` in the Job's spec, or remove the reason.")
        is_shadowed |= not any(entry[key] for key in _RULE_FILTERS)
