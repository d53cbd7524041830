import shutil

import pytest
import yaml

from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, tfgen
from tfgen.api.migrate import migrate_files
from tfgen.documents import dig

EXAMPLE = REPOSITORY / "examples/migrate/ks-app"
PARAMS = "std.extVar('__ksonnet/params').components"


def app_of(folder, files, params="{}"):
    for name, text in (
        {"components/params.libsonnet": f"{{components: {params}}}"} | files
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def config_map(data):
    return f"{{apiVersion: 'v1', kind: 'ConfigMap', metadata: {{name: 'c'}}, data: {data}}}"


def objects_of(app, **options):
    (result,) = migrate_files(app, **options)
    assert result.ok, result.findings
    return list(yaml.safe_load_all(result.text))


def error_of(app, **options):
    (result,) = migrate_files(app, **options)
    assert result.text == ""
    return next(each for each in result.findings if each.severity == "error")


def test_an_environment_with_changed_parameters_is_admitted(cluster):
    settings = ["train.numPs=2", "train.numWorkers=3", "train.numGpu=4"]
    flags = [f"--set={each}" for each in settings]
    result = tfgen("migrate", EXAMPLE, "--env", "prod", *flags, check=True)
    claim, *jobs, training = objects = list(yaml.safe_load_all(result.stdout))
    assert refusals(cluster, objects) == []
    assert {each["metadata"]["namespace"] for each in objects} == {"flowers"}
    assert claim["spec"]["storageClassName"] == "nfs"
    assert claim["spec"]["resources"]["requests"]["storage"] == "500Gi"
    assert [each["metadata"]["name"] for each in jobs] == [
        *("convert", "download-labels", "download-photos", "unpack-photos", "unpack-labels")
    ]
    roles = training["spec"]["tfReplicaSpecs"]
    assert {name: roles[name]["replicas"] for name in roles} == {"Master": 1, "PS": 2, "Worker": 3}
    trainer = roles["Worker"]["template"]["spec"]["containers"][0]
    assert trainer["image"].endswith("-gpu")
    assert trainer["resources"]["limits"] == {"nvidia.com/gpu": 4}


def test_one_component_of_an_app_whose_environments_are_not_in_git(tmp_path):
    app = shutil.copytree(EXAMPLE, tmp_path / "app", ignore=lambda *_: ["environments"])
    (job,) = objects_of(app, components=["train"], settings=["train.numPs=0"])
    assert job["metadata"] == {"name": "flowers", "namespace": "flowers-dev"}
    assert list(job["spec"]["tfReplicaSpecs"]) == ["Master", "Worker"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"environment": "prd"}, "no environment `prd`; did you mean `prod`?"),
        ({"components": ["trian"]}, "no component `trian`; did you mean `train`?"),
        ({"settings": ["trainer.numPs=1"]}, "no component `trainer`"),
        ({"settings": ["train.numWorker=1"]}, "did you mean `numWorkers`?"),
        ({"settings": ["train.numPs=two"]}, "is a number, and `two` is not"),
        ({"settings": ["train.numPs.x=1"]}, "inside the number `1`"),
        ({"settings": ["numPs"]}, "is not `component.param=value`"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    assert words in error_of(EXAMPLE, **options).message


def test_text_stays_text_and_an_unlisted_parameter_can_be_set(tmp_path):
    data = config_map(f"local p = {PARAMS}.c; {{tag: p.tag, more: std.type(p.more)}}")
    app = app_of(tmp_path, {"components/c.jsonnet": data}, "{c: {tag: '1.9'}}")
    (made,) = objects_of(app, settings=["c.tag=1.10", "c.more=true"])
    assert made["data"] == {"tag": "1.10", "more": "boolean"}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("(import 'k.libsonnet').core.v1.service.new('a')", "no `k.core.v1.service`"),
        ("(import 'k.libsonnet').apps.v1beta1.deployment", "no `k.apps`"),
        ("import 'kubeflow/tf-job/tf-job.libsonnet'", "kubeflow/tf-job/tf-job.libsonnet"),
        ("importstr '../../outside.txt'", "outside the tree"),
        ("{a: ", "end of file"),
        ("{a: 1}", "the number `1` outside any object"),
    ],
)
def test_a_component_that_fails_is_named(tmp_path, code, words):
    (tmp_path / "outside.txt").write_text("not the app's")
    files = {"components/bad.jsonnet": code, "components/a.jsonnet": config_map("{}")}
    app = app_of(tmp_path / "app", files)
    error = error_of(app)
    assert words in error.message
    assert error.file == str(app / "components/bad.jsonnet")


def test_other_layouts_of_an_app(tmp_path):
    files = {
        "components/plain.yaml": config_map("{a: old}"),
        "components/team/params.libsonnet": "{components: {nested: {a: 'module'}}}",
        "components/team/nested.jsonnet": config_map(f"{PARAMS}.nested + import 'r/p/p.libsonnet'"),
        "vendor/r/p@abc123/p.libsonnet": "{b: (import 'k.libsonnet').own}",
        "lib/v1.7.0/k.libsonnet": "{own: 'library'}",
        "lib/v1.7.0/k8s.libsonnet": "{}",
        "environments/us/west/spec.json": '{"namespace": "west"}',
        "environments/us/west/params.libsonnet": "import '../../../components/params.libsonnet'",
    }
    app = app_of(tmp_path, files, "{plain: {metadata: {name: 'plain'}, data: {a: 'patched'}}}")
    plain, nested = objects_of(app, settings=["team.nested.a=set"])
    assert (plain["metadata"]["namespace"], plain["data"]) == ("west", {"a": "patched"})
    assert nested["data"] == {"a": "set", "b": "library"}


def test_companions_are_brought_up_to_date(tmp_path, cluster):
    manifests = """
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: board}
spec:
  template:
    metadata: {labels: {app: board}}
    spec:
      containers: [{name: board, image: board, volumeMounts: [{name: logs, mountPath: /logs}]}]
      volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: logs}
spec: {accessModes: [ReadWriteMany], volumeMode: Block, resources: {requests: {storage: 1Gi}}}
"""
    claim, board = objects = objects_of(app_of(tmp_path, {"components/all.yaml": manifests}))
    assert refusals(cluster, objects) == []
    assert dig(board, "spec", "selector") == {"matchLabels": {"app": "board"}}
    assert "volumeMode" not in claim["spec"]
