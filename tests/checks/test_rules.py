import pytest

from tests.checks import admission_examples, behaviour_examples, platform_examples
from tests.checks.jobs import rules_of
from tests.checks.oracle import refusal
from tests.checks.rules_page import rules_page
from tests.support.programs import REPOSITORY, run
from tfgen.checks.catalogue import all_rules


def cases(examples):
    return [
        pytest.param(rule, faulty, sound, id=f"{rule}-{number}")
        for rule, pairs in examples.items()
        for number, (faulty, sound) in enumerate(pairs)
    ]


EXAMPLES = admission_examples.EXAMPLES | behaviour_examples.EXAMPLES | platform_examples.EXAMPLES


@pytest.mark.parametrize(("rule", "faulty", "sound"), cases(EXAMPLES))
def test_a_rule_alone_names_its_fault_and_passes_the_sound_twin(rule, faulty, sound):
    assert rules_of(faulty) == [rule]
    assert rules_of(sound) == []


@pytest.mark.parametrize(("rule", "faulty", "sound"), cases(admission_examples.EXAMPLES))
def test_the_api_server_agrees_with_the_admission_examples(cluster, rule, faulty, sound):
    ask = (lambda job: refusal(cluster, job)) if sound["kind"] == "TFJob" else cluster.refusal
    assert ask(faulty) is not None
    assert ask(sound) is None


def test_every_rule_has_examples():
    # In a new process, the checker's imports declare its own rules and those of reading only.
    script = """
import tfgen.documents
from tfgen.findings import DECLARED_RULES
of_reading = set(DECLARED_RULES)
import tfgen.checks.checker
print(*(DECLARED_RULES.keys() - of_reading))
"""
    assert set(run("python", "-c", script, check=True).stdout.split()) == set(EXAMPLES)


def test_every_rule_has_a_reason_and_a_fix():
    rules = all_rules()
    assert {"yaml-syntax", "no-documents", "unknown-role"} <= rules.keys()
    for rule in rules.values():
        assert rule.reason.endswith(".") and rule.fix.endswith("."), rule.id


@pytest.mark.golden
def test_the_rules_page_is_current(golden):
    golden.check(REPOSITORY / "docs/rules.md", rules_page(all_rules().values()))
