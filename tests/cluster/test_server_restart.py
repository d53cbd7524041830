import pytest

from tests.cluster.stage import tfjob
from tests.support.cluster import Cluster
from tfgen.cluster import launch


@pytest.fixture
def cluster(tmp_path_factory):
    """One of its own, since other tests are using the shared one."""
    with Cluster(tmp_path_factory.mktemp("restart")) as own:
        yield own


def test_the_wait_survives_a_restart_of_the_api_server(stage, cluster):
    run = stage.start(launch, [tfjob()])
    stage.hear("waiting for its controller")
    cluster.stop("kube-apiserver")
    try:
        stage.hear("trying again")
    finally:
        cluster.start_api_server()
    stage.set_status(tfjob(), "Succeeded")
    assert run.result(90).jobs[0].name == "mnist"
    assert stage.names(tfjob()) == ["mnist"]
