"""Jobs that Argo CD or Flux keeps in step with a repository."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.views import Job

_MANAGERS = {
    "argocd.argoproj.io": "Argo CD",
    "kustomize.toolkit.fluxcd.io": "Flux",
    "helm.toolkit.fluxcd.io": "Flux",
}
_HOOKS = ("argocd.argoproj.io/hook", "helm.sh/hook")


def _manager(job: Job) -> str | None:
    """Who applies the job again and again, going by its marks. A hook is created, not applied."""
    if job.annotations.present(*_HOOKS):
        return None
    keys = [mark.key for mark in (*job.annotations, *job.labels)]
    domains = (key.partition("/")[0] for key in keys)
    return next((_MANAGERS[domain] for domain in domains if domain in _MANAGERS), None)


@rule(
    "gitops-ttl",
    "warning",
    on=("OperatorJob", "JobSet"),
    mentions=("ttlSecondsAfterFinished",),
    reason="The TTL deletes the finished job, the GitOps server finds it missing, and the next "
    "sync trains again.",
    fix="Remove the TTL. Give each run a name of its own, and let pruning delete the last one.",
)
def gitops_ttl(job: Job) -> Faults:
    ttl = job.run_policy["ttlSecondsAfterFinished"]
    if ttl.is_set and (manager := _manager(job)):
        message = f"{manager} recreates the job each time `ttlSecondsAfterFinished` deletes it"
        yield ttl.fault(message, at_key=True)


@rule(
    "gitops-generate-name",
    "error",
    on="Job",
    mentions=("generateName",),
    reason="Argo CD and Flux apply objects, and applying needs a name.",
    fix="Use `metadata.name`, or make the job an Argo CD hook.",
)
def gitops_generate_name(job: Job) -> Faults:
    prefix = job["metadata"]["generateName"]
    if prefix.is_set and not job.name and (manager := _manager(job)):
        yield prefix.fault(
            f"{manager} cannot apply a job that has only `generateName`", at_key=True
        )
