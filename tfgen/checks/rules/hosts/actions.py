"""The resource template's own fields, and the job's name against the action and retries."""

import re

from tfgen.checks.embedded.own_fields import STEP_INVALID
from tfgen.checks.embedded.step import CONDITIONS, JOB_KINDS, OLD_RESOURCE, WorkflowStep
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Fault
from tfgen.checks.identity import OLD_API_VERSION
from tfgen.documents import dig
from tfgen.phrases import described, listed, quoted
from tfgen.workloads.statuses import missing_field

ACTIONS = ("get", "create", "apply", "delete", "replace", "patch")
STRATEGIES = ("strategic", "merge", "json")
NAME_PER_RUN = "Use `action: apply` with a name such as `name: '{{workflow.name}}-tf'`."

_SOURCES = ("manifest", "manifestFrom", "flags")
_PER_ATTEMPT = {"pod.name", "retries", "node.name"}
_BUILT_IN_GROUP = re.compile(r"[^./]+(/.*)?|.*\.k8s\.io/.*")


@extends(STEP_INVALID.id, on="WorkflowStep")
def step_invalid(step: WorkflowStep) -> Faults:
    for key, choices in (("action", ACTIONS), ("mergeStrategy", STRATEGIES)):
        value = step.resource.get(key)
        is_needed = key == "action" and key not in step.mistaken
        is_text = isinstance(value, str | None)
        if is_text and value not in choices and "{{" not in str(value) and (value or is_needed):
            message = f"{key} is {described(value)}"
            yield step.at("resource", key).fault(message, f"Use {listed(choices)}.")
    if step.action == "delete":
        for path in (*(("resource", key) for key in CONDITIONS), ("outputs", "parameters")):
            if dig(step.template, *path):
                message = f"`delete` takes no {quoted(path[-1])}"
                yield step.at(*path).fault(message, "Remove it.", at_key=True)
    yield from _manifest_faults(step)


def _manifest_faults(step: WorkflowStep) -> Faults:
    if not any(step.resource.get(key) or key in step.mistaken for key in _SOURCES):
        yield step.at("resource").fault("the step has no manifest", at_key=True)
    elif step.manifest and len(step.manifest.documents) > 1 and step.creates:
        message = "the manifest holds a second object, and Argo can follow only one"
        yield Fault(step.manifest.documents[1], (), message, "Give each object a step of its own.")


@extends(OLD_API_VERSION.id, on="WorkflowStep")
def old_version_in_flags(step: WorkflowStep) -> Faults:
    flags = step.resource.get("flags")
    for index, flag in enumerate(flags if isinstance(flags, list) else ()):
        if old := OLD_RESOURCE.match(str(flag)):
            yield step.at("resource", "flags", index).fault(f"{quoted(old[0])} is no longer served")


@rule(
    "step-patch-strategy",
    "error",
    on="WorkflowStep",
    reason="Argo patches with the strategic type by default, which custom resources refuse.",
    fix="Set `mergeStrategy: merge`.",
)
def patch_strategy(step: WorkflowStep) -> Faults:
    if step.action != "patch" or "mergeStrategy" in step.mistaken:
        return
    is_strategic = step.resource.get("mergeStrategy") in (None, "", "strategic")
    version, flags = step.target.api_version, str(step.resource.get("flags")).lower()
    is_custom = bool(version) and not _BUILT_IN_GROUP.fullmatch(version)
    named = next((kind for kind in JOB_KINDS if kind.lower() in flags), None)
    if is_strategic and (is_custom or named):
        message = f"a {step.target.kind or named} refuses the mergeStrategy `strategic`"
        yield step.at("resource", "action").fault(message)


@rule(
    "step-needs-name",
    "error",
    on="WorkflowStep",
    reason="Only `create` takes a `generateName`; kubectl's other actions need the object's name.",
    fix=NAME_PER_RUN,
)
def needs_name(step: WorkflowStep) -> Faults:
    if step.has_generated_name and step.action in ACTIONS and step.action != "create":
        message = f"{quoted(step.action)} cannot use a generateName"
        yield step.in_target("metadata", "generateName").fault(message, at_key=True)


