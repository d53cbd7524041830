import json

import pytest
import yaml

from tests.pipelines.samples import MNIST, job_file
from tests.pipelines.test_formats import assert_sound
from tests.support.programs import run
from tfgen.api.pipeline import pipeline
from tfgen.findings import TfgenError

# The SDK's own client, as far as the request that it would send.
CALLER = """
import json, sys
from unittest import mock
import kfp, step

client = kfp.Client.__new__(kfp.Client)
client._job_api = client._recurring_run_api = api = mock.Mock()
client._context_setting = {"namespace": ""}
step.schedule_mnist(client, "experiment-1", service_account="steps")
[(_, arguments, keywords)] = api.mock_calls
[body] = *arguments, *keywords.values()
print(json.dumps(body.to_dict(), default=str))
"""


@pytest.mark.parametrize("format", ["argo", "argo-template"])
def test_a_cron_workflow_has_a_time_zone_and_no_overlap(tmp_path, format):
    (path := tmp_path / "cron.yaml").write_text(pipeline(MNIST, format, schedule="0 3 * * *").text)
    *_, cron = yaml.safe_load_all(path.read_text())
    expected = {"schedules": ["0 3 * * *"], "timezone": "UTC", "concurrencyPolicy": "Forbid"}
    assert cron["spec"].items() >= expected.items()
    assert_sound(path)


def test_argo_accepts_the_schedules_that_tfgen_accepts(tmp_path):
    crons = ["*/15 0-6,22 ? JAN-mar Mon-fri", "05  3 1/2 * 0", "@daily", "@every 1h30m"]
    for number, cron in enumerate(crons):
        text = pipeline(job_file(tmp_path), schedule=cron, timezone="Asia/Tokyo", overlap="replace")
        (tmp_path / f"cron{number}.yml").write_text(text.text.replace("mnist\n", f"n{number}\n", 1))
    run("argo", "lint", "--offline", *tmp_path.glob("*.yml"), check=True)


@pytest.mark.parametrize(
    ("format", "options", "words"),
    [
        ("argo", {"schedule": "0 0 3 * * *"}, "6 fields, not 5"),
        ("argo", {"schedule": "0 24 * * *"}, "the hour is `24`"),
        ("argo", {"schedule": "0 0 * * 7"}, "goes from 0 to 6"),
        ("argo", {"schedule": "*/0 5-1 * * *"}, "the minute"),
        ("argo", {"schedule": "@often"}, "no such word"),
        ("argo", {"schedule": "@daily", "timezone": "Europe/Berln"}, "Europe/Berlin"),
        ("argo", {"timezone": "UTC"}, "need --schedule"),
        ("argo", {"schedule": "@daily", "settings": [f"metadata.name={'a' * 53}"]}, "at most 52"),
        ("kfp-v2", {"schedule": "@daily", "timezone": "UTC"}, "one time zone for all"),
        ("kfp-v1", {"schedule": "@daily", "overlap": "replace"}, "cannot replace"),
    ],
)
def test_refusals(tmp_path, format, options, words):
    with pytest.raises(TfgenError, match=words):
        pipeline(job_file(tmp_path), format, **options)


@pytest.mark.parametrize("version", [1, 2])
def test_the_module_creates_a_recurring_run(tmp_path, version):
    (tmp_path / "step.py").write_text(pipeline(MNIST, f"kfp-v{version}", schedule="0 3 * * *").text)
    run("ruff", "format", "--diff", tmp_path / "step.py", check=True)
    sent = json.loads(run(f"python-kfp{version}", "-c", CALLER, cwd=tmp_path, check=True).stdout)
    assert sent["trigger"]["cron_schedule"]["cron"] == "0 0 3 * * *"
    assert (sent["max_concurrency"], sent["no_catchup"]) == (1, True)
    assert sent["service_account"] == "steps"
    assert "finish" in str(sent["pipeline_spec"])
