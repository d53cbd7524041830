"""Who owns a step's job, and what ends it: owner references, TTLs and timeouts."""

from tfgen.checks.embedded.step import WorkflowStep
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Place
from tfgen.documents import dig
from tfgen.findings import FieldPath
from tfgen.phrases import quoted
from tfgen.workloads.durations import parse_duration
from tfgen.workloads.kinds import replica_specs

POLL_SECONDS = 5
SAFE_TTL_SECONDS = 60
_LONGER_TTL = f"Remove the TTL, or make it at least {SAFE_TTL_SECONDS} seconds."
_REFERENCES = ("metadata", "ownerReferences")


def _references(step: WorkflowStep) -> list[object]:
    references = step.written(*_REFERENCES)
    return references if isinstance(references, list) else []


def _argo_sets_owner(step: WorkflowStep) -> bool:
    return step.resource.get("setOwnerReference") is True


def _owning_field(step: WorkflowStep) -> str | None:
    """The field that makes the workflow the object's owner."""
    if _argo_sets_owner(step):
        return "setOwnerReference"
    is_owned = any(dig(each, "kind") == "Workflow" for each in _references(step))
    return "ownerReferences" if is_owned else None


def _literal_namespace(step: WorkflowStep) -> str | None:
    written = step.written("metadata", "namespace")
    is_known = isinstance(written, str) and not step.tags_in(written)
    return str(dig(step.target.data, "metadata", "namespace")) if is_known else None


def _is_in_another_namespace(step: WorkflowStep) -> bool:
    namespace, own = _literal_namespace(step), step.workflow.namespace
    return bool(namespace and own and namespace != own)


@rule(
    "step-no-owner",
    "warning",
    on="WorkflowStep",
    reason="A job with no owner stays, and keeps training, when its workflow is deleted.",
    fix="Set `setOwnerReference: true` on the resource.",
)
def no_owner(step: WorkflowStep) -> Faults:
    has_owner = _argo_sets_owner(step) or _references(step) or "setOwnerReference" in step.mistaken
    could_be_owned = step.starts_job and not _is_in_another_namespace(step)
    if could_be_owned and not (has_owner or step.is_deleted_later):
        message = "without setOwnerReference the job outlives its workflow"
        yield step.at("resource").fault(message, at_key=True)


@rule(
    "step-wrong-owner",
    "error",
    on="WorkflowStep",
    reason="The garbage collector deletes, within seconds, an object whose owner it cannot find "
    "by name and uid in the same namespace. An object has at most one controller.",
    fix="Remove `ownerReferences`, and set `setOwnerReference: true` on the resource.",
)
def wrong_owner(step: WorkflowStep) -> Faults:
    if not step.creates:
        return
    for index in range(len(_references(step))):
        yield from _reference_faults(step, (*_REFERENCES, index))
    if (field := _owning_field(step)) and _is_in_another_namespace(step):
        yield step.in_target("metadata", "namespace").fault(
            f"{field} makes a workflow in {quoted(step.workflow.namespace)} own an object in "
            f"{quoted(_literal_namespace(step))}, which the garbage collector then deletes",
            f"Use one namespace for both, or remove `{field}`.",
        )


def _reference_faults(step: WorkflowStep, path: FieldPath) -> Faults:
    def at(key: str) -> Place:
        return step.in_target(*path, key)

    name, uid, kind = (step.written(*path, key) for key in ("name", "uid", "kind"))
    uid_tags, name_tags = step.tags_in(uid), step.tags_in(name)
    if _argo_sets_owner(step) and step.written(*path, "controller") is True:
        message = "setOwnerReference adds a second controller, which the API server refuses"
        yield at("controller").fault(message, "Remove this owner reference.")
    elif "workflow.uid" in uid_tags and step.workflow.is_kubeflow_pipeline:
        yield at("uid").fault(
            "Kubeflow Pipelines replaces `{{workflow.uid}}` with the run's id, so this owner "
            "does not exist and the object is deleted"
        )
    elif "workflow.uid" in uid_tags and kind != "Workflow":
        yield at("kind").fault(f"`{{{{workflow.uid}}}}` is not the uid of a {kind}")
    elif "workflow.uid" in uid_tags and "{{" not in str(name):
        if name != step.workflow.fixed_name:
            message = f"the owner {quoted(name)} is not the name of the workflow with this uid"
            yield at("name").fault(message)
    elif "workflow.name" in name_tags and uid and uid_tags <= {"workflow.name", "pod.name"}:
        yield at("uid").fault(f"{quoted(uid)} is not the workflow's uid")


