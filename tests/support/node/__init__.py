"""The stand-in for the kubelet, the cluster's DNS and a disk provisioner.

A pod is a network namespace, and a container is a bubblewrap process that sees its volumes at
their real paths. It runs the pods of every Node. It has no exec, probes, limits or users.
"""

import os
import shutil
import threading
import traceback

from tests.support.node import images, logs, network
from tests.support.node.pod import Pod

CAPACITY = {"cpu": "1000", "memory": "8Ti", "ephemeral-storage": "8Ti", "nvidia.com/gpu": "256"}


def node_manifest(name, labels=None, capacity=None, taints=()):
    room = {"pods": "500"} | (capacity or CAPACITY)
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"} | (labels or {})
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": list(taints)},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": network.GATEWAY}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": logs.PORT}},
        },
    }


def start(cluster):
    node, names = _Node(cluster), network.NameServer()
    images.write_tools(cluster.folder / "tools")
    for work, *arguments in (
        (logs.server(cluster.folder, node.pods).serve_forever,),
        (names.serve_forever,),
        (node.follow, "/apis/discovery.k8s.io/v1/endpointslices", names.on_slice),
        (node.follow, "/api/v1/pods", node.on_pod),
        (node.follow, "/api/v1/secrets", node.on_secret),
        (node.follow, "/api/v1/persistentvolumeclaims", node.on_claim),
    ):
        threading.Thread(target=work, args=arguments, daemon=True).start()
    cluster.create(node_manifest("node"))


class _Node:
    def __init__(self, cluster):
        self.cluster = cluster
        self.pods = {}

    def follow(self, path, handle):
        try:
            for is_gone, found in self.cluster.watch(path):
                handle(found, is_gone)
        finally:
            # Tests would wait a long time on a node that has stopped working.
            traceback.print_exc()
            os._exit(1)

    def on_pod(self, found, is_gone):
        uid = found["metadata"]["uid"]
        if uid in self.pods:
            (self.pods.pop(uid) if is_gone else self.pods[uid]).update(found, is_gone)
        elif found["spec"].get("nodeName") and not is_gone:
            self.pods[uid] = Pod(self.cluster, found)
            self.pods[uid].start()

    def on_secret(self, secret, _):
        for pod in list(self.pods.values()):
            if pod.metadata["namespace"] == secret["metadata"]["namespace"]:
                pod.changed.set()

    def on_claim(self, claim, is_gone):
        """Gives a volume to each claim, unless it names its own or the class `missing`."""
        metadata, spec = claim["metadata"], claim["spec"]
        name, path = f"pvc-{metadata['uid']}", "/api/v1/persistentvolumes"
        if is_gone:
            self.cluster.request("DELETE", f"{path}/{name}")
            folder = self.cluster.folder / "claims" / metadata["namespace"] / metadata["name"]
            shutil.rmtree(folder, ignore_errors=True)
        elif not spec.get("volumeName") and spec.get("storageClassName") not in ("", "missing"):
            volume = {
                "accessModes": spec["accessModes"],
                "capacity": spec["resources"]["requests"],
                "storageClassName": spec.get("storageClassName", ""),
                "claimRef": {key: metadata[key] for key in ("name", "namespace", "uid")},
                "hostPath": {"path": "/unused"},
            }
            self.cluster.request("POST", path, {"metadata": {"name": name}, "spec": volume})
