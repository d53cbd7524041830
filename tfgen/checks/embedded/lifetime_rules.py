"""Who owns a step's job, and what ends it: owner references, TTLs and timeouts."""

from collections.abc import Iterator

from tfgen.checks.embedded.step import Step
from tfgen.documents import dig
from tfgen.findings import Finding, Location, declare_rule
from tfgen.phrases import quoted
from tfgen.workloads.durations import parse_duration

POLL_SECONDS = 5
SAFE_TTL_SECONDS = 60
LET_ARGO_OWN = "Remove `ownerReferences`, and set `setOwnerReference: true` on the resource."

NO_OWNER = declare_rule(
    "step-no-owner",
    "warning",
    reason="A job with no owner stays, and keeps training, when its workflow is deleted.",
    fix="Set `setOwnerReference: true` on the resource.",
)
WRONG_OWNER = declare_rule(
    "step-wrong-owner",
    "error",
    reason="The garbage collector deletes, within seconds, an object whose owner it cannot find "
    "by name and uid in the same namespace. An object has at most one controller.",
    fix=LET_ARGO_OWN,
)
OWNER_NAMESPACE = declare_rule(
    "step-owner-namespace",
    "warning",
    reason="A job that names its namespace is collected at once if the workflow that owns it "
    "runs in another.",
    fix="Remove the job's `namespace`, so that it takes the workflow's.",
)
TTL_DELETES = declare_rule(
    "step-ttl-deletes-job",
    "error",
    reason=f"Argo polls every {POLL_SECONDS} seconds, and fails the step if the job is gone.",
    fix=f"Remove the TTL, or make it at least {SAFE_TTL_SECONDS} seconds.",
)
TTL_SHORT = declare_rule(
    "step-ttl-short",
    "warning",
    reason="A job deleted before a slow poll or a retry sees its result fails the step, or is "
    "started again.",
    fix=TTL_DELETES.fix,
)
TIMEOUT = declare_rule(
    "step-timeout-leaves-job",
    "warning",
    reason="A timeout ends only the pod that waits. The job keeps training.",
    fix="Set the job's `runPolicy.activeDeadlineSeconds` to no more than the timeout, with "
    "`cleanPodPolicy: Running`, or delete the job in an exit handler.",
)


def check_owner(step: Step) -> Iterator[Finding]:
    if not step.creates:
        return
    references = step.written("metadata", "ownerReferences")
    references = references if isinstance(references, list) else []
    is_set = step.resource.get("setOwnerReference") is True
    for index in range(len(references)):
        yield from _check_reference(step, ("metadata", "ownerReferences", index), is_set)
    is_owned = is_set or any(dig(each, "kind") == "Workflow" for each in references)
    namespace, own = _literal_namespace(step), step.workflow.namespace
    place = step.target.locate(("metadata", "namespace"))
    cause = "setOwnerReference" if is_set else "ownerReferences"
    if is_owned and namespace and own and namespace != own:
        message = (
            f"{cause} makes a workflow in {quoted(own)} own an object in {quoted(namespace)}, "
            "which the garbage collector then deletes"
        )
        yield WRONG_OWNER.at(place, message, f"Use one namespace for both, or remove `{cause}`.")
    elif is_owned and namespace and not own and step.starts_job:
        message = f"with {cause} the job survives only if the workflow runs in {quoted(namespace)}"
        yield OWNER_NAMESPACE.at(place, message)
    could_be_owned = not (namespace and own) or namespace == own
    is_meant_to_be = is_set or references or "setOwnerReference" in step.mistaken
    if step.starts_job and could_be_owned and not (is_meant_to_be or step.is_deleted_later):
        message = "without setOwnerReference the job outlives its workflow"
        yield NO_OWNER.at(step.at("resource", key=True), message)


