"""Faults in `prepare` and `after` steps that the schema cannot find."""

from collections.abc import Iterator

from tfgen.findings import Finding
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING
from tfgen.jobfile.scope import Scope
from tfgen.phrases import did_you_mean, quoted
from tfgen.workloads.objects import LaunchError
from tfgen.workloads.steps import STEP_LABELS
from tfgen.workloads.when import parse_when


def step_faults(job: Scope) -> Iterator[Finding]:
    names = set()
    for field in STEP_LABELS:
        for index, step in enumerate(job.spec.get(field) or []):
            if step["name"] in names:
                message = f"two steps are named {quoted(step['name'])}"
                yield CONFLICTING_SETTINGS.at(job.at(field, index, "name"), message, "Rename one.")
            names.add(step["name"])
            if step.get("when"):
                yield from _when_faults(job, index, step["when"])


def _when_faults(job: Scope, index: int, text: str) -> Iterator[Finding]:
    place = job.at("after", index, "when")
    try:
        comparisons = parse_when(text)
    except LaunchError as error:
        fix = "Write, for example, `accuracy > 0.8`, or `loss < 1 and converged == true`."
        yield INVALID_SETTING.at(place, str(error), fix)
        return
    outputs = job.spec.get("outputs") or []
    for name in dict.fromkeys(each.output for each in comparisons):
        if name not in outputs:
            message = f"{quoted(name)} is not one of the job's outputs{did_you_mean(name, outputs)}"
            yield INVALID_SETTING.at(place, message, "Correct it, or add it to `outputs`.")
