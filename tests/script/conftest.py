import json
import sys

import pytest

from tests.script.kubelet import pods_of
from tfgen import InputError, generate


class Project:
    """A folder with a job file and its code."""

    def __init__(self, folder):
        self.folder = folder / "project"
        self.folder.mkdir()
        self._pods = folder / "pods"
        self._runs = 0

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (self.folder / name).write_bytes(data)

    def job_file(self, name="job.yaml", **spec):
        spec = {"image": "trainer:1", "resources": {"cpu": 1, "memory": "1Gi"}} | spec
        header = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator"}
        self.write({name: json.dumps(header | {"metadata": {"name": "demo"}, "spec": spec})})
        return self.folder / name

    def objects(self, **spec):
        manifests = generate(self.job_file(**spec), root=self.folder)
        assert manifests.findings == []
        return manifests.objects

    def fault(self, **spec):
        with pytest.raises(InputError) as caught:
            self.objects(**spec)
        (finding,) = caught.value.findings
        return finding

    def pods(self, objects, python=sys.executable, **volumes):
        self._runs += 1
        return pods_of(objects, self._pods / str(self._runs), python, **volumes)

    def pod(self, **spec):
        return self.pods(self.objects(**spec))["worker-0"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
