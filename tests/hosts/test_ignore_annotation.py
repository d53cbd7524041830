"""Silencing a rule must not rename a job, which would train it again."""

import pytest

import tfgen
from tests.hosts.kit import FUNCTION, build, job_file, kustomize, overlay, own, write

IGNORE = {"tfgen.dev/ignore": "no-resources"}
SPEC = {
    "run": {"naming": "hash"},
    "resources": None,
    "prepare": [{"name": "get", "command": ["get"], "resources": {"cpu": 1}}],
}


def names(objects):
    return [each["metadata"]["name"] for each in objects]


@pytest.mark.parametrize("api", ["tfjob", "jobset", "trainjob"])
def test_it_does_not_change_the_hash_of_generate(api):
    plain, silenced = (
        tfgen.generate(job_file("a", each, **SPEC), api=api) for each in ({}, IGNORE)
    )
    assert names(plain.objects) == names(silenced.objects)


@pytest.mark.parametrize("api", ["tfjob", "jobset", "trainjob"])
def test_it_does_not_change_kustomizes_hash(tmp_path, api):
    def built(annotations):
        job = job_file("a", FUNCTION | {"tfgen.dev/api": api} | annotations, **SPEC)
        return build(write(tmp_path, {"job.yaml": job}), generators=["job.yaml"])

    assert names(built(IGNORE)) == names(built({}))


def test_later_functions_still_obey_it(tmp_path):
    files = {
        "overlay.yaml": overlay(env={"A": "b"}),
        "check.yaml": own("TFJobValidator", "check", spec={"strict": True}),
    }
    patch = '[{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}]'
    variant = {
        "resources": ["../base"],
        "namePrefix": "prod-",
        "namespace": "ml",
        "patches": [{"target": {"kind": "TFJob"}, "patch": patch}],
        "transformers": ["overlay.yaml"],
    }

    def prod(annotations, **more):
        job = job_file("a", FUNCTION | annotations, **SPEC)
        write(tmp_path / "base", {"job.yaml": job}, generators=["job.yaml"])
        return kustomize(write(tmp_path / "prod", files), **variant, **more)

    assert "[no-resources]" in prod({}, validators=["check.yaml"]).stderr
    silenced = prod(IGNORE, validators=["check.yaml"])
    assert (silenced.returncode, silenced.stderr) == (0, "")
    assert silenced.stdout == prod({}).stdout
