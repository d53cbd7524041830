"""Runs every check on a workflow, an experiment or a ConfigMap of trial templates."""

from typing import TYPE_CHECKING

from tfgen.checks.embedded import action_rules, lifetime_rules
from tfgen.checks.embedded.condition_rules import check_conditions
from tfgen.checks.embedded.katib import Trial
from tfgen.checks.embedded.manifest import Manifest
from tfgen.checks.embedded.placeholder_rules import check_placeholders, check_quoted_numbers
from tfgen.checks.embedded.sites import find_sites
from tfgen.checks.embedded.step import Step, steps_of
from tfgen.checks.embedded.workflow import Workflow
from tfgen.documents import Document, Object

if TYPE_CHECKING:
    from tfgen.checks.checker import Checker

_STEP_CHECKS = (
    action_rules.check_fields,
    action_rules.check_manifest,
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


def check_host(document: Document, checker: "Checker") -> bool:
    """Whether the document holds anything to check."""
    steps = steps_of(Workflow(document))
    # Jobs come last, so that their rules see the claims and accounts of the other steps.
    for step in sorted(steps, key=lambda step: step.starts_job):
        _check_step(step, checker)
    trials = [Trial(document, site) for site in find_sites(document.data) if site.host != "argo"]
    for trial in trials:
        checker.report(trial.findings())
        _check_objects(trial.manifest, trial.metadata, "Workflow", checker)
    return bool(steps or trials)


def _check_step(step: Step, checker: "Checker") -> None:
    for check in _STEP_CHECKS:
        checker.report(check(step))
    if step.manifest and step.creates:
        checker.report(check_quoted_numbers(step.manifest))
        namespace = step.workflow.namespace
        is_placed = namespace and "{{" not in namespace
        defaults = {"namespace": namespace} if is_placed and step.starts_job else {}
        _check_objects(step.manifest, defaults, "Experiment", checker)
    elif step.manifest:
        checker.report(step.manifest.faults)


def _check_objects(
    manifest: Manifest, metadata: Object, inner_host: str, checker: "Checker"
) -> None:
    """`metadata` is what the host adds, and `inner_host` the kind that it may in turn hold."""
    checker.report(manifest.faults)
    for document in manifest.documents[:1]:
        own = document.data.get("metadata") or {}
        if isinstance(own, dict):
            document = document.with_data(document.data | {"metadata": metadata | own})
        view = checker.check_object(document, manifest.unknown, manifest.unknown_text)
        if view is not None:
            checker.neighbours.add(view)
        elif document.kind == inner_host:
            check_host(document, checker)
