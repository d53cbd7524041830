"""Pods that no known node can take, even when it is empty."""

import re
from collections.abc import Collection
from decimal import Decimal

from tfgen.checks.amounts import amounts_in
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.placement import QUEUE_LABEL, meets, required_terms, wanted_labels
from tfgen.checks.rules.cluster.amounts import (
    amount_field,
    pod_amounts,
    shown,
    will_run,
)
from tfgen.checks.views import Manifest, Pod
from tfgen.phrases import closest, did_you_mean, listed, quoted

# A snapshot has one node of each shape, without the labels that tell machines apart.
_PER_MACHINE = re.compile(r"\b(hostname|(node|instance|worker)-?(id|name))$")
_MOST_LISTED = 6


def _nodes(pod: Pod) -> list[Manifest]:
    nodes = pod.manifest.neighbours.of_kind("Node")
    return nodes if nodes and will_run(pod) and not pod["nodeName"] else []


def _labels(node: Manifest) -> dict[str, object]:
    return dict(node.labels.value or {})


def _unjudged(pod: Pod, nodes: list[Manifest]) -> set[str]:
    keys = [key for key, _ in wanted_labels(pod) if _PER_MACHINE.search(key)]
    return {key for key in keys if not any(key in _labels(node) for node in nodes)}


def _is_selected(pod: Pod, node: Manifest, ignored: Collection[str]) -> bool:
    """By `nodeSelector` and node affinity, leaving out the ignored keys."""
    labels = _labels(node)

    def holds(demand: Field) -> bool:
        key, values = demand["key"].text, [each.text for each in demand["values"]]
        return key in ignored or meets(labels, key, demand["operator"].text, values)

    terms = [all(map(holds, term["matchExpressions"])) for term in required_terms(pod)]
    wanted = [each for each in pod["nodeSelector"] if each.key not in ignored]
    return all(labels.get(each.key) == each.text for each in wanted) and any(terms or [True])


def _absent_labels(pod: Pod, nodes: list[Manifest]) -> list[tuple[str, Field]]:
    """The labels that the pod asks for and no node has, if they leave it without a node."""
    unjudged = _unjudged(pod, nodes)
    if any(_is_selected(pod, node, unjudged) for node in nodes):
        return []
    wanted = [(key, value) for key, value in wanted_labels(pod) if key not in unjudged]
    met = {key for key, value in wanted if any(_labels(n).get(key) == value.text for n in nodes)}
    return [(key, value) for key, value in wanted if key not in met]


@rule(
    "unknown-node-label",
    "warning",
    on="PodSpec",
    reason="A pod waits until a node has the labels that it selects, such as a GPU's type. A pool "
    "that has scaled to zero is not among the known nodes.",
    fix="Use a label that a node has. If an empty pool has this one, add its node to the facts.",
)
def unknown_node_label(pod: Pod) -> Faults:
    nodes = _nodes(pod)
    absent = _absent_labels(pod, nodes) if nodes else []
    # Of several alternatives, the one whose key the cluster uses is the one to correct.
    used = [(key, value) for key, value in absent if any(key in _labels(n) for n in nodes)]
    for key, value in used or absent[:1]:
        known = sorted({str(_labels(node)[key]) for node in nodes if key in _labels(node)})
        message = f"no node has the label {quoted(f'{key}: {value.text}')}"
        if known:
            fix = f"Use {listed(known[:_MOST_LISTED])}, unless an empty pool has this label."
            yield value.fault(message + did_you_mean(value.text, known), fix)
        else:
            keys = {each for node in nodes for each in _labels(node)}
            yield value.fault(message + _similar_key(key, keys))


def _similar_key(key: str, keys: set[str]) -> str:
    """Many keys share a long domain, which says nothing about what was meant."""
    by_name = {each.rpartition("/")[2]: each for each in sorted(keys)}
    meant = closest(key.rpartition("/")[2], by_name)
    return f"; did you mean {quoted(by_name[meant])}?" if meant else ""


