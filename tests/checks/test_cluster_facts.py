"""Jobs against a cluster's facts, and those verdicts against the real admission and scheduler."""

import json
import re
from contextlib import ExitStack

import pytest

from tests.checks.cluster_examples import (
    ADMISSION,
    ONE_CPU,
    POOLS,
    SCHEDULING,
    asking,
    limit_range,
    quota,
    selecting,
)
from tests.checks.jobs import built_in, claim, job, rules_of, with_container, with_pod
from tests.support.cluster.client import collection_path, eventually
from tests.support.cluster.namespace import Namespace
from tests.support.programs import shared, tfgen
from tfgen import validate
from tfgen.documents import Document, to_yaml

CASES = [
    pytest.param(rule, *pair, id=f"{rule}-{number}")
    for rule, pairs in (ADMISSION | SCHEDULING).items()
    for number, pair in enumerate(pairs)
]


def against(facts, *objects):
    return rules_of(list(objects), cluster=[Document.of(each, "facts") for each in facts])


def in_namespace(each, name="ml"):
    return each | {"metadata": each["metadata"] | {"namespace": name}}


@pytest.mark.parametrize(("rule", "faulty", "sound"), CASES)
def test_facts_count_in_the_input_and_beside_it(rule, faulty, sound):
    for objects, expected in (faulty, [rule]), (sound, []):
        *facts, subject = map(in_namespace, objects)
        assert rules_of(objects) == expected
        assert against(facts, subject) == expected


def _pods(subject):
    [worker] = subject["spec"]["tfReplicaSpecs"].values()
    spec = worker["template"]["spec"] | {"restartPolicy": "Never"}
    return [built_in("Pod", f"pod-{n}") | {"spec": spec} for n in range(worker.get("replicas", 1))]


def _is_refused(namespace, subject):
    parts = [subject]
    if subject["kind"] == "TFJob":
        parts = _pods(subject)
        for pod in parts:
            pod["spec"]["schedulerName"] = "none"  # a pod that ran and ended would leave the quota
        parts += [
            built_in("Service", p["metadata"]["name"], "spec: {clusterIP: None}") for p in parts
        ]
    for part in map(namespace.placed, parts):
        status, reply = namespace.cluster.request("POST", collection_path(part), part)
        if status != 201:
            assert re.search(
                "quota|per (Container|Pod|Persistent)|less than or equal", reply["message"]
            )
            return True
    return False


