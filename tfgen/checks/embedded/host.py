"""Runs every check on a workflow, an experiment or a ConfigMap of trial templates."""

from functools import partial

from tfgen.checks.checker import Checker
from tfgen.checks.embedded import action_rules, lifetime_rules
from tfgen.checks.embedded.condition_rules import check_conditions
from tfgen.checks.embedded.inner import InnerChecker
from tfgen.checks.embedded.katib import Trial, check_version
from tfgen.checks.embedded.manifest import Manifest
from tfgen.checks.embedded.placeholder_rules import check_placeholders, check_quoted_numbers
from tfgen.checks.embedded.placeholders import StandIn
from tfgen.checks.embedded.sites import find_sites
from tfgen.checks.embedded.step import Step, steps_of
from tfgen.checks.embedded.workflow import Workflow
from tfgen.checks.embedded.workflow_rules import check_templates, with_names_as_text
from tfgen.documents import Document, Object, dig

_STEP_CHECKS = (
    action_rules.check_fields,
    action_rules.check_manifest,
    action_rules.check_flags,
    action_rules.check_patch,
    action_rules.check_name,
    action_rules.check_outputs,
    action_rules.check_caching,
    check_conditions,
    check_placeholders,
    lifetime_rules.check_owner,
    lifetime_rules.check_ttl,
    lifetime_rules.check_timeout,
)


def check_host(document: Document, checker: Checker) -> bool:
    """Whether the document holds anything to check."""
    checker.report(outdated := list(check_version(document)))
    if not (find_sites(document.data) or steps_of(Workflow(document))):
        return bool(outdated)
    document, faults = with_names_as_text(document)
    checker.report(faults)
    workflow = Workflow(document)
    checker.report(check_templates(workflow))
    _check_claims(workflow, checker)
    # Jobs come last, so that their rules see the claims and accounts of the other steps.
    for step in sorted(steps_of(workflow), key=lambda step: step.starts_job):
        _check_step(step, checker)
    for site in find_sites(document.data):
        if site.host != "argo":
            trial = Trial(document, site)
            checker.report(trial.findings())
            _check_objects(trial.manifest, trial.metadata, trial.stand_ins, "Workflow", checker)
    return True


def _check_claims(workflow: Workflow, checker: Checker) -> None:
    """Argo makes a claim of each of `volumeClaimTemplates`, named after the run."""
    path = (*workflow.spec_path, "volumeClaimTemplates")
    templates = dig(workflow.data, *path) if workflow.spec_path and workflow.sample_name else None
    for index in range(len(templates) if isinstance(templates, list) else 0):
        if not isinstance(dig(templates, index, "metadata", "name"), str):
            continue
        manifest = Manifest(
            workflow.document, (*path, index), partial(workflow.sample, template=())
        )
        [template] = manifest.documents
        metadata = template.data["metadata"]
        claim = template.data | {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": metadata | {"name": f"{workflow.sample_name}-{metadata['name']}"},
        }
        InnerChecker(checker, workflow.stand_ins).check_created(template.with_data(claim), manifest)


def _check_step(step: Step, checker: Checker) -> None:
    for check in _STEP_CHECKS:
        checker.report(check(step))
    if step.manifest and step.creates:
        checker.report(check_quoted_numbers(step.manifest))
        namespace = step.workflow.namespace
        is_placed = namespace and "{{" not in namespace
        defaults = {"namespace": namespace} if is_placed and step.starts_job else {}
        _check_objects(step.manifest, defaults, step.workflow.stand_ins, "Experiment", checker)
    elif step.manifest:
        checker.report(step.manifest.faults)
        checker.report(action_rules.check_served(step, checker.release))


def _check_objects(
    manifest: Manifest,
    metadata: Object,
    stand_ins: list[StandIn],
    inner_host: str,
    checker: Checker,
) -> None:
    """`metadata` is what the host adds, and `inner_host` the kind that it may in turn hold."""
    checker.report(manifest.faults)
    for document in manifest.documents[:1]:
        own = document.data.get("metadata") or {}
        if isinstance(own, dict):
            document = document.with_data(document.data | {"metadata": metadata | own})
        has_schema = InnerChecker(checker, stand_ins).check_created(document, manifest)
        if not has_schema and document.kind == inner_host:
            check_host(document, checker)
