"""Users silence rules by id, so a test holds every id to a fault that gives it."""

import re

import pytest

import tfgen
from tests.checks.jobs import built_in, job, role, with_container, with_pod
from tests.checks.kinds.jobs import mpi
from tests.support.jobs import HEADER, job_text
from tests.support.programs import REPOSITORY
from tfgen.checks.catalogue import all_rules
from tfgen.documents import to_yaml

KSONNET_APP = REPOSITORY / "examples/migrate/ks-app"
READS_LABEL = """env: [{name: A, valueFrom: {fieldRef: {
    fieldPath: "metadata.labels['training.kubeflow.org/job-role']"}}}]"""
DEFAULT_PS = built_in(
    "TFJob", "a", "spec: {replicaSpecs: [{tfReplicaType: PS}]}", api_version="kubeflow.org/v1alpha1"
)


def as_jobset(file):
    return tfgen.generate(file, api="jobset")


def migrated(file, **options):
    [result] = tfgen.migrate_files(file, **options)
    return result


def as_ksonnet_app(file):
    (components := file.with_name("components")).mkdir()
    (components / "params.libsonnet").write_text("{components: {}}")
    file.rename(components / "job.jsonnet")
    return migrated(file.parent)


# The rules of the checker have their examples in tests/checks/. These are the other commands'.
CASES = {
    "conflicting-objects": (tfgen.generate, f"{HEADER}---\n{job_text('args: [a]')}"),
    "invalid-setting": (tfgen.generate, job_text("gpu: many")),
    "missing-setting": (tfgen.generate, HEADER.replace("image", "gpu: 1 #")),
    "import-adjusted": (tfgen.import_job, job(Worker=role(), PS=role("replicas: 0"))),
    "import-inexpressible": (
        tfgen.import_job,
        job(spec="runPolicy: {schedulingPolicy: {minResources: {cpu: 1}}}"),
    ),
    "import-no-job": (tfgen.import_job, built_in("ConfigMap", "a")),
    "jobset-kind-stays": (as_jobset, mpi()),
    "jobset-name-too-long": (as_jobset, job("name: " + "a" * 50)),
    "jobset-not-convertible": (
        lambda file: migrated(file, to="jobset"),
        job(Worker=role("replicas: 200000")),
    ),
    "jobset-stale-reference": (as_jobset, with_container(READS_LABEL)),
    "ksonnet-bad-setting": (lambda _: migrated(KSONNET_APP, settings=["a"]), ""),
    "ksonnet-not-an-object": (as_ksonnet_app, "'text'"),
    "ksonnet-unknown-name": (lambda _: migrated(KSONNET_APP, environment="none"), ""),
    "migrate-job-left": (migrated, built_in("PyTorchJob", "a", api_version="kubeflow.org/v1beta1")),
    "migrate-needs-decision": (migrated, DEFAULT_PS),
    "migrate-not-in-target": (
        lambda file: migrated(file, to="v1beta1"),
        job(spec="enableDynamicWorker: true"),
    ),
    "migrate-unknown-api": (migrated, with_pod("") | {"apiVersion": "example.com/v1"}),
    "parameter-not-an-input": (tfgen.pipeline, job_text("parameters: {n: 0}\ngpu: ${n}")),
    "pipeline-unsupported": (tfgen.pipeline, job_text("args: ['{{workflow.name}}']")),
}


@pytest.mark.parametrize("rule", CASES)
def test_a_command_reports_a_fault_under_its_id(tmp_path, rule):
    command, content = CASES[rule]
    file = tmp_path / "job.yaml"
    file.write_text(content if isinstance(content, str) else to_yaml([content]))
    try:
        findings = command(file).findings
    except tfgen.InputError as error:
        findings = error.findings
    assert rule in [finding.rule for finding in findings]


def test_every_rule_appears_in_a_test():
    files = (file for file in (REPOSITORY / "tests").rglob("*") if file.suffix in (".py", ".txt"))
    words = {word for file in files for word in re.findall(r"[\w-]+", file.read_text("utf-8"))}
    assert sorted(all_rules().keys() - words) == []
