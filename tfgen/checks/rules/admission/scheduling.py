"""Tolerations, selectors, affinity and spreading."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.views import Job, Pod
from tfgen.phrases import quoted
from tfgen.workloads.kinds import OPERATOR_LABEL


@rule(
    "invalid-toleration",
    "error",
    on="Toleration",
    reason="`Exists` matches any value, only `Exists` can match any key, and only `NoExecute` "
    "taints are tolerated for a time.",
    fix="Make the toleration's fields agree.",
)
def invalid_toleration(toleration: Field) -> Faults:
    matches_any = toleration["operator"].value == "Exists"
    if matches_any and toleration["value"]:
        message = "a toleration with `Exists` cannot have a `value`"
        yield toleration["value"].fault(message, "Remove `value`, or use the operator `Equal`.")
    if not matches_any and not toleration["key"]:
        yield toleration.fault("the toleration has no `key`", "Add one, or use `operator: Exists`.")
    seconds = toleration["tolerationSeconds"]
    if seconds.value is not None and toleration["effect"].value != "NoExecute":
        message = "`tolerationSeconds` needs the effect `NoExecute`"
        yield seconds.fault(message, "Remove it, or change the effect.", at_key=True)


@rule(
    "selector-values",
    "error",
    on=("NodeSelectorRequirement", "LabelSelectorRequirement"),
    reason="`In` and `NotIn` need label values, `Gt` and `Lt` exactly one, and `Exists` and "
    "`DoesNotExist` none.",
    fix="Give the operator the values that it needs.",
)
def selector_values(requirement: Field) -> Faults:
    operator, values = requirement["operator"].text, requirement["values"]
    count = len(values.value or ())
    if operator in ("In", "NotIn") and count == 0:
        yield values.fault(f"`{operator}` has no `values`", "List some, or use `Exists`.")
    elif operator in ("Exists", "DoesNotExist") and count > 0:
        yield values.fault(f"`{operator}` takes no `values`", "Remove them, or use `In`.")
    elif operator in ("Gt", "Lt") and count != 1:
        yield values.fault(f"`{operator}` takes exactly one value, and has {count}")
    elif "nodeSelectorTerms" in requirement.path and "matchExpressions" in requirement.path:
        form = FORMATS["label-value"]
        for value in values:
            if not form.accepts(value.text):
                yield value.fault(f"{quoted(value.text)} is not {form.noun}", f"Use {form.demand}.")


@rule(
    "invalid-node-field",
    "error",
    on="NodeSelectorTerm",
    reason="`matchFields` can only compare `metadata.name` with one node's name.",
    fix="Use `matchExpressions` to select nodes by label.",
)
def invalid_node_field(term: Field) -> Faults:
    for requirement in term["matchFields"]:
        names = [value.text for value in requirement["values"]]
        if requirement["key"].value != "metadata.name":
            yield requirement["key"].fault(f"nodes have no field {quoted(requirement['key'].text)}")
        elif requirement["operator"].value not in ("In", "NotIn") or len(names) > 1:
            yield requirement.fault("`matchFields` takes `In` or `NotIn` and one name")
        elif names and not FORMATS["dns-subdomain"].accepts(names[0]):
            yield requirement["values"].fault(f"{quoted(names[0])} cannot be a node's name")


@rule(
    "invalid-label-keys",
    "error",
    on=("PodAffinityTerm", "TopologySpreadConstraint"),
    reason="`matchLabelKeys` adds the pod's own labels to a `labelSelector`, which must exist and "
    "must not test those labels already.",
    fix="Name each label in one place only.",
)
def invalid_label_keys(term: Field) -> Faults:
    keys = [*term["matchLabelKeys"], *term["mismatchLabelKeys"]]
    selector, pod = term["labelSelector"], term.enclosing(Pod)
    if not keys or pod is None or pod.manifest.kind == "Pod":
        return  # the server has merged the keys into the selector of a Pod that was read back
    if not selector.is_set:
        yield keys[0].fault("label keys need a `labelSelector`", "Add `labelSelector: {}`.")
    tested = {entry.key for entry in selector["matchLabels"]}
    tested |= {expression["key"].text for expression in selector["matchExpressions"]}
    mismatched = [key.text for key in term["mismatchLabelKeys"]]
    for key in term["matchLabelKeys"]:
        if key.text in mismatched or (key.text in tested and _has_label(pod, key.text)):
            yield key.fault(f"the label {quoted(key.text)} is tested twice")
        tested.add(key.text)


def _has_label(pod: Pod, key: str) -> bool:
    is_added = isinstance(pod.manifest, Job) and key.startswith(OPERATOR_LABEL)
    return is_added or pod.metadata["labels"][key].is_set


@rule(
    "soft-min-domains",
    "error",
    on="TopologySpreadConstraint",
    reason="Only a constraint that can keep a pod from being scheduled can demand a number "
    "of domains.",
    fix="Remove `minDomains`, or set `whenUnsatisfiable: DoNotSchedule`.",
)
def soft_min_domains(constraint: Field) -> Faults:
    if constraint["minDomains"] and constraint["whenUnsatisfiable"].value != "DoNotSchedule":
        yield constraint["minDomains"].fault("`minDomains` needs `DoNotSchedule`", at_key=True)


@rule(
    "gated-with-node-name",
    "error",
    on="PodSpec",
    needs=("nodeName",),
    reason="A pod that waits at a scheduling gate cannot already have a node.",
    fix="Remove `nodeName` or `schedulingGates`.",
)
def gated_with_node_name(pod: Pod) -> Faults:
    if pod["nodeName"] and pod["schedulingGates"]:
        yield pod["nodeName"].fault("`nodeName` is set beside `schedulingGates`", at_key=True)
