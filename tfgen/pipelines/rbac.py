"""The least that a pipeline's service account must be allowed."""

from collections import defaultdict

from tfgen.cluster import permissions
from tfgen.documents import Object
from tfgen.findings import Finding, declare_rule
from tfgen.phrases import quoted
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
_EXECUTOR = {
    ("argoproj.io", "workflowtaskresults"): ["create", "patch"],
    # OpenShift asks for this of whoever names a workflow as an object's owner.
    ("argoproj.io", "workflows/finalizers"): ["update"],
}
# What KFP v2's own driver and launcher read: their settings, the object store's keys, their pod.
_KFP_READS = ("configmaps", "secrets", "pods")
# Kubeflow Pipelines runs as the first when it stands alone, and as the second with several users.
_KFP_ACCOUNTS = ["pipeline-runner", "default-editor"]

Verbs = dict[tuple[str, str], list[str]]


def role_and_binding(work: Work, format: str, account: str | None) -> list[Object]:
    usual = ["default"] if format.startswith("argo") else _KFP_ACCOUNTS
    accounts = [account] if account else usual
    verbs = (_launcher_verbs(work) if format == "kfp-v2" else _step_verbs(work)) | _EXECUTOR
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
        "subjects": [{"kind": "ServiceAccount", "name": each} | place for each in accounts],
    }
    return [head | {"rules": rules}, head | binding]


def cluster_wide_warnings(work: Work) -> list[Finding]:
    return [
        CLUSTER_WIDE.at(
            each.document.locate(("kind",)),
            f"the Role does not cover the {each.plain['kind']} {quoted(each.name)}",
        )
        for each in work.resources
        if each.plain["kind"] in permissions.CLUSTER_WIDE_KINDS
    ]


def api_resource(manifest: Object) -> tuple[str, str]:
    """The API group and the plural, as in `kubeflow.org` and `tfjobs`."""
    return manifest["apiVersion"].rpartition("/")[0], permissions.plural(manifest["kind"])


def _step_verbs(work: Work) -> Verbs:
    verbs: Verbs = defaultdict(list)
    applied = ["get", "create", "patch"]
    for each in work.resources:
        if each.plain["kind"] not in permissions.CLUSTER_WIDE_KINDS:
            verbs[api_resource(each.plain)] = applied
    if work.is_sweep:
        verbs["", "configmaps"] = applied
    for job in work.per_run:
        verbs[api_resource(job.plain)] = [*applied, "list", "delete"]
    if any(is_job(job.plain) for job in work.jobs):
        _allow(verbs, "pods", "get", "list")
        _allow(verbs, "pods/log", "get")
    return verbs


def _launcher_verbs(work: Work) -> Verbs:
    rules = permissions.rules([each.plain for each in work.resources])
    verbs = {(rule["apiGroups"][0], rule["resources"][0]): rule["verbs"] for rule in rules}
    if not is_job(target := work.jobs[0].plain):
        del verbs["", "pods"], verbs["", "pods/log"]
        if target["kind"] not in permissions.CLUSTER_WIDE_KINDS:
            stopping = [] if is_claim(target) else ["delete"]
            verbs[api_resource(target)] = ["get", "create", "watch", *stopping]
    for resource in _KFP_READS:
        _allow(verbs, resource, "get")
    return verbs


def _allow(verbs: Verbs, core_resource: str, *more: str) -> None:
    verbs["", core_resource] = list(dict.fromkeys([*verbs.get(("", core_resource), []), *more]))
