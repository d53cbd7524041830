"""Objects that say what a cluster has and allows, as `tfgen cluster snapshot` prints them."""

from tfgen.documents import Document, StrPath, open_lists, read
from tfgen.findings import TfgenError, raise_on_errors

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
    return facts
