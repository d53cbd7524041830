"""`tfgen diff` says `refused` exactly where the API server and the webhooks refuse an apply."""

import copy

import pytest
import yaml

import tfgen
from tests.support.cluster import eventually
from tests.support.jobs import job_text

# No node has this label, so nothing runs.
BASE = """
scheduling: {nodeSelector: {pool: none}}
prepare: [{name: get, command: [a]}]
storage:
  data: {mode: shared, mountPath: /data, size: 2Gi, storageClass: %s}
  bucket: {mode: bucket, mountPath: /bucket, url: "s3://old"}
tensorboard: {logDir: /data/logs}
serviceAccount: {name: trainer}
"""
SETTINGS = [
    *("image=other:2", "args.epochs=2", "roles.worker=3", "roles.chief=1", "roles.ps=1", "gpu=1"),
    *("run.timeout=1h", "run.retries=2", "run.ttl=1d", "run.suspend=true"),
    *("run.managedBy=kueue.x-k8s.io/multikueue", "metadata.labels.team=a"),
    *("scheduling.nodeSelector.pool=other", "scheduling.spot=true", "scheduling.priorityClass=a"),
    *("scheduling.volcano=other", "podTemplate.metadata.labels.team=a"),
    *("storage.data.size=3Gi", "storage.data.size=1Gi", "storage.data.size=2048Mi"),
    *("storage.data.mode=single-node", "storage.data.storageClass=other"),
    *("storage.data.storageClass=null", "storage.bucket.url=s3://new"),
]


def apply(live, manifest, dry_run=True):
    """The server's reason for refusing, or None."""
    query = "?fieldManager=test&force=true" + "&dryRun=All" * dry_run
    path, body = live.path(manifest) + query, live.placed(manifest)
    status, reply = live.cluster.request("PATCH", path, body, "application/apply-patch+yaml")
    return None if status in (200, 201) else reply["message"]


def disagreements(live, old, new):
    """Also counts the refusals, so that a test can tell that it saw some."""
    said = {each.kind for each in tfgen.diff(old, new).changes if each.action == "refused"}
    changed = [each for each in new if each not in old]
    refusals = {each["kind"]: reason for each in changed if (reason := apply(live, each))}
    return {kind: refusals.get(kind) for kind in said ^ refusals.keys()}, len(refusals)


@pytest.fixture
def storage_class(live):
    manifest = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "a.b/c"}
    manifest |= {"metadata": {"name": live.name}, "allowVolumeExpansion": True}
    live.cluster.create(manifest)
    yield live.name
    live.cluster.request("DELETE", live.path(manifest))


@pytest.mark.parametrize(
    ("api", "state", "prefixes"),
    [
        *((api, "", "") for api in ("tfjob", "jobset", "trainjob")),
        ("tfjob", "scheduling.volcano=a", "scheduling.volcano"),
        ("jobset", "run.suspend=true", ("scheduling", "podTemplate", "image")),
        ("trainjob", "run.timeout=2h", "run.timeout"),
    ],
)
def test_edits_of_a_job_file(live, storage_class, api, state, prefixes):
    def version(*settings):
        settings = [f"metadata.namespace={live.name}", *filter(None, [state]), *settings]
        document = yaml.safe_load(job_text(BASE % storage_class))
        return tfgen.generate(document, settings=settings, api=api).objects

    old = version()
    for each in old:  # Trainer's webhook learns of a runtime a moment later
        eventually(lambda each=each: not apply(live, each, dry_run=False), each["kind"], 30)
    claims = "PersistentVolumeClaim"
    eventually(lambda: {c["status"]["phase"] for c in live.all(claims)} == {"Bound"}, "binding")
    settings = [each for each in SETTINGS if each.startswith(prefixes)]
    try:
        results = {setting: disagreements(live, old, version(setting)) for setting in settings}
    finally:
        live.delete(next(each for each in old if each["kind"] == "PersistentVolume"))
    assert {setting: wrong for setting, (wrong, _) in results.items() if wrong} == {}
    assert sum(count for _, count in results.values()) > 0


POD = "{restartPolicy: Never, containers: [{name: a, image: a}]}"
JOBSET = (
    "{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, spec: {suspend: true, %s"
    f"replicatedJobs: [{{name: a, template: {{spec: {{template: {{spec: {POD}}}}}}}}}]}}}}"
)
HAND_WRITTEN = {
    JOBSET % "": ["spec.failurePolicy={maxRestarts: 1}", "spec.network={subdomain: b}"],
    JOBSET % "failurePolicy: {maxRestarts: 1}, ": ["spec.failurePolicy.maxRestarts=2"],
    "{apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: a}}": ["data.a=b"],
    "{apiVersion: v1, kind: ConfigMap, data: {a: a}}": ["data.a=b", "immutable=true"],
    "{apiVersion: v1, kind: Secret, type: Opaque}": ["type=a.b/c"],
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, "
    "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}}": ["roleRef.name=b"],
    f"{{apiVersion: batch/v1, kind: Job, spec: {{suspend: true, template: {{spec: {POD}}}}}}}": [
        *("spec.template.spec.nodeSelector={a: b}", "spec.template.metadata={labels: {a: b}}"),
        *("spec.template.spec.hostname=a", "spec.completions=2", "spec.parallelism=2"),
        *("spec.backoffLimit=1", "spec.ttlSecondsAfterFinished=9", "spec.suspend=false"),
    ],
}


def test_edits_of_hand_written_objects(live):
    refusals = 0
    for number, (text, edits) in enumerate(HAND_WRITTEN.items()):
        old = yaml.safe_load(text) | {"metadata": {"name": f"object-{number}"}}
        assert apply(live, old, dry_run=False) is None
        for edit in edits:
            path, _, value = edit.partition("=")
            *parents, last = path.split(".")
            holder = new = copy.deepcopy(old)
            for step in parents:
                holder = holder[step]
            holder[last] = yaml.safe_load(value)
            wrong, count = disagreements(live, [old], [new])
            assert wrong == {}, edit
            refusals += count
    assert refusals == 7
