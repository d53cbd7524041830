"""The plugin's own command, run as Argo CD documents that its sidecar would."""

import json
import re
import tomllib

import pytest

import tfgen
from tests.hosts.kit import by_kind, component, job_file, loaded, overlay, own, write
from tests.support.jobs import replicas, trainer
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, run

FOLDER = REPOSITORY / "integrations/argocd"
[PLUGIN] = loaded((FOLDER / "plugin.yaml").read_text())
STORAGE = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}


@pytest.fixture
def application(tmp_path):
    """The repository has no .git, like the sidecar's copy."""
    write(tmp_path, {"secret.yaml": job_file("secret", None)})
    write(tmp_path / "repository", {"big.yaml": overlay(annotations=None, roles={"worker": 4})})
    jobs = {"job.yaml": job_file(annotations=None, storage=STORAGE)}
    return write(tmp_path / "repository/apps/train", jobs)


def generate(folder, *parameters):
    environment = {
        "ARGOCD_APP_NAMESPACE": "ml",
        "ARGOCD_APP_SOURCE_PATH": "apps/train",
        "ARGOCD_APP_PARAMETERS": json.dumps(parameters or None),
    }
    return run(*PLUGIN["spec"]["generate"]["command"], cwd=folder, env=environment)


def test_objects_go_to_the_applications_namespace_unless_they_name_one(application, cluster):
    elsewhere = job_file("other", None)
    elsewhere["metadata"]["namespace"] = "lab"
    objects = loaded(generate(write(application, {"other.yaml": elsewhere})).stdout)
    places = {each["metadata"]["name"]: each["metadata"]["namespace"] for each in objects}
    assert places == {"mnist": "ml", "mnist-data": "ml", "other": "lab"}
    assert refusals(cluster, objects) == []


def test_every_announced_parameter_has_its_effect(application):
    write(application, {"draft.yaml": "["})
    parameters = [
        {"name": "files", "array": ["j*.yaml"]},
        {"name": "overlays", "array": ["gpu", "../../big.yaml"]},
        {"name": "set", "map": {"args.rate": "1e-3"}},
    ]
    job = by_kind(loaded(generate(application, *parameters).stdout), "TFJob")
    assert replicas(job) == {"Worker": 4}
    assert trainer(job)["args"] == ["--rate=1e-3"]
    assert trainer(job)["resources"]["limits"]["nvidia.com/gpu"] == 1

    parameters.append({"name": "api", "string": "jobset"})
    assert by_kind(loaded(generate(application, *parameters).stdout), "JobSet")
    announced = PLUGIN["spec"]["parameters"]["static"]
    assert [each["name"] for each in announced] == [each["name"] for each in parameters]


@pytest.mark.parametrize(
    ("parameter", "words"),
    [
        ({"name": "set", "map": {"gpus": "1"}}, "did you mean `gpu`"),
        ({"name": "sets", "map": {}}, "no parameter `sets`"),
        ({"name": "files", "string": "job.yaml"}, "under `array`"),
        ({"name": "files", "array": ["../../../secret.yaml"]}, "outside-root"),
        ({"name": "overlays", "array": ["../../../secret.yaml"]}, "outside-root"),
        ({"name": "overlays", "array": ["../../patch"]}, "needs Kustomize"),
        ({"name": "api", "string": "job"}, "there is no API `job`"),
    ],
)
def test_a_fault_fails_the_build_in_words(application, parameter, words):
    component(application / "../../patch", namePrefix="a-")
    result = generate(application, parameter)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def test_a_link_out_of_the_repository_is_refused(application, tmp_path):
    (application / "link.yaml").symlink_to(tmp_path / "secret.yaml")
    result = generate(application)
    assert (result.returncode, result.stdout) == (1, "")
    assert "outside-root" in result.stderr


def test_the_image_is_built_from_all_that_the_wheel_holds():
    copied = re.findall(r"^COPY (?!--from)(.*) \S+$", (FOLDER / "Containerfile").read_text(), re.M)
    names = set(" ".join(copied).split())
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert names >= {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]}
    assert all((REPOSITORY / name).exists() for name in names)


def test_the_sidecar_patch_makes_a_valid_deployment(tmp_path):
    labels = {"app": "repo-server"}
    shared = [{"name": "var-files", "mountPath": "/var/run/argocd"}]
    copier = {"name": "copyutil", "image": "example.com/argocd:3", "volumeMounts": shared}
    pod = {
        "initContainers": [copier],
        "containers": [{"name": "server", "image": "example.com/argocd:3"}],
        "volumes": [{"name": name, "emptyDir": {}} for name in ("var-files", "plugins")],
    }
    server = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "argocd-repo-server"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }
    files = {"server.yaml": server, "sidecar.yaml": (FOLDER / "sidecar.yaml").read_text()}
    write(tmp_path, files, resources=["server.yaml"], patches=[{"path": "sidecar.yaml"}])
    built = run("kustomize", "build", tmp_path, check=True).stdout
    containers = loaded(built)[0]["spec"]["template"]["spec"]["containers"]
    assert {each["name"] for each in containers} == {"server", "tfgen"}
    assert tfgen.validate(write(tmp_path, {"built.yaml": built}) / "built.yaml").findings == []


@pytest.mark.parametrize("is_pointed_at", [False, True])
def test_a_jsonnet_job_file_is_rendered_once(application, is_pointed_at):
    files = {
        "more/second.jsonnet": "(import 'base.libsonnet') { metadata: { name: 'second' } }",
        "more/base.libsonnet": json.dumps(job_file("base", None)),
        ".hidden/draft.jsonnet": "{",
    }
    if is_pointed_at:
        files["jobs.yaml"] = own("TFJobGenerator", "jobs", None, **{"from": ["more/*.jsonnet"]})
    objects = loaded(generate(write(application, files)).stdout)
    names = [each["metadata"]["name"] for each in objects if each["kind"] == "TFJob"]
    assert names == ["mnist", "second"]


def test_a_companion_beside_the_job_is_merged_as_generate_merges_it(application):
    role = "arn:aws:iam::111122223333:role/t"
    files = {
        "job.yaml": job_file(annotations=None, serviceAccount={"name": "t", "awsRole": role}),
        "sa.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: t, labels: {a: b}}",
        "space.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: ml}",
    }
    objects = loaded(generate(write(application, files)).stdout)
    assert by_kind(objects, "ServiceAccount")["metadata"] == {
        "name": "t",
        "namespace": "ml",
        "labels": {"a": "b"},
        "annotations": {"eks.amazonaws.com/role-arn": role},
    }
    assert by_kind(objects, "Namespace")["metadata"] == {"name": "ml"}
