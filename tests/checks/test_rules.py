import pytest

from tests.checks.examples import EXAMPLES
from tests.checks.jobs import rules_of
from tests.checks.rules_page import rules_page
from tests.support.programs import REPOSITORY, run
from tfgen.checks.catalogue import all_rules
from tfgen.checks.engine import RULES_BY_SUBJECT
from tfgen.checks.schema import tfjob
from tfgen.checks.schema.kubernetes import DEFAULT_VERSION, definitions
from tfgen.checks.views import Job


def cases(examples):
    return [
        pytest.param(rule, faulty, sound, id=f"{rule}-{number}")
        for rule, pairs in examples.items()
        for number, (faulty, sound) in enumerate(pairs)
    ]


@pytest.mark.parametrize(("rule", "faulty", "sound"), cases(EXAMPLES))
def test_a_rule_alone_names_its_fault_and_passes_the_sound_twin(rule, faulty, sound):
    assert rules_of(faulty) == [rule]
    assert rules_of(sound) == []


def test_every_rule_has_examples():
    # In a new process, the checker's imports declare its own rules and those of reading only.
    script = """
import tfgen.documents
from tfgen.findings import DECLARED_RULES
of_reading = set(DECLARED_RULES)
import tfgen.checks.checker, tfgen.checks.rules.kinds
print(*(DECLARED_RULES.keys() - of_reading))
"""
    assert set(run("python", "-c", script, check=True).stdout.split()) == set(EXAMPLES)


def test_the_lazily_loaded_rules_leave_tfjobs_and_built_in_kinds_alone():
    # Otherwise a TFJob's findings would depend on what else is in the input.
    all_rules()
    shared = {*definitions(DEFAULT_VERSION), *tfjob.CRD.definitions, *Job.groups}
    for subject, entries in RULES_BY_SUBJECT.items():
        lazy = [each.rule.id for each in entries if ".rules.kinds." in each.check.__module__]
        assert not (lazy and subject.removesuffix(".role") in shared), lazy


def test_every_rule_has_a_reason_and_a_fix():
    rules = all_rules()
    assert {"yaml-syntax", "no-documents", "unknown-role"} <= rules.keys()
    for rule in rules.values():
        assert rule.reason.endswith(".") and rule.fix.endswith("."), rule.id


@pytest.mark.golden
def test_the_rules_page_is_current(golden):
    golden.check(REPOSITORY / "docs/reference/rules.md", rules_page(all_rules().values()))
