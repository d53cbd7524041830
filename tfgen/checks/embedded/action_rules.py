"""The resource template's own fields, and the job's name against the action and retries."""

import re
from collections.abc import Iterator

from tfgen.checks.embedded.step import CONDITIONS, FIELDS, OLD_RESOURCE, Step
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.identity import OLD_API_VERSION, identity_fault
from tfgen.checks.merging import merge_roles
from tfgen.checks.schema.compiled import schema_for
from tfgen.documents import dig
from tfgen.findings import Finding, declare_rule
from tfgen.phrases import described, did_you_mean, listed, quoted
from tfgen.workloads.statuses import missing_field

ACTIONS = ("get", "create", "apply", "delete", "replace", "patch")
STRATEGIES = ("strategic", "merge", "json")
NAME_PER_RUN = "Use `action: apply` with a name such as `name: '{{workflow.name}}-tf'`."

INVALID = declare_rule(
    "step-invalid",
    "error",
    reason="A resource template takes one kubectl action on one object, and Argo refuses or "
    "drops anything else.",
    fix="Give `resource` an `action` and a `manifest` with one object.",
)
PATCH_STRATEGY = declare_rule(
    "step-patch-strategy",
    "error",
    reason="Argo patches with the strategic type by default, which custom resources refuse.",
    fix="Set `mergeStrategy: merge`.",
)
NEEDS_NAME = declare_rule(
    "step-needs-name",
    "error",
    reason="Only `create` takes a `generateName`; kubectl's other actions need the object's name.",
    fix=NAME_PER_RUN,
)
RETRY = declare_rule(
    "step-retry-does-not-reattach",
    "warning",
    reason="Each attempt runs the action again. Only `apply` with a name that is fixed for the "
    "run goes back to waiting for the same job.",
    fix=NAME_PER_RUN,
)
FIXED_NAME = declare_rule(
    "step-fixed-job-name",
    "warning",
    reason="A second run finds the first run's job: `create` fails, and `apply` reports the old "
    "result without training.",
    fix="Put the run in the name, as in `name: '{{workflow.name}}-tf'`.",
)
SHARED_NAME = declare_rule(
    "step-loop-shares-name",
    "error",
    reason="A loop's iterations share the workflow's name and uid, so they all act on one job.",
    fix="Pass the item to the template as a parameter, and put it in the job's name.",
)
OUTPUT = declare_rule(
    "step-output-query",
    "error",
    reason="A resource template's outputs are queries on the object. A query for a field that "
    "is not there gives empty text.",
    fix="Use `valueFrom.jsonPath`, as in `{.status.completionTime}`, or `valueFrom.jqFilter`.",
)
CACHED = declare_rule(
    "step-cached",
    "warning",
    reason="Kubeflow Pipelines leaves the manifest out of a step's cache key, so a later run can "
    "skip training even after the job was edited.",
    fix="Call `.set_caching_options(False)` on the ResourceOp.",
)

_SOURCES = ("manifest", "manifestFrom", "flags")
_PER_ATTEMPT = {"pod.name", "retries", "node.name"}
_BUILT_IN_GROUP = re.compile(r"[^./]+(/.*)?|.*\.k8s\.io/.*")


def check_fields(step: Step) -> Iterator[Finding]:
    for key in step.resource:
        if key not in FIELDS:
            message = f"`resource` has no field {quoted(key)}{did_you_mean(key, FIELDS)}"
            fix = f"Use {listed(FIELDS)}; other settings go on the template."
            yield INVALID.at(step.at("resource", key, key=True), message, fix)
    for key in FIELDS:
        if key in step.template:
            message = f"{quoted(key)} is on the template, where Argo does not read it"
            yield INVALID.at(step.at(key, key=True), message, "Move it under `resource`.")
    for key, choices in (("action", ACTIONS), ("mergeStrategy", STRATEGIES)):
        value = step.resource.get(key)
        is_needed = key == "action" and key not in step.mistaken
        if value not in choices and "{{" not in str(value) and (value or is_needed):
            message = f"{key} is {described(value)}"
            yield INVALID.at(step.at("resource", key), message, f"Use {listed(choices)}.")
    if step.action == "delete":
        for path in (*(("resource", key) for key in CONDITIONS), ("outputs", "parameters")):
            if dig(step.template, *path):
                message = f"`delete` takes no {quoted(path[-1])}"
                yield INVALID.at(step.at(*path, key=True), message, "Remove it.")


