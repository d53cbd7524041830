"""Small TFJobs to build cases from."""

from tfgen.documents import Document
from tfgen.migrate.objects import Migration


def template(container=None, **pod):
    trainer = {"name": "tensorflow", "image": "example.com/train:1"} | (container or {})
    return {"spec": {"containers": [trainer], **pod}}


def role(container=None, pod=None, **fields):
    return {"template": template(container, **(pod or {})), **fields}


def job(version="kubeflow.org/v1", **spec):
    return {"apiVersion": version, "kind": "TFJob", "metadata": {"name": "job"}, "spec": spec}


def list_job(*roles, **spec):
    return job("kubeflow.org/v1alpha1", replicaSpecs=list(roles), **spec)


def map_job(version="kubeflow.org/v1beta2", roles=None, **spec):
    return job(version, tfReplicaSpecs=roles or {"Worker": role(replicas=2)}, **spec)


def migrated(data, to="v1"):
    """The result, its notes as one text, and its errors as one text."""
    draft = Migration(to).draft(Document.of(data, "job.yaml"))
    notes, errors = (
        "\n".join(f"{f.message} {f.fix}" for f in draft.findings if f.severity == severity)
        for severity in ("warning", "error")
    )
    return draft.result().data, notes, errors
