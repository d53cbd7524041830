import copy

import pytest

from tests.migrate.jobs import job, list_job, map_job, migrated, role
from tfgen.documents import Document
from tfgen.migrate import migrate_documents
from tfgen.workloads.conditions import FAILURE_CONDITION

V1 = "kubeflow.org/v1"
ALWAYS = {"restartPolicy": "Always"}
ON_FAILURE = {"restartPolicy": "OnFailure"}


def roles_of(data):
    return data["spec"]["tfReplicaSpecs"]


def selecting(labels, **fields):
    term = {"topologyKey": "zone", "labelSelector": {"matchLabels": labels}}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return role(pod={"affinity": affinity}, **fields)


@pytest.mark.parametrize(
    ("old", "policy"),
    [
        (list_job(role()), "All"),
        (list_job(role()) | {"apiVersion": "mlkube.io/v1beta1"}, "All"),
        (list_job(role()) | {"apiVersion": V1}, "All"),
        (job("kubeflow.org/v1beta1", tfReplicaSpecs=[role()]), "All"),
        (map_job("kubeflow.org/v1alpha1"), "Running"),
        (map_job("kubeflow.org/v1alpha2"), "Running"),
        (map_job("kubeflow.org/v1beta1"), "Running"),
        (map_job(V1, backoffLimit=2), "Running"),
        (map_job(cleanPodPolicy="None"), "None"),
        (list_job(role(), cleanupPodPolicy="CleanRunning"), "Running"),
        (map_job(V1, backoffLimit=2, runPolicy={"suspend": True}), None),
        (map_job(V1, runPolicy={}), None),
    ],
)
def test_the_shape_decides_the_clean_up_policy(old, policy):
    new, _, errors = migrated(old)
    assert (new["apiVersion"], errors) == (V1, "")
    assert new["spec"]["runPolicy"].get("cleanPodPolicy") == policy
    assert set(new["spec"]) == {"runPolicy", "tfReplicaSpecs"}


@pytest.mark.parametrize(
    ("old", "name", "policy"),
    [
        (list_job(role(pod=ON_FAILURE)), "Master", "OnFailure"),
        (list_job(role(pod={"restartPolicy": "Never"})), "Master", "Never"),
        (list_job(role(pod={"restartPolicy": "Always"})), "Master", "OnFailure"),
        (list_job(role(), role(tfReplicaType="PS")), "PS", "Always"),
        (list_job(role(), role(tfReplicaType="WORKER")), "Worker", "Always"),
        (list_job(role(), role(tfReplicaType="WORKER", pod=ALWAYS)), "Worker", "Always"),
        (list_job(role(tfReplicaType="WORKER", pod=ALWAYS)), "Worker", "OnFailure"),
        (map_job(roles={"Worker": role(pod=ON_FAILURE)}), "Worker", None),
        (map_job(roles={"PS": role(pod=ON_FAILURE, restartPolicy="Never")}), "PS", "Never"),
    ],
)
def test_the_restart_policy_is_lifted_only_where_it_counted(old, name, policy):
    new = roles_of(migrated(old)[0])[name]
    assert new.get("restartPolicy") == policy
    assert "restartPolicy" not in new["template"]["spec"]


def test_field_names_are_read_in_any_letter_case():
    old = job("kubeflow.org/v1alpha1", ReplicaSpecs=[role(TFReplicaType="worker", Replicas=2)])
    assert migrated(old)[0] == migrated(list_job(role(tfReplicaType="WORKER", replicas=2)))[0]


def test_a_port_that_the_container_lists_gets_the_operators_name():
    old = list_job(role({"ports": [{"containerPort": 3333, "name": "grpc"}]}, tfPort=3333))
    container = roles_of(migrated(old)[0])["Master"]["template"]["spec"]["containers"][0]
    assert container["ports"] == [{"containerPort": 3333, "name": "tfjob-port"}]


