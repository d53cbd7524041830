"""The other tests show that the Role is enough. This one shows that none of it is spare."""

from tests.cluster.stage import TIME, ended
from tests.pipelines.controller import StepFailed
from tests.pipelines.samples import job_file, result
from tests.support.cluster import eventually

STORAGE = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi", "storageClass": "a"}}
CLAIM = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "mnist-data"}}


def attempt(run, step):
    try:
        run.execute(step, {})
    except StepFailed:
        return False
    return True


def exercise(theatre, run):
    """Creates, reattaches to edited objects, shows a log, and stops the job."""
    for _ in range(2):
        attempt(run, "claim-mnist-data")
        attempt(run, "train")
        if "forbidden" in "".join(run.log).lower():
            return
        theatre.patch(CLAIM, {"metadata": {"annotations": {"helm.sh/resource-policy": "other"}}})
        [job] = theatre.all("TFJob")
        theatre.patch(job, {"spec": {"runPolicy": {"cleanPodPolicy": "None"}}})
    theatre.add_pods(job, ended(result(1), 1, TIME))
    attempt(run, "finish")


def test_every_verb_is_needed(theatre):
    run = theatre.load(job_file(theatre.folder, storage=STORAGE))
    run.stopped.set()
    granted = [
        (verb, rule["apiGroups"][0], rule["resources"][0])
        for rule in theatre.role["rules"]
        for verb in rule["verbs"]
        if rule["apiGroups"] != ["argoproj.io"]  # for the executor itself, which does not run here
    ]
    assert len(granted) == 10
    for withheld in [*granted, None]:
        kept = [each for each in granted if each != withheld]
        rules = [{"verbs": [v], "apiGroups": [g], "resources": [r]} for v, g, r in kept]
        theatre.patch(theatre.role, {"rules": rules})
        eventually(
            lambda kept=kept: [each for each in granted if theatre.may(*each)] == kept, "RBAC"
        )
        for each in (*theatre.all("TFJob"), *theatre.all("Pod", "v1"), theatre.get(CLAIM)):
            if each:
                theatre.delete(each)
        run.log.clear()
        exercise(theatre, run)
        assert ("forbidden" in "".join(run.log).lower()) == bool(withheld), (withheld, run.log)
