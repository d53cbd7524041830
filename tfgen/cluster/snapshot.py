"""The facts about a cluster that decide whether a job can run there, as plain manifests."""

import hashlib
import json
import re
from typing import NamedTuple

from tfgen.cluster.client import Cluster, Refused, is_forbidden
from tfgen.cluster.lookup import served_version
from tfgen.cluster.records import SUBMITTED_LABEL
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.objects import LaunchError, Object, dig


class _Source(NamedTuple):
    """A kind to read, and what to keep of it. Everything else is left out."""

    group: str
    kind: str
    fields: tuple[str, ...] = ("spec",)
    # Patterns for the keys to keep.
    labels: str | None = None
    annotations: str | None = None


_KUEUE, _TRAINER = "kueue.x-k8s.io", "trainer.kubeflow.org"
# Labels that differ between the machines of one pool.
_PER_MACHINE = (
    r"hostname|(node|instance|worker)-?(id|name)|timestamp"
    r"|gce-topology-(host|(sub)?block)|network-node-layer-\d"
)
_SOURCES = (
    _Source("", "Namespace", (), ".", r"scheduler\.alpha\.kubernetes\.io/"),
    _Source("", "Node", (), rf"(?!.*\b({_PER_MACHINE})$)"),
    _Source("", "ResourceQuota"),
    _Source("", "LimitRange"),
    _Source(
        "storage.k8s.io",
        "StorageClass",
        ("provisioner", "volumeBindingMode"),
        annotations=".*/is-default-class",
    ),
    _Source("scheduling.k8s.io", "PriorityClass", ("value", "globalDefault")),
    _Source("node.k8s.io", "RuntimeClass", ("handler", "overhead", "scheduling")),
    _Source(_KUEUE, "ClusterQueue"),
    _Source(_KUEUE, "LocalQueue"),
    _Source(_KUEUE, "ResourceFlavor"),
    _Source(_KUEUE, "WorkloadPriorityClass", ("value",)),
    _Source("scheduling.volcano.sh", "Queue"),
    _Source(_TRAINER, "ClusterTrainingRuntime", labels=_TRAINER),
    _Source(_TRAINER, "TrainingRuntime", labels=_TRAINER),
)
# Taints that say how a node is doing at the moment, or that it is on its way in or out.
_PASSING_TAINT = re.compile(
    r"node\.(cloudprovider\.)?kubernetes\.io/|karpenter\.sh/(disrupt|unregistered)"
    r"|.*(ClusterAutoscaler|not-ready)$"
)


def take_snapshot(cluster: Cluster, namespace: str | None) -> list[Object]:
    """Of the given namespace, or of all. A user who may not list them all gets their own."""
    if not namespace and not _may_list_namespaces(cluster):
        namespace = cluster.namespace
        cluster.report(f"warning: namespaces may not be listed, so only `{namespace}` is read")
    groups = cluster.call("GET", "/apis")["groups"]
    versions = {each["name"]: each["preferredVersion"]["groupVersion"] for each in groups}
    versions[""] = "v1"
    facts: list[Object] = []
    unread = []
    for source in _SOURCES:
        try:
            found = _read(cluster, versions.get(source.group), source.kind, namespace)
        except Refused as refusal:
            if not is_forbidden(refusal):
                raise
            unread.append(source.kind)
        else:
            kept = {_sort_key(fact): fact for fact in (_fact(source, each) for each in found)}
            facts += [kept[key] for key in sorted(kept)]
    if unread:
        cluster.report(f"warning: left out, for lack of permission: {', '.join(unread)}")
    served = {kind: version for kind in KINDS if (version := served_version(cluster, kind))}
    return facts + [_definition(kind, served[kind]) for kind in sorted(served) if kind != "Job"]


def _may_list_namespaces(cluster: Cluster) -> bool:
    try:
        cluster.call("GET", "/api/v1/namespaces", limit=1)
    except Refused as refusal:
        if not is_forbidden(refusal):
            raise
        return False
    return True


def _read(cluster: Cluster, version: str | None, kind: str, namespace: str | None) -> list[Object]:
    if not (version and cluster.resource(version, kind)):
        return []
    if kind == "Namespace" and namespace:
        reference = {"apiVersion": version, "kind": kind, "metadata": {"name": namespace}}
        if found := cluster.find(cluster.path(reference)):
            return [found]
        raise LaunchError(f"the cluster has no namespace `{namespace}`")
    # A job's own runtime comes and goes with the job.
    selector = f"!{SUBMITTED_LABEL}" if kind == "TrainingRuntime" else ""
    return cluster.items(version, kind, namespace, labelSelector=selector)


def _fact(source: _Source, live: Object) -> Object:
    metadata = {key: live["metadata"].get(key) for key in ("name", "namespace")}
    for field, pattern in ("labels", source.labels), ("annotations", source.annotations):
        entries = sorted((live["metadata"].get(field) or {}).items()) if pattern else []
        metadata[field] = {key: text for key, text in entries if re.match(pattern or "", key)}
    fact = {"apiVersion": live["apiVersion"], "kind": live["kind"]}
    fact["metadata"] = {key: value for key, value in metadata.items() if value}
    fact |= {field: live[field] for field in source.fields if field in live}
    return _node_shape(fact, live) if source.kind == "Node" else fact


def _node_shape(fact: Object, node: Object) -> Object:
    """Named by its content, so that it stays the same while a pool grows and shrinks."""
    taints = [
        {key: taint[key] for key in ("key", "value", "effect") if key in taint}
        for taint in dig(node, "spec", "taints") or []
        if not _PASSING_TAINT.match(taint["key"])
    ]
    shape: Object = {"spec": {"taints": sorted(taints, key=json.dumps)}} if taints else {}
    shape["status"] = {"allocatable": dig(node, "status", "allocatable") or {}}
    # Storage drivers repeat the node's name under keys of their own.
    labels = fact["metadata"].get("labels", {})
    labels = {key: text for key, text in labels.items() if text != node["metadata"]["name"]}
    digest = hashlib.sha256(json.dumps([labels, shape], sort_keys=True).encode()).hexdigest()
    machine_type = labels.get("node.kubernetes.io/instance-type", "").lower()
    prefix = "-".join(re.findall("[a-z0-9]+", machine_type)) or "shape"
    return fact | {"metadata": {"name": f"{prefix}-{digest[:8]}", "labels": labels}} | shape


def _sort_key(fact: Object) -> tuple[str, str]:
    return fact["metadata"].get("namespace", ""), fact["metadata"]["name"]


def _definition(kind: str, api_version: str) -> Object:
    """A CRD without its schema. It is made from discovery, which every user may read."""
    group, _, version = api_version.partition("/")
    plural = KINDS[kind].plural
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [{"name": version, "served": True, "storage": True}],
        },
    }
