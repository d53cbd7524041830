"""Replaces each job of an input by a job file, and keeps whatever that does not make."""

import copy
from collections.abc import Sequence

from tfgen.checks.cluster_facts import CLUSTER_RULES
from tfgen.checks.policy import ESSENTIAL_RULES, Policy
from tfgen.config import Configs
from tfgen.config.checking import ConfiguredChecks
from tfgen.conversion.obstacles import layout_of, roles_path
from tfgen.documents import Document, Object, dig, to_yaml
from tfgen.documents.editor.draft import Draft
from tfgen.findings import Finding, InputError, Location, declare_rule, format_path, raise_on_errors
from tfgen.importer.search import Expander, Mismatch, Search
from tfgen.importer.tensorboard import with_tensorboard
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS, MASTER_IS_WORKER
from tfgen.migrate.dialects import is_tfjob
from tfgen.migrate.objects import migrate_documents, objects_in
from tfgen.phrases import quoted
from tfgen.render.hashes import annotated
from tfgen.workloads.kinds import replica_specs

# The job file is held to the policy when it is used, and that is where to correct it.
_POLICY_RULES = ("policy-image", "policy-label", "policy-queue", "policy-gpus")

NO_JOB = declare_rule(
    "import-no-job",
    "error",
    reason="`tfgen import` reads TFJobs, PyTorchJobs and JAXJobs that stand on their own or in "
    "a List.",
    fix="Give it a file with one. Copy a job that is inside a workflow to a file of its own.",
)
INEXPRESSIBLE = declare_rule(
    "import-inexpressible",
    "error",
    reason="An imported job file must generate the same job, and no field of it gives this.",
    fix="Remove the field and import again, then restore it with a mixin.",
)
ADJUSTED = declare_rule(
    "import-adjusted",
    "warning",
    reason="A job file describes one named job with at least one pod in each role, and "
    "counts the retries that it allows.",
    fix="Nothing is needed, unless you rely on the difference.",
)


def import_documents(
    documents: Sequence[Document], name: str, expand: Expander
) -> tuple[str, list[Finding]]:
    migrated, findings = migrate_documents(documents)
    raise_on_errors(findings)
    objects = _objects(migrated)
    jobs = [each for each in objects if _is_importable(each)]
    if not jobs:
        raise InputError(
            [NO_JOB.at(Location(name), "the input holds no TFJob, and no v1 PyTorchJob or JAXJob")]
        )
    faults = [fault for document in documents for fault in document.faults]
    flags = Policy(inapplicable=(*_POLICY_RULES, *CLUSTER_RULES), essential=ESSENTIAL_RULES)
    checks = ConfiguredChecks(Configs(), documents, flags)
    faults += checks.check(jobs).findings
    faults += checks.check([each for each in objects if _is_companion(each.data)]).findings
    raise_on_errors([each for each in faults if each.severity == "error"])
    others = [each.data for each in objects if each not in jobs]
    texts = []
    for job, old in zip(jobs, (o for o in _objects(documents) if _is_importable(o)), strict=True):
        companions = [each for each in others if _is_companion(each)]
        search = Search(adjusted := _adjusted(job, findings), companions, expand)
        try:
            found = search.shortest()
        except Mismatch as mismatch:
            what = quoted(format_path(mismatch.path)) if mismatch.path else "this job"
            message = f"a job file cannot express {what}" + (
                mismatch.cause and f": {mismatch.cause}"
            )
            raise InputError([INEXPRESSIBLE.at(job.locate(mismatch.path), message)]) from None
        texts.append(with_tensorboard(found, old, adjusted, search, findings).text)
        others = [each for each in others if each not in found.absorbed]
    findings, _ = checks.apply_to_warnings(findings)
    raise_on_errors(findings)
    return "---\n".join(texts + [to_yaml([each]) for each in others]), findings


def _objects(documents: Sequence[Document]) -> list[Document]:
    return [each.original() for document in documents for each in objects_in(Draft(document))]


def _is_importable(each: Document) -> bool:
    """Only TFJobs are migrated from older versions."""
    is_current = each.kind in FRAMEWORK_KINDS.values() and each.api_version == "kubeflow.org/v1"
    return is_current or is_tfjob(each.data)


def _is_companion(manifest: Object) -> bool:
    is_named = isinstance(dig(manifest, "metadata", "name"), str)
    return is_named and manifest.get("kind") in ("PersistentVolumeClaim", "ServiceAccount")


def _adjusted(job: Document, findings: list[Finding]) -> Object:
    data: Object = copy.deepcopy(job.data)
    metadata, roles = data["metadata"], replica_specs(data)
    if prefix := metadata.pop("generateName", None):
        metadata.setdefault("name", prefix.rstrip("-"))
        message = f"dropped `generateName`: the job is named {quoted(metadata['name'])}"
        fix = "For a new name on each run, use `tfgen submit --run-id`."
        findings.append(ADJUSTED.at(job.locate(("metadata", "generateName")), message, fix))
    for field in ("ownerReferences", "finalizers"):
        if metadata.pop(field, None):
            message = f"dropped `{field}`, which tie the job to one cluster's objects"
            findings.append(ADJUSTED.at(job.locate(("metadata", field)), message))
    for role in [name for name in roles if roles[name].get("replicas") == 0]:
        del roles[role]
        message = f"dropped the role {quoted(role)}, which has no replicas"
        findings.append(ADJUSTED.at(job.locate((*roles_path(job), role)), message))
    if dig(data, "spec", "runPolicy", "backoffLimit") == 1:
        findings += _settle_limit_of_one(data, job)
    if job.kind == "PyTorchJob":  # the mark stays only if the Master is like the workers
        return annotated(data, {MASTER_IS_WORKER: "true" if "Master" in roles else None})
    return data


def _settle_limit_of_one(data: Object, job: Document) -> list[Finding]:
    """No `retries` gives a limit of 1, which ends the job at the first restart, as 0 does."""
    default = layout_of(job).default_restart_policy
    policies = {role.get("restartPolicy") or default for role in replica_specs(data).values()}
    # Under `ExitCode` any limit above 0 allows every retry.
    limit = data["spec"]["runPolicy"]["backoffLimit"] = 2 if "ExitCode" in policies else 0
    if not policies & {"OnFailure", "Always"}:
        return []
    message = f"`backoffLimit: 1` allows no restart, and becomes {limit}"
    place = job.locate(("spec", "runPolicy", "backoffLimit"))
    return [ADJUSTED.at(place, message, "Set `run.retries` to the restarts that you want.")]
