"""Holds the schema and admission rules to a real API server, on mutants of valid jobs.

TFGEN_MUTANTS sets how many and TFGEN_SEED which; run with `-s` to see the figures.
"""

import os
import re

import pytest

from tests.checks.mutants import SEEDS, mutants
from tests.checks.oracle import refusal
from tfgen.checks import check
from tfgen.checks.engine import RULES_BY_SUBJECT
from tfgen.documents import Document

COUNT = int(os.environ.get("TFGEN_MUTANTS", "400"))
SEED = int(os.environ.get("TFGEN_SEED", "0"))
# The CRD has no enums or minimums, so a cluster admits what the operator then cannot obey.
POLICY = re.compile(r"spec\.(runPolicy\..*|successPolicy|tfReplicaSpecs\.\w+\.\w+)")
# Whether a class exists depends on the cluster, not on the job.
MISSING_CLASS = re.compile(r"no PriorityClass with name|RuntimeClass .* not found")


def errors_of(job):
    return [each for each in check([Document.of(job, "job")]).findings if each.severity == "error"]


def claims_refusal(finding):
    behaviour = {
        rule.id
        for rules in RULES_BY_SUBJECT.values()
        for rule, function, _ in rules
        if ".behaviour." in function.__module__
    }
    is_policy = finding.rule in ("unknown-value", "out-of-range") and POLICY.fullmatch(finding.path)
    return finding.rule not in behaviour and not is_policy


@pytest.mark.parametrize("job", SEEDS)
def test_seeds_are_valid(cluster, job):
    assert refusal(cluster, job) is None
    assert check([Document.of(job, "job")]).findings == []


def test_errors_agree_with_the_api_server(cluster):
    refused, missed, false_errors = 0, [], []
    for description, job in mutants(COUNT, SEED):
        reason, errors = refusal(cluster, job), errors_of(job)
        if reason is None:
            false_errors += [f"{description}: {each}" for each in errors if claims_refusal(each)]
        elif not MISSING_CLASS.search(reason):
            refused += 1
            if not errors:
                missed.append(f"{description}: {reason:.300}")
    print(f"{COUNT} mutants, {refused} refused, {len(missed)} of them missed", *missed, sep="\n")
    assert not false_errors, "\n".join(false_errors)
    assert COUNT / 3 < refused < COUNT * 0.9
    assert len(missed) <= refused / 100
