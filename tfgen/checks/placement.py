"""The labels by which a pod chooses its node, and a job its queue."""

from collections.abc import Iterator, Mapping

from tfgen.checks.fields import Field

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology"


def required_terms(pod: Field) -> list[Field]:
    """A node must meet one of these, if there are any."""
    required = pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return list(required["nodeSelectorTerms"])


def wanted_labels(pod: Field) -> Iterator[tuple[str, Field]]:
    """Each key, with a value that the pod asks for."""
    yield from ((each.key, each) for each in pod["nodeSelector"])
    for term in required_terms(pod):
        for demand in term["matchExpressions"]:
            if demand["operator"].text == "In":
                yield from ((demand["key"].text, each) for each in demand["values"])


def meets(labels: Mapping[str, object], key: str, operator: str, values: list[str]) -> bool:
    """Whether the labels meet one expression of a selector."""
    if operator in ("In", "NotIn"):
        return (labels.get(key) in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    try:
        difference = int(str(labels.get(key))) - int(values[0])
    except (ValueError, IndexError):
        return False
    return difference > 0 if operator == "Gt" else difference < 0
