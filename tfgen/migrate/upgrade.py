"""One TFJob, from any dialect to today's."""

from collections.abc import Set

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.dialects import CURRENT, FLAT_POLICIES, OLD_FIELDS, Dialect
from tfgen.migrate.labels import COMMON_LABELS, OWN_LABELS, relabel
from tfgen.migrate.metadata import drop_servers_record, note_uncut_name
from tfgen.migrate.pods import unquote_number, upgrade_pod
from tfgen.migrate.roles import ROLES, deciding_role, gather_roles, settle_restart_policy
from tfgen.migrate.rules import (
    BEHAVIOUR_CHANGED,
    DEFAULT_WRITTEN,
    FIELD_DROPPED,
    NEEDS_DECISION,
    REWRITTEN,
)
from tfgen.migrate.slips import nest_pod
from tfgen.phrases import closest, described, quoted

_SPEC_FIELDS = ("tfReplicaSpecs", "runPolicy", "successPolicy", "enableDynamicWorker")
# In `spec`, these are a slip of indentation and not a fork's extension.
_INNER_FIELDS = (
    *ROLES.values(),
    *("replicas", "restartPolicy", "template", "metadata", "containers", "resources", "volumes"),
    *("affinity", "nodeSelector", "tolerations", "serviceAccountName", "imagePullSecrets"),
)
# Among the roles, these are a slip of indentation too, which validation reports.
_NOT_ROLES = {*_SPEC_FIELDS, *OLD_FIELDS, *_INNER_FIELDS, "spec"} - {*ROLES.values()}
_CLEAN_POLICIES = {
    spelling.lower(): policy
    for policy in ("All", "Running", "None")
    for spelling in (policy, f"Clean{policy}")
}


def upgrade(job: Draft, dialect: Dialect, own_labels: Set[str], writes_defaults: bool) -> None:
    """A patch must get no defaults, since they would override the job that it applies to."""
    job.set("apiVersion", CURRENT)
    job.set("kind", "TFJob")
    if dialect.predates_v1 and job.has("status"):
        job.report(FIELD_DROPPED, "status", "dropped the old `status`; the operator writes its own")
        job.remove("status")
    if (metadata := job.part("metadata")).has("clusterName"):
        metadata.report(FIELD_DROPPED, "clusterName", "dropped `clusterName`, which is retired")
        metadata.remove("clusterName")
    if dialect is not Dialect.V1:
        drop_servers_record(metadata)
    spec = job.part("spec")
    gather_roles(spec, dialect)
    entries = spec.children("tfReplicaSpecs") if spec.fields("tfReplicaSpecs") else []
    roles = [each for each in entries if each.name not in _NOT_ROLES]
    for role in roles:
        _upgrade_role(spec, role, dialect)
    if dialect is Dialect.ROLE_LIST:
        note_uncut_name(metadata, roles)
    _carry_scheduler(spec, roles)
    _drop_termination_policy(spec)
    _nest_policies(spec)
    _drop_unknown_fields(spec)
    labels = OWN_LABELS | COMMON_LABELS if dialect is not Dialect.V1 else OWN_LABELS
    relabel(spec, labels, own_labels, job.get("metadata", "name") or "")
    if dialect is not Dialect.V1 and roles and writes_defaults:
        _keep_clean_up_default(spec, dialect)
    if dialect.predates_v1:
        _note_operator_changes(spec, roles, dialect)


def _upgrade_role(spec: Draft, role: Draft, dialect: Dialect) -> None:
    nest_pod(role)
    if dialect is Dialect.ROLE_LIST and role.name == "PS" and not role.get("template"):
        image = quoted(spec.get("tfImage") or "tensorflow/tensorflow:1.3.0")
        message = f"`PS` has no `template`: the old operator ran a server of its own from {image}"
        fix = (
            "Decide what the parameter servers run, and give `PS` a template: a program that reads "
            "TF_CONFIG, starts a TensorFlow server and joins it. The workers' template often does."
        )
        role.report(NEEDS_DECISION, None, message, fix)
    for field in filter(role.has, ("IsDefaultPS", "isDefaultPS")):
        role.report(FIELD_DROPPED, field, f"dropped `{field}`, the old operator's own record")
        role.remove(field)
    unquote_number(role, "replicas")
    settle_restart_policy(role, dialect, decides=role.name == deciding_role(spec))
    upgrade_pod(role, dialect)


def _carry_scheduler(spec: Draft, roles: list[Draft]) -> None:
    if not spec.has("schedulerName") or not roles:
        return
    if scheduler := spec.get("schedulerName"):
        for pod in (role.part("template", "spec") for role in roles):
            if (own := pod.get("schedulerName")) and own != scheduler:
                message = f"the job's scheduler is {quoted(scheduler)}, but the pod's {quoted(own)}"
                pod.report(NEEDS_DECISION, "schedulerName", message, "Remove one of the two.")
            elif pod.fields():
                pod.set("schedulerName", scheduler, before="containers")
        spec.report(REWRITTEN, "schedulerName", "moved `schedulerName` into each pod template")
    spec.remove("schedulerName")


