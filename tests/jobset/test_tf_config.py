"""Each pod's environment, expanded as the kubelet would, against the operator's."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.jobset.controllers import derived_pods, environment
from tests.jobset.jobs import (
    APIS,
    assert_same_config_as_the_operators,
    converted,
    jobset_of,
    role,
    tfjob,
)


@settings(max_examples=30)
@given(
    st.fixed_dictionaries(
        {"Worker": st.integers(1, 12)},
        optional={"Chief": st.just(1), "Ps": st.integers(0, 3), "EVALUATOR": st.integers(0, 1)},
    ),
    st.sampled_from(APIS),
)
def test_every_role_and_index_gets_the_operators_config(roles, api):
    assert_same_config_as_the_operators(tfjob(roles), jobset_of(tfjob(roles), api))


def test_each_role_keeps_its_port_and_the_users_own_config_is_replaced():
    own = [{"name": "TF_CONFIG", "value": "{}"}]
    ports = [{"name": "metrics", "containerPort": 1}, {"name": "tfjob-port", "containerPort": 7000}]
    job = tfjob({"Master": role(env=own), "PS": role(2, ports=ports)})
    assert_same_config_as_the_operators(job, jobset_of(job))


def test_a_lone_pod_keeps_the_users_own_config():
    job = tfjob({"Worker": role(env=[{"name": "TF_CONFIG", "value": "{}"}])})
    assert environment(derived_pods(jobset_of(job))["worker", 0]) == {"TF_CONFIG": "{}"}


@pytest.mark.parametrize("api", APIS)
def test_a_renamed_job_still_finds_its_pods(api):
    job = tfjob({"Chief": 1, "Worker": 2})
    jobset = jobset_of(job, api)
    assert "mnist" not in json.dumps(jobset["spec"])
    jobset["metadata"]["name"] = "prod-mnist-7"
    assert_same_config_as_the_operators(job, jobset)


def label_variable(name, label):
    path = f"metadata.labels['training.kubeflow.org/{label}']"
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def test_the_operators_labels_and_hosts_are_translated():
    env = [
        label_variable("JOB", "job-name"),
        label_variable("ROLE", "replica-type"),
        label_variable("RANK", "replica-index"),
        {"name": "PEERS", "value": "$(JOB)-worker-0:80,$(JOB)-worker-10.ml.svc,$(JOB)-worker-logs"},
    ]
    job = tfjob({"Worker": role(11, env=env, args=["--lead=$(JOB)-worker-0"])})
    assert converted(job)[1] == []
    pod = derived_pods(jobset_of(job))["worker", 3]
    values = environment(pod)
    assert [values[name] for name in ("JOB", "ROLE", "RANK")] == ["mnist", "worker", "3"]
    assert values["PEERS"].split(",") == [
        "mnist-worker-0-0.mnist:80",
        "mnist-worker-0-10.mnist.ml.svc",
        "mnist-worker-logs",
    ]
    assert pod["spec"]["containers"][0]["args"] == ["--lead=$(JOB)-worker-0-0.$(JOB)"]
