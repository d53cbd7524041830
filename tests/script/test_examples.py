import pytest

from tests.support.programs import REPOSITORY
from tfgen import generate


@pytest.mark.parametrize(
    "name", ["hello-world", "mirrored", "parameter-server-strategy", "server-pool"]
)
def test_an_example_has_no_warning(name):
    assert generate(REPOSITORY / "examples" / name / "job.yaml").findings == []


def test_the_template_is_hello_world():
    template = generate(REPOSITORY / "tfgen/templates/script/job.yaml")
    assert template == generate(REPOSITORY / "examples/hello-world/job.yaml")