def _literal_namespace(step: Step) -> str | None:
    written = step.written("metadata", "namespace")
    is_known = isinstance(written, str) and not step.tags_in(written)
    return str(dig(step.target.data, "metadata", "namespace")) if is_known else None


def _check_reference(step: Step, path: tuple[str, str, int], is_set: bool) -> Iterator[Finding]:
    def at(key: str) -> Location:
        return step.target.locate((*path, key))

    name, uid = step.written(*path, "name"), step.written(*path, "uid")
    uid_tags, name_tags = step.tags_in(uid), step.tags_in(name)
    if is_set and step.written(*path, "controller") is True:
        message = "setOwnerReference adds a second controller, which the API server refuses"
        yield WRONG_OWNER.at(at("controller"), message, "Remove this owner reference.")
    elif "workflow.uid" in uid_tags and step.workflow.is_kubeflow_pipeline:
        message = (
            "Kubeflow Pipelines replaces `{{workflow.uid}}` with the run's id, so this owner "
            "does not exist and the object is deleted"
        )
        yield WRONG_OWNER.at(at("uid"), message)
    elif "workflow.uid" in uid_tags and step.written(*path, "kind") != "Workflow":
        message = f"`{{{{workflow.uid}}}}` is not the uid of a {step.written(*path, 'kind')}"
        yield WRONG_OWNER.at(at("kind"), message)
    elif "workflow.uid" in uid_tags and "{{" not in str(name):
        if name != step.workflow.fixed_name:
            message = f"the owner {quoted(name)} is not the name of the workflow with this uid"
            yield WRONG_OWNER.at(at("name"), message)
    elif "workflow.name" in name_tags and uid and uid_tags <= {"workflow.name", "pod.name"}:
        yield WRONG_OWNER.at(at("uid"), f"{quoted(uid)} is not the workflow's uid")


def check_ttl(step: Step) -> Iterator[Finding]:
    path = ("spec", "runPolicy", "ttlSecondsAfterFinished")
    ttl = _known_number(step, path)
    if step.creates and step.resource.get("successCondition") and ttl is not None:
        message = (
            f"ttlSecondsAfterFinished is {ttl}: the job can be gone before the step sees it end"
        )
        if ttl < SAFE_TTL_SECONDS:
            rule = TTL_DELETES if ttl < POLL_SECONDS else TTL_SHORT
            yield rule.at(step.target.locate(path), message)


def check_timeout(step: Step) -> Iterator[Finding]:
    if not (step.creates and step.is_on_current_tfjob) or step.is_deleted_later:
        return
    spec_path = (*step.workflow.spec_path, "activeDeadlineSeconds")
    limits = [
        (key, step.setting(key), step.at(key)) for key in ("activeDeadlineSeconds", "timeout")
    ]
    whole = dig(step.workflow.data, *spec_path)
    limits.append(("activeDeadlineSeconds", whole, step.workflow.document.locate(spec_path)))
    path = ("spec", "runPolicy", "activeDeadlineSeconds")
    deadline = _known_number(step, path)
    for key, limit, place in limits:
        if not limit or _pods_have_deadlines(step):
            continue
        if step.written(*path) is None:
            message = f"{key} ends the step, but the job has no activeDeadlineSeconds of its own"
        elif deadline and 0 < (parse_duration(limit) or 0) < deadline:
            message = f"{key} is {limit}, but the job's activeDeadlineSeconds is {deadline}"
        else:
            continue
        yield TIMEOUT.at(place, message)
        return


def _pods_have_deadlines(step: Step) -> bool:
    roles = step.written("spec", "tfReplicaSpecs")
    return isinstance(roles, dict) and all(
        dig(role, "template", "spec", "activeDeadlineSeconds") for role in roles.values()
    )


def _known_number(step: Step, path: tuple[str, ...]) -> int | None:
    value = dig(step.target.data, *path)
    is_known = step.manifest is not None and path not in step.manifest.unknown
    return value if is_known and isinstance(value, int) else None
