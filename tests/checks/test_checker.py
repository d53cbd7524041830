import copy

from tests.checks.jobs import findings_of, job, role, rules_of, with_container, with_resources
from tests.checks.mutants import mutants
from tfgen.checks import check
from tfgen.checks.checker import Checker
from tfgen.checks.views import Job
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


def test_items_of_a_list_are_checked_at_their_own_lines():
    items = [job(), job("name: Bad")]
    [finding] = findings_of({"apiVersion": "v1", "kind": "List", "items": items})
    assert (finding.path, finding.source_line.strip()) == ("items[1].metadata.name", "name: Bad")


def test_faults_of_reading_are_reported():
    text = to_yaml([job()]) + "kind: TFJob\n"
    assert [each.rule for each in check(parse(Source("a", text)))] == ["duplicate-key"]


def test_unknown_fields_are_exempt_and_unknown_text_must_still_be_text():
    manifest = job(Worker=role("replicas: x", container="name: X, imagePullPolicy: x"))
    texts = [(*TRAINER, "name"), (*TRAINER, "imagePullPolicy")]

    def faults(**exempt):
        checker = Checker()
        assert isinstance(checker.check_object(Document.of(manifest, "a"), **exempt), Job)
        return [rule.id for rule, _ in checker._faults]

    assert faults(unknown=[(*WORKER, "replicas")], unknown_text=texts) == []
    assert faults(unknown_text=[(*WORKER, "replicas"), *texts]) == ["wrong-type"]


def test_checking_changes_nothing_and_few_slips_give_several_errors():
    counts = []
    for description, manifest in mutants(1000, seed=1):
        before = copy.deepcopy(manifest)
        findings = check([Document.of(manifest, "a")])
        assert manifest == before, description
        counts.append(sum(finding.severity == "error" for finding in findings))
    assert sum(count > 1 for count in counts) < len(counts) / 20
