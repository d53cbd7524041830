"""Brings the roles of any dialect into `tfReplicaSpecs`, under today's names."""

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.dialects import ROLE_FIELDS, Dialect, repair_case
from tfgen.migrate.rules import (
    BEHAVIOUR_CHANGED,
    DEFAULT_WRITTEN,
    FIELD_DROPPED,
    NEEDS_DECISION,
    REWRITTEN,
)
from tfgen.phrases import described, listed, quoted

ROLES = {name.lower(): name for name in ("Chief", "Master", "Worker", "PS", "Evaluator")}
_TYPE_FIELDS = ("tfReplicaType", "tf_replica_type")


def gather_roles(spec: Draft, dialect: Dialect) -> None:
    fields = [field for field in ROLE_FIELDS if spec.has(field)]
    if len(fields) > 1:
        message = f"the job has roles in both {listed(fields, 'and')}"
        spec.report(NEEDS_DECISION, fields[1], message, "Remove the one that you do not mean.")
        return
    if fields and fields != ["tfReplicaSpecs"]:
        spec.rename(fields[0], "tfReplicaSpecs")
    for role in spec.children("tfReplicaSpecs"):
        repair_case(role, ("replicas", "template", "restartPolicy", "tfPort", *_TYPE_FIELDS))
    if isinstance(spec.get("tfReplicaSpecs"), list):
        _index_by_type(spec)
    else:
        _repair_names(spec.part("tfReplicaSpecs"), dialect)


def deciding_role(spec: Draft) -> str:
    """The role whose exit makes the job succeed."""
    roles = spec.fields("tfReplicaSpecs")
    return next((name for name in ("Chief", "Master") if name in roles), "Worker")


def settle_restart_policy(role: Draft, dialect: Dialect, decides: bool) -> None:
    """The pod's policy counted up to v1alpha1. Since then the role's replaces it."""
    pod = role.part("template", "spec")
    if dialect is Dialect.ROLE_LIST and pod.fields() and not role.get("restartPolicy"):
        _lift_restart_policy(role, pod, decides)
    elif dialect.predates_v1 and pod.has("restartPolicy"):
        policy, in_force = pod.get("restartPolicy"), role.get("restartPolicy") or "Never"
        message = (
            f"dropped the pod's `restartPolicy` of {quoted(policy)}, which the operator has "
            f"ignored since v1alpha2: {quoted(role.name)} runs with {quoted(in_force)}, as before"
        )
        fix = f"If you want {quoted(policy)}, set `restartPolicy` beside `template`."
        pod.report(FIELD_DROPPED, "restartPolicy", message, None if policy == in_force else fix)
        pod.remove("restartPolicy")


def _lift_restart_policy(role: Draft, pod: Draft, decides: bool) -> None:
    policy = pod.get("restartPolicy")
    if pod.has("restartPolicy"):
        pod.move("restartPolicy", role, "restartPolicy", before="template")
    if policy in (None, "Always") and decides:
        role.set("restartPolicy", "OnFailure", before="template")
        message = (
            f"the pods of {quoted(role.name)} ran with `restartPolicy: Always`, under which the "
            "job would never succeed today; wrote `OnFailure`"
        )
        fix = "Set `runPolicy.backoffLimit` to bound the restarts."
        role.report(BEHAVIOUR_CHANGED, "restartPolicy", message, fix)
    elif policy is None:
        role.set("restartPolicy", "Always", before="template")
        message = "wrote `restartPolicy: Always`, the old default; today's is `Never`"
        role.report(DEFAULT_WRITTEN, None, message)


def _index_by_type(spec: Draft) -> None:
    names: dict[int, str] = {}
    for index, item in enumerate(spec.get("tfReplicaSpecs")):
        role = spec.part("tfReplicaSpecs", index)
        if item in (None, {}):
            role.report(FIELD_DROPPED, None, "dropped an empty entry from the list of roles")
        elif not isinstance(item, dict):
            message = f"a role is {described(item)}"
            role.report(NEEDS_DECISION, None, message, "Write a map with a `template`.")
        elif name := _take_type(role, taken=list(names.values())):
            names[index] = name
    spec.index_by("tfReplicaSpecs", names)


def _take_type(role: Draft, taken: list[str]) -> str | None:
    field = next(filter(role.has, _TYPE_FIELDS), None)
    written = (field and role.get(field)) or "MASTER"
    name = ROLES.get(str(written).lower())
    if name is None:
        fix = "Choose `MASTER`, `WORKER` or `PS`."
        role.report(NEEDS_DECISION, field, f"{quoted(written)} is not a replica type", fix)
        return None
    if name in taken:
        message = f"two entries have the type {quoted(written)}, and today a role has one template"
        fix = "Merge the entries, or give one another `tfReplicaType`."
        role.report(NEEDS_DECISION, field, message, fix)
        return None
    if field:
        role.remove(field)
    else:
        message = "named the role `Master`, the old default of `tfReplicaType`"
        role.report(DEFAULT_WRITTEN, None, message)
    return name


def _repair_names(roles: Draft, dialect: Dialect) -> None:
    for written in roles.fields():
        role, name = roles.part(written), ROLES.get(written.lower(), written)
        if role.get() in (None, {}) and dialect.predates_v1:
            roles.report(FIELD_DROPPED, written, f"dropped the empty role {quoted(written)}")
            roles.remove(written)
            continue
        for field in filter(role.has, _TYPE_FIELDS):
            message = f"dropped `{field}`: the key {quoted(written)} gives the role its type"
            role.report(FIELD_DROPPED, field, message)
            role.remove(field)
        if name != written and roles.has(name):
            message = f"{quoted(written)} and {quoted(name)} are one role to the operator"
            roles.report(NEEDS_DECISION, written, message, "Remove the one that you do not mean.")
        elif name != written:
            roles.report(REWRITTEN, written, f"renamed {quoted(written)} to {quoted(name)}")
            roles.rename(written, name)
