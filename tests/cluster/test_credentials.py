"""Kubeconfigs, contexts, exec plugins and a pod's service account."""

import json
import ssl
import sys

import pytest

from tests.cluster.proxy import Proxy
from tests.cluster.stage import invoke, tfjob
from tests.support.cluster import ADMIN_TOKEN
from tests.support.programs import run, tfgen
from tfgen.cluster import LaunchError, credentials, launch
from tfgen.cluster import client as cluster_module


def change(kubeconfig, section, **fields):
    config = json.loads(kubeconfig.read_text())
    config[section + "s"][0][section] = fields
    kubeconfig.write_text(json.dumps(config))


def use_plugin(kubeconfig, script):
    version = "client.authentication.k8s.io/v1"
    head = json.dumps({"apiVersion": version, "kind": "ExecCredential"})[:-1]
    command = f"""printf '%s, "status": %s}}' '{head}' "$({script})" """
    change(
        kubeconfig, "user", exec={"apiVersion": version, "command": "sh", "args": ["-c", command]}
    )


def test_a_plugin_whose_every_token_is_new_and_rejected_is_not_asked_for_ever(stage, kubeconfig):
    use_plugin(kubeconfig, """printf '{"token": "%s"}' $$""")
    with pytest.raises(LaunchError, match="rejects the credentials"):
        stage.start(launch, [tfjob()]).result(40)


def test_the_wait_outlasts_a_plugins_certificate(stage, cluster, kubeconfig, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.folder / "apiserver.crt", cluster.folder / "apiserver.key")
    tls.verify_mode = ssl.CERT_REQUIRED

    def issue(name):
        certificate, key = tmp_path / "crt", tmp_path / "key"
        flags = "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={name}"
        run("openssl", "req", *flags, "-out", certificate, "-keyout", key, check=True)
        tls.load_verify_locations(certificate)
        pair = {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
        (tmp_path / "issued").write_text(json.dumps(pair))

    issue("first")
    proxy = Proxy(cluster, tls)
    try:
        proxy.write_kubeconfig(kubeconfig, stage.namespace)
        use_plugin(kubeconfig, f"cat {tmp_path / 'issued'}")
        waiting = stage.start(launch, [tfjob(outputs="loss")])
        stage.hear("waiting for its controller")
        issue("second")
        proxy.expired.append("first")
        stage.succeed(tfjob(), '{"loss": 2}')
        assert waiting.result(40).outputs == {"loss": 2}
    finally:
        proxy.close()


def test_skipping_verification_prints_no_warnings(stage, cluster, kubeconfig):
    server = {"server": f"https://127.0.0.1:{cluster.port}", "insecure-skip-tls-verify": True}
    change(kubeconfig, "cluster", **server)
    stage.create(tfjob())
    done = tfgen("status", "mnist")
    assert (done.stdout, done.stderr) == ("mnist: Pending: waiting for its controller\n", "")


def test_a_context_brings_its_namespace(stage, cluster, kubeconfig, job_file):
    config = json.loads(kubeconfig.read_text())
    other = {"cluster": "test", "user": "test", "namespace": cluster.namespace()}
    config["contexts"].append({"name": "other", "context": other})
    del config["current-context"]
    kubeconfig.write_text(json.dumps(config))
    assert invoke("submit", job_file(), "--context", "other").exit_code == 0
    [listed] = json.loads(invoke("list", "--context", "other", "--format", "json").stdout)
    assert listed["namespace"] == other["namespace"]
    assert invoke("list", "--context", "other", "-n", stage.namespace).stdout == ""
    assert "kubectl version --context absent" in invoke("list", "--context", "absent").stderr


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
