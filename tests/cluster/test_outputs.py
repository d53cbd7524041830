import json

import pytest

import tfgen
from tests.cluster.stage import ended, manifest, template, tfjob
from tests.support.operator import derived_pods
from tfgen.cluster import KINDS, JobFailed, launch
from tfgen.cluster.waiting import wait_for

JOB = tfjob(outputs="accuracy,model")


def test_outputs_come_from_the_deciding_pod(stage):
    run = stage.start(launch, [JOB])
    stage.add_pods(JOB, ended('{"accuracy": 0.93, "model": "gs://m/1"}'), ended('{"accuracy": 0}'))
    stage.set_status(JOB, "Succeeded")
    assert run.result(40).outputs == {"accuracy": 0.93, "model": "gs://m/1"}


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ("", "pod mnist-worker-0 wrote no outputs\n  fix: .* accuracy, model to .TFGEN_OUTPUTS"),
        ('{"accuracy": 1}', "wrote outputs without model"),
        ("0.93", "not one JSON object: 0.93"),
        ("{'accuracy': 1}", "not one JSON object"),
        (json.dumps({"model": "x" * 5000})[-4096:], "cut at 4,096 bytes"),
    ],
    ids=["none", "one missing", "number", "python", "cut"],
)
def test_unusable_outputs_fail_the_run(stage, message, complaint):
    run = stage.start(launch, [JOB])
    stage.succeed(JOB, message)
    with pytest.raises(JobFailed, match=complaint):
        run.result(40)


def test_a_pod_of_an_earlier_job_gives_no_outputs(stage):
    pod = derived_pods(JOB)[0]
    owner = {"apiVersion": "kubeflow.org/v1", "kind": "TFJob", "name": "mnist", "uid": "earlier"}
    pod["metadata"]["ownerReferences"] = [owner]
    stage.add_pod(pod, ended('{"accuracy": 1, "model": "stale"}'))
    run = stage.start(launch, [JOB])
    stage.set_status(JOB, "Succeeded")
    with pytest.raises(JobFailed, match="pod that holds its outputs is gone"):
        run.result(40)


def test_an_output_that_is_declared_after_training_is_read_from_the_pod(stage):
    first = tfjob(outputs="accuracy")
    run = stage.start(launch, [first])
    stage.appears(first)
    stage.succeed(first, '{"accuracy": 0.9, "loss": 2}')
    assert run.result(40).outputs == {"accuracy": 0.9}
    assert launch([tfjob(outputs="accuracy,loss")], minimize="loss").outputs["loss"] == 2
    assert tfgen.results("mnist", minimize="loss").outputs == {"accuracy": 0.9, "loss": 2}
    with pytest.raises(JobFailed, match="wrote outputs without size"):
        launch([tfjob(outputs="accuracy,size")], minimize="size")


def test_a_copy_of_a_finished_job_has_outputs_and_time_of_its_own(stage):
    copy = tfjob(outputs="accuracy")
    history = {"tfgen.dev/results": '{"accuracy": 0.1}', "tfgen.dev/seconds-used": "9000"}
    copy["metadata"]["annotations"] |= history
    run = stage.start(launch, [copy], timeout=3600)
    assert not history.keys() & stage.appears(copy)["metadata"]["annotations"].keys()
    stage.succeed(copy, '{"accuracy": 0.9}')
    assert run.result(40).outputs == {"accuracy": 0.9}


def sweep(count):
    jobs = [tfjob(f"try-{number}", outputs="score,model") for number in range(count)]
    for number, job in enumerate(jobs):
        job["metadata"]["annotations"]["tfgen.dev/sweep-values"] = json.dumps({"rate": number})
    return jobs


def test_a_sweep_runs_in_parallel_and_picks_the_best(stage):
    jobs = sweep(4)
    run = stage.start(launch, jobs, maximize="score")
    stage.appears(jobs[-1])
    for number, score in reversed(list(enumerate(["NaN", "9", '"10"', "0.5"]))):
        stage.succeed(jobs[number], f'{{"score": {score}, "model": "m{number}"}}')
    outcome = run.result(40)
    assert (outcome.best.name, outcome.best.values) == ("try-2", {"rate": 2})
    assert outcome.outputs == {"score": "10", "model": "m2"}
    assert 'TFJob/try-0: not ranked, as its score is "NaN"' in stage.lines
    assert launch(jobs, minimize="score").outputs["model"] == "m3"
    assert launch(jobs).outputs["try-1"] == {"score": 9, "model": "m1"}
    with pytest.raises(JobFailed, match="no job gave a finite number as its model"):
        launch(jobs, maximize="model")


