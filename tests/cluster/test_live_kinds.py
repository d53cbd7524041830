"""Hand-written jobs of the operator's other kinds, under the real operator."""

from tests.cluster.stage import in_background, manifest, template
from tfgen.cluster import KINDS, JobFailed, launch
from tfgen.cluster.waiting import wait_for

ROLES = {
    "PyTorchJob": "Master",
    "JAXJob": "Worker",
    "XGBoostJob": "Master",
    "PaddleJob": "Worker",
    "MPIJob": "Launcher",
}


def job_of(kind, name, script):
    layout = KINDS[kind].replicas
    pod = template(layout.container or "mpi")
    pod["spec"]["containers"][0]["command"] = ["sh", "-c", script]
    role = {"replicas": 1, "restartPolicy": "Never", "template": pod}
    job = manifest("kubeflow.org/v1", kind, name, spec={layout.field: {ROLES[kind]: role}})
    job["metadata"]["annotations"] = {"tfgen.dev/outputs": "loss"}
    return job


def test_each_kind_gives_its_outputs_or_its_failure(live):
    succeed = """echo '{"loss": 2}' > /dev/termination-log"""
    good = [job_of(kind, f"good-{kind.lower()}", succeed) for kind in ROLES]
    bad = [job_of(kind, f"bad-{kind.lower()}", "exit 3") for kind in ROLES]
    error = in_background(launch, good + bad).exception(300)
    assert isinstance(error, JobFailed), error
    results = error.outcome.jobs
    assert [job.outputs for job in results[: len(good)]] == [{"loss": 2}] * len(good)
    assert all("exited with code 3" in job.error for job in results[len(good) :]), results
    assert wait_for("mpijob/good-mpijob")["apiVersion"] == "kubeflow.org/v1"
