"""The least that a pipeline's service account must be allowed."""

from collections import defaultdict

from tfgen.cluster import permissions
from tfgen.documents import Object
from tfgen.findings import Finding, declare_rule
from tfgen.phrases import quoted
from tfgen.pipelines.kinds import group_of
from tfgen.pipelines.work import Work
from tfgen.workloads.kinds import is_claim, is_job

CLUSTER_WIDE = declare_rule(
    "pipeline-cluster-wide",
    "warning",
    reason="A Role cannot allow anything on an object that has no namespace.",
    fix="Allow `get`, `create` and `patch` on that kind with a ClusterRole.",
)

_RBAC = "rbac.authorization.k8s.io"
# How Argo's executor, which runs every step of every format, reports a step's end.
_EXECUTOR = {("argoproj.io", "workflowtaskresults"): ["create", "patch"]}

Verbs = dict[tuple[str, str], list[str]]


def role_and_binding(work: Work, account: str, *, uses_launcher: bool) -> list[Object]:
    verbs = (_launcher_verbs(work) if uses_launcher else _step_verbs(work)) | _EXECUTOR
    rules = [
        {"apiGroups": [group], "resources": [resource], "verbs": verbs[group, resource]}
        for group, resource in sorted(verbs)
    ]
    name = f"{work.name}-pipeline"
    place = {"namespace": work.namespace} if work.namespace else {}
    head = {"apiVersion": f"{_RBAC}/v1", "kind": "Role", "metadata": {"name": name} | place}
    binding = {
        "kind": "RoleBinding",
        "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account} | place],
    }
    return [head | {"rules": rules}, head | binding]


def cluster_wide_warnings(work: Work) -> list[Finding]:
    return [
        CLUSTER_WIDE.at(
            item.document.locate(("kind",)),
            f"the Role does not cover the {item.plain['kind']} {quoted(item.name)}",
        )
        for item in work.items
        if item.plain["kind"] in permissions.CLUSTER_WIDE_KINDS
    ]


def _step_verbs(work: Work) -> Verbs:
    verbs: Verbs = defaultdict(list)
    for item in work.items:
        if item.plain["kind"] not in permissions.CLUSTER_WIDE_KINDS:
            verbs[_resource(item.plain)] = ["get", "create", "patch"]
    if any(is_job(job.plain) for job in work.jobs):
        verbs["", "pods"] = list(dict.fromkeys([*verbs["", "pods"], "get", "list"]))
        verbs["", "pods/log"] = ["get"]
    for job in work.per_run:
        verbs[_resource(job.plain)] = ["get", "create", "patch", "delete"]
    return verbs


def _launcher_verbs(work: Work) -> Verbs:
    rules = permissions.rules([item.plain for item in work.items])
    verbs = {(rule["apiGroups"][0], rule["resources"][0]): rule["verbs"] for rule in rules}
    if not is_job(target := work.jobs[0].plain):
        del verbs["", "pods"], verbs["", "pods/log"]
        if target["kind"] not in permissions.CLUSTER_WIDE_KINDS:
            stopping = [] if is_claim(target) else ["delete"]
            verbs[_resource(target)] = ["get", "create", "watch", *stopping]
    return verbs


def _resource(manifest: Object) -> tuple[str, str]:
    return group_of(manifest), permissions.plural(manifest["kind"])
