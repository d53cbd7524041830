import pytest

from tests.cluster.proxy import Proxy
from tests.cluster.stage import Stage, manifest
from tests.support.cluster import ADMIN_TOKEN
from tfgen.documents import to_yaml


@pytest.fixture
def kubeconfig(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    return tmp_path / "kubeconfig"


@pytest.fixture
def stage(cluster, kubeconfig):
    stage = Stage(cluster)
    cluster.write_kubeconfig(kubeconfig, ADMIN_TOKEN, stage.namespace)
    return stage


@pytest.fixture
def proxy(cluster, stage, kubeconfig):
    proxy = Proxy(cluster)
    proxy.write_kubeconfig(kubeconfig, stage.namespace)
    yield proxy
    proxy.close()


@pytest.fixture
def job_file(tmp_path):
    def write(name="mnist", **spec):
        spec = {"image": "trainer:1", "resources": {"cpu": 1, "memory": "1Gi"}, **spec}
        path = tmp_path / f"{name}.yaml"
        path.write_text(to_yaml([manifest("tfgen.dev/v1", "TFJobGenerator", name, spec=spec)]))
        return path

    return write
