"""A sweep is one template and a list of values, which together give the jobs of `generate`."""

import base64
import gzip
import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pipelines import samples
from tests.pipelines.samples import job_file
from tfgen.api.generate import generate
from tfgen.api.pipeline import pipeline
from tfgen.findings import TfgenError
from tfgen.pipelines import component, large_sweeps, reading
from tfgen.pipelines.loops import fold
from tfgen.pipelines.placeholders import Integer, Text, with_leaves
from tfgen.pipelines.reading import MOST_JOBS

MIXED = {
    "parameters": {"root": "/data", "set": "a"},
    "args": {"out": "${root}/${sweep.id}", "data": "${set}"},
    "prepare": [{"name": "fetch", "args": ["${set}"]}],
    "sweep": {
        "args.note": ["1e-3", "", 'say "a"', 'say "b"', "{c}", "two\nlines"],
        "parameters.set": ["cifar", "mnist"],
        "gpu": [0, 1],
        "roles.worker": [1, 2],
    },
}
VALUES = st.recursive(
    st.text('ab1 .{}"\n', max_size=4) | st.integers(-1, 3) | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)


def grid(rows, columns):
    return {"args.a": list(range(rows)), "args.b": list(range(columns))}


@settings(max_examples=200)
@given(st.lists(VALUES, min_size=1, max_size=5))
def test_templates_and_items_give_back_the_values(values):
    found = {}
    for template, items, positions in fold(values, [{}] * len(values)):
        for item, position in zip(items, positions, strict=True):

            def filled(leaf, item=item):
                if isinstance(leaf, Text):
                    return leaf.spelt(lambda field: item[field.name])
                return item[leaf.variable.name] if isinstance(leaf, Integer) else leaf

            found[position] = with_leaves(template, filled)
            assert not re.search('[{}"\n]', "".join(map(str, item.values())))
    assert [found[n] for n in range(len(values))] == values


def test_argo_loops_give_the_specs_of_generate(tmp_path):
    file = job_file(tmp_path, **MIXED)
    templates = {
        e["name"]: e for e in samples.workflow(file, "argo", tmp_path)["spec"]["templates"]
    }
    specs = []
    for call in templates["prepare-fetch"]["steps"][0] + templates["train"]["steps"][0]:
        text = templates[f"apply-{call['name'].removeprefix('apply-')}"]["resource"]["manifest"]
        for item in call.get("withItems", [{}]):
            values = {f"tfgen_item_{key}": value for key, value in item.items()} | {"root": "/data"}
            filled = re.sub(
                r"\{\{inputs.parameters.(\w+)\}\}", lambda m, v=values: str(v[m[1]]), text
            )
            specs.append(yaml.safe_load(filled)["spec"])
    expected = [each["spec"] for each in generate(file).objects]

    def containers(spec):
        holder = spec.get("tfReplicaSpecs", {}).get("Worker", spec)
        return json.dumps([holder.get("replicas"), holder["template"]["spec"]], sort_keys=True)

    assert sorted(map(containers, specs)) == sorted(map(containers, expected))


@pytest.mark.parametrize("api", ["tfjob", "trainjob"])
def test_the_kfp_v2_component_gets_the_objects_of_generate(tmp_path, api):
    file = job_file(tmp_path, **MIXED)
    source = re.search(r"^OBJECTS = .*?^\]", pipeline(file, "kfp-v2", api=api).text, re.M | re.S)
    exec(source[0], scope := {})
    packed = base64.b64encode(gzip.compress(json.dumps(scope["OBJECTS"]).encode()))
    assert component.unpack_objects(packed, {"root": "/data"}) == generate(file, api=api).objects


EXPORT = {"name": "export", "args": ["${sweep.id}"], "when": "a > 1"}


