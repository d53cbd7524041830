"""A job's objects depend on that job alone."""

import re

from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.generate.strategies import specs
from tests.support.jobs import as_job_file, generated, of_kind, trainer
from tfgen.documents import to_yaml
from tfgen.findings import InputError

# Shrinking a failure would take minutes.
FEW_EXAMPLES = settings(max_examples=15, phases=[Phase.generate])
OTHER = as_job_file({"image": "example.com/other:1"}, "other")
# More than are rendered in one process.
CROWD = [as_job_file({"image": f"example.com/other:{n}"}, f"other-{n}") for n in range(7)]
# Text that some mixin looks at.
TELLING_TEXTS = ["true", "7", "void", "$(A)", "/tfgen/code", "--a", "example.com/a:1"]
SWEPT_FIELDS = ["args.a", "env.B", "env.PYTHONPATH", "env.NVIDIA_VISIBLE_DEVICES"]


def together(*job_files, **options):
    return generated(text="\n---\n".join(job_files), **options)


def if_valid(*job_files, **options):
    try:
        return together(*job_files, **options)
    except InputError:
        assume(False)


def named(manifests, prefix):
    return [each for each in manifests.objects if prefix in each["metadata"]["name"]]


def with_own_accounts(spec, name):
    """Two jobs may not make one account in two ways."""
    return re.sub('"(made|existing)"', rf'"{name}-\1"', as_job_file(spec, name))


@FEW_EXAMPLES
@given(specs, specs, st.data())
def test_a_job_gives_the_same_bytes_alone_and_beside_others_in_any_order(first, second, data):
    files = {"one": with_own_accounts(first, "one"), "two": with_own_accounts(second, "two")}
    alone = {name: if_valid(text).to_yaml() for name, text in files.items()}
    crowd = CROWD[: data.draw(st.sampled_from([0, len(CROWD)]))]
    manifests = together(*data.draw(st.permutations([*files.values(), *crowd])))
    assert {name: to_yaml(named(manifests, name)) for name in files} == alone


@FEW_EXAMPLES
@given(
    specs,
    st.sampled_from(SWEPT_FIELDS),
    st.lists(st.sampled_from(TELLING_TEXTS), min_size=2, max_size=3, unique=True),
)
def test_a_member_of_a_sweep_is_the_job_that_its_values_give(spec, field, values):
    spec = {key: value for key, value in spec.items() if key != "sweep"}
    members = of_kind(if_valid(as_job_file(spec | {"sweep": {field: values}})), "TFJob")
    for value, member in zip(values, members, strict=True):
        [only_member] = of_kind(together(as_job_file(spec | {"sweep": {field: [value]}})), "TFJob")
        assert to_yaml([member]) == to_yaml([only_member])
        setting = f"{field}={value}"
        [single] = of_kind(together(as_job_file(spec), settings=[setting]), "TFJob")
        assert to_yaml([member["spec"]]) == to_yaml([single["spec"]])


def test_an_argument_after_a_switch_stays_beside_another_job():
    roles = {"worker": {"args": {"verbose": True}}}
    job = as_job_file({"image": "a:1", "args": ["--verbose", "/data/train.csv"], "roles": roles})
    made = of_kind(together(job, OTHER), "TFJob")[0]
    assert trainer(made)["args"] == ["--verbose=true", "/data/train.csv"]


def test_a_step_in_the_jobs_image_installs_requirements_beside_another_job():
    step = {"name": "fetch", "image": "a:1", "command": ["fetch"]}
    spec = {"image": "a:1", "command": ["train"], "code": {"requirements": ["pandas"]}}
    job = as_job_file(spec | {"prepare": [step], "run": {"naming": "hash"}})
    manifests = together(job, OTHER)
    [made] = of_kind(manifests, "Job")
    assert made["spec"]["template"]["spec"]["containers"][0]["command"][-3:] == [
        "pandas",
        "--",
        "fetch",
    ]
    assert named(manifests, "mnist") == together(job).objects
