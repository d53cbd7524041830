"""One test's namespace in the cluster with the real controllers."""

import json

from tests.support.cluster.client import ADMIN_TOKEN, MERGE_PATCH, collection_path, eventually
from tests.support.node import node_manifest
from tests.support.node.pod import LOW_ON_MEMORY

API_VERSIONS = {
    "Deployment": "apps/v1",
    "Job": "batch/v1",
    "JobSet": "jobset.x-k8s.io/v1alpha2",
    "TrainJob": "trainer.kubeflow.org/v1alpha1",
    "TrainingRuntime": "trainer.kubeflow.org/v1alpha1",
    "Workflow": "argoproj.io/v1alpha1",
    "WorkflowTemplate": "argoproj.io/v1alpha1",
}
ENDINGS = {"Succeeded": "Succeeded", "Complete": "Succeeded", "Completed": "Succeeded"}


def slow_to_stop(seconds):
    """A `podTemplate`. The operator fails a job only if it sees a pod while that is stopping."""
    return {"spec": {"terminationGracePeriodSeconds": seconds}}


def is_running(pod):
    return pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]


def ending(found):
    """Succeeded, Failed or None, for a job of any kind, a pod or a workflow."""
    status = found.get("status", {})
    if found["kind"] in ("Pod", "Workflow"):
        phase = status.get("phase")
        return {"Succeeded": "Succeeded", "Failed": "Failed", "Error": "Failed"}.get(phase)
    true = [each["type"] for each in status.get("conditions") or [] if each["status"] == "True"]
    return "Failed" if "Failed" in true else next(filter(None, map(ENDINGS.get, true)), None)


