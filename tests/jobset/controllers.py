"""Models of what Trainer, the JobSet controller and the kubelet derive.

For quick tests that need no controller. tests/live/test_models.py holds them to the real ones.
"""

import copy
import re

from tests.support.node.inputs import expanded

LABEL = "jobset.sigs.k8s.io/"
INDEX = "batch.kubernetes.io/job-completion-index"


def jobsets(objects):
    """The JobSets among the objects, and those that Trainer would make of the TrainJobs."""
    runtimes = {
        each["metadata"]["name"]: each for each in objects if each["kind"] == "TrainingRuntime"
    }
    found = [each for each in objects if each["kind"] == "JobSet"]
    for job in (each for each in objects if each["kind"] == "TrainJob"):
        template = runtimes[job["spec"]["runtimeRef"]["name"]]["spec"]["template"]
        identity = {
            key: job["metadata"][key] for key in ("name", "namespace") if key in job["metadata"]
        }
        found.append(
            {
                "apiVersion": "jobset.x-k8s.io/v1alpha2",
                "kind": "JobSet",
                "metadata": template.get("metadata", {}) | identity,
                "spec": template["spec"] | {"suspend": job["spec"].get("suspend", False)},
            }
        )
    return found


def derived_jobs(jobset):
    name, namespace = jobset["metadata"]["name"], jobset["metadata"].get("namespace", "default")
    jobs = []
    for role in jobset["spec"]["replicatedJobs"]:
        assert role["replicas"] == 1
        labels = {LABEL + "jobset-name": name, LABEL + "replicatedjob-name": role["name"]}
        spec = copy.deepcopy(role["template"]["spec"])
        pod = spec["template"].setdefault("metadata", {})
        pod["labels"] = pod.get("labels", {}) | labels
        spec["template"]["spec"]["subdomain"] = name
        metadata = {"name": f"{name}-{role['name']}-0", "namespace": namespace, "labels": labels}
        jobs.append({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
    return jobs


def derived_pods(jobset):
    """By role and index."""
    pods = {}
    for job in derived_jobs(jobset):
        for index in range(job["spec"]["completions"]):
            pod = copy.deepcopy(job["spec"]["template"]) | {"apiVersion": "v1", "kind": "Pod"}
            pod["spec"]["hostname"] = f"{job['metadata']['name']}-{index}"
            metadata = pod["metadata"]
            metadata["name"] = pod["spec"]["hostname"] + "-x7k2q"
            metadata["namespace"] = job["metadata"]["namespace"]
            for field in ("labels", "annotations"):
                metadata[field] = metadata.get(field, {}) | {INDEX: str(index)}
            pods[metadata["labels"][LABEL + "replicatedjob-name"], index] = pod
    return pods


def dns_name(pod):
    return f"{pod['spec']['hostname']}.{pod['spec']['subdomain']}"


def environment(pod):
    """The trainer's variables: in order, each seeing only those before it. Secrets are left out."""
    trainer = next(each for each in pod["spec"]["containers"] if each["name"] == "tensorflow")
    values = {}
    for variable in trainer.get("env", []):
        if "valueFrom" not in variable:
            values[variable["name"]] = expanded(variable.get("value", ""), values)
        elif reference := variable["valueFrom"].get("fieldRef"):
            values[variable["name"]] = _field(pod, reference["fieldPath"])
    return values


def _field(pod, path):
    if match := re.fullmatch(r"metadata\.(labels|annotations)\['(.+)'\]", path):
        return pod["metadata"].get(match[1], {}).get(match[2], "")
    part, field = path.split(".")
    return pod.get(part, {}).get(field, "")


def refusals(cluster, objects):
    """What the API server says against the objects, and against all that is derived from them."""
    everything = list(objects)
    for jobset in jobsets(objects):
        everything += [jobset, *derived_jobs(jobset)]
        everything += {role: pod for (role, _), pod in derived_pods(jobset).items()}.values()
    for each in everything:
        cluster.namespace(each["metadata"].get("namespace", "default"))
    return [reason for each in everything if (reason := cluster.refusal(each))]
