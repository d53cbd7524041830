"""Why a cluster would refuse a TFJob: the real API server, and a model of the operator."""

import copy
import re

from tests.support import operator
from tfgen.documents import dig

MANAGERS = (None, "kubeflow.org/training-operator", "kueue.x-k8s.io/multikueue")


def refusal(cluster, job):
    namespace = dig(job, "metadata", "namespace")
    if not (namespace and isinstance(namespace, str)):
        namespace = "default"
    manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
    status, answer = cluster.request("POST", "/api/v1/namespaces", manifest)
    if status in (201, 409):
        path = f"/apis/kubeflow.org/v1/namespaces/{namespace}/tfjobs"
        status, answer = cluster.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", job)
    if status != 201:
        return answer["message"]
    return _webhook_refusal(answer) or _derived_refusal(cluster, answer)


def _webhook_refusal(job):
    roles = dig(job, "spec", "tfReplicaSpecs")
    if not re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", job["metadata"]["name"]):
        return "webhook: the name"
    if roles is None or {"Chief", "Master"} <= roles.keys():
        return "webhook: the roles"
    if dig(job, "spec", "runPolicy", "managedBy") not in MANAGERS:
        return "webhook: managedBy"
    for role in roles.values():
        containers = dig(role, "template", "spec", "containers") or []
        if "tensorflow" not in [container["name"] for container in containers]:
            return "webhook: no tensorflow container"
        if not all(container.get("image") for container in containers):
            return "webhook: no image"
    return None


def _derived_refusal(cluster, job):
    # One replica stands for all, also in a role that has none.
    job = copy.deepcopy(job)
    for role in job["spec"]["tfReplicaSpecs"].values():
        role["replicas"] = 1
        # As the admission plugin does, which is off in the test server.
        pod = role["template"]["spec"]
        pod["serviceAccountName"] = pod.get("serviceAccountName") or "default"
    derived = operator.derived_pods(job) + operator.derived_services(job)
    return next(filter(None, map(cluster.refusal, derived)), None)
