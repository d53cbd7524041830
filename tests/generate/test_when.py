import pytest

from tfgen.workloads.objects import LaunchError
from tfgen.workloads.when import parse_when, when_holds

OUTPUTS = {"accuracy": 0.9, "f1-score": "0.5", "loss": "NaN", "kind": "a and b", "ok": True}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", True),
        ("accuracy > 0.8", True),
        ("accuracy>0.9", False),
        ("accuracy >= 9e-1", True),
        ("f1-score == .50", True),
        ("accuracy > 0.8 and f1-score < 0.5", False),
        ("accuracy > 0.8 and f1-score <= 0.5", True),
        ("loss < 1", False),
        ("loss != 1", False),
        ("ok == true", True),
        ("ok == 1", False),
        ("kind == 'a and b' and ok != false", True),
    ],
)
def test_when_compares_outputs(text, expected):
    assert when_holds(text, OUTPUTS) is expected


@pytest.mark.parametrize(
    "text", ["accuracy", "accuracy = 1", "a > high", "a > 1 and", "a > 1 or b > 1", "0.8 < a"]
)
def test_other_text_is_refused(text):
    with pytest.raises(LaunchError):
        parse_when(text)
