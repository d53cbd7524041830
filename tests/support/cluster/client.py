"""Talks to a test cluster as its administrator."""

import http.client
import json
import secrets
import ssl
import threading
import time
from contextlib import closing

from tests.support.programs import run

ADMIN_TOKEN = "test-admin"
MERGE_PATCH = "application/merge-patch+json"
CLUSTER_SCOPED = {"Namespace", "Node", "PersistentVolume", "PriorityClass", "StorageClass"}


def eventually(probe, what, seconds=90):
    """The first truthy result of `probe`."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(pause * 1.2, 0.5))
    return result


def collection_path(manifest):
    version, kind = manifest["apiVersion"], manifest["kind"]
    path = f"/apis/{version}" if "/" in version else f"/api/{version}"
    if kind not in CLUSTER_SCOPED and not kind.startswith("Cluster"):
        path += f"/namespaces/{manifest['metadata'].get('namespace') or 'default'}"
    return f"{path}/{kind.lower()}{'es' if kind.endswith('s') else 's'}"


class Client:
    """`folder` is where the cluster keeps its port, certificate, kubeconfig and logs."""

    def __init__(self, folder):
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.port = int((folder / "port").read_text())
        self._thread = threading.local()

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
        environment = {"KUBECONFIG": self.kubeconfig, "KUBECACHEDIR": self.folder / "kube-cache"}
        return run("kubectl", *arguments, stdin=stdin, env=environment, check=check)

    def admit_text(self, text, check=True):
        """Sends manifests through kubectl as a strict dry run; stdout has the server's version."""
        flags = "--dry-run=server", "--validate=strict", "--output=json", "--filename=-"
        return self.kubectl("create", *flags, stdin=text, check=check)

    def request(self, method, path, body=None, content_type="application/json"):
        """The status and decoded body. Much quicker than kubectl."""
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": content_type}
        own = self._thread
        # The server drops a connection that has long been idle.
        if time.monotonic() >= getattr(own, "expiry", 0):
            own.connection = self._connect()
        own.expiry = time.monotonic() + 30
        try:
            own.connection.request(method, path, body and json.dumps(body), headers)
            response = own.connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            own.connection.close()
            raise
        is_json = "json" in response.getheader("Content-Type", "")
        return response.status, json.loads(content) if is_json else content.decode(errors="replace")

    def get(self, path):
        """The object or list at the path, or None."""
        status, body = self.request("GET", path)
        assert status in (200, 404), body
        return body if status == 200 else None

    def watch(self, path):
        """Yields (is_gone, object) for each object in the collection, and then for each change."""
        version = "0"
        while True:
            query = f"?watch=1&allowWatchBookmarks=1&resourceVersion={version}"
            with closing(self._connect()) as connection:
                headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
                connection.request("GET", path + query, headers=headers)
                for event in map(json.loads, connection.getresponse()):
                    version = event["object"]["metadata"].get("resourceVersion", "0")
                    if event["type"] == "ERROR":
                        assert event["object"]["code"] == 410, event
                    elif event["type"] != "BOOKMARK":
                        yield event["type"] == "DELETED", event["object"]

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
        name = name or f"test-{secrets.token_hex(4)}"
        metadata = {"name": name, "labels": labels or {}}
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        status, body = self.request("POST", "/api/v1/namespaces", manifest)
        assert status in (201, 409), body
        return name

    def is_ready(self):
        try:
            return self.request("GET", "/readyz")[0] == 200
        except (OSError, http.client.HTTPException):
            return False

    def _connect(self):
        trust = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
