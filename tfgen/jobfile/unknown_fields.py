"""What the writer of a job file meant by a field that the schema lacks."""

from collections.abc import Sequence

from tfgen.documents import Object
from tfgen.documents.document import Locator
from tfgen.findings import Edit, FieldPath, Finding, Move, format_path
from tfgen.jobfile.rules import UNKNOWN_SETTING
from tfgen.jobfile.schema import all_fields, schema_at
from tfgen.phrases import closest, listed, quoted
from tfgen.spelling import corrected_key
from tfgen.workloads.kinds import KINDS

# What people write who know the operator's manifests, or another tool.
_OTHER_NAMES = {
    **{kind.replicas.field: "roles" for kind in KINDS.values() if kind.replicas},
    **dict.fromkeys(("replicas", "workers", "numWorkers", "nodes", "numNodes"), "roles.worker"),
    "nprocPerNode": "run.processes",
    "runPolicy": "run",
    "cleanPodPolicy": "run.cleanPods",
    "backoffLimit": "run.retries",
    "activeDeadlineSeconds": "run.timeout",
    "ttlSecondsAfterFinished": "run.ttl",
    "volumes": "storage",
    "volumeMounts": "storage",
    "serviceAccountName": "serviceAccount",
    "template": "podTemplate",
    "script": "code.files",
}
# Maps that only group fields. Others, such as `gpu`, turn something on by being there.
_GROUPS = {"metadata", "spec", "code", "resources", "run", "scheduling"}
_SCHEDULES = ("schedule", "schedules", "cron")
_MOST_FIELDS_LISTED = 8


def unknown_field(path: FieldPath, root: Object, locate: Locator) -> Finding:
    key, parent = str(path[-1]), schema_at(path[:-1], root)
    place, known = locate(path, True), list(parent["properties"])
    message = f"unknown {parent.get('x-noun', 'field')} {quoted(key)}"
    edits: Sequence[Edit] = ()
    if key.lower() in _SCHEDULES:
        fix = "Remove it. To train on a schedule, use `tfgen pipeline --schedule CRON`."
    elif new_parent := _only_home(path, root):
        fix = f"Move it to {quoted(format_path((*new_parent, key)))}."
        edits = [Move(key, path[:-1], new_parent)]
    elif match := closest(key, known):
        edits = [each for each in corrected_key(key, known) if each.new == match]
        message, fix = f"{message}; did you mean {quoted(match)}?", f"Rename it to {quoted(match)}."
    elif home := _home_of(key, root):
        fix = f"In {'a job file' if _is_job_schema(root) else 'this file'} it is {quoted(home)}."
    elif len(known) <= _MOST_FIELDS_LISTED:
        fix = f"Use {listed(known)}."
    else:
        topic = ".".join(step for step in path[:-1] if isinstance(step, str))
        fix = f"Remove or rename it. `tfgen explain {topic}` lists the fields."
    return UNKNOWN_SETTING.at(place, message, fix, edits)


def _only_home(path: FieldPath, root: Object) -> FieldPath | None:
    """The one map nearby that has such a field. A field never leaves its role, step or volume."""
    parent = path[:-1]
    while True:
        names = (name.split(".") for name, _ in all_fields(schema_at(parent, root)))
        homes = sorted((name[:-1] for name in names if name[-1] == path[-1]), key=len)
        if homes:
            is_only = len(homes) == 1 or len(homes[0]) < len(homes[1])
            return (*parent, *homes[0]) if is_only and {*homes[0]} <= _GROUPS else None
        if not parent or parent[-1] not in _GROUPS:
            return None
        parent = parent[:-1]


def _is_job_schema(root: Object) -> bool:
    return "spec" in root["properties"]


def _home_of(key: str, root: Object) -> str | None:
    """The field elsewhere in the file that has this name or this meaning."""
    if key in _OTHER_NAMES and _is_job_schema(root):
        return f"spec.{_OTHER_NAMES[key]}"
    homes = [name for name, _ in all_fields(root) if name.endswith(f".{key}")]
    return min(homes, key=lambda name: name.removeprefix("spec.").count("."), default=None)
