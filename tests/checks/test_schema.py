import json

import pytest
import yaml

from tests.checks.jobs import (
    built_in,
    claim,
    findings_of,
    job,
    role,
    rules_of,
    value,
    with_container,
    with_pod,
    with_resources,
    with_volume,
)
from tests.support.programs import shared
from tfgen.checks.schema import kubernetes
from tfgen.checks.schema.compiled import element_of, schema_for
from tfgen.checks.schema.constraints import CONSTRAINTS
from tfgen.checks.schema.kubernetes import (
    DEFAULT_VERSION,
    built_in_kinds,
    definitions,
    known_versions,
)
from tfgen.findings import TfgenError

# The releases whose pod fields were compared with the CRD's.
RELEASES = [version for version in known_versions() if "1.29" <= version <= "1.37"]


@pytest.fixture(scope="module")
def crd():
    text = (shared("upstream") / "tfjobs.crd.yaml").read_text(encoding="utf-8")
    return yaml.load(text, yaml.CSafeLoader)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


def types_in_crd(node, path=()):
    is_either = node.get("x-kubernetes-int-or-string")
    yield path, {"integer", "string"} if is_either else {node["type"]}
    for key, field in node.get("properties", {}).items():
        yield from types_in_crd(field, (*path, key))
    if element := element_of(node):
        yield from types_in_crd(element, (*path, "*"))


def types_in_schema(schema, node, path=()):
    yield path, set(node.get("type", ["object"])) - {"null"}
    for key, field in schema.fields_of(node).items():
        yield from types_in_schema(schema, field, (*path, key))
    if element := element_of(node):
        yield from types_in_schema(schema, element, (*path, "*"))


@pytest.mark.parametrize("release", RELEASES)
def test_the_tfjob_schema_has_the_fields_and_types_of_the_crd(crd, release):
    schema = schema_for("kubeflow.org/v1", "TFJob", release)
    ours = dict(types_in_schema(schema, schema.node_at(("spec",))))
    theirs = dict(types_in_crd(crd["properties"]["spec"]))
    assert {path: types for path, types in ours.items() if theirs.get(path) != types} == {}
    # An older Kubernetes lacks some pod fields, and nothing else.
    assert all("template" in path for path in theirs.keys() - ours.keys())


def test_every_constraint_is_on_a_field_that_exists():
    known = definitions(DEFAULT_VERSION)
    for name, fields in CONSTRAINTS.items():
        assert fields.keys() <= known[name]["properties"].keys(), name


def test_every_built_in_kind_can_be_checked():
    for api_version, kind in built_in_kinds(DEFAULT_VERSION):
        manifest = built_in(kind, "a", "nonsense: 1", api_version=api_version)
        assert "unknown-field" in rules_of(manifest), kind


@pytest.mark.parametrize("release", known_versions())
def test_a_plain_job_and_its_claim_are_sound_in_every_release(release):
    objects = [claim("ReadWriteOnce"), with_volume("persistentVolumeClaim: {claimName: data}")]
    assert rules_of(objects, kubernetes_version=release) == []


def test_the_release_decides_which_fields_and_kinds_exist():
    sleeps = with_container("lifecycle: {preStop: {sleep: {seconds: 1}}}")
    assert rules_of(sleeps, kubernetes_version="v1.33.4-gke.1") == []
    assert "unknown-field" in rules_of(sleeps, kubernetes_version="1.28")
    [finding] = findings_of(built_in("Deployment", "a", api_version="extensions/v1beta1"))
    assert finding.fix == "Use `apps/v1`."
    with pytest.raises(TfgenError, match=r"no schemas for Kubernetes `1\.9`"):
        rules_of(sleeps, kubernetes_version="1.9")


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (
            job(spec="backoffLimit: 1, cleanPodPolicy: All"),
            "`backoffLimit` and `cleanPodPolicy` belong in `spec.runPolicy`",
        ),
        (job(spec="runPolicy: {queue: a}"), "`queue` belongs in `spec.runPolicy.schedulingPolicy`"),
        (job(spec="runPolicy: {successPolicy: AllWorkers}"), "`successPolicy` belongs in `spec`"),
        (job(spec="restartPolicy: Never"), "`restartPolicy` belongs directly in each role"),
        (job(spec="Chief: {replicas: 1}"), "`Chief` belongs in `spec.tfReplicaSpecs`"),
        (with_pod("replicas: 2"), "`replicas` belongs directly in the role"),
        (with_pod("env: []"), "`env` belongs in the role's `template.spec.containers[]`"),
        (with_pod("labels: {a: b}"), "`labels` belongs in the role's `template.metadata`"),
        (
            with_container("volumes: [{name: a}], volumeMounts: [{name: a, mountPath: /a}]"),
            "`volumes` belongs in the role's `template.spec`",
        ),
        (with_resources("nvidia.com/gpu: 1"), "unknown field `nvidia.com/gpu`"),
        (with_container("arg: [a]"), "unknown field `arg`; did you mean `args`?"),
        (
            job(spec="runPolicy: {cleanPodPolicy: running}"),
            "`cleanPodPolicy` cannot be `running`; did you mean `Running`?",
        ),
        (job(Worker=role("replicas: -1")), "`replicas` is `-1`, and must be at least 0"),
        (job(Worker=role(), cleanPodPolicy="All"), "`cleanPodPolicy` belongs in `spec.runPolicy`"),
        (job(Worker=role(), runPolicy={"suspend": True}), "`runPolicy` belongs in `spec`"),
        (job("labels: {'007': 1}"), "`007` must be text, but is the number `1`"),
        (job(spec="tfReplicaSpecs: [a]"), "`tfReplicaSpecs` must be a map, but is a list"),
        (
            with_container("args: [.inf]"),
            "an item of `args` must be text, but is the number `Infinity`",
        ),
    ],
)
def test_one_slip_gives_one_finding_that_names_it(manifest, message):
    assert [finding.message for finding in findings_of(manifest)] == [message]


def test_nulls_from_helm_are_not_faults():
    worker = role("restartPolicy: null", "nodeSelector: null, volumes: null", "env: null")
    assert rules_of(job("labels: null", "runPolicy: null", Worker=worker, PS=None)) == []


def test_an_object_read_back_from_a_cluster_is_sound(cluster):
    stored = cluster.create(job(f"namespace: {cluster.namespace()}"))
    stored |= value("status: {conditions: [{type: Created, status: 'True'}]}")
    assert stored["metadata"]["managedFields"]
    assert rules_of({"apiVersion": "v1", "kind": "List", "items": [stored]}) == []


@pytest.mark.parametrize("release", [known_versions()[0], DEFAULT_VERSION, known_versions()[-1]])
def test_definitions_read_one_by_one_are_those_of_the_whole_file(release):
    file = kubernetes._folder() / f"v{release}.0-local-strict/_definitions.json"
    whole = json.loads(file.read_bytes())["$defs"]
    assert definitions(release) == {kubernetes.short_name(k): v for k, v in whole.items()}
    served = built_in_kinds(release)
    assert {key: built_in_kinds(release, key[1]).get(key) for key in served} == served
