"""Objects that say what a cluster has and allows, as `tfgen cluster snapshot` prints them."""

from collections.abc import Iterator

from tfgen.checks.schema.faults import MISSING_FIELD
from tfgen.documents import Document, StrPath, dig, open_lists, read
from tfgen.findings import Finding, TfgenError, raise_on_errors

# tfgen has no schema for these, and rules only look them up. Each with its API group.
QUEUE_KINDS = {
    "LocalQueue": "kueue.x-k8s.io",
    "WorkloadPriorityClass": "kueue.x-k8s.io",
    "Queue": "scheduling.volcano.sh",
}
# An input with one of these gets the rules in rules/cluster/.
KINDS_OF_FACTS = (
    *("Node", "ResourceQuota", "LimitRange", "StorageClass", "PriorityClass", "RuntimeClass"),
    *QUEUE_KINDS,
)
# These do not hold for a command that sends nothing to the cluster.
CLUSTER_RULES = (
    *("limit-range", "quota-needs-amount", "over-quota"),
    *("fits-no-node", "unknown-node-label", "not-in-cluster"),
)
_OTHER_KINDS = ("Namespace", "CustomResourceDefinition", "ClusterTrainingRuntime")


def is_queue(document: Document) -> bool:
    return QUEUE_KINDS.get(document.kind) == document.api_version.partition("/")[0]


def read_facts(path: StrPath) -> list[Document]:
    """Raises TfgenError if the file cannot be read, or says nothing about a cluster."""
    documents = read(path)
    raise_on_errors([fault for each in documents for fault in each.faults])
    facts = list(open_lists(documents))
    if not any(each.kind in (*KINDS_OF_FACTS, *_OTHER_KINDS) for each in facts):
        raise TfgenError(
            f"{path} has no nodes, quotas, classes or queues; `tfgen cluster snapshot` prints them"
        )
    raise_on_errors([fault for each in facts for fault in _missing_identity(each)])
    return facts


def _missing_identity(fact: Document) -> Iterator[Finding]:
    """The rules could not look such an object up, and would pass over it in silence."""
    for path in ("apiVersion",), ("kind",), ("metadata", "name"):
        if not (isinstance(value := dig(fact.data, *path), str) and value):
            message = f"this object of the cluster's facts has no `{'.'.join(path)}`"
            yield MISSING_FIELD.at(fact.locate(path), message, "Add it, or take a new snapshot.")
            return
