"""Job files in a few words."""

import json
import textwrap

import pytest

from tfgen.build import Inputs, Manifests, build
from tfgen.documents import Source, parse
from tfgen.findings import InputError

HEADER = """\
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mnist}
spec:
  image: example.com/mnist:1
"""


def job_text(spec=""):
    """A job file whose own lines start at line 6."""
    return HEADER + textwrap.indent(textwrap.dedent(spec).lstrip("\n"), "  ") + "\n"


def overlay_text(spec):
    header = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nmetadata: {name: extra}\nspec:\n"
    return header + textwrap.indent(textwrap.dedent(spec).lstrip("\n"), "  ") + "\n"


def generated(spec="", *, text=None, overlays=(), settings=()):
    documents = parse(Source("job.yaml", text or job_text(spec)))
    documents += [parse(Source("overlay.yaml", overlay_text(each)))[0] for each in overlays]
    result = build(Inputs.of(documents, settings=settings))
    return Manifests(result.objects, result.findings)


def errors(*arguments, **options):
    with pytest.raises(InputError) as caught:
        generated(*arguments, **options)
    return [finding for finding in caught.value.findings if finding.severity == "error"]


def of_kind(manifests, kind):
    return [each for each in manifests.objects if each["kind"] == kind]


def tfjob(*arguments, **options):
    [job] = of_kind(generated(*arguments, **options), "TFJob")
    return job


def pod(job, role="Worker"):
    return job["spec"]["tfReplicaSpecs"][role]["template"]["spec"]


def trainer(job, role="Worker"):
    return next(each for each in pod(job, role)["containers"] if each["name"] == "tensorflow")


def variables(job, role="Worker"):
    env = trainer(job, role).get("env", [])
    return {each["name"]: each.get("value", each.get("valueFrom")) for each in env}


def replicas(job):
    return {role: spec["replicas"] for role, spec in job["spec"]["tfReplicaSpecs"].items()}


def as_job_file(spec, name="mnist"):
    document = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator"}
    return json.dumps(document | {"metadata": {"name": name}, "spec": spec})
