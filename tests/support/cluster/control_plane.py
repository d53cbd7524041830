"""A real etcd and kube-apiserver on loopback. No controller runs, so nothing ever happens."""

import socket
import subprocess

from tests.support.cluster import manifests
from tests.support.cluster.client import ADMIN_TOKEN, Client, eventually
from tests.support.programs import program, run


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def _is_established(definition):
    conditions = definition["status"]["conditions"] or []
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


class Cluster(Client):
    """Runs for the length of a `with` block."""

    PROGRAMS = ("etcd", "kube-apiserver", "kubectl", "openssl")
    ADDRESS = "127.0.0.1"
    SERVER_FLAGS = (
        "--bind-address=127.0.0.1",
        # These wait on controllers that do not run here.
        "--disable-admission-plugins="
        "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
    )

    def __init__(self, folder, port=None):
        (folder / "port").write_text(str(port or free_port()))
        super().__init__(folder)
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._processes = {}

    @classmethod
    def require(cls):
        """Skips the test if something that this cluster needs is missing."""
        for name in cls.PROGRAMS:
            program(name)
        manifests.require()

    def __enter__(self):
        self.require()
        try:
            self._start_etcd()
            self._write_credentials()
            self.start_api_server()
            self.install()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self._processes)):
            self.stop(name)

    def install(self):
        self.create_all(manifests.definitions())

    def create_all(self, objects):
        self.kubectl("create", "--validate=false", "--filename=-", stdin=manifests.as_json(objects))

        # `kubectl wait` fails on a definition that has no conditions yet.
        def is_served():
            _, found = self.request(
                "GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
            )
            return all(map(_is_established, found["items"]))

        eventually(is_served, "the definitions", seconds=300)

    def start_api_server(self):
        key = self.folder / "apiserver.key"
        self.start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            f"--secure-port={self.port}",
            f"--advertise-address={self.ADDRESS}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.folder / 'apiserver.crt'}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--enable-priority-and-fairness=false",
            # These need progress reports that conda-forge's etcd, 3.4.16, does not send.
            "--feature-gates=SizeBasedListCostEstimate=false,WatchList=false",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://127.0.0.1",
            "--service-cluster-ip-range=10.0.0.0/16",
            *self.SERVER_FLAGS,
        )
        eventually(self.is_ready, f"kube-apiserver, which logs to {self.folder}", seconds=300)

    def start(self, name, *arguments):
        if name not in self._processes:
            with (self.folder / f"{name}.log").open("ab") as log:
                command = [program(name), *arguments]
                self._processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def stop(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def _start_etcd(self):
        peer_url = f"http://127.0.0.1:{free_port()}"
        self.start(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            "--unsafe-no-fsync",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )

    def _write_credentials(self):
        run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"),
            *("-addext", f"subjectAltName=IP:127.0.0.1,IP:{self.ADDRESS}"),
            *("-addext", "keyUsage=digitalSignature,keyEncipherment,keyCertSign"),
            *("-keyout", self.folder / "apiserver.key", "-out", self.folder / "apiserver.crt"),
            check=True,
        )
        (self.folder / "tokens.csv").write_text(f"{ADMIN_TOKEN},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig, ADMIN_TOKEN)