def check_manifest(step: Step) -> Iterator[Finding]:
    manifest = step.resource.get("manifest")
    if manifest is not None and not isinstance(manifest, str):
        message = f"the manifest is {described(manifest)}, not text"
        yield INVALID.at(step.at("resource", "manifest"), message, "Write `manifest: |`.")
    elif not any(step.resource.get(key) or key in step.mistaken for key in _SOURCES):
        yield INVALID.at(step.at("resource", key=True), "the step has no manifest")
    elif step.manifest and len(step.manifest.documents) > 1 and step.creates:
        message = "the manifest holds a second object, and Argo can follow only one"
        fix = "Give each object a step of its own."
        yield INVALID.at(step.manifest.documents[1].locate(), message, fix)


def check_served(step: Step, release: str) -> Iterator[Finding]:
    """For a step that only names an object, whose manifest need not be a whole one."""
    target = step.target
    is_named = target.api_version and target.kind and "{{" not in target.api_version + target.kind
    if is_named and schema_for(target.api_version, target.kind, release) is None:
        yield from merge_roles(filter(None, [identity_fault(target, release)]))


def check_flags(step: Step) -> Iterator[Finding]:
    flags = step.resource.get("flags")
    for index, flag in enumerate(flags if isinstance(flags, list) else ()):
        if old := OLD_RESOURCE.match(str(flag)):
            place = step.at("resource", "flags", index)
            yield OLD_API_VERSION.at(place, f"{quoted(old[0])} is no longer served")


def check_patch(step: Step) -> Iterator[Finding]:
    if "mergeStrategy" in step.mistaken:
        return
    is_strategic = step.resource.get("mergeStrategy") in (None, "", "strategic")
    version = step.target.api_version
    is_custom = bool(version) and not _BUILT_IN_GROUP.fullmatch(version)
    names_tfjob = "tfjob" in str(step.resource.get("flags")).lower()
    if step.action == "patch" and is_strategic and (is_custom or names_tfjob):
        message = f"a {step.target.kind or 'TFJob'} refuses the mergeStrategy `strategic`"
        yield PATCH_STRATEGY.at(step.at("resource", "action"), message)


def check_name(step: Step) -> Iterator[Finding]:
    if not step.name and step.written("metadata", "generateName"):
        place = step.target.locate(("metadata", "generateName"), key=True)
        if step.action in ACTIONS and step.action != "create":
            yield NEEDS_NAME.at(place, f"{quoted(step.action)} cannot use a generateName")
        elif step.starts_job and step.is_retried:
            yield RETRY.at(place, "with generateName, a retry starts a second job beside the first")
    if not (step.name and step.starts_job):
        return
    place = step.target.locate(("metadata", "name"))
    tags = step.tags_in(step.name)
    if step.is_retried and (changing := sorted(tags & _PER_ATTEMPT)):
        message = f"{quoted(changing[0])} changes with each attempt, so a retry starts a second job"
        yield RETRY.at(place, message)
    elif step.is_retried and step.action == "create":
        message = "a retry of `create` fails because the job already exists"
        yield RETRY.at(step.at("resource", "action"), message, "Use `action: apply`.")
    if step.is_deleted_later:
        return
    if step.workflow.is_looped(step.path) and all(tag.startswith("workflow.") for tag in tags):
        yield SHARED_NAME.at(place, f"every iteration names its job {quoted(step.name)}")
    elif "{{" not in step.name:
        yield FIXED_NAME.at(place, f"the job is named {quoted(step.name)} in every run")


def check_outputs(step: Step) -> Iterator[Finding]:
    outputs = dig(step.template, "outputs", "parameters")
    for name, output in by_name(outputs).items():
        place = step.at("outputs", "parameters", outputs.index(output), "valueFrom")
        path, query = dig(output, "valueFrom", "jsonPath"), dig(output, "valueFrom", "jqFilter")
        field = re.match(r"\{?\.(status(\.\w+)*)", str(path or query))
        if dig(output, "valueFrom", "path") and not (path or query):
            yield OUTPUT.at(place, f"the output {quoted(name)} reads a file, and the step has none")
        elif path and "{" not in str(path):
            yield OUTPUT.at(
                place, f"the jsonPath {quoted(path)} has no braces, so it is plain text"
            )
        elif field and step.is_on_current_tfjob and (reason := missing_field(field[1], None)):
            yield OUTPUT.at(place, f"the output {quoted(name)} is always empty: {reason}")


def check_caching(step: Step) -> Iterator[Finding]:
    path = ("metadata", "labels", "pipelines.kubeflow.org/enable_caching")
    staleness = ("metadata", "annotations", "pipelines.kubeflow.org/max_cache_staleness")
    is_cached = dig(step.template, *path) == "true" and dig(step.template, *staleness) != "P0D"
    if step.starts_job and is_cached:
        yield CACHED.at(step.at(*path), "enable_caching is on for the step that starts the job")
