"""The least that a Role must allow for `launch` to run a set of objects."""

from collections.abc import Sequence

from tfgen.workloads.kinds import is_claim, is_job
from tfgen.workloads.lifecycle import run_policy
from tfgen.workloads.objects import Object

# A Role cannot grant these, so an administrator creates them or grants them cluster-wide.
CLUSTER_WIDE_KINDS = ("PersistentVolume", "Namespace", "ClusterTrainingRuntime")
# What `tfgen delete` removes along with a job: its code, its runtime and its TensorBoard.
_PART_KINDS = ("ConfigMap", "TrainingRuntime", "Deployment", "Service")


def rules(objects: Sequence[Object], for_commands: bool = False) -> list[Object]:
    """`for_commands` adds what `--replace`, `list`, `status` and `delete` need."""
    verbs = {("", "events"): ["list"], ("", "pods"): ["list"], ("", "pods/log"): ["get"]}
    for each in objects:
        if is_job(each) and run_policy(each, "ttlSecondsAfterFinished") is not None:
            verbs["", "events"] = ["get", "list", "create", "patch"] + ["delete"] * for_commands
        if each["kind"] == "TrainJob":
            verbs.setdefault(("jobset.x-k8s.io", "jobsets"), ["get"])
        if each["kind"] not in CLUSTER_WIDE_KINDS:
            verbs[each["apiVersion"].rpartition("/")[0], plural(each["kind"])] = _verbs(
                each, for_commands
            )
    return [
        {"apiGroups": [group], "resources": [resource], "verbs": verbs[group, resource]}
        for group, resource in sorted(verbs)
    ]


def _verbs(manifest: Object, for_commands: bool) -> list[str]:
    if is_job(manifest):
        return ["get", "create", "watch", "patch", "delete"] + ["list"] * for_commands
    if for_commands and manifest["kind"] in _PART_KINDS:
        return ["get", "list", "create", "patch", "delete"]
    return ["get", "create"] if is_claim(manifest) else ["create", "patch"]


def plural(kind: str) -> str:
    name = kind.lower()
    if name.endswith("y") and name[-2] not in "aeiou":
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")