class Namespace:
    """A `with` block deletes it at the end, and with it all that runs there."""

    def __init__(self, cluster, folder, labels=None):
        self.cluster = cluster
        self.name = cluster.namespace(labels=labels)
        self.kubeconfig = folder / f"{self.name}.kubeconfig"
        cluster.write_kubeconfig(self.kubeconfig, ADMIN_TOKEN, self.name)
        self._path = f"/api/v1/namespaces/{self.name}"
        self._nodes = []
        eventually(lambda: self.all("ServiceAccount"), "the default ServiceAccount")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cluster.request("DELETE", self._path)
        for name in self._nodes:
            self.cluster.request("DELETE", f"/api/v1/nodes/{name}")

    def placed(self, each):
        return each | {"metadata": each["metadata"] | {"namespace": self.name}}

    def path(self, each):
        return f"{collection_path(self.placed(each))}/{each['metadata']['name']}"

    def create(self, *objects):
        """Creates the objects in order, and returns the last as the server has it."""
        for each in objects:
            if each["kind"] == "TrainJob":
                self._wait_for_runtime(each)
            created = self.cluster.create(self.placed(each))
            if each["kind"] == "WorkflowTemplate":
                self._wait_for_template(created)
        return created

    def get(self, each):
        return self.cluster.get(self.path(each))

    def all(self, kind, labels=""):
        version = API_VERSIONS.get(kind, "kubeflow.org/v1" if kind.endswith("Job") else "v1")
        like = {"apiVersion": version, "kind": kind}
        path = collection_path(like | {"metadata": {"namespace": self.name}})
        return [each | like for each in self.cluster.get(f"{path}?labelSelector={labels}")["items"]]

    def patch(self, each, change):
        status, body = self.cluster.request("PATCH", self.path(each), change, MERGE_PATCH)
        assert status == 200, body

    def delete(self, each):
        path = self.path(each) + "?propagationPolicy=Background"
        status, body = self.cluster.request("DELETE", path)
        assert status in (200, 202), body

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl(f"--namespace={self.name}", *arguments, **options)

    def ending(self, each, seconds=300):
        """Waits for the object to end, and returns Succeeded or Failed."""
        what = f"{each['kind']} {each['metadata']['name']} to end"
        return eventually(lambda: (found := self.get(each)) and ending(found), what, seconds)

    def running_pods(self, count=1, labels=""):
        """Waits until so many pods run and are not being deleted."""

        def probe():
            running = [pod for pod in self.all("Pod", labels) if is_running(pod)]
            return len(running) >= count and running

        return eventually(probe, f"{count} running pods", seconds=300)

    def log(self, pod, container=None):
        container = container or pod["spec"]["containers"][0]["name"]
        status, body = self.cluster.request("GET", f"{self.path(pod)}/log?container={container}")
        return body if status == 200 else ""

    def evict(self, pod):
        """As `kubectl drain` does."""
        body = {"apiVersion": "policy/v1", "kind": "Eviction"}
        body["metadata"] = {"name": pod["metadata"]["name"]}
        status, reply = self.cluster.request("POST", f"{self.path(pod)}/eviction", body)
        assert status == 201, reply

    def evict_for_memory(self, pod):
        """As a kubelet does: the pod stays, Failed with the reason Evicted."""
        self.patch(pod, {"metadata": {"annotations": {LOW_ON_MEMORY: "true"}}})

    def claim_folder(self, name):
        """Where pods find the files of a PersistentVolumeClaim."""
        folder = self.cluster.folder / "claims" / self.name / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def add_node(self, name, labels=None, capacity=None, taints=()):
        """From now on this namespace's pods run only on the nodes that it added."""
        if not self._nodes:
            self._keep_pods_on_own_nodes()
        self._nodes.append(f"{self.name}-{name}")
        labels = {"test": self.name} | (labels or {})
        taints = [{"key": "test", "value": self.name, "effect": "NoSchedule"}, *taints]
        self.cluster.create(node_manifest(self._nodes[-1], labels, capacity, taints))
        return self._nodes[-1]

    def describe(self):
        """What a failed test should show, with the likeliest causes first."""
        lines = []
        for workflow in self.all("Workflow"):
            status = workflow.get("status", {})
            lines += [
                f"{each.get('name', 'workflow')}: {each.get('phase')}: {each.get('message', '')}"
                for each in (status, *status.get("nodes", {}).values())
                if each.get("phase") != "Succeeded"
            ]
        lines += [
            f"{event['involvedObject'].get('name')}: {event.get('reason')}: {event.get('message')}"
            for event in sorted(self.all("Event"), key=lambda each: each.get("type") != "Warning")
        ]
        for pod in self.all("Pod"):
            for each in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
                lines.append(f"--- {pod['metadata']['name']} {each['name']} ({ending(pod)})")
                lines += self.log(pod, each["name"]).splitlines()[-15:]
        return "\n".join(line[:400] for line in lines)

    def _wait_for_runtime(self, job):
        """Trainer's webhook reads runtimes from a cache, which lags a moment."""
        name = job["spec"]["runtimeRef"]["name"]
        if name in [each["metadata"]["name"] for each in self.all("TrainingRuntime")]:
            placed = self.placed(job)
            eventually(lambda: "not found" not in (self.cluster.refusal(placed) or ""), name)

    def _wait_for_template(self, template):
        """Argo reads templates from a cache, and fails a workflow that comes before it has one."""
        name = template["metadata"]["name"]
        # With an entrypoint that does not exist, it ends at once and starts nothing.
        probe = template | {"kind": "Workflow", "metadata": {"generateName": "probe-"}}
        probe["spec"] = {"workflowTemplateRef": {"name": name}, "entrypoint": "probe"}

        def is_known():
            self.ending(created := self.create(probe))
            status = self.get(created)["status"]
            self.delete(created)
            return f'"{name}" not found' not in status["message"]

        eventually(is_known, f"Argo to see the template {name}", seconds=300)

    def _keep_pods_on_own_nodes(self):
        prefix = "scheduler.alpha.kubernetes.io/"
        annotations = {
            prefix + "node-selector": f"test={self.name}",
            prefix + "defaultTolerations": json.dumps([{"key": "test", "value": self.name}]),
        }
        change = {"metadata": {"annotations": annotations}}
        self.cluster.request("PATCH", self._path, change, MERGE_PATCH)
        pod = {"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}

        def is_in_force():
            _, admitted = self.cluster.request("POST", f"{self._path}/pods?dryRun=All", pod)
            return "nodeSelector" in admitted.get("spec", {})

        eventually(is_in_force, "the namespace's node selector")
