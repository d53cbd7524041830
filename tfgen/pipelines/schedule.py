"""Runs on a schedule: a CronWorkflow for Argo, and a recurring run for Kubeflow Pipelines."""

import re
from typing import Literal, NamedTuple, get_args

from tfgen.documents import Object
from tfgen.findings import TfgenError
from tfgen.phrases import did_you_mean, listed, quoted

Overlap = Literal["forbid", "allow", "replace"]

_LONGEST_NAME = 52
_MOST_CONCURRENT_KFP_RUNS = 10
_DESCRIPTOR = re.compile(
    r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?[hms])+)"
)
_TERM = re.compile(r"(?:[*?]|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/0*[1-9]\d*)?", re.ASCII)
# Each field's name, its lowest and highest value, and words for its values.
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)
_RECURRING_RUN = '''

def schedule_{stem}(client, experiment_id, **options):
    """Creates the recurring run. `options` go to the client's `create_recurring_run`."""
    # The first field is seconds. The time zone is the server's: UTC, unless it was changed.
    defaults = {{
        "job_name": "{name}",
        "cron_expression": "{cron}",
        "max_concurrency": {concurrency},
        "no_catchup": True,
    }}
    with tempfile.TemporaryDirectory() as folder:
        package = f"{{folder}}/pipeline.yaml"
        compiler.Compiler().compile(pipeline, package)
        return client.create_recurring_run(
            experiment_id=experiment_id,
            pipeline_package_path=package,
            **{{**defaults, **options}},
        )
'''


class Schedule(NamedTuple):
    cron: str
    timezone: str | None
    overlap: Overlap


def parse_schedule(
    cron: str | None, timezone: str | None, overlap: Overlap | None, format: str
) -> Schedule | None:
    """Raises TfgenError for what the format's scheduler would refuse or ignore."""
    if cron is None:
        if timezone or overlap:
            raise TfgenError("--timezone and --overlap need --schedule")
        return None
    cron = " ".join(str(cron).split())
    if problem := _cron_problem(cron):
        raise TfgenError(
            f"--schedule {quoted(cron)} is not a cron schedule: {problem}\n"
            "  fix: Give minute, hour, day, month and weekday, as in '0 3 * * *', or @daily."
        )
    if overlap not in (None, *get_args(Overlap)):
        raise TfgenError(f"--overlap is {listed(get_args(Overlap))}, not {quoted(overlap)}")
    if timezone:
        _check_timezone(timezone, format)
    if overlap == "replace" and format.startswith("kfp"):
        raise TfgenError("Kubeflow Pipelines cannot replace a run\n  fix: Use `forbid` or `allow`.")
    return Schedule(cron, timezone, overlap or "forbid")


def _cron_problem(cron: str) -> str | None:
    if cron.startswith("@"):
        return None if _DESCRIPTOR.fullmatch(cron) else "there is no such word"
    if len(texts := cron.lower().split()) != len(_FIELDS):
        return f"it has {len(texts)} fields, not {len(_FIELDS)}"
    for text, (name, low, high, words) in zip(texts, _FIELDS, strict=True):
        values = {str(number): number for number in range(low, high + 1)}
        values |= {word: number for number, word in enumerate(words.split(), low)}
        for term in text.split(","):
            match = _TERM.fullmatch(term)
            ends = [each.lstrip("0") or "0" for each in match.groups() if each] if match else []
            numbers = [values.get(each, -1) for each in ends]
            if not match or -1 in numbers or numbers != sorted(numbers):
                return f"the {name} is {quoted(term)}, and goes from {low} to {high}"
    return None


def _check_timezone(timezone: str, format: str) -> None:
    from zoneinfo import available_timezones

    if format.startswith("kfp"):
        raise TfgenError(
            "Kubeflow Pipelines has one time zone for all schedules, its server's "
            "CRON_SCHEDULE_TIMEZONE\n  fix: Leave out --timezone, and give the time in that zone."
        )
    # A machine without a time zone database cannot tell.
    if (known := available_timezones()) and timezone not in known:
        raise TfgenError(
            f"there is no time zone {quoted(timezone)}{did_you_mean(timezone, known)}\n"
            "  fix: Give a name such as Europe/Berlin."
        )


def with_cron_workflow(workflow: Object, name: str, schedule: Schedule) -> list[Object]:
    """A CronWorkflow in place of a Workflow, or after the WorkflowTemplate that it starts."""
    if len(name) > _LONGEST_NAME:
        raise TfgenError(
            f"a CronWorkflow's name has at most {_LONGEST_NAME} characters, and {quoted(name)} "
            f"has {len(name)}\n  fix: Shorten the job's name."
        )
    is_template = workflow["kind"] == "WorkflowTemplate"
    spec = {
        "schedules": [schedule.cron],
        # Otherwise it would be that of the machine that Argo's controller runs on.
        "timezone": schedule.timezone or "UTC",
        "concurrencyPolicy": schedule.overlap.capitalize(),
        "workflowSpec": {"workflowTemplateRef": {"name": name}}
        if is_template
        else workflow["spec"],
    }
    place = {key: value for key, value in workflow["metadata"].items() if key == "namespace"}
    cron = workflow | {"kind": "CronWorkflow", "metadata": {"name": name} | place, "spec": spec}
    return [workflow, cron] if is_template else [cron]


def recurring_run_function(name: str, stem: str, schedule: Schedule | None) -> str:
    """Python source for either SDK; empty without a schedule."""
    if not schedule:
        return ""
    cron = schedule.cron if schedule.cron.startswith("@") else f"0 {schedule.cron}"
    concurrency = _MOST_CONCURRENT_KFP_RUNS if schedule.overlap == "allow" else 1
    return _RECURRING_RUN.format(stem=stem, name=name, cron=cron, concurrency=concurrency)
