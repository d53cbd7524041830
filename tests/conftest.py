import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.cluster.namespace import Namespace
from tests.support.cluster.serve import attach
from tests.support.golden import Golden
from tests.support.programs import SEARCH_PATH
from tests.support.run_plugin import RunPlugin

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the golden files")
    parser.addoption("--passed", help="a file of tests to leave out; those that pass are added")


def pytest_configure(config):
    config.pluginmanager.register(RunPlugin(config))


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
def run_folder(tmp_path_factory):
    """A folder that all the processes of this test run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def cluster(run_folder):
    """A real API server with the upstream CRDs and no controllers, shared by all tests."""
    return attach("api", run_folder)


@pytest.fixture(scope="session")
def live_cluster(run_folder):
    """The cluster with the real controllers and webhooks, in which pods run."""
    return attach("live", run_folder)


@pytest.fixture
def live(live_cluster, tmp_path, monkeypatch, request):
    """A new namespace in the live cluster. KUBECONFIG points to it."""
    failures = request.session.testsfailed
    with Namespace(live_cluster, tmp_path) as namespace:
        monkeypatch.setenv("KUBECONFIG", str(namespace.kubeconfig))
        yield namespace
        if request.session.testsfailed > failures:
            print(namespace.describe())


@pytest.fixture
def golden(request):
    return Golden(update=request.config.getoption("--update-golden"))
