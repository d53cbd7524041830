"""The other kinds inside workflows and beside other objects, and what is said of old versions."""

import json
import re
from textwrap import indent

import pytest

from tests.checks.embedded.samples import EXPERIMENT
from tests.checks.jobs import built_in, findings_of, rules_of, value
from tests.checks.kinds.jobs import (
    jobset,
    mpi,
    on_shipped,
    operator_job,
    patch,
    pytorch,
    replicated,
    runtime,
    train_job,
)
from tfgen.checks import check
from tfgen.documents import Document, Source, parse, to_yaml
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION
from tfgen.workloads.kinds import KINDS

PAIR = SUCCESS_CONDITION, FAILURE_CONDITION
BY_STATE = "status.terminalState==Completed", "status.terminalState==Failed"
BY_TYPE = "status.conditions.0.type==Complete", "status.conditions.0.type==Failed"
FAULTY = "env: [{name: EPOCHS, value: 3}]"
# By kind: a job with the given container, and the conditions that wait for it.
JOBS = {
    "PyTorchJob": (lambda container: pytorch(container=container), PAIR),
    "JAXJob": (lambda container: operator_job("JAXJob", "", container, Worker=""), PAIR),
    "XGBoostJob": (lambda c: operator_job("XGBoostJob", "", c, Master="replicas: 1"), PAIR),
    "PaddleJob": (lambda container: operator_job("PaddleJob", "", container, Worker=""), PAIR),
    "MPIJob": (lambda container: mpi(launcher=container), PAIR),
    "JobSet": (lambda container: jobset(replicated(container=container)), BY_STATE),
    "TrainJob": (lambda container: on_shipped("torch-distributed", container), BY_TYPE),
}


def in_step(job, success, failure):
    manifest = to_yaml([job | {"metadata": {"name": "{{workflow.name}}"}}])
    resource = {"action": "apply", "setOwnerReference": True, "manifest": manifest}
    resource |= {"successCondition": success} | ({"failureCondition": failure} if failure else {})
    spec = {"entrypoint": "train", "templates": [{"name": "train", "resource": resource}]}
    return built_in("Workflow", "run", api_version="argoproj.io/v1alpha1") | {"spec": spec}


def stored(job):
    return built_in("ConfigMap", "jobs") | {"data": {"job.yaml": to_yaml([job])}}


def in_trial(job):
    experiment = parse(Source("a", EXPERIMENT))[0].data
    ending = KINDS[job["kind"]].success
    experiment["spec"]["trialTemplate"] |= {
        "primaryContainerName": re.search(r"'containers': ..'name': '(\w+)|$", str(job))[1]
        or "node",
        "successCondition": f'status.conditions.#(type=="{ending}")#',
        "failureCondition": 'status.conditions.#(type=="Failed")#',
        "trialSpec": job | {"metadata": {"annotations": {"rate": "${trialParameters.rate}"}}},
    }
    return experiment


@pytest.mark.parametrize("kind", JOBS)
def test_a_fault_is_found_at_its_own_line_wherever_the_job_stands(kind):
    make, conditions = JOBS[kind]
    for place in (lambda job: job), (lambda job: in_step(job, *conditions)), stored, in_trial:
        assert rules_of(place(make(""))) == []
        [finding] = findings_of(place(make(FAULTY)))
        assert (finding.rule, finding.source_line.strip()) == ("wrong-type", "value: 3")


@pytest.mark.parametrize(
    ("kind", "success", "failure", "rule", "words"),
    [
        ("JobSet", *PAIR, "never-matches", "a JobSet has no `status.completionTime`"),
        ("JobSet", "status.terminalState==Succeeded", BY_STATE[1], "never-matches", "`Completed`"),
        ("TrainJob", "status.conditions.0.type==Succeeded", None, "never-matches", "`Complete`"),
        ("MPIJob", "status.launcherStatus==Succeeded", None, "never-matches", "launcherStatus"),
        ("PyTorchJob", "status.replicaStatuses.Chief.succeeded==1", None, "never-matches", "Chief"),
        ("PyTorchJob", "status.startTime", PAIR[1], "does-not-wait", "before the job ends"),
        ("JAXJob", PAIR[0], None, "misses-failure", "with no failureCondition"),
        ("JobSet", BY_STATE[0], None, "misses-failure", "with no failureCondition"),
    ],
)
def test_a_step_is_judged_by_the_status_of_its_kind(kind, success, failure, rule, words):
    make, conditions = JOBS[kind]
    [finding] = findings_of(in_step(make(""), success, failure))
    assert finding.rule.endswith(rule)
    assert words in finding.message
    assert conditions[0] in finding.fix


