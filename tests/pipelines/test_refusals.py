import random
import re

import pytest
from click.testing import CliRunner

from tests.pipelines import samples
from tests.pipelines.samples import MNIST, SWEEP, job_file, written
from tfgen.api.pipeline import pipeline
from tfgen.cli.pipeline import command
from tfgen.findings import InputError, TfgenError

ONE = {"parameters": {"n": 2}}
OTHER_KIND = samples.manifest("example.com/v1", "Report")
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1"}


@pytest.mark.parametrize(
    ("format", "spec", "words", "line"),
    [
        ("argo", {"args": ["{{workflow.name}}"]}, "take it for a variable", "workflow.name"),
        ("argo", {"args": ["{{=1+1}}"]}, "take it for a variable", "1+1"),
        ("kfp-v1", {"env": {"A": "a {{ b"}}, "without its own", "a {{ b"),
        ("argo", ONE | {"args": ["{${n}}"]}, "without its own", "${n}"),
        ("argo", {"parameters": {"p": "a\nb"}, "args": ["${p}"]}, "must be one line", "p:"),
        ("kfp-v1", {"parameters": {"p": "it's"}, "args": ["${p}"]}, "no quote", "it's"),
        ("kfp-v2", ONE | {"run": {"timeout": "${n}h"}}, "is worked out from it", '"n"'),
        ("argo", {"parameters": {"n": 0}, "gpu": "${n}"}, "decides whether", '"n"'),
        ("argo", {"parameters": {"p": "gke"}, "platform": "${p}"}, "is needed to write", "p:"),
        ("argo", {"parameters": {"run-suffix": "a"}}, "another input", "run-suffix"),
        ("argo", {"run": {"ttl": 5}}, "before its step sees it", "ttl"),
    ],
)
def test_a_refusal_says_why_and_where(tmp_path, format, spec, words, line):
    with pytest.raises(InputError) as caught:
        pipeline(job_file(tmp_path, **spec), format)
    [finding] = caught.value.findings
    assert words in finding.message
    assert line in finding.source_line


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([samples.SETTINGS], "no job to wait for"),
        ([OTHER_KIND | {"metadata": {"name": "a", "labels": []}}], "Make it a map"),
        ([OTHER_KIND | {"metadata": {}}], "and a name"),
        ([samples.JOBSET | {"metadata": {"name": "a", "ownerReferences": [OWNER]}}], "an owner"),
        ([samples.SETTINGS | {"metadata": {"name": "a", "namespace": "b"}}, samples.JOBSET], "`b`"),
    ],
)
def test_manifests_that_cannot_be_wrapped(tmp_path, objects, words):
    with pytest.raises(TfgenError, match=words):
        pipeline(written(tmp_path, *objects))


def test_options_that_do_not_suit_the_file():
    with pytest.raises(TfgenError, match="only one job"):
        pipeline(MNIST, maximize="accuracy")
    with pytest.raises(TfgenError, match="no output `loss`"):
        pipeline(SWEEP, minimize="loss")
    with pytest.raises(TfgenError, match="cannot evaluate"):
        pipeline(MNIST, "kfp-v2", settings=["outputs=null"], outputs={"a": "{.status.b[*].c}"})
    with pytest.raises(TfgenError, match="the job has `outputs`"):
        pipeline(MNIST, outputs={"a": "{.status}"})
    with pytest.raises(TfgenError, match="a job before it"):
        pipeline(MNIST, success="status.a")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--failure=a==b"],
        ["--success=a>=1"],
        ["--output=a"],
        ["--output=a b={.c}"],
        ["--timeout=soon"],
        ["--service-account=My Steps"],
        ["--helper-image=a b"],
        ["--maximize=a", "--minimize=a"],
    ],
)
def test_wrong_usage(arguments):
    assert CliRunner().invoke(command, [str(MNIST), *arguments]).exit_code == 2


def test_a_count_cannot_be_an_input_where_tf_config_lists_every_pod():
    with pytest.raises(InputError, match="`workers` cannot be a pipeline input"):
        pipeline(MNIST, api="jobset")


def test_a_hashed_name_does_not_keep_parameters_from_being_inputs():
    assert pipeline(MNIST, settings=["run.naming=hash"]).text == pipeline(MNIST).text


def test_braces_are_escaped_where_argo_never_rewrites_the_manifest(tmp_path):
    settings = samples.SETTINGS | {"data": {"a": "{{workflow.name}} {{"}}
    text = pipeline(written(tmp_path, settings, samples.JOBSET)).text
    assert r'"\x7b\x7bworkflow.name}} \x7b\x7b"' in text


def test_kfp_v1_says_that_it_leaves_the_namespace_to_the_run():
    result = pipeline(MNIST, "kfp-v1", settings=["metadata.namespace=ml"])
    assert [finding.rule for finding in result.findings] == ["pipeline-namespace"]
    assert '"namespace"' not in result.text


def test_a_role_cannot_cover_a_persistent_volume(tmp_path):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"]}
    spec["nfs"] = {"server": "nfs.example.com", "path": "/"}
    volume = samples.manifest("v1", "PersistentVolume", spec=spec)
    result = pipeline(written(tmp_path, volume, samples.JOBSET))
    assert [finding.rule for finding in result.findings] == ["pipeline-cluster-wide"]


@pytest.mark.parametrize("format", ["argo", "kfp-v1", "kfp-v2"])
def test_a_parameter_may_refer_to_a_variable(tmp_path, format):
    spec = {"parameters": {"out": "$(ROOT)/run"}, "env": {"OUT": "${out}", "ROOT": "/data"}}
    text = pipeline(job_file(tmp_path, **spec), format).text
    assert re.findall(r'name"?: "?(ROOT|OUT)\b', text) == ["ROOT", "OUT"]


def test_a_step_that_old_argo_cannot_start_is_a_warning(tmp_path):
    (tmp_path / "train.py").write_text("print('training')\n" * 8000)
    result = pipeline(job_file(tmp_path, code={"files": ["train.py"]}))
    assert [finding.rule for finding in result.findings] == ["pipeline-large-step"]


def test_kfp_v2_blames_the_code_that_does_not_fit(tmp_path):
    (tmp_path / "train.py").write_text(f"# {random.Random(1).randbytes(100_000).hex()}")
    with pytest.raises(TfgenError, match=r"(?s)most of it in a ConfigMap.*code\.git"):
        pipeline(job_file(tmp_path, code={"files": ["train.py"]}), "kfp-v2")
