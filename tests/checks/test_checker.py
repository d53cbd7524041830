import copy

import pytest

from tests.checks.jobs import (
    claim,
    findings_of,
    job,
    role,
    rules_of,
    with_container,
    with_resources,
    with_volume,
)
from tests.checks.mutants import SEED_FILES, SEEDS, mutants, with_partner
from tests.support.programs import run
from tfgen.checks import Policy, check
from tfgen.checks.schema.compiled import schema_for
from tfgen.checks.schema.faults import schema_faults
from tfgen.documents import Document, Source, parse, to_yaml

WORKER = ("spec", "tfReplicaSpecs", "Worker")
TRAINER = (*WORKER, "template", "spec", "containers", 0)


def test_the_same_fault_in_several_roles_is_one_finding():
    faulty = role(container="imagePullPolicy: always")
    [finding] = findings_of(job(Chief=faulty, Worker=faulty, Evaluator=faulty))
    assert ".Chief." in finding.path
    assert finding.fix.endswith("The same goes for `Worker` and `Evaluator`.")


def test_different_faults_of_one_rule_are_all_reported():
    manifest = with_container(
        "env: [{name: A, value: 1}, {name: B, value: 1}, {name: C, value: 2}]"
    )
    assert rules_of(manifest) == ["wrong-type"] * 3


def test_a_faulty_field_does_not_hide_the_faults_beside_it():
    manifest = with_resources("requests: {memory: 2GiB, cpu: 2}, limits: {memory: 1Gi, cpu: 1}")
    assert sorted(rules_of(manifest)) == ["invalid-quantity", "request-above-limit"]


def test_rules_are_silenced_by_argument_or_by_annotation():
    faulty = role("restartPolicy: OnFailure", container="resources: {}")
    silenced = job("name: b, annotations: {tfgen.dev/ignore: 'no-resources, other'}", Worker=faulty)
    assert rules_of(silenced) == ["unbounded-restarts"]
    both = [job(Worker=faulty), silenced]
    assert rules_of(both, ignore=["unbounded-restarts"]) == ["no-resources"]


def test_the_report_says_what_silenced_each_finding():
    faulty = role("restartPolicy: OnFailure", container="resources: {}")
    text = to_yaml([job("annotations: {tfgen.dev/ignore: no-resources}", Worker=faulty)])
    report = check(parse(Source("a", text)), Policy(ignore=["unbounded-restarts"]))
    assert report.findings == []
    assert {each.finding.rule: each.by for each in report.silenced} == {
        "no-resources": "annotation",
        "unbounded-restarts": "ignore",
    }


def test_rules_see_the_context_but_do_not_judge_it():
    shared = with_volume("persistentVolumeClaim: {claimName: data}", role_fields="replicas: 2")
    context = [Document.of(claim("ReadWriteOnce", size="0"), "claim")]
    report = check([Document.of(shared, "job")], context=context)
    assert ([each.rule for each in report.findings], report.checked) == (
        ["one-node-volume-shared"],
        1,
    )


def test_a_run_on_tfjobs_loads_no_rules_for_workflows_or_other_kinds():
    script = """
import sys, tfgen
tfgen.validate(sys.argv[1])
print(*sys.modules)
"""
    loaded = run(
        "python", "-c", script, SEED_FILES[0].with_name("tfjob-storage.yaml"), check=True
    ).stdout.split()
    assert "tfgen.checks.rules.admission" in loaded
    assert not {"tfgen.checks.rules.hosts", "tfgen.checks.rules.kinds"} & set(loaded)


def test_items_of_a_list_are_checked_at_their_own_lines():
    items = [job(), job("name: Bad")]
    [finding] = findings_of({"apiVersion": "v1", "kind": "List", "items": items})
    assert (finding.path, finding.source_line.strip()) == ("items[1].metadata.name", "name: Bad")


def test_faults_of_reading_are_reported():
    text = to_yaml([job()]) + "kind: TFJob\n"
    assert [each.rule for each in check(parse(Source("a", text))).findings] == ["duplicate-key"]


def test_unknown_fields_are_exempt_and_unknown_text_must_still_be_text():
    manifest = job(Worker=role("replicas: x", container="name: X, imagePullPolicy: x"))
    texts = [(*TRAINER, "name"), (*TRAINER, "imagePullPolicy")]

    def faults(**exempt):
        schema = schema_for("kubeflow.org/v1", "TFJob", Policy().release)
        result = schema_faults(schema, Document.of(manifest, "a"), **exempt)
        return [rule.id for rule, _ in result.faults]

    assert faults(unknown=[(*WORKER, "replicas")], unknown_text=texts) == []
    assert faults(unknown_text=[(*WORKER, "replicas"), *texts]) == ["wrong-type"]


@pytest.mark.parametrize("kind", SEEDS)
def test_checking_changes_nothing_and_few_slips_give_several_errors(kind):
    counts = []
    for description, manifest in mutants(1000 if kind == "TFJob" else 200, seed=1, kind=kind):
        before = copy.deepcopy(manifest)
        findings = check([Document.of(each, "a") for each in with_partner(kind, manifest)]).findings
        assert manifest == before, description
        counts.append(sum(finding.severity == "error" for finding in findings))
    assert sum(count > 1 for count in counts) < len(counts) / 15
