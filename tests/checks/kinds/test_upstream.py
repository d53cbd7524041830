"""The schemas and the shipped runtimes, compared with the controllers' own manifests."""

from functools import cache

import pytest

from tests.checks.jobs import findings_of, rules_of
from tests.checks.kinds.jobs import on_shipped, patch
from tests.checks.test_schema import types_in_crd, types_in_schema
from tests.support.cluster import manifests
from tests.support.programs import shared
from tfgen.checks.kinds.runtime import SHIPPED
from tfgen.checks.schema.compiled import schema_for
from tfgen.checks.schema.kubernetes import DEFAULT_VERSION
from tfgen.checks.schema.other_kinds import CRDS

FILES = ("operator.yaml", "jobset.yaml", "trainer.yaml", "mpijobs-v2beta1.crd.yaml")
DATASET = "initializer: {dataset: {storageUri: 'hf://owner/name'}}"


@cache
def upstream_schemas():
    objects = manifests.read(*(shared("controllers") / name for name in FILES))
    crds = [each["spec"] for each in objects if each["kind"] == "CustomResourceDefinition"]
    return {
        (f"{crd['group']}/{version['name']}", crd["names"]["kind"]): version["schema"]
        for crd in crds
        for version in crd["versions"]
    }


@pytest.mark.parametrize(("version", "kind"), CRDS)
def test_a_schema_has_the_fields_and_types_of_its_crd(version, kind):
    theirs = upstream_schemas()[version, kind]["openAPIV3Schema"]["properties"]["spec"]
    theirs = dict(types_in_crd(theirs))
    schema = schema_for(version, kind, DEFAULT_VERSION)
    ours = dict(types_in_schema(schema, schema.node_at(("spec",))))
    assert {path: types for path, types in ours.items() if theirs.get(path) != types} == {}
    # This Kubernetes lacks some newer pod fields, and nothing else.
    assert [path for path in theirs.keys() - ours.keys() if "template" not in path] == []


def test_the_runtimes_that_trainer_ships_have_no_findings():
    runtimes = manifests.trainer_runtimes()
    assert {each["metadata"]["name"] for each in runtimes} == SHIPPED.keys()
    assert findings_of(runtimes, ignore=["one-node-volume-shared"]) == []


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_runtime_gives_the_same_errors_as_its_real_manifest(name):
    [real] = [each for each in manifests.trainer_runtimes() if each["metadata"]["name"] == name]
    mounts = "containers: [{name: node, volumeMounts: [{name: initializer, mountPath: /a}]}]"
    jobs = [
        on_shipped(name, "numNodes: 2"),
        on_shipped(name, spec=DATASET),
        on_shipped(name, spec=patch(mounts)),
        on_shipped(name, spec=patch("", "launcher")),
        on_shipped(name, "env: [{name: PET_NNODES}, {name: DMLC_TASK_ID}]"),
        *(on_shipped(name) | {"metadata": {"name": "a" * n}} for n in (33, 34, 44, 45, 48, 49)),
    ]
    warnings = ["no-resources", "small-shared-memory", "gpus-not-counted"]
    warnings += ["gpu-image-without-gpu", "one-node-volume-shared"]
    alone = [sorted(rules_of(job, ignore=warnings)) for job in jobs]
    assert alone == [sorted(rules_of([real, job], ignore=warnings)) for job in jobs]
    assert ["name-too-long"] in alone
