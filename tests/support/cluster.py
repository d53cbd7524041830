"""A real control plane on loopback: no kubelet and no operator, so nothing ever runs."""

import http.client
import itertools
import json
import socket
import ssl
import subprocess
import time

from tests.support.programs import program, run, shared

ADMIN_TOKEN = "test-admin"
CLUSTER_SCOPED = {"Namespace", "Node", "PersistentVolume", "PriorityClass", "StorageClass"}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(probe, what, seconds=90):
    """The first truthy result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.port = free_port()
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._processes = {}
        self._connection = None
        self._last_request = 0
        self._namespace_numbers = itertools.count()

    def __enter__(self):
        crds = sorted(shared("upstream").glob("*.crd.yaml"))
        try:
            self._start_etcd()
            self._write_credentials()
            self.start_api_server()
            self.kubectl("create", *(f"--filename={crd}" for crd in crds))
            self.kubectl("wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self._processes)):
            self.stop(name)

    def start_api_server(self):
        key = self.folder / "accounts.key"
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={self.folder}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://127.0.0.1",
            "--service-cluster-ip-range=10.0.0.0/24",
            # These wait on controllers that do not run here.
            "--disable-admission-plugins="
            "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
        )
        eventually(self._is_ready, f"kube-apiserver, which logs to {self.folder}", seconds=180)

    def start_scheduler(self):
        self._start_component("kube-scheduler")

    def start_garbage_collector(self):
        self._start_component(
            "kube-controller-manager", "--controllers=garbage-collector-controller"
        )

    def stop(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def write_kubeconfig(self, path, token, namespace="default"):
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.folder / "apiserver.crt"),
        }
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
        }
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *arguments, stdin="", check=True):
        environment = {"KUBECONFIG": self.kubeconfig}
        return run("kubectl", *arguments, stdin=stdin, env=environment, check=check)

    def admit_text(self, text, check=True):
        """Sends manifests through kubectl as a strict dry run; stdout has the server's version."""
        flags = "--dry-run=server", "--validate=strict", "--output=json", "--filename=-"
        return self.kubectl("create", *flags, stdin=text, check=check)

    def request(self, method, path, body=None, content_type="application/json"):
        """The status and decoded body. Much quicker than kubectl."""
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": content_type}
        # The server drops a connection that has long been idle.
        if self._connection is None or time.monotonic() - self._last_request > 30:
            trust = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
            self._connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
        self._last_request = time.monotonic()
        try:
            self._connection.request(method, path, body and json.dumps(body), headers)
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            self._connection = None
            raise
        is_json = "json" in response.getheader("Content-Type", "")
        return response.status, json.loads(content) if is_json else content.decode()

    def create(self, manifest):
        status, body = self.request("POST", collection_path(manifest), manifest)
        assert status == 201, body
        return body

    def refusal(self, manifest):
        """Why the server would refuse to create the object, or None."""
        path = collection_path(manifest) + "?dryRun=All&fieldValidation=Strict"
        status, body = self.request("POST", path, manifest)
        return None if status == 201 else body["message"]

    def namespace(self, name=None, labels=None):
        """Makes sure that the namespace exists; with no name, makes a new one."""
        assert not (name and labels), "another test may have made it first, without the labels"
        name = name or f"test-{next(self._namespace_numbers)}"
        metadata = {"name": name, "labels": labels or {}}
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        status, body = self.request("POST", "/api/v1/namespaces", manifest)
        assert status in (201, 409), body
        return name

    def _start(self, name, *arguments):
        if name not in self._processes:
            with (self.folder / f"{name}.log").open("ab") as log:
                command = [program(name), *arguments]
                self._processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def _start_component(self, name, *arguments):
        common = f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false"
        self._start(name, *common, *arguments)

    def _start_etcd(self):
        peer_url = f"http://127.0.0.1:{free_port()}"
        self._start(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )

    def _write_credentials(self):
        run("openssl", "genrsa", "-out", self.folder / "accounts.key", "2048", check=True)
        (self.folder / "tokens.csv").write_text(f"{ADMIN_TOKEN},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig, ADMIN_TOKEN)

    def _is_ready(self):
        try:
            return self.request("GET", "/readyz")[0] == 200
        except (OSError, http.client.HTTPException):
            return False


def collection_path(manifest):
    version, kind = manifest["apiVersion"], manifest["kind"]
    path = f"/apis/{version}" if "/" in version else f"/api/{version}"
    if kind not in CLUSTER_SCOPED:
        path += f"/namespaces/{manifest['metadata'].get('namespace') or 'default'}"
    return f"{path}/{kind.lower()}{'es' if kind.endswith('s') else 's'}"