@pytest.mark.parametrize(
    ("old", "words"),
    [
        (list_job(role(), tensorboard={"logDir": "/logs"}), "`tensorboard: {logDir: /logs}`"),
        (list_job(role(), tfImage="tf:1"), "dropped `tfImage`"),
        (list_job(role(), RuntimeId="ab12"), "dropped `RuntimeId`"),
        (list_job(role(), None), "dropped an empty entry"),
        (list_job(role()), "no longer gets the variable TF_CONFIG"),
        (list_job(role()) | {"status": {"state": "Running"}}, "dropped the old `status`"),
        (map_job() | {"metadata": {"clusterName": ""}}, "dropped `clusterName`"),
        (list_job(role()) | {"metadata": {"name": "a" * 54}}, "to 40 characters"),
        (map_job(V1, onExit={}), "dropped `onExit`"),
        (map_job(V1, roles={"PS": role(tfReplicaType="PS")}), "dropped `tfReplicaType`"),
        (map_job(roles={"Worker": role(), "Evaluator": role()}), "evaluator is now listed"),
        (map_job(roles={"Worker": role(), "Ps": {}}), "dropped the empty role `Ps`"),
        (map_job(roles={"Worker": selecting({"runtime_id": "ab12"})}), "selects none"),
    ],
)
def test_what_is_dropped_or_changes_meaning_gets_a_note(old, words):
    _, notes, errors = migrated(old)
    assert words in notes
    assert not errors


def chief(name, index):
    return {"terminationPolicy": {"chief": {"replicaName": name, "replicaIndex": index}}}


GPUS = {"alpha.kubernetes.io/nvidia-gpu": 1, "nvidia.com/gpu": 2}
OTHER_PORT = {"ports": [{"name": "tfjob-port", "containerPort": 1}]}


@pytest.mark.parametrize(
    ("old", "words"),
    [
        (map_job("training.kubedl.io/v1alpha1"), "the group `training.kubedl.io`"),
        (map_job("kubeflow.org/v1alpha3"), "no TFJob API was published as"),
        (map_job(None), "`apiVersion` is empty"),
        (map_job(replicaSpecs=[role()]), "roles in both"),
        (list_job(role(), role(tfReplicaType="MASTER")), "two entries have the type"),
        (list_job(role(tfReplicaType="EVAL")), "`EVAL` is not a replica type"),
        (list_job("worker"), "a role is the text `worker`"),
        (list_job(role(), {"tfReplicaType": "PS"}, tfImage="tf:1"), "of its own from `tf:1`"),
        (list_job(role(), role(tfReplicaType="WORKER"), **chief("WORKER", 0)), "`Master` 0"),
        (list_job(role(tfReplicaType="WORKER"), **chief("WORKER", 1)), "`WORKER` `1`"),
        (list_job(role(OTHER_PORT, tfPort=2)), "the port `tfjob-port` is `1`"),
        (list_job(role(pod={"schedulerName": "a"}), schedulerName="b"), "but the pod's `a`"),
        (list_job(role({"resources": {"limits": GPUS}})), "asks for both"),
        (map_job(roles={"PS": role(), "Ps": role()}), "one role to the operator"),
        (map_job(V1, backoffLimit=1, runPolicy={"backoffLimit": 2}), "but `runPolicy.backoff"),
        (list_job(role()) | {"metadata": {"name": "a" * 55}}, "to 40 characters"),
        (map_job(runPolicy="All"), "`runPolicy` is the text"),
    ],
)
def test_what_needs_a_decision_is_an_error(old, words):
    assert words in migrated(old)[2]


@pytest.mark.parametrize("field", ["backofLimit", "Worker", "template"])
def test_a_misspelt_or_misplaced_field_is_left_for_validation(field):
    assert migrated(map_job(**{field: 1}))[0]["spec"][field] == 1


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"job-name": "job"}, {"training.kubeflow.org/job-name": "job"}),
        ({"job-name": "download"}, {"job-name": "download"}),
        ({"job_type": "PS"}, {"training.kubeflow.org/replica-type": "ps"}),
    ],
)
def test_only_the_operators_labels_are_renamed(labels, expected):
    new = migrated(map_job(roles={"Worker": selecting(labels)}))[0]
    assert roles_of(new)["Worker"] == selecting(expected)