def test_admission_refuses_just_the_faulty_examples(live_cluster, tmp_path):
    examples = [each for pairs in ADMISSION.values() for pair in pairs for each in pair]
    with ExitStack() as stack:
        places = [stack.enter_context(Namespace(live_cluster, tmp_path)) for _ in examples]
        for place, (*facts, _) in zip(places, examples, strict=True):
            place.create(*facts)
        for place in places:
            _wait_for_usage(place)
        # Admission reads caches, which have all the others once they have the last.
        last = stack.enter_context(Namespace(live_cluster, tmp_path))
        probe = last.placed(_pods(asking(ONE_CPU))[0])
        for fact, word in (quota("pods: 0"), "exceeded"), (limit_range("min: {cpu: 2}"), "minimum"):
            last.create(fact)
            eventually(lambda word=word: word in (live_cluster.refusal(probe) or ""), word)
        verdicts = [_is_refused(p, each[-1]) for p, each in zip(places, examples, strict=True)]
    assert verdicts == [True, False] * (len(examples) // 2)


def _wait_for_usage(namespace):
    def is_counted():
        return all(each["status"].get("used") for each in namespace.all("ResourceQuota"))

    eventually(is_counted, "the quota's usage")


def test_the_scheduler_places_just_the_sound_examples(live_cluster, tmp_path):
    with ExitStack() as stack:
        by_nodes = {}
        for rule, pairs in SCHEDULING.items():
            for number, pair in enumerate(pairs):
                verdicts = []
                for *nodes, subject in pair:
                    if (key := json.dumps(nodes)) not in by_nodes:
                        by_nodes[key] = stack.enter_context(Namespace(live_cluster, tmp_path))
                        _add_nodes(by_nodes[key], nodes)
                    verdicts.append(_is_scheduled(by_nodes[key], _pods(subject)[0]))
                assert verdicts == [False, True], (rule, number)


def _add_nodes(namespace, nodes):
    for each in nodes:
        offers = {"nvidia.com/gpu": "0"} | each["status"]["allocatable"]
        name, labels = each["metadata"]["name"], each["metadata"]["labels"]
        namespace.add_node(name, labels, offers, each["spec"]["taints"])
    # The scheduler knows the nodes once it has placed a pod on the last.
    probe = _pods(with_pod("tolerations: [{operator: Exists}]"))[0]
    probe["spec"]["nodeSelector"] = labels
    namespace.create(probe)
    eventually(lambda: namespace.get(probe)["spec"].get("nodeName"), "a pod on the new node")
    _remove(namespace, probe)


def _is_scheduled(namespace, pod):
    def verdict():
        conditions = namespace.get(pod)["status"].get("conditions", [])
        return next((each["status"] for each in conditions if each["type"] == "PodScheduled"), None)

    namespace.create(pod)
    is_scheduled = eventually(verdict, "the scheduler's verdict") == "True"
    _remove(namespace, pod)
    return is_scheduled


def _remove(namespace, pod):
    namespace.cluster.request("DELETE", namespace.path(pod) + "?gracePeriodSeconds=0")
    eventually(lambda: namespace.get(pod) is None, "the pod to go")


def test_a_real_snapshot_names_what_the_server_refuses(live, tmp_path):
    live.create(limit_range("default: {cpu: 2}"))
    (facts := tmp_path / "facts.yaml").write_text(
        tfgen("cluster", "snapshot", "--namespace", live.name, check=True).stdout, encoding="utf-8"
    )
    assert validate(asking(ONE_CPU), cluster=facts).findings == []
    for rule, faulty in (
        ("limit-range", asking("requests: {cpu: 3}")),
        ("not-in-cluster", with_pod("priorityClassName: urgent")),
    ):
        assert [each.rule for each in validate(faulty, cluster=facts).errors] == [rule]
        assert live.cluster.refusal(live.placed(_pods(faulty)[0]))


def named(kind, api_version, fields="", name="batch-low"):
    return built_in(kind, name, fields, api_version=api_version)


KUEUE = "kueue.x-k8s.io/v1beta2"
REFERENCES = [
    (
        named("PriorityClass", "scheduling.k8s.io/v1", "value: 1"),
        lambda name: with_pod(f"priorityClassName: {name}"),
    ),
    (
        named("RuntimeClass", "node.k8s.io/v1", "handler: a"),
        lambda name: with_pod(f"runtimeClassName: {name}"),
    ),
    (
        in_namespace(named("LocalQueue", KUEUE)),
        lambda name: job(f"namespace: ml, labels: {{kueue.x-k8s.io/queue-name: {name}}}"),
    ),
    (
        named("WorkloadPriorityClass", KUEUE),
        lambda name: job(f"labels: {{kueue.x-k8s.io/priority-class: {name}}}"),
    ),
    (
        named("Queue", "scheduling.volcano.sh/v1beta1"),
        lambda name: job(spec=f"runPolicy: {{schedulingPolicy: {{queue: {name}}}}}"),
    ),
]


@pytest.mark.parametrize(("fact", "using"), REFERENCES)
def test_facts_list_every_name_and_an_input_only_some(fact, using):
    assert against([fact], using("batch-low")) == []
    assert against([fact], using("batch-lwo")) == ["not-in-cluster"]
    assert against([fact], using("urgent")) == ["not-in-cluster"]
    assert rules_of([fact, using("batch-lwo")]) == ["unknown-reference"]
    assert rules_of([fact, using("urgent")]) == []
    assert against(POOLS, using("urgent")) == []
    added = fact | {"metadata": fact["metadata"] | {"name": "urgent"}}
    assert against([fact], added, using("urgent")) == []


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("storageClassName: fast", []),
        ("storageClassName: fsat", ["not-in-cluster"]),
        ("storageClassName: manual", ["unknown-reference"]),
        ("storageClassName: manual, volumeName: disk", []),
    ],
)
def test_a_claims_class_may_be_that_of_a_volume_made_by_hand(fields, expected):
    fast = named("StorageClass", "storage.k8s.io/v1", "provisioner: a", "fast")
    assert against([fast], claim("ReadWriteOnce", fields)) == expected


def test_a_queue_is_judged_only_in_a_namespace_that_the_facts_cover():
    queue, using = REFERENCES[2]
    elsewhere = in_namespace(using("urgent"), "other")
    assert against([queue], elsewhere) == []
    assert against([queue, built_in("Namespace", "other")], elsewhere) == ["not-in-cluster"]


def test_a_kind_must_be_served():
    def served(kind):
        names = f"names: {{kind: {kind}, plural: {kind.lower()}s}}"
        versions = "versions: [{name: v1, served: true, storage: true}]"
        spec = f"spec: {{group: kubeflow.org, scope: Namespaced, {names}, {versions}}}"
        return named("CustomResourceDefinition", "apiextensions.k8s.io/v1", spec, kind.lower())

    assert against([served("TFJob")], job()) == []
    assert against([served("PyTorchJob")], job()) == ["not-in-cluster"]
    assert against([served("Notebook")], job()) == []


def test_a_quota_holds_only_in_its_namespace():
    full, small = in_namespace(quota("pods: 0")), asking(ONE_CPU)
    assert against([full], in_namespace(small)) == ["over-quota"]
    assert against([full], in_namespace(small, "other")) == []
    assert against([full], small) == []
    assert against([full, built_in("Namespace", "ml")], small) == ["over-quota"]
    assert against([full], in_namespace(quota("pods: 1")), in_namespace(small)) == []


def test_the_only_namespace_of_the_facts_holds_for_a_job_that_names_none():
    level = "labels: {pod-security.kubernetes.io/enforce: restricted}"
    restricted = built_in("Namespace", "ml", metadata=level)
    assert against([restricted], job()) == ["pod-security"]
    assert against([restricted, built_in("Namespace", "other")], job()) == []


