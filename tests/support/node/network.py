"""The pods' network: one bridge, a namespace on it for each pod, and the names of Services."""

import itertools
import socket
import struct
import subprocess
from contextlib import contextmanager
from socketserver import BaseRequestHandler, UDPServer

GATEWAY = "10.77.0.1"
DOMAIN = "svc.cluster.local"
_numbers = itertools.count(256)


def create_bridge():
    # Without a hardware address of its own, a bridge changes it as pods come and go.
    _ip(
        "link set lo up",
        "link add pods address 02:00:00:00:00:01 type bridge",
        f"address add {GATEWAY}/16 dev pods",
        "link set pods up",
    )


@contextmanager
def pod_network():
    """Yields the pod's address, and the words that run a command in its namespace."""
    number = next(_numbers)
    address = f"10.77.{number // 256}.{number % 256}"
    command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        enter = ["nsenter", f"--target={holder.pid}", "--net"]
        _ip(
            f"link add pod{number} type veth peer name eth0 netns {holder.pid}",
            f"link set pod{number} master pods up",
        )
        _ip("link set lo up", f"address add {address}/16 dev eth0", "link set eth0 up", enter=enter)
        yield address, enter


def resolver_settings(namespace):
    search = f"{namespace}.{DOMAIN} {DOMAIN} cluster.local"
    return f"nameserver {GATEWAY}\nsearch {search}\noptions ndots:5\n"


class NameServer(UDPServer):
    """Answers from memory: a busy API server replies later than a resolver waits."""

    def __init__(self):
        super().__init__((GATEWAY, 53), _Question)
        self._slices = {}

    def on_slice(self, found, is_gone):
        self._slices[found["metadata"]["uid"]] = found
        if is_gone:
            del self._slices[found["metadata"]["uid"]]

    def addresses(self, name):
        """The ready pods behind `service.namespace` or `host.service.namespace`."""
        labels = name.removesuffix(f".{DOMAIN}").split(".")
        if not name.endswith(DOMAIN) or len(labels) not in (2, 3):
            return []
        *host, service, namespace = labels
        return [
            endpoint["addresses"][0]
            for each in list(self._slices.values())
            if each["metadata"]["namespace"] == namespace
            and each["metadata"].get("labels", {}).get("kubernetes.io/service-name") == service
            for endpoint in each.get("endpoints") or []
            if endpoint["conditions"].get("ready") and host in ([], [endpoint.get("hostname")])
        ]


def _ip(*commands, enter=()):
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class _Question(BaseRequestHandler):
    """One DNS question (RFC 1035, section 4.1). Only A records exist."""

    def handle(self):
        packet, channel = self.request
        labels, end = [], 12
        while length := packet[end]:
            labels.append(packet[end + 1 : end + 1 + length].decode().lower())
            end += 1 + length
        found = self.server.addresses(".".join(labels))
        answers = found if packet[end + 1 : end + 3] == b"\0\1" else []
        flags = 0x8580 if found else 0x8583
        reply = packet[:2] + struct.pack("!5H", flags, 1, len(answers), 0, 0) + packet[12 : end + 5]
        for address in answers:
            reply += struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        channel.sendto(reply, self.client_address)
