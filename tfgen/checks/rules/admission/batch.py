"""The spec of a batch Job, on its own or in a JobSet."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Role
from tfgen.phrases import quoted

_MOST_INDEXED_PODS = 10**5


@rule(
    "invalid-indexes",
    "error",
    on="batch.v1.JobSpec",
    reason="An Indexed Job needs `completions`, and only an Indexed Job has limits or a success "
    "policy by index. The Jobs of a JobSet are Indexed by default.",
    fix="Make the Job's settings agree.",
)
def invalid_indexes(spec: Field) -> Faults:
    role = spec.enclosing(Role)
    mode = spec["completionMode"].text or ("NonIndexed" if role is None else "Indexed")
    if mode != "Indexed":
        for key in spec.present("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy")[:1]:
            yield spec[key].fault(f"`{key}` needs `completionMode: Indexed`", at_key=True)
        return
    most_failed, pods = spec["maxFailedIndexes"], spec["parallelism"]
    if most_failed.is_set and not spec["backoffLimitPerIndex"].is_set:
        yield most_failed.fault("`maxFailedIndexes` needs `backoffLimitPerIndex`", at_key=True)
    if role is not None and role.job.is_template:
        return  # Trainer sets both counts
    if pods.is_set and not spec["completions"].is_set:
        message = "an Indexed Job with `parallelism` needs `completions`"
        yield pods.fault(message, "Set `completions` to the same number.", at_key=True)
        return
    if (pods.value or 0) > _MOST_INDEXED_PODS:
        yield pods.fault(f"an Indexed Job may have {_MOST_INDEXED_PODS:,} pods", "Use fewer.")
    completions = 1 if spec["completions"].value is None else spec["completions"].value
    for count in (
        most_failed,
        *(each["succeededCount"] for each in spec["successPolicy"]["rules"]),
    ):
        if (count.value or 0) > completions:
            yield count.fault(f"`{count.key}` is {count.value}, above {completions} `completions`")


@rule(
    "invalid-pod-failure-policy",
    "error",
    on="batch.v1.JobSpec",
    needs=("podFailurePolicy",),
    reason="A `podFailurePolicy` judges pods that have ended, each rule by either their exit codes "
    "or their conditions.",
    fix="Correct the rule, or remove the policy.",
)
def invalid_pod_failure_policy(spec: Field) -> Faults:
    policy, pod = spec["podFailurePolicy"], spec["template"]["spec"]
    if not policy.is_set:
        return
    if pod["restartPolicy"].value != "Never":
        message = "`podFailurePolicy` needs pods that never restart"
        yield policy.fault(message, "Set the pod's `restartPolicy: Never`.", at_key=True)
    if (replacement := spec["podReplacementPolicy"]).value not in (None, "Failed"):
        yield replacement.fault("with a `podFailurePolicy` this must be `Failed`", "Remove it.")
    for entry in policy["rules"]:
        if entry["onExitCodes"].is_set == bool(entry["onPodConditions"]):
            yield entry.fault("a rule has either `onExitCodes` or `onPodConditions`")
        if entry["action"].value == "FailIndex" and not spec["backoffLimitPerIndex"].is_set:
            yield entry["action"].fault("`FailIndex` needs `backoffLimitPerIndex`")
        yield from _exit_code_faults(entry["onExitCodes"], pod)


def _exit_code_faults(requirement: Field, pod: Field) -> Faults:
    name, codes = requirement["containerName"], [each.value for each in requirement["values"]]
    names = [each["name"].value for each in (*pod["containers"], *pod["initContainers"])]
    if name.is_set and name.value not in names:
        yield name.fault(f"the pod has no container {quoted(name.value)}")
    if codes != sorted(set(codes)):
        yield requirement["values"].fault("exit codes must be in rising order, each once")
    if 0 in codes and requirement["operator"].value == "In":
        yield requirement["values"].fault("the exit code 0 is no failure", "Remove it.")
