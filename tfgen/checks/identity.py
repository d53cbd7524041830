"""Documents that have no schema because their `apiVersion` or `kind` is wrong."""

from tfgen.checks.fields import Fault
from tfgen.checks.schema import tfjob
from tfgen.checks.schema.faults import MISSING_FIELD
from tfgen.checks.schema.kubernetes import built_in_kinds
from tfgen.checks.schema.unknown_keys import UNKNOWN_FIELD
from tfgen.documents import Document, dig
from tfgen.findings import Rule, declare_rule
from tfgen.phrases import closest, listed, quoted
from tfgen.spelling import corrected_key, corrected_value
from tfgen.workloads.kinds import KINDS

OLD_API_VERSION = declare_rule(
    "old-api-version",
    "error",
    reason="Today's controllers no longer serve the early versions of their kinds.",
    fix="Use the current version. For a TFJob, run `tfgen migrate --write` on the file.",
)
UNSERVED_KIND = declare_rule(
    "unserved-kind",
    "error",
    reason="The API server knows an object by its exact `apiVersion` and `kind`.",
    fix="Correct `apiVersion` or `kind`.",
)

_RUNTIMES = ("TrainingRuntime", "ClusterTrainingRuntime")
# The apiVersions that serve each custom kind that tfgen checks.
SERVED = {
    **{k: (row.api_version, *row.other_api_versions) for k, row in KINDS.items() if k != "Job"},
    **dict.fromkeys(_RUNTIMES, (KINDS["TrainJob"].api_version,)),
}
# By kind, a field of `spec` that no other kind has.
_OWN_FIELDS = {kind: row.replicas.field for kind, row in KINDS.items() if row.replicas}
_OWN_FIELDS |= {"JobSet": "replicatedJobs", "TrainJob": "runtimeRef"}

_MOVE_POLICIES = "move the clean-up policy, TTL, deadline and backoff limit to `spec.runPolicy`"
# By kind and old apiVersion: what has to change besides the apiVersion.
_CHANGES = {
    ("PyTorchJob", "kubeflow.org/v1alpha1"): "turn the list `replicaSpecs` into the map "
    "`pytorchReplicaSpecs`, with `Master` and `Worker`",
    **{("PyTorchJob", f"kubeflow.org/v1{v}"): _MOVE_POLICIES for v in ("alpha2", "beta1", "beta2")},
    **{
        ("XGBoostJob", f"xgboostjob.kubeflow.org/{version}"): "name the container `xgboost`, and "
        + _MOVE_POLICIES
        for version in ("v1alpha1", "v1")
    },
    ("MPIJob", "kubeflow.org/v1alpha1"): "replace `template` and its counts with a `Launcher` and "
    "a `Worker` under `mpiReplicaSpecs`",
    ("MPIJob", "kubeflow.org/v1alpha2"): f"remove `mpiDistribution`, and {_MOVE_POLICIES}",
    ("JobSet", "jobset.x-k8s.io/v1alpha1"): "move `network` from each replicated job to `spec`",
    ("TrainJob", "kubeflow.org/v2alpha1"): "replace `datasetConfig` and `modelConfig` with "
    "`initializer`",
    **{
        (kind, "kubeflow.org/v2alpha1"): "name the role that trains and its container `node`, and "
        "give its Job template the label `trainer.kubeflow.org/trainjob-ancestor-step: trainer`"
        for kind in _RUNTIMES
    },
}


def identity_fault(document: Document, release: str) -> tuple[Rule, Fault] | None:
    """None for what may be somebody else's kind, or no Kubernetes object at all."""
    kind = _custom_kind(document)
    return _custom_fault(document, kind) if kind else _built_in_fault(document, release)


def _custom_kind(document: Document) -> str | None:
    """The kind that the document is meant to be, going by its `kind` or else by its fields."""
    for kind in SERVED:
        if kind.lower() == document.kind.lower():
            return kind
    for kind, field in _OWN_FIELDS.items():
        has_field = dig(document.data, "spec", field) is not None
        if has_field and (document.api_version in SERVED[kind] or not document.kind):
            return kind
    is_trainers = document.api_version in SERVED["TrainJob"]
    if is_trainers and dig(document.data, "spec", "template", "spec", "replicatedJobs"):
        return closest(document.kind, _RUNTIMES) or _RUNTIMES[0]
    return None


def _custom_fault(document: Document, kind: str) -> tuple[Rule, Fault] | None:
    version, served = document.api_version, SERVED[kind]
    for key, value in ("apiVersion", served[0]), ("kind", kind):
        if dig(document.data, key) is None:
            for typed in document.data:
                if edits := corrected_key(typed, [key]):
                    message, fix = f"unknown field {quoted(typed)}", f"Rename it to `{key}`."
                    return UNKNOWN_FIELD, Fault(document, (typed,), message, fix, True, edits)
            fix = f"Add `{key}: {value}`."
            return MISSING_FIELD, Fault(document, (key,), f"`{key}` is missing", fix)
    if version in served:
        message = f"{version} has no kind {quoted(document.data['kind'])}"
        return _wrong_kind(document, message, kind)
    write = f"Write {listed(f'apiVersion: {each}' for each in served)}"
    group, _, number = version.partition("/")
    is_old_tfjob = (
        kind == "TFJob" and group in tfjob.GROUPS and number.startswith(("v1alpha", "v1beta"))
    )
    if is_old_tfjob or (kind, version) in _CHANGES:
        fix = tfjob.MIGRATE if is_old_tfjob else f"{write}. Then {_CHANGES[kind, version]}."
        message = f"{quoted(version)} is no longer served"
        return OLD_API_VERSION, Fault(document, ("apiVersion",), message, fix)
    if "." in group and number and not closest(group, [served[0].partition("/")[0]]):
        return None  # another vendor's kind of the same name
    message = f"{quoted(document.data['apiVersion'])} has no {kind}"
    fault = Fault(document, ("apiVersion",), message, f"{write}.")
    return UNSERVED_KIND, fault.fixed_by(corrected_value(version, served))


def _wrong_kind(document: Document, message: str, meant: str) -> tuple[Rule, Fault]:
    fault = Fault(document, ("kind",), message, f"Write `kind: {meant}`.")
    return UNSERVED_KIND, fault.fixed_by(corrected_value(document.kind, [meant]))


def _built_in_fault(document: Document, release: str) -> tuple[Rule, Fault] | None:
    version, kind = document.api_version, document.kind
    served = built_in_kinds(release)
    groups = {"extensions", *(each.rpartition("/")[0] for each, _ in served)}
    matches = [(each, name) for each, name in served if name.lower() == kind.lower()]
    if not version or not matches or version.rpartition("/")[0] not in groups:
        return None
    message = f"Kubernetes {release} has no {quoted(kind)} in {quoted(version)}"
    if (name := matches[0][1]) != kind:
        return _wrong_kind(document, message, name)
    fix = f"Use {listed(each for each, _ in matches)}."
    return UNSERVED_KIND, Fault(document, ("apiVersion",), message, fix)
