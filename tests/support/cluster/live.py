"""The cluster with the real controllers. It runs only inside a network namespace of its own."""

import socket
import threading
from contextlib import suppress

from tests.support import node
from tests.support.cluster import manifests
from tests.support.cluster.client import eventually
from tests.support.cluster.control_plane import Cluster
from tests.support.node.network import GATEWAY, create_bridge

ARTIFACT_STORE = f"{GATEWAY}:9000"


class LiveCluster(Cluster):
    PROGRAMS = (
        *Cluster.PROGRAMS,
        *("kube-controller-manager", "kube-scheduler", "rclone", "jq"),
        *("bwrap", "ip", "nsenter", "unshare"),
        *("training-operator.v1", "jobset", "trainer-controller-manager"),
        *("workflow-controller", "argoexec"),
    )
    ADDRESS = GATEWAY
    SERVER_FLAGS = (
        # The namespace has two interfaces: its own loopback, and the pods' bridge.
        "--bind-address=0.0.0.0",
        # Reaches webhooks at their pods, since there is no kube-proxy.
        "--enable-aggregator-routing",
        "--kubelet-preferred-address-types=InternalIP",
        "--disable-admission-plugins=TaintNodesByCondition",
        # The first is on in OpenShift. The others keep a namespace's pods on its own nodes.
        "--enable-admission-plugins="
        "OwnerReferencesPermissionEnforcement,PodNodeSelector,PodTolerationRestriction",
    )

    def __init__(self, folder, listener):
        """`listener` is a loopback socket from outside the namespace: the only way in."""
        create_bridge()
        super().__init__(folder, listener.getsockname()[1])
        threading.Thread(target=self._relay, args=[listener], daemon=True).start()

    def install(self):
        self.create_all(manifests.controllers(ARTIFACT_STORE))
        self._start_component("kube-scheduler")
        self._start_component(
            "kube-controller-manager",
            # The node sends no heartbeats and attaches no disks.
            "--controllers=*,-nodelifecycle,-attachdetach",
            f"--root-ca-file={self.folder / 'apiserver.crt'}",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        )
        self._start_artifact_store()
        node.start(self)
        for runtime in manifests.trainer_runtimes():
            self.create(runtime)
        for kind, version, spec in (
            ("TFJob", "kubeflow.org/v1", {"tfReplicaSpecs": {}}),
            ("JobSet", "jobset.x-k8s.io/v1alpha2", {}),
            ("TrainJob", "trainer.kubeflow.org/v1alpha1", {"runtimeRef": {"name": "a"}}),
        ):
            empty = {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": spec}
            self._wait_for_webhook(empty)

    def _start_component(self, name, *arguments):
        common = f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false"
        self.start(name, *common, *arguments)

    def _wait_for_webhook(self, manifest):
        def answers():
            return "failed calling webhook" not in (self.refusal(manifest) or "")

        eventually(answers, f"the webhook for {manifest['kind']}", seconds=600)

    def _start_artifact_store(self):
        (self.folder / "s3/artifacts").mkdir(parents=True)
        self.start(
            *("rclone", "serve", "s3", self.folder / "s3", "--config=", f"--addr={ARTIFACT_STORE}"),
            f"--auth-key={manifests.ARTIFACT_KEY},{manifests.ARTIFACT_KEY}",
            f"--cache-dir={self.folder / 's3-cache'}",
        )

    def _relay(self, listener):
        while True:
            outer, _ = listener.accept()
            try:
                inner = socket.create_connection(("127.0.0.1", self.port))
            except OSError:
                outer.close()
                continue
            for ends in ((outer, inner), (inner, outer)):
                threading.Thread(target=_copy, args=ends, daemon=True).start()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
