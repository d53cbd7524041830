"""Policies that have an equivalent, and findings for those that have none."""

import pytest

from tests.jobset.controllers import refusals
from tests.jobset.jobs import APIS, converted, job_specs, jobset_of, role, tfjob

WORKER_0 = {"rules": [{"succeededIndexes": "0"}]}
MULTIKUEUE = "kueue.x-k8s.io/multikueue"


def in_gang(gang, workers):
    worker = role(workers, pod=None if "queue" in gang else {"schedulerName": "plugins"})
    return tfjob({"Worker": worker}, run={"schedulingPolicy": gang})


@pytest.mark.parametrize(
    ("job", "deciding", "rule"),
    [
        (tfjob({"Chief": 1, "Worker": 2, "PS": 1}), "chief", None),
        (tfjob({"Master": 1, "Worker": 2}), "master", None),
        (tfjob({"Worker": 2, "PS": 1}), "worker", WORKER_0),
        (tfjob({"Worker": 2, "PS": 1}, successPolicy="AllWorkers"), "worker", None),
        (tfjob({"Worker": 1, "Evaluator": 1}), "worker", None),
    ],
)
def test_the_same_pods_decide_success(job, deciding, rule):
    jobset = jobset_of(job)
    assert jobset["spec"]["successPolicy"] == {
        "operator": "All",
        "targetReplicatedJobs": [deciding],
    }
    assert jobset["metadata"]["annotations"] == {"tfgen.dev/deciding-role": deciding}
    assert job_specs(jobset)["worker"].get("successPolicy") == rule


@pytest.mark.parametrize(
    ("restart", "limit", "expected"),
    [
        (None, 3, ("Never", 0)),
        ("Never", None, ("Never", 0)),
        ("OnFailure", 3, ("OnFailure", 3)),
        ("OnFailure", 0, ("OnFailure", 0)),
        ("Always", None, ("OnFailure", 2**31 - 1)),
        ("ExitCode", None, ("Never", 2**31 - 1)),
    ],
)
def test_restarts(cluster, restart, limit, expected):
    worker = role(restart=restart, pod={"restartPolicy": "Always"})
    job = tfjob({"Worker": worker}, run={"backoffLimit": limit})
    spec = job_specs(jobset_of(job))["worker"]
    assert (spec["template"]["spec"]["restartPolicy"], spec["backoffLimit"]) == expected
    assert ("podFailurePolicy" in spec) == (restart == "ExitCode")
    assert refusals(cluster, converted(job)[0]) == []


@pytest.mark.parametrize("api", APIS)
def test_deadline_ttl_suspension_and_queue(cluster, api):
    run = {"activeDeadlineSeconds": 60, "ttlSecondsAfterFinished": 0, "suspend": True}
    job = tfjob({"Worker": 2, "PS": 1}, run=run | {"managedBy": MULTIKUEUE})
    job["metadata"] |= {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}, "uid": "old"}
    objects, _ = converted(job | {"status": {"conditions": []}}, api=api)
    assert objects[-1]["metadata"]["labels"] == job["metadata"]["labels"]
    assert objects[-1]["spec"].items() >= {"suspend": True, "managedBy": MULTIKUEUE}.items()
    assert "uid" not in objects[-1]["metadata"]
    jobset = jobset_of(job, api)
    assert jobset["spec"].get("ttlSecondsAfterFinished") == (0 if api == "jobset" else None)
    assert [spec["activeDeadlineSeconds"] for spec in job_specs(jobset).values()] == [60, 60]
    assert refusals(cluster, objects) == []


@pytest.mark.parametrize(
    ("gang", "policy"),
    [
        ({"queue": "research"}, {"volcano": {}}),
        (
            {"minAvailable": 2, "scheduleTimeoutSeconds": 90},
            {"coscheduling": {"scheduleTimeoutSeconds": 90}},
        ),
    ],
)
def test_a_trainjob_keeps_its_gang(cluster, gang, policy):
    objects, findings = converted(in_gang(gang, workers=2), api="trainjob")
    assert (objects[0]["spec"]["podGroupPolicy"], findings) == (policy, [])
    assert refusals(cluster, objects) == []


