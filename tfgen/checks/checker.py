"""Takes documents through their schemas, and then through the rules."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module

import tfgen.checks.rules  # noqa: F401 (importing them declares them)
from tfgen.checks.cluster_facts import KINDS_OF_FACTS
from tfgen.checks.embedded.placeholders import with_placeholders
from tfgen.checks.engine import apply_rules
from tfgen.checks.fields import Undecided
from tfgen.checks.merging import merge_documents, merge_roles
from tfgen.checks.policy import Policy, Silenced
from tfgen.checks.reports import Report
from tfgen.checks.schema.walk import subjects
from tfgen.checks.targets import Target, targets_in, with_job_set
from tfgen.checks.views import Neighbours
from tfgen.documents import Document, open_lists
from tfgen.findings import Finding
from tfgen.parallel import in_parallel
from tfgen.progress import tracked

# Forking costs about as much as running the rules on 150 jobs.
_FEWEST_TARGETS_PER_PROCESS = 500


def run_checks(
    documents: Iterable[Document], policy: Policy, context: Iterable[Document]
) -> Report:
    # Rules look at other objects, so every object goes through its schema before any rule runs.
    neighbours = Neighbours(policy.release, policy.demands)
    if policy.demands:
        import_module("tfgen.checks.rules.organisation")
    objects = list(open_lists(documents))
    targets = [
        target
        for each in tracked(objects, "Checking schemas:", len(objects))
        for target in targets_in(each, neighbours)
    ]
    seen_only = [target for each in open_lists(context) for target in targets_in(each, neighbours)]
    for target in (*targets, *seen_only):
        if target.view is not None:
            neighbours.add(target.view)
    _add_facts(neighbours, policy.cluster)
    targets = [each for target in targets for each in with_job_set(target)]

    results = in_parallel(_findings, targets, _FEWEST_TARGETS_PER_PROCESS)
    found = tracked(results, "Checking rules:", len(targets))
    outcomes = [
        policy.apply(findings, target.document, *target.holders)
        for target, findings in zip(targets, found, strict=True)
    ]
    return Report(
        merge_documents(reported for reported, _ in outcomes),
        sum(not (target.holders or target.not_checked_as) for target in targets),
        Counter(target.not_checked_as for target in targets if target.not_checked_as),
        _merged([silenced for _, silenced in outcomes]),
    )


def _add_facts(neighbours: Neighbours, facts: Sequence[Document]) -> None:
    """An object of the input replaces its namesake in the cluster, as applying it would."""
    views = [next(targets_in(each, neighbours)).view for each in facts]
    for view in (each for each in views if each is not None):
        with suppress(Undecided):
            namesakes = neighbours.by_namespace(view.kind, view.name).get(view.namespace)
            neighbours.facts.update(namesakes or [view])
            if not namesakes:
                neighbours.add(view)
    if facts or any(map(neighbours.of_kind, KINDS_OF_FACTS)):
        neighbours.has_cluster_objects = True
        import_module("tfgen.checks.rules.cluster")


def _findings(target: Target) -> list[Finding]:
    faults = list(target.faults)
    if target.schema is not None and target.view is not None:
        faults += apply_rules(target.view.raw, subjects(target.schema, target.view))
    if target.parts:
        faults += apply_rules(target.document.data, target.parts)
    found = [*target.reading_faults, *merge_roles(faults)]
    return [with_placeholders(finding, target.stand_ins) for finding in found]


def _merged(silenced_by_object: list[list[Silenced]]) -> list[Silenced]:
    silencers = {finding: by for each in silenced_by_object for finding, by in each}
    findings = merge_documents([finding for finding, _ in each] for each in silenced_by_object)
    return [Silenced(finding, silencers[finding]) for finding in findings]
