"""For each rule, pairs of a faulty input and a sound one."""

from tests.checks import (
    admission_examples,
    behaviour_examples,
    container_examples,
    platform_examples,
)
from tests.checks.kinds import jobset_examples, operator_examples, trainer_examples

_KINDS = operator_examples, jobset_examples, trainer_examples


def _joined(*tables):
    rules = dict.fromkeys(rule for table in tables for rule in table)
    return {rule: [pair for table in tables for pair in table.get(rule, ())] for rule in rules}


# The faulty inputs that a cluster refuses.
REFUSED = _joined(admission_examples.EXAMPLES, *(each.REFUSED for each in _KINDS))
EXAMPLES = _joined(
    REFUSED,
    behaviour_examples.EXAMPLES,
    container_examples.EXAMPLES,
    platform_examples.EXAMPLES,
    *(each.ADMITTED for each in _KINDS),
)