@rule(
    "step-retry-does-not-reattach",
    "warning",
    on="WorkflowStep",
    reason="Each attempt runs the action again. Only `apply` with a name that is fixed for the "
    "run goes back to waiting for the same job.",
    fix=NAME_PER_RUN,
)
def retry_does_not_reattach(step: WorkflowStep) -> Faults:
    if not (step.starts_job and step.is_retried):
        return
    if step.has_generated_name and step.action == "create":
        message = "with generateName, a retry starts a second job beside the first"
        yield step.in_target("metadata", "generateName").fault(message, at_key=True)
    elif changing := sorted(step.tags_in(step.name) & _PER_ATTEMPT):
        message = f"{quoted(changing[0])} changes with each attempt, so a retry starts a second job"
        yield step.in_target("metadata", "name").fault(message)
    elif step.name and step.action == "create":
        message = "a retry of `create` fails because the job already exists"
        yield step.at("resource", "action").fault(message, "Use `action: apply`.")


def _leaves_named_job(step: WorkflowStep) -> bool:
    return bool(step.name) and step.starts_job and not step.is_deleted_later


@rule(
    "step-loop-shares-name",
    "error",
    on="WorkflowStep",
    reason="A loop's iterations share the workflow's name and uid, so they all act on one job.",
    fix="Pass the item to the template as a parameter, and put it in the job's name.",
)
def loop_shares_name(step: WorkflowStep) -> Faults:
    is_same_name = all(tag.startswith("workflow.") for tag in step.tags_in(step.name))
    if is_same_name and _leaves_named_job(step) and step.is_looped:
        message = f"every iteration names its job {quoted(step.name)}"
        yield step.in_target("metadata", "name").fault(message)


@rule(
    "step-fixed-job-name",
    "warning",
    on="WorkflowStep",
    reason="A second run finds the first run's job: `create` fails, and `apply` reports the old "
    "result without training.",
    fix="Put the run in the name, as in `name: '{{workflow.name}}-tf'`.",
)
def fixed_job_name(step: WorkflowStep) -> Faults:
    if "{{" not in step.name and _leaves_named_job(step) and not step.is_looped:
        message = f"the job is named {quoted(step.name)} in every run"
        yield step.in_target("metadata", "name").fault(message)


@rule(
    "step-output-query",
    "error",
    on="WorkflowStep",
    reason="A resource template's outputs are queries on the object. A query for a field that "
    "is not there gives empty text.",
    fix="Use `valueFrom.jsonPath`, as in `{.status.completionTime}`, or `valueFrom.jqFilter`.",
)
def output_query(step: WorkflowStep) -> Faults:
    outputs = dig(step.template, "outputs", "parameters")
    for name, output in by_name(outputs).items():
        place = step.at("outputs", "parameters", outputs.index(output), "valueFrom")
        path, query = dig(output, "valueFrom", "jsonPath"), dig(output, "valueFrom", "jqFilter")
        field = re.match(r"\{?\.(status(\.\w+)*)", str(path or query))
        if dig(output, "valueFrom", "path") and not (path or query):
            yield place.fault(f"the output {quoted(name)} reads a file, and the step has none")
        elif path and "{" not in str(path):
            yield place.fault(f"the jsonPath {quoted(path)} has no braces, so it is plain text")
        elif (
            field
            and step.is_on_current_job
            and (reason := missing_field(field[1], None, step.target.kind))
        ):
            yield place.fault(f"the output {quoted(name)} is always empty: {reason}")


@rule(
    "step-cached",
    "warning",
    on="WorkflowStep",
    reason="Kubeflow Pipelines leaves the manifest out of a step's cache key, so a later run can "
    "skip training even after the job was edited.",
    fix="Call `.set_caching_options(False)` on the ResourceOp.",
)
def cached(step: WorkflowStep) -> Faults:
    path = ("metadata", "labels", "pipelines.kubeflow.org/enable_caching")
    staleness = ("metadata", "annotations", "pipelines.kubeflow.org/max_cache_staleness")
    is_cached = dig(step.template, *path) == "true" and dig(step.template, *staleness) != "P0D"
    if step.starts_job and is_cached:
        yield step.at(*path).fault("enable_caching is on for the step that starts the job")
