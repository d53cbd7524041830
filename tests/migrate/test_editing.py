import copy
import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.migrate.jobs import list_job, map_job, migrated, role
from tfgen.config import Configs
from tfgen.documents import Source, parse
from tfgen.migrate.files import migrate_source
from tfgen.migrate.objects import Migration

CASES = sorted(Path(__file__).with_name("cases").glob("*/input.*"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda path: path.parent.name)


def edited(text, to="v1"):
    source = Source("input", text)
    return migrate_source(source, parse(source), Migration(to), validate=False, configs=Configs())


@pytest.mark.golden
@each_case
def test_case(case, golden):
    text, findings = edited(case.read_text())
    golden.check(case.with_stem("expected"), text)
    golden.check(case.with_name("notes.txt"), "".join(f"{each}\n" for each in findings))


@each_case
def test_migrating_twice_changes_nothing(case):
    once, _ = edited(case.read_text())
    assert edited(once) == (once, [])


@each_case
def test_every_comment_survives(case):
    text = case.read_text()
    comments = [sorted(re.findall("# .*", each)) for each in (text, edited(text)[0])]
    assert comments[0] == comments[1]


@each_case
def test_windows_line_ends_stay(case):
    text = case.read_text()
    assert edited(text.replace("\n", "\r\n"))[0] == edited(text)[0].replace("\n", "\r\n")


def test_a_duplicate_key_is_not_edited_away():
    text = yaml.dump(map_job()) + "kind: TFJob\n"
    result, findings = edited(text)
    assert result == text
    assert "duplicate-key" in [each.rule for each in findings]


def optional(**fields):
    return st.fixed_dictionaries({}, optional=fields)


PODS = optional(restartPolicy=st.sampled_from(["Never", "OnFailure"]), hostname=st.just("é"))
CONTAINERS = optional(
    name=st.just("main"),
    args=st.just(["a\n\nb\n", "# no comment", "x: y", "keep\n\n", "long " * 30]),
    ports=st.sampled_from([[], None, [{"containerPort": 6006}]]),
    resources=st.just({"limits": {"alpha.kubernetes.io/nvidia-gpu": 1, "cpu": 0.5}}),
)
POLICIES = optional(
    cleanPodPolicy=st.sampled_from(["CleanAll", "None", None]),
    ttlSecondsAfterFinished=st.just(60),
    schedulerName=st.just("volcano"),
    tensorboard=st.just({"logDir": "/logs"}),
)


@st.composite
def old_jobs(draw):
    shared = role(draw(CONTAINERS), draw(PODS))
    roles = {}
    for name in draw(
        st.lists(st.sampled_from(["MASTER", "WORKER", "PS"]), min_size=1, unique=True)
    ):
        own = shared if draw(st.booleans()) else role(draw(CONTAINERS), draw(PODS))
        roles[name] = draw(optional(tfPort=st.just(3333))) | own | {"tfReplicaType": name}
    policies = draw(POLICIES)
    return draw(
        st.sampled_from([list_job(*roles.values(), **policies), map_job(roles=roles, **policies)])
    )


def as_yaml(**style):
    return lambda data: yaml.dump(data, allow_unicode=True, **style)


WRITERS = st.one_of(
    st.builds(
        as_yaml,
        indent=st.sampled_from([2, 3, 4]),
        default_flow_style=st.sampled_from([False, None, True]),
        default_style=st.sampled_from([None, None, "'", "|"]),
        sort_keys=st.booleans(),
        explicit_start=st.booleans(),
    ),
    st.sampled_from([None, 0, 2, "\t"]).map(lambda n: lambda data: json.dumps(data, indent=n)),
)


@settings(max_examples=200)
@given(old_jobs(), WRITERS, st.sampled_from(["v1", "v1beta2"]))
def test_the_text_holds_the_migrated_data_in_any_layout(old, write, to):
    before = write(old)
    text, findings = edited(before, to)
    assert [each for each in findings if each.severity == "error"] == []
    unshared = json.loads(json.dumps(old))
    load = json.loads if before.startswith(('{"', "{\n")) and "!!" not in before else yaml.safe_load
    assert load(text) == migrated(unshared, to)[0]


JUNK = st.sampled_from([None, 1, True, "text", [], {}, [None], [[]], {"a": None}, ["a"]])


def paths_in(value, path=()):
    steps = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for step in steps:
        yield (*path, step)
        yield from paths_in(value[step], (*path, step))


@settings(max_examples=300)
@given(st.sampled_from(CASES), st.data(), JUNK, st.sampled_from(["v1", "v1beta1"]))
def test_a_value_of_the_wrong_shape_is_no_crash_and_no_failed_edit(case, data, junk, to):
    documents = [copy.deepcopy(each.data) for each in parse(Source("", case.read_text()))]
    *parents, last = data.draw(st.sampled_from(list(paths_in(documents))))
    holder = documents
    for step in parents:
        holder = holder[step]
    holder[last] = junk
    _, findings = edited(yaml.dump_all(documents), to)
    assert "migrate-not-editable" not in [each.rule for each in findings]
