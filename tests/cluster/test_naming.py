import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.stage import claim, manifest, step, tfjob
from tests.support.operator import derived_services
from tfgen.cluster import LaunchError, for_run, name_limit, run_name


def test_a_plain_run_id_is_appended():
    assert run_name("mnist", "42", 54) == "mnist-42"


@given(st.integers(1, 63), st.integers(1, 1001), st.text(min_size=1).filter(str.strip))
def test_any_run_id_gives_valid_service_names(length, workers, run_id):
    [job] = for_run([tfjob("n" * length, workers=workers)], run_id.replace("{", "["))
    name = derived_services(job)[-1]["metadata"]["name"]
    assert re.fullmatch("[a-z][a-z0-9-]{0,61}[a-z0-9]", name)


def test_ids_and_names_that_differ_only_in_what_is_lost_stay_apart():
    pairs = [("n" * 54, "a"), ("n" * 53 + "m", "a"), ("n", "A"), ("n", "a"), ("n", "a/b")]
    assert len({run_name(*pair, 54) for pair in pairs}) == len(pairs)


@pytest.mark.parametrize(
    ("run_id", "message"), [("x{{$.pipeline_job_uuid}}", "placeholder"), ("", "empty")]
)
def test_an_id_that_all_runs_would_share_is_refused(run_id, message):
    with pytest.raises(LaunchError, match=message):
        for_run([tfjob()], run_id)


def test_only_jobs_take_the_run_id():
    objects = [claim(), manifest("v1", "ConfigMap", "code"), step("fetch"), tfjob()]
    names = [each["metadata"]["name"] for each in for_run(objects, "7")]
    assert names == ["data", "code", "fetch-7", "mnist-7"]
    assert objects[-1] == tfjob()


def test_generate_name_is_settled_before_the_request():
    job = tfjob() | {"metadata": {"generateName": "mnist-"}}
    assert for_run([job], "7")[0]["metadata"] == {"name": "mnist-7"}
    assert re.fullmatch("mnist-[0-9a-f]{8}", for_run([job], None)[0]["metadata"]["name"])


def test_a_trainjob_and_its_own_runtime_are_renamed_together():
    version = "trainer.kubeflow.org/v1alpha1"
    roles = [{"name": "worker", "template": {"spec": {"completions": 2}}}]
    spec = {"template": {"spec": {"replicatedJobs": roles}}}
    runtime = manifest(version, "TrainingRuntime", "r", spec=spec)
    reference = {"kind": "TrainingRuntime", "name": "r"}
    job = manifest(version, "TrainJob", "mnist", spec={"runtimeRef": reference})
    assert name_limit(job, [runtime]) == 46
    new_runtime, new_job = for_run([runtime, job], "7")
    assert new_runtime["metadata"]["name"] == new_job["spec"]["runtimeRef"]["name"] == "r-7"
    assert for_run([job], "7")[0]["spec"]["runtimeRef"]["name"] == "r"


def test_the_name_does_not_follow_the_counts():
    for length in range(1, 30):
        jobs = [tfjob("n" * length, workers=count) for count in (2, 12, 10_001)]
        assert len({job["metadata"]["name"] for job in for_run(jobs, "a" * 36)}) == 1