@pytest.mark.parametrize(
    ("spec", "is_filled"),
    [
        ({"sweep": {"args.a": ["1e-3", "010"], "env.B": [1, "x"], "gpu": [0, 1]}}, True),
        ({"sweep": {"parameters.p": [1, 2], "args.a": ["", "/b"]}, "after": [EXPORT]}, True),
        ({"sweep": grid(2, 2), "prepare": [{"name": "a"}], "api": "trainjob"}, True),
        ({"sweep": {"args.a": [1, 2], "env.B": [1, 2]}, "prepare": [{"name": "a"}]}, False),
        ({"sweep": {"args.a": [1, 2], "env.B": [1, 2]}, "after": [{"name": "a"}]}, False),
        ({"sweep": {"env.A": [1, 2], "parameters.p": [1, 2]}, "prepare": [{"name": "a"}]}, False),
        ({"sweep": {"parameters.p": [1, 2]}, "roles": {"worker": "${p}"}}, False),
    ],
)
def test_a_filled_pattern_gives_what_building_each_job_gives(
    tmp_path, monkeypatch, spec, is_filled
):
    api = spec.pop("api", None)
    common = {"parameters": {"p": 1, "root": "/d"}, "args": {"out": "${root}/${sweep.id}/${p}"}}
    file = job_file(tmp_path, outputs=["a"], **common, **spec)
    built = pipeline(file, maximize="a", api=api)
    answers = []

    def noted(*arguments):
        answers.append(large_sweeps.filled_sweep(*arguments))
        return answers[0]

    monkeypatch.setattr(reading, "MOST_BUILT", 1)
    monkeypatch.setattr(reading, "filled_sweep", noted)
    assert pipeline(file, maximize="a", api=api) == built
    assert bool(answers[0]) == is_filled


def test_a_large_sweep_reports_a_fault_in_any_word(tmp_path):
    sweep = {"parameters.tag": [*(f"v{n}" for n in range(60)), "Not_A.Name"]}
    spec = {"parameters": {"tag": "v"}, "serviceAccount": "${tag}", "sweep": sweep}
    with pytest.raises(TfgenError, match=r"Not_A\.Name"):
        pipeline(job_file(tmp_path, **spec))


def test_a_thousand_jobs_fit(tmp_path, cluster):
    spec = {"sweep": grid(40, 25), "outputs": ["accuracy"], "trials": {"parallel": 8}}
    file = job_file(tmp_path, "a-long-name-that-is-cut", args={"out": "/c/${sweep.id}"}, **spec)
    workflow = samples.workflow(file, "argo", tmp_path, maximize="accuracy")
    templates = {each["name"]: each for each in workflow["spec"]["templates"]}
    [[loop]] = templates["train"]["steps"]
    assert (templates["train"]["parallelism"], len(loop["withItems"])) == (8, 1000)
    assert loop["withItems"][26].items() >= {"args_a": "1", "args_b": "1", "index": 26}.items()
    name = re.search(
        r"name: .*tfgen_item_(\w+)", templates["apply-train-1"]["resource"]["manifest"]
    )
    assert len({item[name[1]] for item in loop["withItems"]}) == 1000
    assert len(json.dumps(workflow)) < 150_000
    workflow["metadata"]["namespace"] = cluster.namespace()
    assert cluster.refusal(workflow) is None


@pytest.mark.parametrize("format", ["kfp-v1", "kfp-v2"])
def test_a_thousand_jobs_with_code_fit_kubeflow_pipelines(tmp_path, format):
    (tmp_path / "train.py").write_text("print('training')\n" * 2000)
    file = job_file(tmp_path, sweep=grid(40, 25), code={"files": ["train.py"]})
    assert len(pipeline(file, format).text) < 500_000


def test_too_many_jobs_are_refused_before_any_is_made(tmp_path):
    # The image is invalid, which composing the first job would report.
    with pytest.raises(TfgenError, match=f"2,000 jobs, and a pipeline can hold {MOST_JOBS:,}"):
        pipeline(job_file(tmp_path, sweep=grid(50, 40), image=[]))


def test_too_many_shapes_are_refused(tmp_path):
    file = job_file(tmp_path, sweep={"args.a": ["'" * count for count in range(70)]})
    with pytest.raises(TfgenError, match="Argo allows 200"):
        pipeline(file)


def test_the_after_steps_of_two_job_files_are_not_taken_for_those_of_a_sweep(tmp_path):
    spec = {"outputs": ["a"], "after": [{"name": "export"}]}
    files = [yaml.safe_load(job_file(tmp_path, name, **spec).read_text()) for name in "ab"]
    with pytest.raises(TfgenError, match="one pipeline for each job file"):
        pipeline(samples.written(tmp_path, *files), maximize="a")


def test_after_steps_need_a_best_job(tmp_path):
    file = job_file(tmp_path, sweep=grid(2, 1), outputs=["a"], after=[{"name": "export"}])
    with pytest.raises(TfgenError, match="Add `--maximize"):
        pipeline(file)