@pytest.mark.parametrize(
    ("kind", "version", "change"),
    [
        ("PyTorchJob", "kubeflow.org/v1alpha1", "`pytorchReplicaSpecs`"),
        ("PyTorchJob", "kubeflow.org/v1beta2", "`spec.runPolicy`"),
        ("XGBoostJob", "xgboostjob.kubeflow.org/v1", "container `xgboost`"),
        ("MPIJob", "kubeflow.org/v1alpha1", "`Launcher`"),
        ("MPIJob", "kubeflow.org/v1alpha2", "`mpiDistribution`"),
        ("JobSet", "jobset.x-k8s.io/v1alpha1", "`network`"),
        ("TrainJob", "kubeflow.org/v2alpha1", "`initializer`"),
        ("ClusterTrainingRuntime", "kubeflow.org/v2alpha1", "`node`"),
    ],
)
def test_an_old_version_is_told_what_changed(kind, version, change):
    [finding] = findings_of(built_in(kind, "a", api_version=version))
    assert finding.rule == "old-api-version"
    assert change in finding.fix


@pytest.mark.parametrize("each", [jobset(), train_job(), runtime(), pytorch()])
def test_a_lost_or_wrong_kind_is_known_by_the_other_fields(each):
    for kind, rule in (None, "missing-field"), ("Other", "unserved-kind"):
        [finding] = findings_of(each | {"kind": kind})
        assert finding.rule == rule
        assert f"`kind: {each['kind']}`" in finding.fix


def test_trainer_drops_a_value_beside_its_source():
    both = "env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: a, key: a}}}]"
    assert rules_of([runtime(), train_job(both)]) == ["setting-ignored"]


def test_a_runtime_needs_a_folder_for_its_keys():
    assert rules_of(runtime(policy="mpi: {sshAuthMountPath: ''}")) == ["missing-field"]


def test_a_fault_of_a_runtime_is_reported_once_and_can_be_silenced_there():
    faulty = runtime(replicated("node", container="command: [python a.py]", step="trainer"))
    jobs = [train_job(name="first"), train_job(name="second")]
    [finding] = findings_of([faulty, *jobs])
    assert finding.path.startswith("spec.template.spec.replicatedJobs[0]")
    faulty["metadata"] |= value(f"annotations: {{tfgen.dev/ignore: {finding.rule}}}")
    assert rules_of([faulty, *jobs]) == []


def test_a_fault_of_a_patch_is_located_in_the_train_job():
    mounts = "containers: [{name: node, volumeMounts: [{name: data, mountPath: /data}]}]"
    [finding] = findings_of([runtime(), train_job(spec=patch(mounts))])
    assert finding.path.startswith("spec.runtimePatches[0]")


def test_a_runtime_in_the_context_serves_a_train_job():
    job = Document.of(train_job("env: [{name: PET_NNODES}]"), "job")
    report = check([job], context=[Document.of(runtime(), "cluster")])
    assert [finding.rule for finding in report.findings] == ["reserved-variable"]


def test_a_train_job_without_its_runtime_gets_its_own_faults_and_says_what_is_missing():
    job = train_job("command: [python a.py]", patch("containers: [{name: any}]", "any"))
    report = check([Document.of(job, "job")])
    assert [finding.rule for finding in report.findings] == ["command-not-split"]
    assert (report.checked, report.not_checked) == (1, {"runtime of a TrainJob": 1})


def test_the_same_fault_in_several_replicated_jobs_is_one_finding():
    [finding] = findings_of(jobset(*(replicated(name, container=FAULTY) for name in "ab")))
    assert finding.fix.endswith("The same goes for `b`.")


def test_a_job_of_an_unknown_kind_in_a_step_is_counted():
    workflow = in_step(built_in("RayJob", "a", api_version="ray.io/v1"), "status.done", None)
    assert check(parse(Source("a", to_yaml([workflow])))).not_checked == {"RayJob": 1}


@pytest.mark.parametrize(
    ("holder", "counted_as"),
    [
        (built_in("ConfigMap", "a") | {"data": {"run.sh": "$SCRIPT"}}, "embedded manifest"),
        (
            built_in(
                "Task", "a", "spec: {steps: [{script: $SCRIPT}]}", api_version="tekton.dev/v1"
            ),
            "embedded PyTorchJob",
        ),
        (value("pipelineInfo: {name: a}, root: {constant: $JSON}"), "embedded PyTorchJob"),
        (
            built_in("AppWrapper", "a", "spec: {template: $JOB}", api_version="a.dev/v1"),
            "embedded PyTorchJob",
        ),
    ],
)
def test_a_job_in_a_place_that_is_not_checked_is_counted(holder, counted_as):
    job = pytorch()
    script = f"if true; then\n  kubectl apply -f - <<EOF\n{indent(to_yaml([job]), '  ')}EOF\nfi"
    text = json.dumps(holder)
    for name, content in {"SCRIPT": script, "JSON": json.dumps(job), "JOB": job}.items():
        text = text.replace(f'"${name}"', json.dumps(content))
    report = check(parse(Source("a", text)))
    assert (report.findings, report.not_checked[counted_as]) == ([], 1)
