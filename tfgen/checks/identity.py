"""Documents that have no schema because their `apiVersion` or `kind` is wrong."""

from tfgen.checks.fields import Fault
from tfgen.checks.schema.faults import MISSING_FIELD
from tfgen.checks.schema.kubernetes import built_in_kinds
from tfgen.checks.schema.tfjob import API_VERSION, GROUPS
from tfgen.documents import Document, dig
from tfgen.findings import Rule, declare_rule
from tfgen.phrases import closest, listed, quoted

OLD_API_VERSION = declare_rule(
    "old-api-version",
    "error",
    reason=f"Current operators serve the TFJob only as {API_VERSION}.",
    fix="Run `tfgen migrate --write` on the file.",
)
UNSERVED_KIND = declare_rule(
    "unserved-kind",
    "error",
    reason="The API server knows an object by its exact `apiVersion` and `kind`.",
    fix="Correct `apiVersion` or `kind`.",
)


def identity_fault(document: Document, release: str) -> tuple[Rule, Fault] | None:
    """None for what may be somebody else's kind, or no Kubernetes object at all."""
    has_roles = dig(document.data, "spec", "tfReplicaSpecs") is not None
    is_ours = document.api_version == API_VERSION
    if document.kind.lower() == "tfjob" or (has_roles and (is_ours or not document.kind)):
        return _tfjob_fault(document)
    return _built_in_fault(document, release)


def _tfjob_fault(document: Document) -> tuple[Rule, Fault] | None:
    version = document.api_version
    group, _, number = version.partition("/")
    for key, value in ("apiVersion", API_VERSION), ("kind", "TFJob"):
        if dig(document.data, key) is None:
            fix = f"Add `{key}: {value}`."
            return MISSING_FIELD, Fault(document, (key,), f"`{key}` is missing", fix)
    if version == API_VERSION:
        message = f"{API_VERSION} has no kind {quoted(document.data['kind'])}"
        return UNSERVED_KIND, Fault(document, ("kind",), message, "Write `kind: TFJob`.")
    if group in GROUPS and number.startswith(("v1alpha", "v1beta")):
        message = f"{quoted(version)} is no longer served"
        return OLD_API_VERSION, Fault(document, ("apiVersion",), message)
    is_fork = "." in group and number and not closest(group, ["kubeflow.org"])
    if is_fork:
        return None
    message = f"{quoted(document.data['apiVersion'])} has no TFJob"
    fix = f"Write `apiVersion: {API_VERSION}`."
    return UNSERVED_KIND, Fault(document, ("apiVersion",), message, fix)


def _built_in_fault(document: Document, release: str) -> tuple[Rule, Fault] | None:
    version, kind = document.api_version, document.kind
    served = built_in_kinds(release)
    groups = {"extensions", *(each.rpartition("/")[0] for each, _ in served)}
    matches = [(each, name) for each, name in served if name.lower() == kind.lower()]
    if not version or not matches or version.rpartition("/")[0] not in groups:
        return None
    message = f"Kubernetes {release} has no {quoted(kind)} in {quoted(version)}"
    if (name := matches[0][1]) != kind:
        return UNSERVED_KIND, Fault(document, ("kind",), message, f"Write `kind: {name}`.")
    fix = f"Use {listed(each for each, _ in matches)}."
    return UNSERVED_KIND, Fault(document, ("apiVersion",), message, fix)
