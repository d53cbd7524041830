"""One TFJob, from today's API to one that an old cluster serves."""

from collections.abc import Set

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.labels import relabel
from tfgen.migrate.rules import DEFAULT_WRITTEN, FIELD_DROPPED, NOT_IN_TARGET
from tfgen.phrases import quoted

_POLICIES = {
    "v1beta1": ("cleanPodPolicy", "ttlSecondsAfterFinished"),
    "v1beta2": (
        "cleanPodPolicy",
        "ttlSecondsAfterFinished",
        "activeDeadlineSeconds",
        "backoffLimit",
    ),
}
_JOB_LABELS = {"v1beta1": "tf_job_name", "v1beta2": "tf-job-name"}
OLD_TARGETS = tuple(_POLICIES)


def downgrade(job: Draft, version: str, own_labels: Set[str], writes_defaults: bool) -> None:
    job.set("apiVersion", f"kubeflow.org/{version}")
    spec, policy = job.part("spec"), job.part("spec", "runPolicy")
    for field in filter(spec.has, ("successPolicy", "enableDynamicWorker")):
        _refuse_unless_off(spec, field, version)
    for field in [each for each in spec.fields() if each in _POLICIES["v1beta2"]]:
        if field not in _POLICIES[version]:
            _refuse_unless_off(spec, field, version)
    for field in policy.fields():
        if field in _POLICIES[version]:
            policy.move(field, spec, field, before="runPolicy")
        else:
            _refuse_unless_off(policy, field, version)
    if spec.has("runPolicy"):
        spec.remove("runPolicy")
    if spec.has("tfReplicaSpecs") and not spec.get("cleanPodPolicy") and writes_defaults:
        spec.set("cleanPodPolicy", "None", before="tfReplicaSpecs")
        message = f"wrote `cleanPodPolicy: None`, today's default; that of {version} is `Running`"
        spec.report(DEFAULT_WRITTEN, None, message)
    evaluator = spec.part("tfReplicaSpecs", "Evaluator")
    if isinstance(count := evaluator.get("replicas"), int) and count > 1:
        message = f"{version} allows one evaluator, and the job has {count}"
        evaluator.report(NOT_IN_TARGET, "replicas", message, "Set `replicas: 1`.")
    renames = {
        "training.kubeflow.org/job-name": _JOB_LABELS[version],
        "training.kubeflow.org/replica-type": "tf-replica-type",
        "training.kubeflow.org/replica-index": "tf-replica-index",
        "training.kubeflow.org/job-role": "tf-job-role",
    }
    relabel(spec, renames, own_labels)


def _refuse_unless_off(parent: Draft, field: str, version: str) -> None:
    value = parent.get(field)
    if value is False or value in (None, "", {}):
        message = f"dropped {quoted(field)}, which is off and which {version} lacks"
        parent.report(FIELD_DROPPED, field, message)
    else:
        parent.report(NOT_IN_TARGET, field, f"{version} cannot express {quoted(field)}")
    parent.remove(field)
