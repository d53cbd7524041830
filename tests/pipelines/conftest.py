from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.stage import Stage
from tests.pipelines import samples
from tests.support.cluster import collection_path, eventually
from tfgen.api.pipeline import pipeline


class StepStage(Stage):
    """A namespace without controllers, in which a step has only the Role that tfgen wrote."""

    def __init__(self, cluster, folder, pool):
        super().__init__(cluster)
        self.folder = folder
        self.pool = pool
        self.create(samples.manifest("v1", "ServiceAccount", "steps"))
        token = cluster.kubectl("create", "token", "steps", "-n", self.namespace).stdout.strip()
        self.kubeconfig = cluster.write_kubeconfig(folder / "kubeconfig", token, self.namespace)

    def allow(self, file, format, **options):
        role, binding = pipeline(file, format, service_account="steps", **options).rbac
        self.create(role)
        self.create(binding)
        samples.wait_for_role(self.cluster, self.namespace)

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
def stage(cluster, tmp_path):
    pool = ThreadPoolExecutor()
    yield StepStage(cluster, tmp_path, pool)
    pool.shutdown(wait=False)
