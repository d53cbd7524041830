"""One pod, from its volumes to its deletion, reported as a kubelet reports it."""

import shutil
import signal
import threading
import time

from tests.support.node import inputs, network
from tests.support.node.container import Container, now

# With this annotation, the pod is evicted as if its node had run out of memory.
LOW_ON_MEMORY = "test-node/low-on-memory"
EVICTED = {"reason": "Evicted", "message": "The node was low on resource: memory. "}
TOO_LATE = {
    "reason": "DeadlineExceeded",
    "message": "Pod was active on the node longer than the specified deadline",
}
# Most programs ignore SIGTERM as process 1, so the default of 30 seconds is cut short.
DEFAULT_GRACE, SHORT_GRACE = 30, 5


class Pod(threading.Thread):
    def __init__(self, cluster, found):
        super().__init__(daemon=True)
        self.cluster = cluster
        self.changed = threading.Event()
        self.update(found, is_gone=False)
        self.namespace_path = f"/api/v1/namespaces/{self.metadata['namespace']}"
        self.folder = cluster.folder / "pods" / self.metadata["uid"]
        self.hostname = self.spec.get("hostname", self.metadata["name"])[:63]
        self.first = [Container(self, each, True) for each in self.spec.get("initContainers", [])]
        self.main = [Container(self, each, False) for each in self.spec["containers"]]
        self.volumes = {}
        self._path = f"{self.namespace_path}/pods/{self.metadata['name']}"
        self._since, self._start_time = time.monotonic(), now()
        self._reported, self._warnings = None, set()

    def update(self, found, is_gone):
        self.metadata, self.spec = found["metadata"], found["spec"]
        self._is_gone = is_gone
        self._is_deleted = is_gone or "deletionTimestamp" in self.metadata
        self.changed.set()

    def run(self):
        self.folder.mkdir(parents=True)
        with network.pod_network() as (self.address, self.enter_network):
            self._write_names()
            while not (self._is_deleted or (cause := self._cause_to_stop())) and self._advance():
                has_run = all(each.logs for each in self.main)
                self._report("Running" if has_run else "Pending")
                self._sleep(1 if self._needs_a_timer() else None)
            cause = {} if self._is_deleted else cause
            self._stop()
        has_failed = cause or any(each.exit_code != 0 for each in self.main)
        self._report("Failed" if has_failed else "Succeeded", cause)
        shutil.rmtree(self.folder, ignore_errors=True)
        while not self._is_deleted:
            self._sleep(None)
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": self.metadata["uid"]}}
        self.cluster.request("DELETE", self._path, options)

    def warn(self, reason, message):
        if (reason, message) not in self._warnings:
            self._warnings.add((reason, message))
            about = {key: self.metadata[key] for key in ("name", "namespace", "uid")}
            event = {
                "metadata": {"generateName": f"{about['name']}-"},
                "involvedObject": {"apiVersion": "v1", "kind": "Pod"} | about,
                "source": {"component": "kubelet"},
                "type": "Warning",
                "reason": reason,
                "message": message,
                "count": 1,
                "firstTimestamp": now(),
                "lastTimestamp": now(),
            }
            self.cluster.request("POST", f"{self.namespace_path}/events", event)

    def _sleep(self, seconds):
        self.changed.wait(seconds)
        self.changed.clear()

    def _needs_a_timer(self):
        is_waiting = any("waiting" in each.state for each in self.first + self.main)
        return is_waiting or "activeDeadlineSeconds" in self.spec

    def _cause_to_stop(self):
        if LOW_ON_MEMORY in self.metadata.get("annotations", {}):
            self.warn(**EVICTED)
            return EVICTED
        limit = self.spec.get("activeDeadlineSeconds")
        return TOO_LATE if limit and time.monotonic() - self._since > limit else {}

    def _write_names(self):
        namespace, names = self.metadata["namespace"], self.hostname
        if subdomain := self.spec.get("subdomain"):
            names = f"{self.hostname}.{subdomain}.{namespace}.{network.DOMAIN} {names}"
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{self.address} {names}\n")
        (self.folder / "resolv.conf").write_text(network.resolver_settings(namespace))

    def _mount(self):
        """Secrets are kept up to date: the controllers wait for their certificates in them."""
        for volume in self.spec.get("volumes", []):
            name = volume["name"]
            try:
                if name not in self.volumes or "secret" in volume:
                    self.volumes[name] = volume, inputs.volume_folder(self, volume)
            except inputs.Missing as missing:
                self.warn(
                    "FailedMount", f'MountVolume.SetUp failed for volume "{name}" : {missing}'
                )
        return len(self.volumes) == len(self.spec.get("volumes", []))

    def _advance(self):
        """Does what can be done now. False once the pod has ended."""
        if not self._mount():
            return True
        for container in self.first:
            container.advance()
            if container.is_init and container.exit_code != 0:
                return container.exit_code is None
        for container in self.main:
            container.advance()
        return any(each.exit_code is None for each in self.main)

    def _stop(self):
        grace = self.spec["terminationGracePeriodSeconds"]
        grace = 0 if self._is_gone else self.metadata.get("deletionGracePeriodSeconds", grace)
        deadline = time.monotonic() + (SHORT_GRACE if grace == DEFAULT_GRACE else grace)
        # After a failed init container, the others stay waiting.
        has_failed = any(each.is_init and each.exit_code for each in self.first)
        containers = [each for each in self.first + self.main if each.logs or not has_failed]
        for container in containers:
            container.send(signal.SIGTERM)
        for container in containers:
            container.end(deadline)

    def _report(self, phase, cause=None):
        is_ready = phase == "Running" and all("running" in each.state for each in self.main)
        is_initialized = all(each.exit_code == 0 for each in self.first if each.is_init)
        facts = {"Initialized": is_initialized, "Ready": is_ready, "ContainersReady": is_ready}
        conditions = [{"type": name, "status": str(value)} for name, value in facts.items()]
        if cause is EVICTED:
            target = {"type": "DisruptionTarget", "status": "True"}
            conditions.append(target | cause | {"reason": "TerminationByKubelet"})
        status = {
            "phase": phase,
            "podIP": self.address,
            "hostIP": network.GATEWAY,
            "startTime": self._start_time,
            "conditions": conditions,
            "initContainerStatuses": [each.status() for each in self.first],
            "containerStatuses": [each.status() for each in self.main],
        } | (cause or {})
        if status != self._reported:
            self._reported = status
            # The patch keeps others' conditions. The uid spares a new pod of the same name.
            change = {"metadata": {"uid": self.metadata["uid"]}, "status": status}
            kind = "application/strategic-merge-patch+json"
            code, reply = self.cluster.request("PATCH", f"{self._path}/status", change, kind)
            if code not in (200, 404):
                print(f"The status of {self._path} was refused: {reply}", flush=True)
