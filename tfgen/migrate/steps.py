"""Argo steps that wait on a TFJob, or read its status, by fields that no longer exist."""

import re

from tfgen.checks.embedded.step import OLD_RESOURCE
from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import BEHAVIOUR_CHANGED, NEEDS_DECISION, REWRITTEN
from tfgen.phrases import quoted
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION

# Searched for, not parsed: published steps often have conditions that Argo itself refuses.
_GONE = re.compile(r"\bstatus\.(state|phase|reason|tfReplicaStatuses|replicaStatuses\.\d+)\b")
_BEFORE_THE_END = re.compile(r"(?<!!)=\s*[\"']?(Running|Creating)\b|\.active\b")
_COUNTERS = ("status.tfReplicaStatuses", "status.replicaStatuses")
_COUNTERS_RENAMED = "`{}` became `{}`".format(*_COUNTERS)


def upgrade_step(template: Draft) -> None:
    _rewrite_conditions(template.part("resource"))
    for parameter in template.children("outputs", "parameters"):
        source = parameter.part("valueFrom")
        for field in filter(source.has, ("jsonPath", "jqFilter")):
            _rewrite_output(source, field)


def upgrade_flags(template: Draft) -> None:
    """A step may name its job in `flags`, and have no manifest."""
    flags = template.get("resource", "flags")
    flags = flags if isinstance(flags, list) else []
    for index, flag in enumerate(flags):
        if (new := OLD_RESOURCE.sub(r"\1.v1.kubeflow.org", str(flag))) != str(flag):
            flags[index] = new
            message = f"{quoted(flag)} became {quoted(new)}"
            template.part("resource", "flags", index).report(REWRITTEN, None, message)
    names_job = any(re.match(r"(?i)tfjobs?\b", str(flag)) for flag in flags)
    if names_job and not template.get("resource", "manifest"):
        upgrade_step(template)


def _rewrite_conditions(resource: Draft) -> None:
    fields = ("successCondition", "failureCondition")
    stale = next((each for each in fields if _GONE.search(str(resource.get(each)))), None)
    if stale is None:
        return
    if _BEFORE_THE_END.search(str(resource.get("successCondition"))):
        _keep_waiting_for_start(resource)
        return
    message = (
        f"{quoted(resource.get(stale))} reads a status field that no longer exists; the step now "
        "waits for the job's end, and fails if the job does"
    )
    resource.report(REWRITTEN, stale, message, "Keep both conditions: they work only as a pair.")
    resource.set("successCondition", SUCCESS_CONDITION, before="failureCondition")
    keys = resource.fields()
    following = keys[keys.index("successCondition") + 1 :]
    resource.set("failureCondition", FAILURE_CONDITION, before=next(iter(following), None))


def _keep_waiting_for_start(resource: Draft) -> None:
    """The pair would make such a step wait for the job's end."""
    for field in filter(resource.has, ("successCondition", "failureCondition")):
        written = str(resource.get(field))
        if not _GONE.search(written):
            continue
        if not _GONE.search(renamed := written.replace(*_COUNTERS)):
            resource.set(field, renamed)
            resource.report(REWRITTEN, field, _COUNTERS_RENAMED)
        elif field == "failureCondition":
            resource.set(field, FAILURE_CONDITION)
            message = f"{quoted(written)} reads a status field that no longer exists; the step "
            resource.report(REWRITTEN, field, message + "now looks for the condition `Failed`")
        else:
            message = (
                f"{quoted(written)} waits for a job to start, by a field that no longer exists"
            )
            fix = (
                "Decide what the step waits for: `status.replicaStatuses.Worker.active>0` for a "
                "running worker, or nothing. Then migrate again."
            )
            resource.report(NEEDS_DECISION, field, message, fix)
            return


def _rewrite_output(source: Draft, field: str) -> None:
    written = str(source.get(field))
    if not (match := _GONE.search(written)):
        return
    if match[1] == "tfReplicaStatuses":
        source.set(field, written.replace(*_COUNTERS))
        source.report(REWRITTEN, field, _COUNTERS_RENAMED)
    else:
        message = f"{quoted(match[0])} no longer exists, so this output will be empty"
        source.report(BEHAVIOUR_CHANGED, field, message, "Read `status.conditions` instead.")
