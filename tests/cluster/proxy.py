"""A loopback proxy before the test API server: it injects faults, and serves pods' logs."""

import http.client
import json
import ssl
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.cluster import ADMIN_TOKEN


class Proxy:
    """`faults[verb]` lists what to do to the next requests; `logs[pod]` is a list of lines."""

    def __init__(self, cluster, tls=None):
        self.cluster = cluster
        self.watches = 0
        # With `tls`: the names in the client certificates that it answers with 401.
        self.expired = []
        self._scheme = "https" if tls else "http"
        self.faults = {}
        self.logs = {}
        self.log_queries = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def write_kubeconfig(self, path, namespace):
        config = json.loads(self.cluster.write_kubeconfig(path, "unused", namespace).read_text())
        server = f"{self._scheme}://127.0.0.1:{self._server.server_port}"
        config["clusters"][0]["cluster"]["server"] = server
        path.write_text(json.dumps(config))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_any(self):
        proxy, url = self.server.proxy, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pending = proxy.faults.get("WATCH" if "watch" in query else self.command)
        fault = pending.pop(0) if pending else None
        proxy.watches += "watch" in query
        if any(name in str(self.connection.getpeercert()) for name in proxy.expired):
            fault = 401
        if isinstance(fault, dict):
            self.reply(fault["code"], json.dumps(fault))
        elif isinstance(fault, int):
            self.reply(fault, json.dumps({"kind": "Status", "message": "injected"}))
        elif fault == "expired":
            self.reply(200, json.dumps({"type": "ERROR", "object": {"code": 410}}) + "\n")
        elif fault == "cut":
            self.reply(200, '{"type": "MODIFIED", "obj')
        elif url.path.endswith("/log"):
            self.reply(200, self.log(url.path.split("/")[-2], query))
        elif fault != "drop":
            self.forward(body, lose_reply=fault == "lose-reply")

    do_GET = do_POST = do_PATCH = do_DELETE = handle_any

    def reply(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log(self, pod, query):
        """As the kubelet does, this rounds `sinceTime` down to the second."""
        self.server.proxy.log_queries.append(query)
        lines = [
            (f"2030-01-01T00:00:00.{number:09}Z " if query.get("timestamps") else "") + f"{line}\n"
            for number, line in enumerate(self.server.proxy.logs.get(pod, []))
        ]
        return "".join(lines[-int(query.get("tailLines", 0)) :])

    def forward(self, body, lose_reply):
        cluster = self.server.proxy.cluster
        trust = ssl.create_default_context(cafile=cluster.folder / "apiserver.crt")
        headers = {
            "Authorization": f"Bearer {ADMIN_TOKEN}",
            "Content-Type": self.headers["Content-Type"],
        }
        upstream = http.client.HTTPSConnection("127.0.0.1", cluster.port, context=trust)
        with closing(upstream), suppress(OSError, http.client.HTTPException):
            upstream.request(self.command, self.path, body, headers)
            response = upstream.getresponse()
            if not lose_reply:
                self.send_response(response.status)
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                while chunk := response.read1():
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                self.wfile.write(b"0\r\n\r\n")
