"""How a resource template waits for each kind of job. The launcher's table has the rest."""

from typing import NamedTuple

from tfgen.cluster.permissions import plural
from tfgen.documents import Object
from tfgen.pipelines.inputs import Text
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION
from tfgen.workloads.kinds import KINDS, is_job


class Conditions(NamedTuple):
    success: str | None = None
    failure: str | None = None


CONDITIONS = {
    **dict.fromkeys(KINDS, Conditions(SUCCESS_CONDITION, FAILURE_CONDITION)),
    "JobSet": Conditions("status.terminalState==Completed", "status.terminalState==Failed"),
    # Success shows only as a condition, at index 0 or, after a suspension, 1. Argo's
    # successCondition has no "or", so a script waits instead.
    "TrainJob": Conditions(),
}


def group_of(manifest: Object) -> str:
    return str(manifest["apiVersion"]).rpartition("/")[0]


def reference(manifest: Object, name: Text) -> Text:
    """The object as kubectl names it."""
    resource = ".".join(filter(None, [plural(manifest["kind"]), group_of(manifest)]))
    return Text((f"{resource}/", *name.parts))


def pod_selector(job: Object, name: Text, *, deciding: bool = False) -> Text | str:
    """Of all the job's pods or the one with its result; empty for an object that is no job."""
    if not is_job(job):
        return ""
    kind = KINDS[job["kind"]]
    further = kind.deciding_labels(job) if deciding else {}
    labels = "".join(f"{key}={value}," for key, value in further.items())
    return Text((f"{labels}{kind.name_label}=", *name.parts))
