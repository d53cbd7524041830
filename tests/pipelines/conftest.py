from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.stage import Stage
from tests.pipelines import samples
from tests.pipelines.controller import Run
from tests.support.cluster import collection_path, eventually
from tfgen.api.pipeline import pipeline


class Theatre(Stage):
    """A namespace in which pipelines run with nothing but the Role that tfgen wrote."""

    def __init__(self, cluster, folder, pool):
        super().__init__(cluster)
        self.folder = folder
        self.pool = pool
        self.runs = []
        self.create(samples.manifest("v1", "ServiceAccount", "steps"))
        token = cluster.kubectl("create", "token", "steps", "-n", self.namespace).stdout.strip()
        self.kubeconfig = cluster.write_kubeconfig(folder / "kubeconfig", token, self.namespace)

    def allow(self, file, format, **options):
        role, binding = pipeline(file, format, service_account="steps", **options).rbac
        self.create(role)
        self.create(binding)
        eventually(lambda: self.may("create", "argoproj.io", "workflowtaskresults"), "the Role")
        return role

    def may(self, verb, group, resource):
        name, _, part = resource.partition("/")
        asked = {"verb": verb, "group": group, "resource": name, "subresource": part}
        spec = {
            "user": f"system:serviceaccount:{self.namespace}:steps",
            "resourceAttributes": asked | {"namespace": self.namespace},
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.cluster.request("POST", path, {"spec": spec})[1]["status"]["allowed"]

    def load(self, file, format="argo", **options):
        self.role = self.allow(file, format, **options)
        workflow = samples.workflow(file, format, self.folder, **options)
        live = self.create(samples.manifest("argoproj.io/v1alpha1", "Workflow", "run", spec={}))
        self.runs.append(Run(workflow, live, self.kubeconfig, self.folder))
        return self.runs[-1]

    def begin(self, run, **arguments):
        self.running = self.pool.submit(run, **arguments)
        return self.running

    def all(self, kind, api_version="kubeflow.org/v1"):
        path = collection_path(self.placed(samples.manifest(api_version, kind)))
        items = self.cluster.request("GET", path)[1]["items"]
        return [item | {"apiVersion": api_version, "kind": kind} for item in items]

    def started(self, kind="TFJob", api_version="kubeflow.org/v1", count=1):
        def probe():
            assert not self.running.done(), self.running.result()
            found = self.all(kind, api_version)
            return len(found) >= count and found

        return eventually(probe, f"a {kind}")


@pytest.fixture
def theatre(cluster, tmp_path):
    pool = ThreadPoolExecutor()
    theatre = Theatre(cluster, tmp_path, pool)
    yield theatre
    for run in theatre.runs:
        run.stopped.set()
    pool.shutdown(wait=False)
