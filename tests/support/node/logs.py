"""The kubelet's /containerLogs, to which the API server passes requests for a pod's log."""

import ssl
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.node.network import GATEWAY

PORT = 10250


def server(folder, pods):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "apiserver.crt", folder / "apiserver.key")
    found = ThreadingHTTPServer((GATEWAY, PORT), _Request)
    found.socket = context.wrap_socket(found.socket, server_side=True)
    found.pods = pods
    return found


class _Request(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        namespace, pod_name, name = url.path.split("/")[-3:]
        containers = [
            container
            for pod in list(self.server.pods.values())
            if (pod.metadata["namespace"], pod.metadata["name"]) == (namespace, pod_name)
            for container in pod.first + pod.main
            if container.name == name
        ]
        if not containers:
            return self._refuse(404, f'pod "{pod_name}" does not exist')
        logs, waiting = containers[-1].logs, containers[-1].state.get("waiting")
        subject = f'container "{name}" in pod "{pod_name}"'
        if query.get("previous") == "true" and not (logs := logs if waiting else logs[:-1]):
            return self._refuse(400, f"previous terminated {subject} not found")
        if not logs:
            state = f"is waiting to start: {waiting['reason']}" if waiting else "is terminated"
            return self._refuse(400, f"{subject} {state}")
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            return self._send(logs[-1], query)

    def _refuse(self, status, message):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(message.encode())

    def _send(self, log, query):
        since = datetime.fromisoformat(query.get("sinceTime", "2000-01-01T00:00:00Z"))
        sent = max(len(log.lines) - int(query["tailLines"]), 0) if "tailLines" in query else 0
        while True:
            with log.grown:
                is_last = log.is_complete or query.get("follow") != "true"
                if not (lines := log.lines[sent:]) and not is_last:
                    log.grown.wait()
            sent += len(lines)
            for time, line in lines:
                stamp = f"{time:%Y-%m-%dT%H:%M:%S.%f}000Z " * (query.get("timestamps") == "true")
                if time >= since:
                    self.wfile.write(stamp.encode() + line)
            if is_last:
                return
