"""A job's own metadata: what the old cluster added to it, and its name."""

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import BEHAVIOUR_CHANGED, FIELD_DROPPED, NEEDS_DECISION
from tfgen.phrases import listed, quoted
from tfgen.workloads.objects import LAST_APPLIED

_SERVERS_FIELDS = (
    *("resourceVersion", "uid", "selfLink", "creationTimestamp", "generation", "managedFields"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
)
_OLD_CUT = 40
_LONGEST_SERVICE_NAME = 63


def drop_servers_record(metadata: Draft) -> None:
    """An exported job names the object that it was, and cannot be created with that."""
    annotations = metadata.part("annotations")
    fields = [field for field in metadata.fields() if field in _SERVERS_FIELDS]
    dropped = [field for field in fields if metadata.get(field) is not None]
    if annotations.has(LAST_APPLIED):
        dropped.append(LAST_APPLIED)
        annotations.remove(LAST_APPLIED)
        fields += [] if annotations.fields() else ["annotations"]
    if dropped:
        message = f"dropped {listed(dropped, 'and')}, the old cluster's record of the object"
        metadata.report(FIELD_DROPPED, None, message)
    for field in fields:
        metadata.remove(field)


def note_uncut_name(metadata: Draft, roles: list[Draft]) -> None:
    """Up to v1alpha1, pods and Services took only the start of a long name."""
    name = metadata.get("name")
    if not isinstance(name, str) or len(name) <= _OLD_CUT:
        return
    room = _LONGEST_SERVICE_NAME - max(map(len, map(_suffix, roles)), default=0)
    message = (
        f"the old operator cut {quoted(name)} to {_OLD_CUT} characters in the names of pods and "
        "Services; today's uses it whole"
    )
    if len(name) > room:
        message += f", and a Service's name would then exceed {_LONGEST_SERVICE_NAME}"
        fix = f"Choose a name of at most {room} characters; it has {len(name)}."
        metadata.report(NEEDS_DECISION, "name", message, fix)
    else:
        metadata.report(BEHAVIOUR_CHANGED, "name", message)


def _suffix(role: Draft) -> str:
    count = role.get("replicas") if isinstance(role.get("replicas"), int) else 1
    return f"-{role.name}-{count - 1}" if count > 0 else ""