def test_a_quota_without_a_namespace_holds_for_the_files_beside_it(tmp_path):
    for path, each in ("a/quota", quota("pods: 0")), ("a/job", job()), ("b/job", job()):
        (file := tmp_path / f"{path}.yaml").parent.mkdir(exist_ok=True)
        file.write_text(to_yaml([each]), encoding="utf-8")
    assert [each.file for each in validate(tmp_path).findings] == [str(tmp_path / "a/job.yaml")]


def test_every_kind_of_job_is_counted_by_its_own_pods():
    spec = "spec: {runtimeRef: {name: jax-distributed}, trainer: {numNodes: 3, resourcesPerNode: "
    train_job = named("TrainJob", "trainer.kubeflow.org/v1alpha1", spec + f"{{{ONE_CPU}}}}}}}")
    assert rules_of([quota("cpu: 2"), train_job]) == ["over-quota"]
    assert rules_of([quota("cpu: 3"), train_job]) == []


def test_a_snapshot_cannot_tell_of_one_machine():
    assert against(POOLS, selecting("kubernetes.io/hostname: gpu-7")) == []


def test_each_finding_is_at_the_job_files_line():
    folder = shared("faults") / "repository/facts"
    arguments = "--format=json", f"--cluster={folder / 'cluster.yaml'}", folder / "job.yaml"
    found = json.loads(tfgen("validate", *arguments).stdout)["findings"]
    assert {(each["rule"], each["path"].removeprefix("spec.")) for each in found} == {
        *((rule, "resources.cpu") for rule in ("limit-range", "over-quota", "fits-no-node")),
        *((rule, "resources.memory") for rule in ("limit-range", "fits-no-node")),
        *((rule, "gpu.count") for rule in ("over-quota", "fits-no-node")),
        ("unknown-node-label", "gpu.type"),
        ("over-quota", "storage.data.size"),
        ("not-in-cluster", "storage.data.storageClass"),
        ("not-in-cluster", "scheduling.kueue"),
        ("not-in-cluster", "scheduling.priorityClass"),
    }
    assert [
        each.rule for each in validate(folder / "small.yaml", folder / "cluster.yaml").errors
    ] == ["limit-range"]


@pytest.mark.parametrize(
    ("content", "words"), [("", "has no nodes"), ("a: 1", "has no nodes"), ("a: [", "facts.yaml:")]
)
def test_a_file_that_holds_no_facts_is_refused(tmp_path, content, words):
    (facts := tmp_path / "facts.yaml").write_text(content, encoding="utf-8")
    result = tfgen("validate", "--cluster", facts, "-", stdin=to_yaml([job()]))
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def _repository(folder, setting="clusters/prod.yaml", facts=None):
    (folder / "clusters").mkdir()
    facts = to_yaml([in_namespace(quota("pods: 0"))]) if facts is None else facts
    (folder / "clusters/prod.yaml").write_text(facts, encoding="utf-8")
    (folder / "job.yaml").write_text(to_yaml([in_namespace(job())]), encoding="utf-8")
    (folder / ".tfgen.yaml").write_text(f"cluster: {setting}", encoding="utf-8")
    return folder / "job.yaml"


def test_the_config_names_the_facts_and_the_flag_replaces_them(tmp_path):
    file = _repository(tmp_path)
    assert [each.rule for each in validate(file).errors] == ["over-quota"]
    assert "over-quota" in tfgen("generate", file).stderr
    whole = validate(tmp_path)
    assert (len(whole.errors), whole.checked) == (1, 1)
    (other := tmp_path / "other.yaml").write_text(to_yaml(POOLS), encoding="utf-8")
    assert validate(file, cluster=other).findings == []


def test_the_facts_do_not_stop_a_command_that_needs_no_cluster(tmp_path):
    file = _repository(tmp_path)
    file.write_text(to_yaml([in_namespace(with_container("command: ['true']"))]), encoding="utf-8")
    assert "over-quota" in tfgen("generate", file).stderr
    tfgen("run", file, check=True)
    tfgen("import", file, check=True)


@pytest.mark.parametrize(
    ("setting", "facts", "rule", "place"),
    [
        ("clusters/prdo.yaml", None, "invalid-setting", ".tfgen.yaml"),
        ("clusters", None, "invalid-setting", ".tfgen.yaml"),
        ("../prod.yaml", None, "outside-root", ".tfgen.yaml"),
        ("clusters/prod.yaml", "", "invalid-setting", ".tfgen.yaml"),
        ("clusters/prod.yaml", "{apiVersion: v1, kind: Node}", "missing-field", "prod.yaml"),
        ("clusters/prod.yaml", "a: [", "yaml-syntax", "prod.yaml"),
    ],
)
def test_facts_that_the_config_cannot_use_are_a_finding(tmp_path, setting, facts, rule, place):
    [finding] = validate(_repository(tmp_path, setting, facts), root=tmp_path).findings
    assert finding.rule == rule
    assert finding.file.endswith(place)
