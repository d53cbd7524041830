"""Small TFJobs, and their conversion."""

import json

from tests.jobset.controllers import derived_pods, dns_name, environment, jobsets
from tests.support import operator
from tfgen.conversion import convert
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


def assert_same_config_as_the_operators(job, jobset):
    pods = derived_pods(jobset)
    assert len(pods) == len(operator.derived_pods(job))
    for (name, index), pod in pods.items():
        expected = operator.tf_config(job, name, index)
        if expected is None:
            assert "TF_CONFIG" not in environment(pod)
            continue
        expected["cluster"] = {
            other: [
                f"{dns_name(pods[other, i])}:{host.split(':')[1]}" for i, host in enumerate(hosts)
            ]
            for other, hosts in expected["cluster"].items()
        }
        assert json.loads(environment(pod)["TF_CONFIG"]) == expected
