"""A job's objects depend on that job alone."""

import re

from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.generate.strategies import specs
from tests.support.jobs import as_job_file, generated, of_kind, trainer
from tfgen.documents import Source, parse, to_yaml
from tfgen.findings import InputError
from tfgen.jobfile import compose
from tfgen.render import blanks
from tfgen.render.blanks import FROM_JOB_FILE, rendered_jobs
from tfgen.render.hashes import annotated
from tfgen.render.library import LIBRARY, call_library, each_result
from tfgen.workloads.steps import STEP_LISTS

# Shrinking a failure would take minutes.
FEW_EXAMPLES = settings(max_examples=15, phases=[Phase.generate])
OTHER = as_job_file({"image": "example.com/other:1"}, "other")
# More than are rendered in one process.
CROWD = [as_job_file({"image": f"example.com/other:{n}"}, f"other-{n}") for n in range(7)]
# Text that some mixin looks at.
TELLING_TEXTS = ["true", "7", "void", "$(A)", "/tfgen/code", "--a", "example.com/a:1"]
VARIABLES_IN_LIBRARY = sorted(
    {
        name
        for file in LIBRARY.glob("**/*.libsonnet")
        for name in re.findall(r"'([A-Z][A-Z_]{4,})'", file.read_text())
    }
)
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


def without_step_ids(job):
    """A step's id says whether all the jobs of its sweep share it."""
    return to_yaml([annotated(job, dict.fromkeys(STEP_LISTS.values()))])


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
        assert without_step_ids(member) == without_step_ids(only_member)
        setting = f"{field}={value}"
        [single] = of_kind(together(as_job_file(spec), settings=[setting]), "TFJob")
        assert to_yaml([member["spec"]]) == to_yaml([single["spec"]])


@FEW_EXAMPLES
@given(specs, st.data())
def test_blanks_give_what_the_library_makes_of_the_real_texts(spec, data):
    texts = st.sampled_from([*TELLING_TEXTS, "", 'a "b"\\\n', "\ufdd00\ufdd0", "\\ufdd0", "é🙂"])
    names = st.lists(st.sampled_from(VARIABLES_IN_LIBRARY), max_size=8, unique=True)
    sweep = {f"env.{name}": [data.draw(texts)] for name in data.draw(names)}
    sweep["args.a"] = data.draw(st.lists(texts, min_size=2, max_size=2, unique=True))
    text = as_job_file(spec | {"sweep": sweep})
    if_valid(text)
    [document] = parse(Source("job.yaml", text))
    jobs = [{"metadata": job.metadata, "spec": job.spec} for job in compose(document)]
    assert to_yaml(rendered_jobs(jobs)) == to_yaml(call_library(FROM_JOB_FILE, jobs))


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


def test_a_sweep_of_arguments_and_variables_is_rendered_once(monkeypatch):
    counts = []

    def counting(function, inputs):
        counts.append(len(inputs))
        return each_result(function, inputs)

    monkeypatch.setattr(blanks, "each_result", counting)
    sweep = {"args.rate": ["0.1", "1e-3"], "env.SEED": ["1", "2"], "gpu": [0, 1]}
    spec = {"image": "a:1", "args": {"out": "/ckpt/${sweep.id}"}, "sweep": sweep}
    jobs = of_kind(together(as_job_file(spec)), "TFJob")
    assert (len({str(trainer(job)["args"]) for job in jobs}), counts) == (8, [2])
