"""The Pods and Services that training-operator v1.9.4 would derive from a TFJob.

For quick tests that need no operator. tests/live/test_models.py holds this to the real one.
"""

import copy
import json

LABEL = "training.kubeflow.org/"


def derived_pods(job):
    return [_pod(job, role, index) for role, index in _replicas(job)]


def derived_services(job):
    return [_service(job, role, index) for role, index in _replicas(job)]


def refusals(cluster, objects):
    """What the API server says against the objects, and against all derived from their TFJobs."""
    everything = list(objects)
    for each in objects:
        if namespace := each["metadata"].get("namespace"):
            cluster.namespace(namespace)
        if each["kind"] == "TFJob":
            everything += derived_pods(each) + derived_services(each)
    return [reason for each in everything if (reason := cluster.refusal(each))]


def tf_config(job, role, index):
    """TF_CONFIG as a dictionary; None for a job of one pod."""
    if len(_replicas(job)) == 1:
        return None
    namespace = job["metadata"].get("namespace") or "default"
    hosts = {}
    for other, number in _replicas(job):
        port = next(p for p in _ports(job, other) if p.get("name") == "tfjob-port")
        host = f"{_name(job, other, number)}.{namespace}.svc:{port.get('containerPort')}"
        hosts.setdefault(other.lower(), []).append(host)
    task = {"type": role.lower(), "index": index}
    return {"cluster": hosts, "task": task, "environment": "cloud"}


def _replicas(job):
    return [
        (role, index)
        for role, spec in job["spec"]["tfReplicaSpecs"].items()
        for index in range(1 if spec.get("replicas") is None else spec["replicas"])
    ]


def _job_name(job):
    return job["metadata"].get("name") or job["metadata"]["generateName"] + "x7k2q"


def _name(job, role, index):
    return f"{_job_name(job)}-{role.lower()}-{index}"


def _labels(job, role, index):
    return {
        LABEL + "operator-name": "tfjob-controller",
        LABEL + "job-name": _job_name(job),
        LABEL + "replica-type": role.lower(),
        LABEL + "replica-index": str(index),
    }


def _is_master(job, role, index):
    leaders = {name.lower() for name in job["spec"]["tfReplicaSpecs"]} & {"chief", "master"}
    return role.lower() in leaders if leaders else (role.lower(), index) == ("worker", 0)


def _trainer(template):
    return next(c for c in template["spec"]["containers"] if c.get("name") == "tensorflow")


def _ports(job, role):
    ports = _trainer(job["spec"]["tfReplicaSpecs"][role]["template"]).get("ports") or []
    if any(port.get("name") == "tfjob-port" for port in ports):
        return ports
    return [*ports, {"name": "tfjob-port", "containerPort": 2222}]


def _metadata(job, role, index):
    namespace = job["metadata"].get("namespace") or "default"
    return {"name": _name(job, role, index), "namespace": namespace}


def _pod(job, role, index):
    replica = job["spec"]["tfReplicaSpecs"][role]
    template = copy.deepcopy(replica["template"])
    own = template.get("metadata") or {}
    labels = (own.get("labels") or {}) | _labels(job, role, index)
    if _is_master(job, role, index):
        labels[LABEL + "job-role"] = "master"
    trainer = _trainer(template)
    trainer["ports"] = _ports(job, role)
    if config := tf_config(job, role, index):
        variable = {"name": "TF_CONFIG", "value": json.dumps(config, separators=(",", ":"))}
        trainer["env"] = [*(trainer.get("env") or []), variable]
    policy = replica.get("restartPolicy") or "Never"
    template["spec"]["restartPolicy"] = "Never" if policy == "ExitCode" else policy
    metadata = own | _metadata(job, role, index) | {"labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def _service(job, role, index):
    # The operator keeps the ports in a map by name.
    ports = {port.get("name") or "": port.get("containerPort") for port in _ports(job, role)}
    labels = _labels(job, role, index)
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": _metadata(job, role, index) | {"labels": labels},
        "spec": {
            "clusterIP": "None",
            "selector": labels,
            "ports": [{"name": name, "port": port} for name, port in ports.items()],
        },
    }
