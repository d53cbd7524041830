"""A namespace in which a test plays the controllers and the kubelet."""

import threading
from concurrent.futures import Future

from click.testing import CliRunner

from tests.support.cluster import collection_path, eventually
from tests.support.operator import derived_pods
from tfgen.cli import main

TIME = "2020-01-01T00:00:00Z"


def template(container="tensorflow", image="trainer:1"):
    return {"spec": {"restartPolicy": "Never", "containers": [{"name": container, "image": image}]}}


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def tfjob(name="mnist", image="trainer:1", outputs=None, workers=2, **run_policy):
    roles = {"Worker": {"replicas": workers, "template": template(image=image)}}
    spec = {"tfReplicaSpecs": roles, "runPolicy": run_policy}
    job = manifest("kubeflow.org/v1", "TFJob", name, spec=spec)
    if outputs:
        job["metadata"]["annotations"] = {"tfgen.dev/outputs": outputs}
    return job


def step(name):
    job = manifest("batch/v1", "Job", name, spec={"template": template(name)})
    job["metadata"]["labels"] = {"tfgen.dev/prepare-step": name}
    return job


def claim(size="1Gi"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return manifest("v1", "PersistentVolumeClaim", "data", spec=spec)


def named(job, name):
    return job | {"metadata": job["metadata"] | {"name": name}}


def ended(message="", code=0, at=TIME):
    return {"state": {"terminated": {"exitCode": code, "message": message, "finishedAt": at}}}


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def in_background(function, *arguments, **options):
    future = Future()

    def work():
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


class Stage:
    def __init__(self, cluster):
        self.cluster = cluster
        self.namespace = cluster.namespace()
        self.lines = []

    def start(self, function, *arguments, **options):
        """Runs a launcher function in the background, collecting what it reports."""
        return in_background(function, *arguments, report=self.lines.append, **options)

    def hear(self, text):
        eventually(lambda: any(text in line for line in self.lines), f"{text} in {self.lines}", 40)

    def placed(self, each):
        return each | {"metadata": each["metadata"] | {"namespace": self.namespace}}

    def create(self, each):
        return self.cluster.create(self.placed(each))

    def path(self, each):
        return f"{collection_path(self.placed(each))}/{each['metadata']['name']}"

    def get(self, each):
        status, body = self.cluster.request("GET", self.path(each))
        return body if status == 200 else None

    def names(self, like):
        items = self.cluster.request("GET", collection_path(self.placed(like)))[1]["items"]
        return [item["metadata"]["name"] for item in items]

    def appears(self, each):
        return eventually(lambda: self.get(each), f"{each['metadata']['name']} to be created", 40)

    def patch(self, each, body, subresource=""):
        self.appears(each)
        path, merge = self.path(each) + subresource, "application/merge-patch+json"
        status, reply = self.cluster.request("PATCH", path, body, merge)
        assert status == 200, reply

    def delete(self, each):
        assert self.cluster.request("DELETE", self.path(each))[0] == 200

    def set_status(self, each, *types, message="as scripted", **status):
        """A type is `Running`, or `Running=False`."""
        if each["kind"] == "Job":
            # The API server insists on the Job controller's own sequence.
            types = ["FailureTarget" if "Failed" in types else "SuccessCriteriaMet", *types]
            status |= {"startTime": TIME} | ({} if "Failed" in types else {"completionTime": TIME})
        common = {"reason": "Scripted", "message": message, "lastTransitionTime": TIME}
        pairs = [text.partition("=") for text in types]
        conditions = [
            common | {"type": name, "status": value or "True"} for name, _, value in pairs
        ]
        self.patch(each, {"status": {"conditions": conditions} | status}, "/status")

    def add_pod(self, pod, container_status):
        self.create(pod)
        container = pod["spec"]["containers"][0]
        known = {"name": container["name"], "image": container["image"], "imageID": ""}
        status = known | {"ready": False, "restartCount": 0} | container_status
        self.patch(pod, {"status": {"containerStatuses": [status]}}, "/status")

    def add_pods(self, job, *container_statuses):
        """The first pods that the operator would make for a TFJob."""
        for pod, status in zip(derived_pods(job), container_statuses, strict=False):
            self.add_pod(pod, status)

    def succeed(self, job, outputs=""):
        self.add_pods(job, ended(outputs))
        self.set_status(job, "Created", "Running=False", "Succeeded")
