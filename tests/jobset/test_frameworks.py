"""What a PyTorchJob or JAXJob becomes. tests/live runs the result."""

import pytest

from tests.generate.test_frameworks import HAND_WRITTEN
from tests.support.jobs import generated
from tfgen.conversion import convert
from tfgen.documents import Source, parse

HOST = "$(TFGEN_JOB_NAME)-%s.$(TFGEN_JOB_NAME)"


def converted(text, api="jobset"):
    documents, findings = convert(parse(Source("job.yaml", text)), api)
    return documents[0].data, [each.message for each in findings]


def variables(role):
    env = role["template"]["spec"]["template"]["spec"]["containers"][0]["env"]
    return {each["name"]: each.get("value") or str(each["valueFrom"]) for each in env}


def shape(jobset):
    return {
        role["name"]: (role["replicas"], role["template"]["spec"]["parallelism"])
        for role in jobset["spec"]["replicatedJobs"]
    }


@pytest.mark.parametrize("framework", ["pytorch", "jax"])
def test_workers_are_one_job_that_ends_with_them_all(framework):
    jobset, _ = converted(generated(f"framework: {framework}\nroles: {{worker: 4}}").to_yaml())
    assert shape(jobset) == {"worker": (1, 4)}
    assert "successPolicy" not in jobset["spec"]["replicatedJobs"][0]["template"]["spec"]


def test_a_hand_written_job_keeps_its_ranks_its_world_size_and_its_default_restarts():
    jobset, _ = converted(HAND_WRITTEN + "  nprocPerNode: '2'")
    assert shape(jobset) == {"master": (1, 1), "worker": (3, 1)}
    worker = jobset["spec"]["replicatedJobs"][1]
    expected = {"WORLD_SIZE": "8", "PET_NNODES": "4", "MASTER_ADDR": HOST % "master-0-0"}
    assert variables(worker).items() >= expected.items()
    assert "job-global-index" in variables(worker)["RANK"]
    assert worker["template"]["spec"]["template"]["spec"]["restartPolicy"] == "OnFailure"


def test_an_elastic_job_keeps_its_rendezvous_and_gets_no_ranks():
    workers = HAND_WRITTEN.replace("Master: {replicas: 1", "Worker: {replicas: 2").rpartition(
        "    W"
    )
    jobset, notes = converted(workers[0] + "  elasticPolicy: {minReplicas: 1, maxReplicas: 2}")
    found = variables(jobset["spec"]["replicatedJobs"][0])
    assert found["PET_RDZV_ENDPOINT"] == HOST % "worker-0-0" + ":23456"
    assert (found["PET_NNODES"], "RANK" in found) == ("1:2", False)
    assert any("nothing resizes the job" in note for note in notes)


def test_a_gang_that_trainer_would_miscount_is_reported():
    text = HAND_WRITTEN + "  runPolicy: {schedulingPolicy: {queue: a}}"
    assert any("2 of the 4 pods" in note for note in converted(text, "trainjob")[1])


def test_another_kind_stays_and_is_named():
    text = HAND_WRITTEN.replace("PyTorchJob", "PaddleJob").replace("pytorch", "paddle")
    job, notes = converted(text)
    reason = "only TFJobs, PyTorchJobs and JAXJobs are"
    assert (job["kind"], notes) == ("PaddleJob", [f"this PaddleJob is not converted: {reason}"])
