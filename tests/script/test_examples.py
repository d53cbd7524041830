from tests.support.programs import REPOSITORY
from tfgen import generate


def test_the_template_is_hello_world():
    template = generate(REPOSITORY / "tfgen/templates/script/job.yaml")
    assert template == generate(REPOSITORY / "examples/hello-world/job.yaml")
