"""Variables, and what the downward API can tell a pod."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import FORMATS, parse_quantity
from tfgen.phrases import did_you_mean, listed, quoted

_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
_PATHS_IN_FILES = (*_IDENTITY, "metadata.labels", "metadata.annotations")
_PATHS_IN_VARIABLES = (
    *_IDENTITY,
    *("spec.nodeName", "spec.serviceAccountName"),
    *("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)
_RESOURCE = re.compile(r"(?:limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)")
_CPU_DIVISORS = ("1m", "1")
_BYTE_DIVISORS = ("1", "1k", *(f"1{p}" for p in "MGTPE"), *(f"1{p}i" for p in "KMGTPE"))


@rule(
    "value-and-source",
    "error",
    on="EnvVar",
    needs=("valueFrom",),
    reason="A variable has a `value` or a `valueFrom`, never both.",
    fix="Remove one of the two.",
)
def value_and_source(variable: Field) -> Faults:
    # Trainer drops the `value` in a TrainJob's own settings, which `setting-ignored` reports.
    is_trainers = variable.path[-3] in ("trainer", "dataset", "model")
    if variable["valueFrom"].is_set and variable["value"] and not is_trainers:
        message = f"{quoted(variable['name'].text)} has both `value` and `valueFrom`"
        yield variable["valueFrom"].fault(message, at_key=True)


@rule(
    "invalid-field-path",
    "error",
    on="ObjectFieldSelector",
    reason="The downward API offers only a few of a pod's fields.",
    fix="Use a field that it offers.",
)
def invalid_field_path(selector: Field) -> Faults:
    field = selector["fieldPath"]
    is_variable = selector.path[-2] == "valueFrom"
    paths = _PATHS_IN_VARIABLES if is_variable else _PATHS_IN_FILES
    if match := re.fullmatch(r"metadata\.(label|annotation)s\['(.*)'\]", field.text):
        form = FORMATS[f"{match[1]}-key"]
        if not form.accepts(match[2]):
            yield field.fault(f"{quoted(match[2])} is not {form.noun}", f"Use {form.demand}.")
    elif field.text not in paths and not (is_variable and field.text == "spec.host"):
        choices = [*paths, "metadata.labels['KEY']", "metadata.annotations['KEY']"]
        message = f"a pod cannot read {quoted(field.text)} here{did_you_mean(field.text, choices)}"
        yield field.fault(message, f"Use {listed(choices)}.")


@rule(
    "invalid-resource-field",
    "error",
    on="ResourceFieldSelector",
    reason="The downward API offers a container's CPU, memory, disk and huge pages, in "
    "whole units.",
    fix="Use `limits.` or `requests.` with `cpu`, `memory`, `ephemeral-storage` or `hugepages-*`.",
)
def invalid_resource_field(selector: Field) -> Faults:
    resource, divisor = selector["resource"], selector["divisor"]
    if selector.path[-2] != "valueFrom" and not selector["containerName"]:
        yield selector.fault("a file must say whose resource it holds", "Add `containerName`.")
    if not (match := _RESOURCE.fullmatch(resource.text)):
        yield resource.fault(f"a pod cannot read the resource {quoted(resource.text)}")
    elif amount := parse_quantity(divisor.value):
        choices = _CPU_DIVISORS if match[1] == "cpu" else _BYTE_DIVISORS
        if amount not in map(parse_quantity, choices):
            message = f"{quoted(divisor.value)} cannot divide {quoted(resource.text)}"
            yield divisor.fault(message, f"Use {listed(choices)}.")
