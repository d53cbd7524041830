"""The rules are enough, and none of their verbs is spare, by the real authorizer."""

import pytest
import yaml

from tests.cluster.stage import claim, ended, invoke, manifest, step, tfjob
from tests.support.cluster import eventually
from tfgen.cluster import LaunchError, launch
from tfgen.cluster.permissions import rules

RBAC = "rbac.authorization.k8s.io"
COMPANIONS = [claim(), manifest("v1", "ConfigMap", "code")]
GRANTS = [
    (rule["apiGroups"][0], rule["resources"][0], verb)
    for rule in rules([*COMPANIONS, tfjob()])
    for verb in rule["verbs"]
]


def act_as_account(stage, kubeconfig, granted):
    account = stage.create(manifest("v1", "ServiceAccount", "launcher"))
    stage.create(manifest(f"{RBAC}/v1", "Role", "launcher", rules=granted))
    subject = {"kind": "ServiceAccount", "name": "launcher", "namespace": stage.namespace}
    role = {"apiGroup": RBAC, "kind": "Role", "name": "launcher"}
    stage.create(
        manifest(f"{RBAC}/v1", "RoleBinding", "launcher", subjects=[subject], roleRef=role)
    )
    token = stage.cluster.request("POST", stage.path(account) + "/token", {"spec": {}})[1]
    stage.cluster.write_kubeconfig(kubeconfig, token["status"]["token"], stage.namespace)
    action = {"namespace": stage.namespace, "verb": granted[0]["verbs"][0]}
    action |= {"group": granted[0]["apiGroups"][0], "resource": granted[0]["resources"][0]}
    user = f"system:serviceaccount:{stage.namespace}:launcher"
    review = {"spec": {"user": user, "resourceAttributes": action}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: stage.cluster.request("POST", path, review)[1]["status"]["allowed"], "RBAC")


def all_that_is_said_by_a_run_that_times_out(stage, objects):
    stage.add_pods(tfjob(), ended(code=1))
    with pytest.raises(LaunchError) as caught:
        stage.start(launch, objects, timeout=2).result(40)
    return "\n".join([*stage.lines, str(caught.value)])


@pytest.mark.parametrize("objects", [[*COMPANIONS, tfjob()], [step("fetch"), tfjob()]])
def test_the_rules_are_enough(stage, kubeconfig, objects):
    act_as_account(stage, kubeconfig, rules(objects))
    said = all_that_is_said_by_a_run_that_times_out(stage, objects)
    assert "timed out after 2 s and was deleted" in said
    assert "forbidden" not in said


def test_the_printed_role_is_enough_for_the_commands_after_submit(stage, kubeconfig, job_file):
    file = job_file(
        code={"files": ["train.py"]},
        command=["python", "train.py"],
        env={"KEY": {"secret": "keys", "key": "key"}},
        tensorboard={"logDir": "gs://logs"},
        run={"ttl": "1h"},
    )
    file.with_name("train.py").write_text("print(1)\n")
    role = yaml.safe_load(invoke("submit", file, "--print-role", "--api", "trainjob").stdout)
    act_as_account(stage, kubeconfig, role["rules"])
    submit = "submit", file, "--api", "trainjob", "--run-id", "7"
    assert "not checked, for lack of permission: Pod, Secret" in invoke(*submit).stderr
    for command in [*submit, "--replace"], ["list"], ["status", "mnist-7"], ["delete", "mnist-7"]:
        done = invoke(*command)
        assert (done.exit_code, "forbidden" in done.stderr) == (0, False), done.stderr
    deleted = [line.partition("/")[0] for line in done.stderr.splitlines()]
    assert deleted == ["TrainJob", "TrainingRuntime", "Deployment", "Service", "ConfigMap"]


# Without `patch`, outputs are not copied to the job, and the run goes on.
NEEDED = [grant for grant in GRANTS if grant[1:] != ("tfjobs", "patch")]


@pytest.mark.parametrize("missing", NEEDED, ids=lambda grant: f"{grant[2]} {grant[1]}")
def test_each_verb_is_missed_and_named(stage, kubeconfig, missing):
    granted = [
        {"apiGroups": [group], "resources": [resource], "verbs": [verb]}
        for group, resource, verb in GRANTS
        if (group, resource, verb) != missing
    ]
    act_as_account(stage, kubeconfig, granted)
    said = all_that_is_said_by_a_run_that_times_out(stage, [*COMPANIONS, tfjob()])
    assert f'cannot {missing[2]} resource "{missing[1]}"' in said
    assert "fix: Bind this user to a Role" in said
