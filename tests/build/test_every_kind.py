"""The checks of every kind of job hold on every route, and on what tfgen converts."""

import pytest

import tfgen
from tests.hosts.kit import job_file, kustomize, own, write
from tests.hosts.test_other_kinds import VERSIONS, hand_written
from tfgen.build import build, builder, load
from tfgen.documents import Source, to_yaml
from tfgen.hosts.argocd import render_application
from tfgen.hosts.helm import post_render


def misspelt_jobs():
    jobs = [hand_written(*each) for each in VERSIONS]
    for api in "jobset", "trainjob":
        jobs += tfgen.generate(job_file(api), api=api).objects
    return [job | {"spec": job["spec"] | {"colour": "red"}} for job in jobs]


ROUTES = {
    "generate": lambda: tfgen.generate("jobs.yaml"),
    "pipeline": lambda: tfgen.pipeline("jobs.yaml"),
    "submit": lambda: tfgen.submit("jobs.yaml"),
    "post-render": lambda: post_render(Source("chart", to_yaml(misspelt_jobs()))),
    "Argo CD": lambda: render_application({}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_faulty_job_of_any_kind_is_refused(route, tmp_path, monkeypatch):
    jobs = misspelt_jobs()
    monkeypatch.chdir(write(tmp_path, {"jobs.yaml": jobs}))
    with pytest.raises(tfgen.InputError) as caught:
        ROUTES[route]()
    assert sum("`colour`" in each.message for each in caught.value.findings) == len(jobs)


def test_kustomize_refuses_a_faulty_job_of_any_kind(tmp_path):
    jobs = misspelt_jobs()
    write(tmp_path, {"jobs.yaml": jobs, "check.yaml": own("TFJobValidator", "check")})
    result = kustomize(tmp_path, resources=["jobs.yaml"], validators=["check.yaml"])
    assert result.returncode == 1
    assert result.stderr.count("unknown field `colour`") == len(jobs)


@pytest.mark.parametrize("api", ["jobset", "trainjob"])
def test_a_fault_of_the_conversion_does_not_come_out(api, monkeypatch):
    def faulty(documents):
        (*others, job), notes = convert(documents)
        return [*others, job.with_data(job.data | {"colour": "red"})], notes

    convert = builder.converted
    monkeypatch.setattr(builder, "converted", faulty)
    with pytest.raises(tfgen.InputError, match="unknown field `colour`"):
        build(load(job_file()), api=api)


@pytest.mark.parametrize("api", ["jobset", "trainjob"])
def test_a_warning_about_the_pods_is_given_once(api):
    job = job_file(resources={}, roles={"chief": 1, "worker": 2})
    assert [each.rule for each in tfgen.generate(job, api=api).findings] == ["no-resources"]