def test_a_volcano_queue_is_named_where_each_api_reads_it():
    job = tfjob({"Worker": 2}, run={"schedulingPolicy": {"queue": "research"}})
    queue = {"scheduling.volcano.sh/queue-name": "research"}
    assert jobset_of(job, "trainjob")["metadata"]["annotations"] == queue
    assert job_specs(jobset_of(job))["worker"]["template"]["metadata"]["annotations"] == queue
    for api in APIS:
        assert (
            job_specs(jobset_of(job, api))["worker"]["template"]["spec"]["schedulerName"]
            == "volcano"
        )


def test_the_runtime_comes_a_sync_wave_before_its_job():
    job = tfjob({"Worker": 1})
    job["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "3"}
    objects, _ = converted(job, api="trainjob")
    waves = [each["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] for each in objects]
    assert waves == ["2", "3"]


def test_selectors_are_translated_and_text_is_not():
    old, new = "training.kubeflow.org/job-name", "jobset.sigs.k8s.io/jobset-name"

    def affinity(key):
        selector = {
            "matchLabels": {key: "x"},
            "matchExpressions": [{"key": key, "operator": "Exists"}],
        }
        term = {"labelSelector": selector, "matchLabelKeys": [key], "topologyKey": "zone"}
        return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}

    job = tfjob({"Worker": role(pod={"affinity": affinity(old)}, args=[old])})
    pod = job_specs(jobset_of(job))["worker"]["template"]["spec"]
    assert (pod["affinity"], pod["containers"][0]["args"]) == (affinity(new), [old])
    [finding] = converted(job)[1]
    assert finding.path.endswith("containers[0].args[0]")


ONE = {"Worker": 1}
RETRYING = {"Chief": role(restart="OnFailure"), "Worker": role(restart="OnFailure")}


@pytest.mark.parametrize(
    ("job", "api", "rule", "message"),
    [
        (tfjob(ONE, enableDynamicWorker=True), "jobset", "differs", "dynamic workers"),
        (tfjob(ONE, run={"cleanPodPolicy": "All"}), "jobset", "differs", "finished pods stay"),
        (tfjob({"Worker": 2}, run={"cleanPodPolicy": None}), "jobset", "differs", "are deleted"),
        (tfjob(ONE, run={"ttlSecondsAfterFinished": 9}), "trainjob", "differs", "TTL is left out"),
        (tfjob({"Worker": role(restart="Always")}), "jobset", "differs", "becomes `OnFailure`"),
        (tfjob(RETRYING, run={"backoffLimit": 3}), "jobset", "differs", "each of `Chief` and"),
        (
            tfjob({"Worker": role(restart="ExitCode")}, run={"backoffLimit": 3}),
            "jobset",
            "differs",
            "also bounds `ExitCode`",
        ),
        (tfjob(ONE, run={"schedulingPolicy": {}}), "jobset", "differs", "no PodGroup"),
        *(
            (in_gang(gang, workers=3), "trainjob", "differs", message)
            for gang, message in [
                ({"minAvailable": 2}, "all 3 pods, not 2"),
                ({"minResources": {"cpu": "1"}}, "`minResources`"),
                ({"priorityClass": "high"}, "`priorityClass`"),
            ]
        ),
        (
            tfjob({"Worker": role(args=["--lead=mnist-worker-0:2222", "other-worker-0"])}),
            "jobset",
            "stale-reference",
            "write `mnist-worker-0-0.mnist`",
        ),
        (tfjob(ONE, run={"schedulingPolicy": {}}), "trainjob", "differs", "the gang's scheduler"),
        (tfjob({"Worker": role(pod={"subdomain": "a"})}), "jobset", "differs", "`subdomain`"),
        (tfjob({"Worker": 10**9}), "jobset", "not-convertible", "128 KiB"),
        (tfjob(ONE, name=None), "jobset", "not-convertible", "no name"),
        (tfjob({"PS": 1}), "jobset", "not-convertible", "no chief, master or worker"),
        (tfjob({"Worker": role("{{n}}")}), "jobset", "not-convertible", "is the text `{{n}}`"),
        (tfjob(ONE, backoffLimit=1), "jobset", "not-convertible", "`backoffLimit` is not a"),
        (
            tfjob(ONE) | {"apiVersion": "kubeflow.org/v1beta1"},
            "jobset",
            "not-convertible",
            "migrate",
        ),
        (tfjob({"Worker": {"template": None}}), "jobset", "not-convertible", "cannot be converted"),
        (tfjob(ONE, name="n" * 47), "trainjob", "name-too-long", "47 characters, and a TrainJob"),
        (tfjob({"Worker": 11}, name="n" * 46), "jobset", "name-too-long", "allows 45"),
    ],
)
def test_what_does_not_carry_over_is_reported(job, api, rule, message):
    [finding] = converted(job, api=api)[1]
    assert finding.rule == f"jobset-{rule}"
    assert message in str(finding)


@pytest.mark.parametrize("api", APIS)
def test_the_longest_name_is_accepted(cluster, api):
    objects, findings = converted(tfjob({"Worker": 10}, name="n" * 46), api=api)
    assert findings == refusals(cluster, objects) == []


def test_generate_name_is_kept_and_counted():
    job = tfjob(ONE) | {"metadata": {"generateName": "mnist-"}}
    runtime, trainjob = converted(job, api="trainjob")[0]
    assert (runtime["metadata"]["name"], trainjob["metadata"]["generateName"]) == (
        "mnist",
        "mnist-",
    )
    job["metadata"]["generateName"] = "n" * 42
    assert "allows 41" in converted(job)[1][0].message


def test_neighbours_pass_through_with_a_warning_if_they_select_the_operators_pods():
    selector = {"training.kubeflow.org/job-name": "mnist"}
    service = {"apiVersion": "v1", "kind": "Service", "spec": {"selector": selector}}
    objects, [finding] = converted(
        {"apiVersion": "v1", "kind": "List", "items": [service, tfjob(ONE)]}
    )
    assert [each["kind"] for each in objects[0]["items"]] == ["Service", "JobSet"]
    assert finding.path == 'items[0].spec.selector["training.kubeflow.org/job-name"]'
    assert converted(service) == ([service], [])


def test_a_tfjob_inside_a_workflow_is_pointed_out():
    step = {"name": "train", "resource": {"action": "apply", "manifest": "kind: TFJob"}}
    workflow = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Workflow",
        "spec": {"templates": [step]},
    }
    objects, [finding] = converted(workflow)
    assert (objects, finding.rule) == ([workflow], "jobset-embedded-tfjob")


def test_a_warning_can_be_silenced():
    job = tfjob(ONE, enableDynamicWorker=True)
    job["metadata"]["annotations"] = {"tfgen.dev/ignore": "jobset-differs"}
    assert converted(job)[1] == []


def test_tfjob_changes_nothing():
    assert converted(tfjob({"PS": 1}), api="tfjob") == ([tfjob({"PS": 1})], [])


def test_a_host_name_is_translated_and_a_file_name_is_not():
    label = "metadata.labels['training.kubeflow.org/job-name']"
    env = [{"name": "J", "valueFrom": {"fieldRef": {"fieldPath": label}}}]
    args = ["grpc://$(J)-worker-0:2222", "/logs/$(J)-worker-0.log"]
    jobset = jobset_of(tfjob({"Worker": role(env=env, args=args)}))
    [container] = job_specs(jobset)["worker"]["template"]["spec"]["containers"]
    assert container["args"] == ["grpc://$(J)-worker-0-0.$(J):2222", args[1]]