def test_a_sweep_with_a_failure_lets_the_rest_finish_and_fails(stage):
    jobs = sweep(2)
    run = stage.start(launch, jobs, maximize="score")
    stage.set_status(jobs[1], "Failed")
    stage.hear("TFJob/try-1 failed")
    assert not run.done()
    stage.succeed(jobs[0], '{"score": 1, "model": "m"}')
    with pytest.raises(JobFailed, match="1 of 2 jobs failed\nTFJob/try-1 failed") as caught:
        run.result(40)
    assert caught.value.outcome.outputs == {"score": 1, "model": "m"}


def test_outputs_outlive_their_pod(stage):
    run = stage.start(launch, [JOB])
    stage.succeed(JOB, '{"accuracy": 1, "model": "m"}')
    run.result(40)
    stage.delete(derived_pods(JOB)[0])
    assert launch([JOB]).outputs == {"accuracy": 1, "model": "m"}


JOBSET_POD = {
    "jobset.sigs.k8s.io/jobset-name": "other",
    "batch.kubernetes.io/job-completion-index": "0",
}
ROLE = "jobset.sigs.k8s.io/replicatedjob-name"
OPERATOR = "training.kubeflow.org/"


def operator_case(kind, role, **labels):
    layout = KINDS[kind].replicas
    spec = {layout.field: {role: {"replicas": 1, "template": template(layout.container or "mpi")}}}
    labels = {"job-name": "other", "replica-type": role.lower()} | labels
    labels = {OPERATOR + key.replace("_", "-"): value for key, value in labels.items()}
    return kind, spec, {"replicaStatuses": {role: {"succeeded": 1}}}, labels, role.lower()


OTHER_KINDS = [
    operator_case("PyTorchJob", "Worker", replica_index="0"),
    operator_case("JAXJob", "Worker", replica_index="0"),
    operator_case("XGBoostJob", "Master", replica_index="0"),
    operator_case("PaddleJob", "Worker", replica_index="0"),
    operator_case("MPIJob", "Launcher", job_role="launcher"),
    ("Job", {"template": template()}, {}, {"batch.kubernetes.io/job-name": "other"}, "pods"),
    (
        "JobSet",
        {"replicatedJobs": [{"name": "worker", "template": {"spec": {"template": template()}}}]},
        {},
        JOBSET_POD | {ROLE: "worker"},
        "worker",
    ),
    ("TrainJob", {"runtimeRef": {"name": "shared"}}, {}, JOBSET_POD | {ROLE: "node"}, "node"),
]


@pytest.mark.parametrize("case", OTHER_KINDS, ids=lambda case: case[0])
def test_every_kind_ends_and_gives_outputs(stage, case):
    kind, spec, counts, labels, role = case
    success = KINDS[kind].success
    # Of MPIJob, this cluster serves the MPI operator's version.
    version = (KINDS[kind].api_version, *KINDS[kind].other_api_versions)[-1]
    job = manifest(version, kind, "other", spec=spec)
    job["metadata"]["annotations"] = {"tfgen.dev/outputs": "loss"}
    run = stage.start(launch, [job])
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "labels": labels}}
    stage.add_pod(pod | template(), ended('{"loss": 2}'))
    stage.patch(pod, {"status": {"phase": "Succeeded"}}, "/status")
    stage.set_status(job, success, **counts)
    assert run.result(40).outputs == {"loss": 2}
    pod_of_role = "pod" if role == "pods" else f"{role} pod"
    assert stage.lines[-1] == f"{kind}/other: {success}; 1 {pod_of_role} succeeded"
    assert wait_for(f"{kind}/other")["kind"] == kind
    run = stage.start(launch, [job], run_id="2")
    stage.set_status(job | {"metadata": {"name": "other-2"}}, "Failed")
    with pytest.raises(JobFailed, match=f"{kind}/other-2 failed"):
        run.result(40)