def test_a_label_that_the_template_sets_itself_stays():
    worker = selecting({"tf-job-name": "job"})
    worker["template"]["metadata"] = {"labels": {"tf-job-name": "job"}}
    assert roles_of(migrated(map_job(roles={"Worker": worker}))[0])["Worker"] == worker


def step(manifest, **resource):
    template = {"name": "train", "resource": {"manifest": manifest, **resource}}
    spec = {"templates": [template]}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": spec}


OLD_TEXT = """\
apiVersion: kubeflow.org/v1beta1
kind: TFJob
spec:
  tfReplicaSpecs:
    PS: {replicas: 1}
"""


def test_a_patch_step_gets_no_defaults():
    new = migrated(step(OLD_TEXT, action="patch"))[0]
    assert new == step(OLD_TEXT.replace("v1beta1", "v1"), action="patch")


def test_a_step_that_waits_for_the_start_needs_a_decision():
    errors = migrated(step(OLD_TEXT, successCondition="status.state == Running"))[2]
    assert "waits for a job to start" in errors


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("status.tfReplicaStatuses.PS.failed>0", "status.replicaStatuses.PS.failed>0"),
        ("status.state == Failed", FAILURE_CONDITION),
    ],
)
def test_a_step_that_waits_for_an_active_pod_still_does(old, new):
    success = "status.tfReplicaStatuses.PS.active>0"
    result, _, errors = migrated(step(OLD_TEXT, successCondition=success, failureCondition=old))
    resource = result["spec"]["templates"][0]["resource"]
    assert resource["successCondition"] == "status.replicaStatuses.PS.active>0"
    assert (resource["failureCondition"], errors) == (new, "")


def test_a_step_that_names_its_job_in_flags_is_migrated():
    flags = ["tfjobs.v1alpha2.kubeflow.org/a"]
    old = step(None, action="get", flags=flags, successCondition="status.state == Succeeded")
    resource = migrated(old)[0]["spec"]["templates"][0]["resource"]
    assert resource["flags"] == ["tfjobs.v1.kubeflow.org/a"]
    assert resource["failureCondition"] == FAILURE_CONDITION


def test_a_manifest_that_placeholders_shape_is_refused():
    errors = migrated(step(OLD_TEXT + "  {{inputs.parameters.more}}\n  a: b\n"))[2]
    assert "not YAML until its placeholders are filled" in errors


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
def test_an_old_target_is_flat_and_keeps_todays_default(version):
    current = map_job(V1, runPolicy={"ttlSecondsAfterFinished": 60, "suspend": False})
    old, _, errors = migrated(current, version)
    assert not errors
    expected = map_job(f"kubeflow.org/{version}", ttlSecondsAfterFinished=60, cleanPodPolicy="None")
    assert old == expected
    assert migrated(old, version) == (old, "", "")


@pytest.mark.parametrize(
    ("version", "spec", "words"),
    [
        ("v1beta1", {"runPolicy": {"backoffLimit": 0}}, "cannot express `backoffLimit`"),
        ("v1beta2", {"runPolicy": {"suspend": True}}, "cannot express `suspend`"),
        ("v1beta2", {"successPolicy": "AllWorkers"}, "cannot express `successPolicy`"),
        ("v1beta2", {"enableDynamicWorker": True}, "cannot express `enableDynamicWorker`"),
        ("v1beta2", {"roles": {"Evaluator": role(replicas=2)}}, "allows one evaluator"),
    ],
)
def test_an_old_target_refuses_what_it_cannot_express(version, spec, words):
    assert words in migrated(map_job(V1, **spec), version)[2]


def test_documents_that_need_no_change_come_back_as_they_are():
    data = [map_job(V1), {"apiVersion": "v1", "kind": "Secret"}, "text", list_job(role())]
    before = copy.deepcopy(data)
    documents = [Document.of(each, "all.yaml") for each in data]
    results, _ = migrate_documents(documents)
    assert [new is old for new, old in zip(results, documents, strict=True)] == [*[True] * 3, False]
    assert data == before
    path = ("spec", "tfReplicaSpecs", "Master", "template")
    assert results[3].locate(path).path == ("spec", "replicaSpecs", 0, "template")
