import itertools
import random
from urllib.parse import quote

import pytest

from tfgen.workloads.conditions import (
    FAILURE_CONDITION,
    SUCCESS_CONDITION,
    ConditionError,
    parse_condition,
    verdict,
)
from tfgen.workloads.statuses import JobShape, possible_runs

PAIR = parse_condition(SUCCESS_CONDITION), parse_condition(FAILURE_CONDITION)
WORDS = (
    *("status.a", "status.0.b", "b", "1", "-1", "in", "notin", "#", "'b'", "a" * 64, "a/b", "b."),
    *("==", "=", "!=", ">", "<", ">=", "!", ",", " in (", "(", ")", " ", " "),
)


def parses(text):
    try:
        parse_condition(text)
    except ConditionError:
        return False
    return True


def test_the_parser_agrees_with_the_selector_parser_that_argo_uses(cluster):
    chance = random.Random(1)
    texts = {" ".join(chance.choices(WORDS, k=chance.randint(1, 4))) for _ in range(900)}
    texts |= {SUCCESS_CONDITION, FAILURE_CONDITION, "a in (b, c),!d", "a notin ()", "a=,b", "a,"}
    path = "/api/v1/namespaces/default/configmaps?labelSelector="
    accepted = {text for text in texts if cluster.request("GET", path + quote(text))[0] == 200}
    assert len(accepted) > 40
    assert set(filter(parses, texts)) == accepted


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("a.0.b == x", True),
        ("a.1.b != x", True),
        ("a.1.b notin (x)", True),
        ("a.0.b in (y, x)", True),
        ("n > 1", True),
        ("n < 2", False),
        ("missing < 2", False),
        ("t == true", True),
        ("!a.1", True),
        ("a.b", False),
    ],
)
def test_a_clause_is_read_as_a_path(text, matches):
    [clause] = parse_condition(text)
    assert clause.matches({"a": [{"b": "x"}], "n": 2, "t": True}) is matches


@pytest.mark.parametrize(
    ("replicas", "restarted"),
    list(itertools.product([{"Worker": 3}, {"Chief": 1, "PS": 1, "Worker": 2}], [(), ("Worker",)])),
)
def test_the_pair_judges_every_run_at_its_end_and_no_sooner(replicas, restarted):
    shape = JobShape(replicas, False, restarted, has_limit=True, may_be_suspended=True)
    for run in possible_runs(shape):
        *before, last = (verdict(*PAIR, {"status": status}) for status in run.statuses)
        assert set(before) == {"waiting"}, run.story
        assert last == ("succeeded" if run.succeeds else "failed"), run.story


@pytest.mark.parametrize(
    ("conditions", "has_ended", "expected"),
    [
        ("Created", False, "waiting"),
        ("Created Restarting", False, "waiting"),
        ("Created Running Suspended", False, "waiting"),
        ("Created Suspended Running", False, "waiting"),
        ("Succeeded", True, "succeeded"),
        ("Created Running Succeeded", True, "succeeded"),
        ("Created Suspended Running Succeeded", True, "succeeded"),
        ("Created Running Succeeded Suspended", True, "succeeded"),
        ("Failed", True, "failed"),
        ("Created Restarting Failed", False, "failed"),
        ("Created Running Succeeded Failed", True, "failed"),
        ("Created Suspended Running Succeeded Failed", True, "failed"),
    ],
)
def test_the_pair_on_the_lists_that_the_operator_writes(conditions, has_ended, expected):
    status = {"conditions": [{"type": name} for name in conditions.split()]}
    status |= {"completionTime": "2026-01-01T00:00:00Z"} if has_ended else {}
    assert verdict(*PAIR, {"status": status}) == expected
