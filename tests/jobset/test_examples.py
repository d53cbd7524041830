"""Every example in both forms, against the real CRDs, and the features that read labels."""

import json

import pytest

from tests.jobset.controllers import derived_pods, dns_name, environment, jobsets, refusals
from tests.jobset.jobs import APIS, assert_same_config_as_the_operators, converted
from tests.support import jobs
from tests.support.programs import REPOSITORY, run
from tfgen.api.generate import generate
from tfgen.documents import Source, parse, to_yaml


def is_whole_job_file(path):
    text = path.read_text()
    return "kind: TFJobGenerator" in text and "\nspec:" in text and "templates" not in path.parts


EXAMPLES = sorted(filter(is_whole_job_file, (REPOSITORY / "examples").rglob("*.yaml")))


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_example_is_admitted_and_gets_the_operators_config(cluster, path, api):
    originals = generate(path).objects
    objects, findings = converted(*originals, api=api)
    assert [each for each in findings if each.rule != "jobset-differs"] == []
    assert "training.kubeflow.org" not in json.dumps(objects)
    assert refusals(cluster, objects) == []
    tfjobs = [each for each in originals if each["kind"] == "TFJob"]
    for job, jobset in zip(tfjobs, jobsets(objects) if tfjobs else [], strict=True):
        assert_same_config_as_the_operators(job, jobset)


def test_the_examples_are_found():
    assert len(EXAMPLES) >= 10


@pytest.mark.parametrize("slice_", ["{type: v5e, topology: 4x4}", "{type: 7x, topology: 2x2x4}"])
def test_tpu_hosts_are_the_pods_own(cluster, slice_):
    job = jobs.tfjob(f"tpu: {slice_}")
    objects, findings = converted(job)
    assert findings == refusals(cluster, objects) == []
    pods = derived_pods(objects[0])
    hosts = [dns_name(pod) for pod in pods.values()]
    assert len(hosts) == 4
    for (_, index), pod in pods.items():
        values = environment(pod)
        assert values["TPU_WORKER_ID"] == str(index)
        assert values["TPU_WORKER_HOSTNAMES"].split(",") == hosts
        if "7x" in slice_:
            assert values["TPU_PROCESS_ADDRESSES"].split(",") == [f"{host}:8471" for host in hosts]


@pytest.mark.parametrize("api", APIS)
def test_the_reference_engine_converts_alike(api):
    job = jobs.tfjob("tpu: {type: v5e, topology: 4x4}\nscheduling: {gang: true}\nroles: {ps: 1}")
    code = f"(import 'apis/{api}.libsonnet').objects({json.dumps(job)})"
    library = str(REPOSITORY / "jsonnet-lib")
    expected = converted(job, api=api)[0]
    assert json.loads(run("jsonnet", "-J", library, "-", stdin=code, check=True).stdout) == expected


@pytest.mark.parametrize("api", APIS)
def test_a_kustomize_prefix_keeps_hosts_and_references_right(tmp_path, api):
    manifests = jobs.generated(
        """
        roles: {chief: 1, worker: 2}
        storage: {data: {mode: shared, mountPath: /data, size: 1Gi}}
        """
    )
    (tmp_path / "job.yaml").write_text(to_yaml(converted(*manifests.objects, api=api)[0]))
    references = (REPOSITORY / "overlays/references/name-references.yaml").read_text()
    (tmp_path / "references.yaml").write_text(references)
    (tmp_path / "kustomization.yaml").write_text(
        "namePrefix: prod-\nresources: [job.yaml]\nconfigurations: [references.yaml]\n"
    )
    built = run("kustomize", "build", tmp_path, check=True).stdout
    [jobset] = jobsets([each.data for each in parse(Source("built", built))])
    assert_same_config_as_the_operators(jobs.of_kind(manifests, "TFJob")[0], jobset)
    pod = derived_pods(jobset)["worker", 1]
    assert dns_name(pod) == "prod-mnist-worker-0-1.prod-mnist"
    assert pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] == "prod-mnist-data"
