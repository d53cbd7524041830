"""The forms that a value in `args`, `env` and `--set` can take."""

import pytest

from tests.support.jobs import errors, generated, tfjob, trainer, variables


def test_a_map_can_give_a_bare_flag():
    spec = "args: {augment: {flag: true}, debug: {flag: no}, shuffle: true, model.depth: 3}"
    assert trainer(tfjob(spec))["args"] == ["--augment", "--model.depth=3", "--shuffle=true"]
    settings = ["args={augment: {flag: false}}", "args.model.depth=4", "args.shuffle={a: b}"]
    changed = tfjob(spec, settings=settings)
    assert trainer(changed)["args"] == ["--model.depth=4", "--shuffle={a: b}"]


def test_a_variable_can_read_a_field_in_place_of_another_source():
    spec = """
        env: {NODE: {secret: a, key: b}, RAM: {field: limits.memory}}
        roles: {worker: 1, ps: {env: {RAM: {secret: a, key: b}, NODE: {field: metadata.name}}}}
    """
    job = tfjob(spec, overlays=["env: {NODE: {field: spec.nodeName}}"])
    assert variables(job) == {
        "NODE": {"fieldRef": {"fieldPath": "spec.nodeName"}},
        "RAM": {"resourceFieldRef": {"resource": "limits.memory"}},
    }
    assert variables(job, "PS")["RAM"] == {"secretKeyRef": {"name": "a", "key": "b"}}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("field: spec.node", "spec.node"),
        ("field: spec.nodeName, key: a", "`key` has no meaning"),
        ("field: spec.nodeName, secret: a", "needs one of"),
    ],
)
def test_a_faulty_field_is_refused_at_its_line(source, message):
    [error] = errors(f"env: {{A: {{{source}}}}}")
    assert message in error.message
    assert error.line == 6


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{key: token, secret: hub}", {"secretKeyRef": {"name": "hub", "key": "token"}}),
        ("{field: spec.nodeName}", {"fieldRef": {"fieldPath": "spec.nodeName"}}),
        *((each, each) for each in ('{"secret": "a"}', "{key: a}", "{db: {secret: a}}", "{}")),
    ],
)
def test_set_takes_a_reference_as_a_job_file_does_and_other_maps_as_text(text, value):
    job = tfjob("command: [train]", settings=[f"env.A={text}", "args.fast={flag: true}"])
    assert (variables(job), trainer(job)["args"]) == ({"A": value}, ["--fast"])


def test_set_gives_a_list_to_a_field_that_also_takes_text():
    job = tfjob("command: [train]", settings=["code.requirements=[pandas, scipy]"])
    assert trainer(job)["command"][3:] == ["pandas", "scipy", "--", "train"]


@pytest.mark.parametrize(
    ("text", "meant"),
    [("${lrr}", "lr"), ("/a/${sweep_id}", "sweep.id"), ("${LR}", None), ("lrr=1; ${lrr}", None)],
)
def test_a_near_miss_of_a_parameter_is_a_warning(text, meant):
    findings = generated(f"parameters: {{lr: 0.1}}\nargs: {{lr: '{text}'}}").findings
    found = [each for each in findings if each.rule == "misspelt-parameter"]
    assert [(each.line, f"mean `{meant}`" in each.message) for each in found] == (
        [(7, True)] if meant else []
    )