@rule(
    "step-owner-namespace",
    "warning",
    on="WorkflowStep",
    reason="A job that names its namespace is deleted at once if the workflow that owns it "
    "runs in another.",
    fix="Remove the job's `namespace`, so that it takes the workflow's.",
)
def owner_namespace(step: WorkflowStep) -> Faults:
    field, namespace = _owning_field(step), _literal_namespace(step)
    if step.starts_job and field and namespace and not step.workflow.namespace:
        message = f"with {field} the job survives only if the workflow runs in {quoted(namespace)}"
        yield step.in_target("metadata", "namespace").fault(message)


@rule(
    "step-ttl-deletes-job",
    "error",
    on="WorkflowStep",
    reason=f"Argo polls every {POLL_SECONDS} seconds, and fails the step if the job is gone.",
    fix=_LONGER_TTL,
)
def ttl_deletes_job(step: WorkflowStep) -> Faults:
    return _ttl_faults(step, range(POLL_SECONDS))


@rule(
    "step-ttl-short",
    "warning",
    on="WorkflowStep",
    reason="If the job is deleted before a slow poll or a retry sees its result, the step fails "
    "or starts the job again.",
    fix=_LONGER_TTL,
)
def ttl_short(step: WorkflowStep) -> Faults:
    return _ttl_faults(step, range(POLL_SECONDS, SAFE_TTL_SECONDS))


def _ttl_faults(step: WorkflowStep, seconds: range) -> Faults:
    if step.target.api_version == "kubeflow.org/v2beta1":
        return  # this MPIJob's TTL deletes only its launcher
    holder = ("spec",) if step.target.kind == "JobSet" else ("spec", "runPolicy")
    path = (*holder, "ttlSecondsAfterFinished")
    ttl = _known_number(step, path)
    if step.creates and step.resource.get("successCondition") and ttl in seconds:
        yield step.in_target(*path).fault(
            f"ttlSecondsAfterFinished is {ttl}: the job can be gone before the step sees it end"
        )


@rule(
    "step-timeout-leaves-job",
    "warning",
    on="WorkflowStep",
    reason="A timeout ends only the pod that waits. The job keeps training.",
    fix="Set the job's `runPolicy.activeDeadlineSeconds` to no more than the timeout, with "
    "`cleanPodPolicy: Running`, or delete the job in an exit handler.",
)
def timeout_leaves_job(step: WorkflowStep) -> Faults:
    roles = replica_specs(step.target.data).values() if step.is_on_current_job else ()
    if not (step.creates and roles) or step.is_deleted_later:
        return
    if all(dig(role, "template", "spec", "activeDeadlineSeconds") for role in roles):
        return
    whole = Place(step.workflow.document, (*step.workflow.spec_path, "activeDeadlineSeconds"))
    limits = [(step.at(key), step.setting(key)) for key in ("activeDeadlineSeconds", "timeout")]
    limits.append((whole, dig(step.workflow.data, *whole.path)))
    path = ("spec", "runPolicy", "activeDeadlineSeconds")
    deadline = _known_number(step, path)
    for place, limit in limits:
        key = place.path[-1]
        if limit and step.written(*path) is None:
            message = f"{key} ends the step, but the job has no activeDeadlineSeconds of its own"
        elif limit and deadline and 0 < (parse_duration(limit) or 0) < deadline:
            message = f"{key} is {limit}, but the job's activeDeadlineSeconds is {deadline}"
        else:
            continue
        yield place.fault(message)
        return


def _known_number(step: WorkflowStep, path: FieldPath) -> int | None:
    value = dig(step.target.data, *path)
    is_known = step.manifest is not None and path not in step.manifest.unknown
    return value if is_known and isinstance(value, int) else None
