"""A generated workflow in the cluster with the real Argo."""

import yaml

from tests.pipelines import samples
from tests.pipelines.samples import job_file
from tests.support.cluster import eventually
from tests.support.cluster.namespace import ending, is_running
from tfgen.api.pipeline import pipeline

PATIENCE = 900


class Run:
    """One scenario's namespace, and its workflow."""

    def __init__(self, space, folder):
        self.space = space
        self.folder = folder
        self.data = space.claim_folder("mnist-data")

    def write(self, file, format="argo", **options):
        result = pipeline(file, format, service_account="steps", **options)
        self.space.create(samples.manifest("v1", "ServiceAccount", "steps"), *result.rbac)
        samples.wait_for_role(self.space.cluster, self.space.name)
        if format == "kfp-v1":
            return samples.compiled(1, self.folder, result.text)
        return yaml.safe_load(result.text)

    def submit(self, workflow, **arguments):
        workflow["spec"]["serviceAccountName"] = "steps"
        for each in workflow["spec"].get("arguments", {}).get("parameters", []):
            each["value"] = arguments.get(each["name"], each["value"])
        self.workflow = self.space.create(workflow)

    def start(self, /, format="argo", options=None, **spec):
        self.submit(self.write(job_file(self.folder, **spec), format, **options or {}))

    def ending(self):
        return self.space.ending(self.workflow, PATIENCE)

    def status(self):
        return self.space.get(self.workflow)["status"]

    def outputs(self):
        return {each["name"]: each["value"] for each in self.status()["outputs"]["parameters"]}

    def attempts(self, template):
        nodes = self.status().get("nodes", {}).values()
        return [
            n for n in nodes if n["type"] == "Pod" and n["displayName"].split("(")[0] == template
        ]

    def pods(self, template):
        """Oldest first."""
        pods = self.space.all("Pod", "workflows.argoproj.io/completed")
        own = [p for p in pods if p["metadata"]["name"].rpartition("-")[0].endswith(template)]
        return sorted(own, key=lambda pod: pod["metadata"]["creationTimestamp"])

    def log(self, template):
        return self.space.log(self.pods(template)[-1], "main")

    def lines(self, name):
        """Of a file that the pods write on their claim."""
        return (self.data / name).read_text().splitlines() if (self.data / name).exists() else []

    def until(self, probe, what):
        def checked():
            found = probe()
            assert found or not ending(self.space.get(self.workflow)), what
            return found

        return eventually(checked, what, PATIENCE)

    def running(self, template):
        return [pod for pod in self.pods(template) if is_running(pod)]

    def lose_step(self, template):
        """Argo makes a very young pod again under its name, and counts no attempt."""
        [first] = self.until(lambda: self.running(template), f"{template} to run")

        def runs_again():
            for pod in self.running(template):
                if pod["metadata"]["name"] != first["metadata"]["name"]:
                    return len(self.attempts(template)) == 2
                self.space.evict(pod)
            return False

        self.until(runs_again, "a second attempt")
