"""Holds the schemas and admission rules to the real webhooks, on mutants of valid jobs.

TFGEN_MUTANTS sets how many of each kind and TFGEN_SEED which; run with `-s` to see the figures.
"""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.checks.examples import REFUSED
from tests.checks.mutants import SEEDS, mutants, with_partner
from tests.checks.oracle import Oracle
from tfgen.checks import check
from tfgen.documents import Document

COUNT = int(os.environ.get("TFGEN_MUTANTS", "60"))
SEED = int(os.environ.get("TFGEN_SEED", "0"))
WITH_WEBHOOK = [kind for kind in SEEDS if kind != "MPIJob"]
# The CRDs have no enums or bounds here, so a cluster admits what the controller cannot obey.
UNBOUNDED = re.compile(
    r"spec\.(runPolicy\..*|successPolicy|\w+ReplicaSpecs\.\w+\.\w+|nprocPerNode|elasticPolicy\..*"
    r"|(trainer|mlPolicy|mlPolicy\.mpi)\.num(Nodes|ProcPerNode))"
)
# By kind: errors for what a cluster admits, though the same rule's other faults are refused.
_REWRITTEN = rf"no kind `(jobset|trainjob)`|at most {2**63 - 1}"  # by the defaulting webhook
_WAITS_FOR_ITSELF = r"^(`.*`) does not come before \1$"
ADMITTED = {
    "TFJob": "^unknown role",
    "JobSet": f"{_WAITS_FOR_ITSELF}|{_REWRITTEN}|^`(spec|replicatedJobs)` is missing",
    "TrainJob": _REWRITTEN,
    "TrainingRuntime": _WAITS_FOR_ITSELF,
    "ClusterTrainingRuntime": _WAITS_FOR_ITSELF,
}
# Whether these exist depends on the cluster, not on the job.
MISSING = re.compile(r"no PriorityClass with name|RuntimeClass .* not found|must be created before")


@pytest.fixture
def oracle(live, cluster):
    return Oracle(live, cluster)


def findings_of(objects):
    return check([Document.of(each, str(index)) for index, each in enumerate(objects)]).findings


def claims_refusal(finding, kind):
    bounds = ("unknown-value", "out-of-range", "invalid-format", "invalid-elastic-policy")
    is_unbounded = finding.rule in bounds and UNBOUNDED.fullmatch(finding.path)
    is_admitted = kind in ADMITTED and re.search(ADMITTED[kind], finding.message)
    return finding.rule in REFUSED and not (is_unbounded or is_admitted)


@pytest.mark.parametrize("kind", SEEDS)
def test_seeds_have_no_findings(kind):
    assert [findings_of(with_partner(kind, seed)) for seed in SEEDS[kind]] == [[]] * len(
        SEEDS[kind]
    )


@pytest.mark.parametrize("kind", WITH_WEBHOOK)
def test_errors_agree_with_the_cluster(oracle, kind):
    assert not any(oracle.refusal(with_partner(kind, seed)) for seed in SEEDS[kind])
    served_as = with_partner(kind, SEEDS[kind][0])
    refused, cannot_work, missed, false_errors = 0, 0, [], []
    cases = [(text, with_partner(kind, mutant)) for text, mutant in mutants(COUNT, SEED, kind)]
    with ThreadPoolExecutor(6) as pool:
        reasons = list(pool.map(lambda case: oracle.refusal(case[1], served_as), cases))
    for (description, objects), reason in zip(cases, reasons, strict=True):
        errors = [each for each in findings_of(objects) if each.severity == "error"]
        if reason is None:
            false_errors += [
                f"{description}: {each}" for each in errors if claims_refusal(each, kind)
            ]
            cannot_work += bool(errors)
        elif not MISSING.search(reason):
            refused += 1
            if not errors:
                missed.append(f"{description}: {reason:.300}")
    print(
        f"\n{kind}: {COUNT} mutants, {refused} refused, {len(missed)} of them missed; "
        f"{cannot_work} admitted with an error, {len(false_errors)} of them false"
    )
    assert not missed + false_errors, "\n".join([*missed, "False errors:", *false_errors])
    assert COUNT / 3 < refused < COUNT * 0.95


def test_the_cluster_refuses_each_faulty_example_and_admits_its_twin(oracle, cluster):
    def is_refused(example):
        objects = example if isinstance(example, list) else [example]
        if not objects[-1]["kind"]:  # no path to post it to
            return cluster.admit_text(json.dumps(example), check=False).returncode != 0
        is_job = objects[-1]["kind"] in SEEDS
        return bool(oracle.refusal(objects) if is_job else cluster.refusal(example))

    verdicts = {
        f"{rule}-{number}": tuple(map(is_refused, pair))
        for rule, pairs in REFUSED.items()
        for number, pair in enumerate(pairs)
    }
    assert {name: each for name, each in verdicts.items() if each != (True, False)} == {}
