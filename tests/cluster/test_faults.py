"""A server that is overloaded, restarted, absent or not set up."""

import sys

import pytest

from tests.cluster.stage import claim, manifest, tfjob
from tests.support.cluster import ADMIN_TOKEN, eventually, free_port
from tfgen.cluster import JobFailed, LaunchError, credentials, launch
from tfgen.cluster import client as cluster_module


def test_429_and_5xx_are_outlasted_and_a_lost_reply_makes_no_second_job(stage, proxy):
    proxy.faults = {"GET": [429, 503], "POST": [500, "lose-reply"], "PATCH": [502, "drop"]}
    job = tfjob() | {"metadata": {"generateName": "mnist-"}}
    outcome = stage.start(launch, [manifest("v1", "ConfigMap", "c"), job], wait=False).result(40)
    assert not any(proxy.faults.values())
    assert stage.names(job) == [outcome.jobs[0].name]


def test_broken_watches_are_resumed(stage, proxy):
    proxy.faults = {"WATCH": ["expired", 410, "drop", "cut", 429, 500]}
    run = stage.start(launch, [tfjob()])
    eventually(lambda: not proxy.faults["WATCH"], "every fault to be met")
    stage.set_status(tfjob(), "Succeeded")
    assert run.result(40).jobs[0].name == "mnist"


def test_deletion_is_seen_with_no_watch_at_all(stage, proxy):
    proxy.faults = {"WATCH": ["drop"] * 1000}
    run = stage.start(launch, [tfjob()])
    stage.hear("created")
    stage.delete(tfjob())
    with pytest.raises(JobFailed, match="was deleted before it finished"):
        run.result(40)


def test_a_timeout_stops_the_job_through_errors(stage, proxy):
    proxy.faults = {"DELETE": [503, "lose-reply"]}
    with pytest.raises(JobFailed, match="timed out after 0 s and was deleted"):
        launch([tfjob()], timeout=0)
    assert not stage.get(tfjob())


def test_a_missing_crd_is_found_before_anything_is_created(stage, proxy):
    proxy.faults = {"GET": [None, 404]}
    message = r"does not serve TFJob \(kubeflow.org/v1\)\n  fix: Install the Kubeflow Training"
    with pytest.raises(LaunchError, match=message):
        launch([claim(), tfjob()])
    with pytest.raises(LaunchError, match=r"does not serve Widget .*\n  fix: Install its CRD"):
        launch([claim(), manifest("example.com/v1", "Widget", "w"), tfjob()])
    assert not stage.get(claim())


def test_a_server_that_never_answers_is_named(stage, kubeconfig, monkeypatch):
    monkeypatch.setattr(cluster_module, "FIRST_CONTACT_PATIENCE", 0)
    port = free_port()
    kubeconfig.write_text(kubeconfig.read_text().replace(f":{stage.cluster.port}", f":{port}"))
    with pytest.raises(LaunchError, match=f"server at https://127.0.0.1:{port} does not answer"):
        launch([tfjob()])


def test_a_rejected_token_is_explained(stage, cluster, kubeconfig):
    cluster.write_kubeconfig(kubeconfig, "expired")
    with pytest.raises(LaunchError, match="rejects the credentials\n  fix: Log in"):
        launch([tfjob()])


def test_a_replaced_token_is_picked_up(stage, cluster, kubeconfig):
    cluster.write_kubeconfig(kubeconfig, "expired")
    connection = cluster_module.Cluster(stage.lines.append)
    cluster.write_kubeconfig(kubeconfig, ADMIN_TOKEN)
    assert connection.call("GET", "/api/v1/namespaces/default")["kind"] == "Namespace"


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "there is no kubeconfig at"), ("{", "cannot load"), ("[1]", "cannot load")],
)
def test_an_unusable_kubeconfig_is_named(kubeconfig, content, message):
    if content:
        kubeconfig.write_text(content)
    with pytest.raises(LaunchError, match=f"{message} .*{kubeconfig}"):
        launch([tfjob()])


def test_without_the_client_the_extra_is_named(kubeconfig, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    with pytest.raises(LaunchError, match="`cluster` extra"):
        launch([tfjob()])


@pytest.fixture
def pod(stage, cluster, tmp_path, monkeypatch):
    """The files and variables of a pod, all pointing at the test server."""
    from kubernetes.config import incluster_config

    (tmp_path / "token").write_text(ADMIN_TOKEN)
    (tmp_path / "namespace").write_text(namespace := cluster.namespace())
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", tmp_path / "token")
    certificate = str(cluster.folder / "apiserver.crt")
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", certificate)
    monkeypatch.setattr(credentials, "POD_NAMESPACE", tmp_path / "namespace")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    monkeypatch.setenv("HOME", str(tmp_path))
    return namespace


def test_kubeconfig_comes_before_the_pods_service_account(stage, pod, monkeypatch):
    assert launch([tfjob()], wait=False).jobs[0].namespace == stage.namespace
    monkeypatch.setenv("KUBECONFIG", "")
    assert launch([tfjob()], wait=False).jobs[0].namespace == pod
