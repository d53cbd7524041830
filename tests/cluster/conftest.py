import pytest

from tests.cluster.proxy import Proxy
from tests.cluster.stage import Stage
from tests.support.cluster import ADMIN_TOKEN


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
