import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.cluster import Cluster
from tests.support.golden import Golden
from tests.support.programs import SEARCH_PATH

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the golden files")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test may reach the user's cluster or change the user's plugins."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("KUBERNETES_", "HELM_", "KUSTOMIZE_", "ARGO")):
                patch.delenv(name)
        patch.setenv("PATH", SEARCH_PATH)
        patch.setenv("KUBECONFIG", str(home / "no-cluster"))
        patch.setenv("KUBECACHEDIR", str(home / "kube-cache"))
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(home / name.lower()))
        yield


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real etcd and kube-apiserver with the upstream CRDs."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def golden(request):
    return Golden(update=request.config.getoption("--update-golden"))