def _drop_termination_policy(spec: Draft) -> None:
    if not spec.has("terminationPolicy"):
        return
    chief = spec.part("terminationPolicy", "chief")
    deciding = deciding_role(spec)
    name, index = chief.get("replicaName") or deciding, chief.get("replicaIndex") or 0
    if str(name).lower() == deciding.lower() and index in (0, "0"):
        message = f"dropped `terminationPolicy`: `{deciding}` 0 still decides when the job is done"
        spec.report(FIELD_DROPPED, "terminationPolicy", message)
    else:
        message = (
            f"`terminationPolicy` ends the job with {quoted(name)} {quoted(index)}, but today "
            f"`{deciding}` 0 decides, and no field changes that"
        )
        fix = (
            "Decide which pod ends the job: make it the `Master`, or worker 0 of a job without "
            "one. Then remove `terminationPolicy`."
        )
        spec.report(NEEDS_DECISION, "terminationPolicy", message, fix)
    spec.remove("terminationPolicy")


def _run_policy(spec: Draft, before: str) -> Draft | None:
    if spec.get("runPolicy") is None:
        spec.set("runPolicy", {}, before)
    if isinstance(spec.get("runPolicy"), dict):
        return spec.part("runPolicy")
    message = f"`runPolicy` is {described(spec.get('runPolicy'))}"
    spec.report(NEEDS_DECISION, "runPolicy", message, "Write a map, or remove it.")
    return None


def _nest_policies(spec: Draft) -> None:
    for old in [field for field in spec.fields() if field in FLAT_POLICIES]:
        new, policy = FLAT_POLICIES[old], _run_policy(spec, before=old)
        if policy is None:
            return
        if new == "cleanPodPolicy":
            _respell_clean_policy(spec, old)
        unquote_number(spec, old)
        if policy.has(new) and policy.get(new) != spec.get(old):
            here, there = quoted(spec.get(old)), quoted(policy.get(new))
            message = f"`{old}` is {here}, but `runPolicy.{new}` is {there}"
            spec.report(NEEDS_DECISION, old, message, "Remove the one that you do not mean.")
            continue
        spec.report(REWRITTEN, old, f"moved `{old}` to `runPolicy.{new}`")
        if policy.has(new):
            spec.remove(old)
        else:
            spec.move(old, policy, new)


def _respell_clean_policy(spec: Draft, field: str) -> None:
    written = spec.get(field)
    if (policy := _CLEAN_POLICIES.get(str(written).lower(), written)) != written and written:
        spec.report(REWRITTEN, field, f"the policy {quoted(written)} is now {quoted(policy)}")
        spec.set(field, policy)


def _keep_clean_up_default(spec: Draft, dialect: Dialect) -> None:
    policy = _run_policy(spec, before="tfReplicaSpecs")
    if policy is None or policy.get("cleanPodPolicy"):
        return
    default = "All" if dialect is Dialect.ROLE_LIST else "Running"
    policy.set("cleanPodPolicy", default)
    message = (
        f"wrote `runPolicy.cleanPodPolicy: {default}`, the old default; today's is `None`, which "
        "leaves pods running after the job ends"
    )
    fix = "`All` deletes finished pods with their logs; write `Running` to keep those."
    spec.report(DEFAULT_WRITTEN, None, message, fix if default == "All" else None)


def _drop_unknown_fields(spec: Draft) -> None:
    """A field that looks misspelt or misplaced stays, for validation to report."""
    for field in spec.fields():
        fix = None
        if field == "tensorboard":
            message = "dropped `tensorboard`: the operator no longer starts TensorBoard"
            log_dir = spec.get(field, "logDir") or "..."
            setting = quoted(f"tensorboard: {{logDir: {log_dir}}}")
            fix = f"To have one again, run `tfgen import` on the old file, which writes {setting}."
        elif field in ("tfImage", "RuntimeId", "runtimeId"):
            message = f"dropped `{field}`, which only the old operator used"
        elif closest(field, (*_SPEC_FIELDS, *OLD_FIELDS, *_INNER_FIELDS)):
            continue
        else:
            message = f"dropped {quoted(field)}, which no release of Kubeflow's operator reads"
            fix = "If a fork of the operator acted on it, arrange for that in another way."
        if spec.get(field) not in (None, ""):  # an exported job lists its unset fields too
            spec.report(FIELD_DROPPED, field, message, fix)
        spec.remove(field)


def _note_operator_changes(spec: Draft, roles: list[Draft], dialect: Dialect) -> None:
    counts = [1 if role.get("replicas") is None else role.get("replicas") for role in roles]
    if counts == [1]:
        message = "a job of one pod no longer gets the variable TF_CONFIG"
        spec.report(BEHAVIOUR_CHANGED, "tfReplicaSpecs", message)
    elif dialect is Dialect.ROLE_LIST and roles:
        message = "a pod of any role can now fail the job; only the chief could before"
        spec.report(BEHAVIOUR_CHANGED, "tfReplicaSpecs", message)
    for role in roles:
        if role.get("restartPolicy") == "ExitCode":
            message = "`ExitCode` now retries every code from 128, not only 130, 137, 138 and 143"
            role.report(BEHAVIOUR_CHANGED, "restartPolicy", message)
        if role.name == "Evaluator":
            message = "the evaluator is now listed in TF_CONFIG's `cluster`"
            role.report(BEHAVIOUR_CHANGED, None, message)
