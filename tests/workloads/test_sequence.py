"""The order of a run, with a runner whose jobs end in the order in which they started."""

import io
import json

import pytest

from tests.cluster.stage import manifest, template, tfjob
from tfgen.api.reporting import reported
from tfgen.cli.process import ProgressLine
from tfgen.progress import LISTENER
from tfgen.workloads.objects import JobFailed, LaunchError
from tfgen.workloads.sequence import Ending, run_in_order


class Scripted:
    """A job's score is its number. Those named in `failing` fail."""

    def __init__(self, failing=(), existing=()):
        self.failing, self.existing = failing, existing
        self.started, self.running, self.most, self.lines = {}, [], 0, []

    def exists(self, job):
        return job["metadata"]["name"] in self.existing

    def start(self, job):
        self.started[job["metadata"]["name"]] = job
        self.running.append(job)
        self.most = max(self.most, len(self.running))

    def next_ending(self):
        job = self.running.pop(0)
        if (name := job["metadata"]["name"]) in self.failing:
            return Ending(job, error=f"{name} failed\n  exited with code 137:\n  | log")
        return Ending(job, {"score": int(name[-1])} if job["kind"] == "TFJob" else {})

    def run(self, objects, **options):
        return run_in_order(objects, self, report=self.lines.append, **options)


def sweep(count, **annotations):
    jobs = [tfjob(f"try-{number}", outputs="score") for number in range(count)]
    for number, job in enumerate(jobs):
        own = annotations | {"sweep_values": json.dumps({"args.rate": f"1e-{number}"})}
        job["metadata"]["labels"] = {"tfgen.dev/sweep": "try"}
        job["metadata"]["annotations"] |= {
            f"tfgen.dev/{key.replace('_', '-')}": text.replace("#", str(number))
            for key, text in own.items()
        }
    return jobs


def step(field, name, when=""):
    job = manifest("batch/v1", "Job", name, spec={"template": template(), "suspend": True})
    job["metadata"]["labels"] = {f"tfgen.dev/{field}-step": name}
    job["metadata"]["annotations"] = {"tfgen.dev/step-id": name, "tfgen.dev/when": when}
    return job


def test_a_capped_sweep_bears_a_failure_and_ends_in_a_ranked_table():
    runner = Scripted(failing=["try-3"])
    outcome = runner.run(sweep(4, parallel="2", max_failed="1"), maximize="score")
    assert (runner.most, outcome.best.name, outcome.outputs) == (2, "try-2", {"score": 2})
    assert runner.lines == [
        "try-3 failed",
        "  exited with code 137",
        "job    state      args.rate  score",
        "try-2  Succeeded  1e-2       2",
        "try-1  Succeeded  1e-1       1",
        "try-0  Succeeded  1e-0       0",
        "try-3  Failed     1e-3",
        "best: TFJob/try-2 with score 2, args.rate=1e-2",
    ]


def test_too_many_failures_start_no_more_jobs_and_lose_no_results():
    runner = Scripted(failing=["try-1"])
    objects = [*sweep(5, parallel="2", after_steps="export"), step("after", "export")]
    with pytest.raises(JobFailed, match="1 of 5 jobs failed, so 2 more did not start") as caught:
        runner.run(objects, minimize="score")
    assert list(runner.started) == ["try-0", "try-1", "try-2"]
    outcome = caught.value.outcome
    assert [job.state[0] for job in outcome.jobs] == list("SFSNN")
    assert outcome.outputs == {"score": 0}


def test_a_sweep_with_no_success_fails_whatever_it_may_lose():
    with pytest.raises(JobFailed, match="2 of 2 jobs failed"):
        Scripted(failing=["try-0", "try-1"]).run(sweep(2, max_failed="5"))


def test_jobs_that_exist_count_towards_the_cap_and_need_no_preparing():
    runner = Scripted(existing=["try-1", "try-2"])
    steps = [step("prepare", f"fetch-{number}") for number in range(4)]
    runner.run([*steps, *sweep(4, parallel="2", prepare_steps="fetch-#")], wait=False)
    assert list(runner.started) == ["fetch-0", "fetch-3", "try-1", "try-2", "try-0", "try-3"]
    assert runner.most == 2


def test_after_steps_are_the_best_jobs_own_and_obey_when():
    steps = [step("after", f"export-{number}", "score > 1") for number in range(3)]
    objects = [*sweep(3, after_steps="export-#,alarm"), *steps, step("after", "alarm", "score < 1")]
    runner = Scripted()
    runner.run(objects, maximize="score")
    assert list(runner.started)[3:] == ["export-2"]
    [container] = runner.started["export-2"]["spec"]["template"]["spec"]["containers"]
    assert container["env"] == [{"name": "TFGEN_RESULTS", "value": '{"score": 2}'}]
    assert runner.lines[-1] == "Job/alarm: skipped, since `score < 1` does not hold"
    with pytest.raises(JobFailed, match="export-2 failed") as caught:
        Scripted(failing=["export-2"]).run(objects, maximize="score")
    assert caught.value.outcome.outputs == {"score": 2}
    with pytest.raises(LaunchError, match="nothing says which that is\n  fix: Add `--maximize"):
        Scripted().run(objects)


def test_a_terminal_has_a_bar_below_the_lines():
    screen = io.StringIO()
    token = LISTENER.set(ProgressLine(screen))
    try:
        with reported(lambda line: screen.write(line + "\n")) as (report, progress):
            run_in_order(sweep(2), Scripted(), report=report, progress=progress)
    finally:
        LISTENER.reset(token)
    assert f"[{'#' * 15}{'-' * 15}] 1 of 2 jobs ended" in screen.getvalue()
    shown = [line.rpartition("\r\x1b[K")[2] for line in screen.getvalue().split("\n")]
    assert [line[:5] for line in shown] == ["job  ", "try-0", "try-1", ""]
