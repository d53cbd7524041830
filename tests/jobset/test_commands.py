import pytest
from click.testing import CliRunner

from tests.jobset.jobs import APIS
from tests.support.jobs import job_text
from tests.support.programs import REPOSITORY
from tfgen.cli import main
from tfgen.documents import Source, parse

EXAMPLE = REPOSITORY / "examples/parameter-server"
KINDS = {"jobset": ["JobSet"], "trainjob": ["TrainingRuntime", "TrainJob"]}


def invoke(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def objects(result):
    assert result.exit_code == 0, result.stderr
    return [each.data for each in parse(Source("output", result.stdout))]


@pytest.mark.parametrize("api", APIS)
def test_generate_and_migrate_give_the_same_objects(api):
    generated = objects(invoke("generate", EXAMPLE / "job.yaml", "--api", api))
    assert [each["kind"] for each in generated[2:]] == KINDS[api]
    assert objects(invoke("migrate", EXAMPLE / "expected.yaml", "--to", api)) == generated


def test_findings_point_into_the_job_file_and_an_error_writes_nothing():
    text = job_text("run: {cleanPods: All}")
    warned = invoke("generate", "-", "--api", "jobset", input=text)
    assert warned.exit_code == 0
    assert "<stdin>:6:20: warning: `cleanPodPolicy: All` has no equivalent" in warned.stderr
    refused = invoke(
        "generate", "-", "--api", "jobset", input=text.replace("mnist}", "n" * 47 + "}")
    )
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "<stdin>:3:18: error: the name" in refused.stderr