@rule(
    "fits-no-node",
    "warning",
    on="PodSpec",
    reason="A pod stays Pending until one node has its labels, has no taint that it does not "
    "tolerate, and is large enough. A pool that has scaled to zero is not among the known nodes.",
    fix="Ask for less in each pod. If an empty pool has larger nodes, add one to the facts.",
)
def fits_no_node(pod: Pod) -> Faults:
    if not (nodes := _nodes(pod)):
        return
    absent = {key for key, _ in _absent_labels(pod, nodes)}
    selected = [node for node in nodes if _is_selected(pod, node, absent | _unjudged(pod, nodes))]
    requests = {name: n for name, n in pod_amounts(pod, "requests").items() if n}
    roomy = [node for node in selected if not _lacking(node, requests)]
    if not selected:
        field = pod["nodeSelector"] if pod["nodeSelector"] else pod["affinity"]
        message = "no one node meets all that the pod selects"
        yield field.fault(message, "Select fewer labels, or others.", at_key=True)
    elif not roomy:
        yield from _too_small(pod, selected, requests, len(selected) < len(nodes))
    elif all(taints := [_repelling(node, pod, requests) for node in roomy]) and not absent:
        keys = listed(dict.fromkeys(each[0] for each in taints))
        message = f"each node that could take the pod has a taint that it does not tolerate: {keys}"
        yield pod["tolerations"].fault(message, "Add a toleration for it.")


def _offers(node: Manifest, name: str) -> Decimal:
    """Facts that are written by hand may leave out what every node has."""
    offered = amounts_in(node["status"]["allocatable"])
    return offered.get(name, Decimal(0 if offered and "/" in name else "Infinity"))


def _lacking(node: Manifest, requests: dict[str, Decimal]) -> list[str]:
    return [name for name, amount in requests.items() if amount > _offers(node, name)]


def _too_small(
    pod: Pod, nodes: list[Manifest], requests: dict[str, Decimal], is_selection: bool
) -> Faults:
    which = "that it selects " if is_selection else ""
    most = {name: max(_offers(node, name) for node in nodes) for name in requests}
    beyond_all = [name for name in requests if requests[name] > most[name]]
    for name in beyond_all:
        offer = f"more than {shown(name, most[name])}" if most[name] else "any"
        yield amount_field(pod, "requests", name).fault(
            f"the pod requests {shown(name, requests[name])} of {quoted(name)}, and no node "
            f"{which}has {offer}"
        )
    if not beyond_all:
        names = [name for name in requests if any(name in _lacking(n, requests) for n in nodes)]
        amounts = listed((f"{name}: {shown(name, requests[name])}" for name in names), "and")
        message = f"no one node {which}has {amounts} together"
        yield amount_field(pod, "requests", names[-1]).fault(message)


def _repelling(node: Manifest, pod: Pod, requests: Collection[str]) -> list[str]:
    """The keys of the taints that keep the pod off the node."""
    if _may_gain_tolerations(pod):
        return []
    return [
        taint["key"].text
        for taint in node["spec"]["taints"]
        if taint["effect"].text in ("NoSchedule", "NoExecute")
        # Most clusters add a toleration for each device that a pod asks for.
        and taint["key"].text not in requests
        and not any(_tolerates(each, taint) for each in pod["tolerations"])
    ]


def _may_gain_tolerations(pod: Pod) -> bool:
    """A runtime class, a Kueue flavor and a namespace can each add some."""
    owner = pod.manifest
    namespace = owner.namespace_object
    key = "scheduler.alpha.kubernetes.io/defaultTolerations"
    is_queued = owner.labels[QUEUE_LABEL].is_set
    has_defaults = namespace is not None and namespace.annotations[key].is_set
    return is_queued or has_defaults or pod["runtimeClassName"].is_set


def _tolerates(toleration: Field, taint: Field) -> bool:
    return (
        toleration["effect"].text in ("", taint["effect"].text)
        and toleration["key"].text in ("", taint["key"].text)
        and (
            toleration["operator"].text == "Exists"
            or toleration["value"].text == taint["value"].text
        )
    )
