"""Small TFJobs, and their conversion."""

from tests.jobset.controllers import jobsets
from tfgen.apis import convert
from tfgen.documents import Document

APIS = ("jobset", "trainjob")


def role(replicas=1, restart=None, pod=None, **container):
    spec = {
        "containers": [{"name": "tensorflow", "image": "trainer:1", **container}],
        **(pod or {}),
    }
    policy = {"restartPolicy": restart} if restart else {}
    return {"replicas": replicas, **policy, "template": {"spec": spec}}


def tfjob(roles, name="mnist", run=None, **spec):
    specs = {key: role(value) if isinstance(value, int) else value for key, value in roles.items()}
    policy = {"cleanPodPolicy": "Running", **(run or {})}
    return {
        "apiVersion": "kubeflow.org/v1",
        "kind": "TFJob",
        "metadata": {"name": name},
        "spec": {"tfReplicaSpecs": specs, "runPolicy": policy, **spec},
    }


def converted(*objects, api="jobset"):
    documents, findings = convert([Document.of(each, "job.yaml") for each in objects], api)
    return [each.data for each in documents], findings


def jobset_of(job, api="jobset"):
    [jobset] = jobsets(converted(job, api=api)[0])
    return jobset


def job_specs(jobset):
    return {each["name"]: each["template"]["spec"] for each in jobset["spec"]["replicatedJobs"]}
