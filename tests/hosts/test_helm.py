"""The plugins and the post-renderer under the real Helm 3 and Helm 4."""

import shutil

import pytest

from tests.hosts.kit import HAND_WRITTEN, by_kind, job_file, loaded, name_of, overlay, write
from tests.support.jobs import trainer
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, program, run, tfgen
from tfgen.documents import Source, to_yaml
from tfgen.hosts.helm import post_render

CHART = REPOSITORY / "examples/helm"


class Helm:
    def __init__(self, name, home):
        self.name = name
        self.environment = {"XDG_DATA_HOME": home / "my data"}
        tfgen("install", "helm", "--helm", program(name), env=self.environment, check=True)

    def __call__(self, *arguments, **options):
        return run(self.name, *arguments, env=self.environment, **options)

    def rendered(self, *arguments, ours=(), **options):
        renderer, first = (
            ("tfgen", ["post-render"]) if self.name == "helm3" else ("tfgen-post-render", [])
        )
        flags = [f"--post-renderer-args={each}" for each in (*first, *ours)]
        return self(*arguments, f"--post-renderer={renderer}", *flags, **options)


@pytest.fixture(scope="module", params=["helm3", "helm"])
def helm(request, tmp_path_factory):
    return Helm(request.param, tmp_path_factory.mktemp("helm"))


@pytest.mark.parametrize("version", ["helm3-17", "helm3", "helm"])
def test_helm_runs_tfgen_as_a_command(version, tmp_path):
    helm = Helm(version, tmp_path)
    file = write(tmp_path, {"my job.yaml": job_file()}) / "my job.yaml"
    [job] = loaded(helm("tfgen", "generate", file, "--set", "gpu=2", check=True).stdout)
    assert trainer(job)["resources"]["limits"]["nvidia.com/gpu"] == 2
    assert helm("tfgen", "generate", file, "--set", "gpu=x").returncode == 1


def test_the_example_chart_follows_values_and_overlays(helm, cluster):
    arguments = "template", "mnist", CHART, "-n", "ml", "--set", "job.roles.worker=3"
    output = helm.rendered(*arguments, ours=["--overlay=gpu"], check=True).stdout
    objects = loaded(output)
    job = by_kind(objects, "TFJob")
    assert job["spec"]["tfReplicaSpecs"]["Worker"]["replicas"] == 3
    assert "--learning-rate=1e-3" in trainer(job)["args"]
    assert "nvidia.com/gpu" in trainer(job)["resources"]["limits"]
    assert output.count("# Source: training/templates/job.yaml") == 2
    assert "postrender" not in output
    assert "warning" not in output
    assert refusals(cluster, objects) == []


def test_an_upgrade_replaces_the_job_and_the_claim_outlives_the_release(helm, cluster):
    namespace = cluster.namespace()
    place = "-n", namespace, "--kubeconfig", cluster.kubeconfig

    def names(kind):
        return cluster.kubectl("get", kind, "-n", namespace, "-o", "name").stdout.split()

    helm.rendered("install", "mnist", CHART, *place, check=True)
    [first] = names("tfjobs")
    helm.rendered("upgrade", "mnist", CHART, *place, "--set", "settings.dropout=0", check=True)
    [second] = names("tfjobs")
    assert first != second
    helm("uninstall", "mnist", *place, check=True)
    assert (names("tfjobs"), names("pvc")) == ([], ["persistentvolumeclaim/mnist-data"])


@pytest.mark.parametrize(
    ("values", "ours", "words"),
    [
        (["--set", "job.gpus=1"], [], "unknown field `gpus`; did you mean `gpu`?"),
        (["--set", "job.mixins={../outside.libsonnet}"], [], "outside-root"),
        (["--set", "job.resources=null"], ["--strict"], "no-resources"),
        ([], ["--overlay=eks-irsa"], "needs a value"),
        ([], ["--overly=gpu"], "No such option"),
    ],
)
def test_a_fault_fails_the_build_in_words(helm, tmp_path, values, ours, words):
    result = helm.rendered("template", CHART, *values, ours=ours, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def test_helm_4_shows_warnings_as_comments(tmp_path):
    helm = Helm("helm", tmp_path)
    output = helm.rendered("template", CHART, "--set", "job.resources=null", check=True).stdout
    assert "[no-resources]" in output
    assert len(loaded(output)) == 3


def test_a_chart_of_old_tfjobs_migrates_and_changes_api(helm, tmp_path):
    chart = tmp_path / "chart"
    write(chart, {"templates/old.yaml": HAND_WRITTEN.replace("org/v1", "org/v1beta2")})
    shutil.copy(CHART / "Chart.yaml", chart)
    assert "tfgen migrate" in helm.rendered("template", chart).stderr
    ours = "--overlay=migrate-v1", "--api=jobset"
    objects = loaded(helm.rendered("template", chart, ours=ours, check=True).stdout)
    assert name_of(objects, "JobSet") == "own"


OTHERS = f"""\
---
# Source: a/templates/thing.yaml
apiVersion: apps/v1   # not tfgen's to judge
kind: Deployment
metadata: {{name: &n thing, labels: {{a: *n}}}}
spec: {{replicas: 010, replicas: 1.10}}

---
# Source: a/templates/empty.yaml
---
# Source: a/templates/own.yaml
{HAND_WRITTEN}"""


@pytest.mark.parametrize("text", [OTHERS, OTHERS.replace("\n", "\r\n"), ""])
def test_other_objects_keep_their_very_text(text):
    assert post_render(Source("<stdin>", text)) == (text, [])


def test_an_overlay_in_the_chart_applies_to_its_targets_and_is_not_installed():
    ours = to_yaml([job_file(annotations=None), overlay(annotations=None, target="mnist", gpu=1)])
    text, _ = post_render(Source("<stdin>", f"{OTHERS}---\n{ours}"))
    assert text.startswith(OTHERS)
    [job] = loaded(text.removeprefix(OTHERS))
    assert "nvidia.com/gpu" in trainer(job)["resources"]["limits"]


def test_install_leaves_other_plugins_alone_and_warns_of_a_shared_folder(tmp_path):
    environment = Helm("helm", tmp_path).environment
    clash = tfgen("install", "helm", "--helm", program("helm3"), env=environment)
    assert clash.returncode == 1
    assert "HELM_PLUGINS" in clash.stderr

    theirs = write(tmp_path / "helm/plugins/tfgen", {"run": "theirs"})
    assert tfgen("install", "helm", env={"XDG_DATA_HOME": tmp_path}).returncode == 1
    assert (theirs / "run").read_text() == "theirs"
    assert "not on PATH" in tfgen("install", "helm", "--helm", "no-such-helm").stderr
