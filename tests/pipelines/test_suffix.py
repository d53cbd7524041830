"""One template or function, used twice in a run."""

import pytest
import yaml

from tests.pipelines.samples import job_file
from tests.pipelines.test_scripts import UID, Steps
from tests.support.operator import derived_services, refusals
from tests.support.programs import run
from tfgen.api.pipeline import pipeline

CALLERS = {
    1: """
    with dsl.ExitHandler(finish_mnist("a", SUFFIX)):
        run_mnist(run_suffix=SUFFIX, after=[run_mnist(run_suffix="a")])
""",
    2: """
    with dsl.ExitHandler(finish_mnist("a", SUFFIX)):
        first = run_mnist(run_suffix="a")
        run_mnist(run_suffix=SUFFIX).after(first)
""",
}
MODULE = """
from kfp import compiler, dsl
from step import finish_mnist, run_mnist

@dsl.pipeline(name="twice")
def twice():{}
compiler.Compiler().compile(twice, "twice.yaml")
"""


def compile_twice(folder, version, suffix):
    (folder / "step.py").write_text(pipeline(job_file(folder), f"kfp-v{version}").text)
    (folder / "twice.py").write_text(MODULE.format(CALLERS[version].replace("SUFFIX", suffix)))
    return run(f"python-kfp{version}", "twice.py", cwd=folder)


def test_the_longest_suffix_follows_the_uid_within_the_service_limit(tmp_path, cluster):
    file = job_file(tmp_path, "a" * 35, parameters={"n": 2}, roles={"worker": "${n}"})
    values = {"n": "10000", "run-suffix": "fold1"}
    job = Steps(tmp_path, file, "argo-template", values=values).manifest("train")
    assert job["metadata"]["name"].endswith(f"-{UID}fold1")
    job["metadata"]["namespace"] = cluster.namespace()
    assert refusals(cluster, derived_services(job)[-1:]) == []


def test_the_suffix_is_shorter_where_role_names_take_the_room(tmp_path):
    assert "at most 2 lower" in pipeline(job_file(tmp_path), "argo-template", api="jobset").text


def test_in_v1_one_handler_serves_both_uses(tmp_path):
    assert compile_twice(tmp_path, 1, '"b"').returncode == 0
    templates = yaml.safe_load((tmp_path / "twice.yaml").read_text())["spec"]["templates"]
    jobs = [yaml.safe_load(t["resource"]["manifest"]) for t in templates if "resource" in t]
    names = {job["metadata"]["name"] for job in jobs}
    assert names == {"mnist-{{workflow.uid}}a", "mnist-{{workflow.uid}}b"}
    [finish] = [each for each in templates if each["name"] == "finish"]
    assert names == set(finish["container"]["args"])


def test_in_v2_the_runs_id_is_the_whole_of_an_input(tmp_path):
    assert compile_twice(tmp_path, 2, '"b"').returncode == 0
    lines = (tmp_path / "twice.yaml").read_text().splitlines()
    constants = [line.split()[1] for line in lines if line.strip().startswith("constant:")]
    assert [constants.count(each) for each in ("'{{$.pipeline_job_uuid}}'", "a,b", "b")] == [
        3,
        1,
        1,
    ]


@pytest.mark.parametrize("version", [1, 2])
def test_a_bad_suffix_does_not_compile(tmp_path, version):
    assert "run_suffix is 'B', and must be" in compile_twice(tmp_path, version, '"B"').stderr
