import json

import pytest

import tfgen
from tests.support.operator import derived_pods, derived_services
from tests.support.programs import REPOSITORY, run
from tfgen.documents import to_yaml

EXAMPLES = REPOSITORY / "examples"
each_example = pytest.mark.parametrize(
    "file",
    [*sorted(EXAMPLES.glob("*/job.yaml")), EXAMPLES / "jsonnet-library/main.jsonnet"],
    ids=lambda file: file.parent.name,
)


def output_of(file):
    if file.suffix == ".jsonnet":
        text = run("jsonnet", "-J", REPOSITORY / "jsonnet-lib", file, check=True).stdout
        return json.loads(text)["items"]
    return tfgen.generate(file).objects


@pytest.mark.golden
@each_example
def test_output_is_as_expected_and_has_no_warning(file, golden):
    golden.check(file.with_name("expected.yaml"), to_yaml(output_of(file)))
    assert tfgen.validate(file.with_name("expected.yaml")).findings == []
    assert tfgen.validate(file).findings == []


@each_example
def test_the_api_server_admits_the_text_and_all_that_is_derived_from_it(file, cluster):
    cluster.namespace("ml")
    cluster.namespace("secure")
    objects = output_of(file)
    jobs = [each for each in objects if each["kind"] == "TFJob"]
    derived = [each for job in jobs for each in derived_pods(job) + derived_services(job)]
    answer = cluster.admit_text(to_yaml(objects + derived)).stdout
    assert answer.count('"uid": ') == len(objects + derived) > 0


def test_a_restricted_namespace_admits_the_example_only_with_the_setting(cluster):
    namespace = cluster.namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})

    def refusal(*settings):
        [job] = tfgen.generate(EXAMPLES / "restricted/job.yaml", settings=settings).objects
        job["metadata"]["namespace"] = namespace
        return cluster.refusal(derived_pods(job)[0])

    assert refusal() is None
    assert "violates PodSecurity" in refusal("security=null")
