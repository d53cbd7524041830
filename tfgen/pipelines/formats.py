"""Writes the work in one of the four formats, if it fits there."""

from typing import Literal

from tfgen.documents import to_yaml
from tfgen.findings import Finding, TfgenError, declare_rule
from tfgen.phrases import quoted
from tfgen.pipelines.argo import argo_workflow
from tfgen.pipelines.kfp_v1 import namespace_warnings, write_kfp_v1
from tfgen.pipelines.kfp_v2 import BASE_IMAGE, write_kfp_v2
from tfgen.pipelines.plan import plan_for
from tfgen.pipelines.run_names import RunNames
from tfgen.pipelines.schedule import Schedule, with_cron_workflow
from tfgen.pipelines.steps import DEFAULT_IMAGE, ApplyStep, Loops, Plan
from tfgen.pipelines.text_limits import IN_ANY_QUOTES, IN_BLOCK, is_large, suffix_limit
from tfgen.pipelines.work import Work

Format = Literal["argo", "argo-template", "kfp-v1", "kfp-v2"]

# Kubernetes stores objects of up to 1.5 MiB, and a workflow grows as it runs.
_LARGEST_WORKFLOW_BYTES = 1_000_000
_MOST_TEMPLATES = 200

LARGE_STEP = declare_rule(
    "pipeline-large-step",
    "warning",
    reason="Argo 3.5 and older pass a step to its pod in one variable, which Linux limits to "
    "128 KiB. Later ones use a ConfigMap, which Argo 4.0.5's own manifest does not let its "
    "controller create. Either way the pod cannot start.",
    fix="Put code in the image or use `code.git`. Or use Argo 3.6 or later, and allow its "
    "controller's service account to `create` ConfigMaps in the namespace.",
)


def write(
    work: Work, format: Format, account: str | None, image: str | None, schedule: Schedule | None
) -> tuple[str, list[Finding]]:
    """The YAML or Python, and warnings about it."""
    if format == "kfp-v2":
        return write_kfp_v2(work, image or BASE_IMAGE, schedule), []
    image = image or DEFAULT_IMAGE
    # Only a template or a function can be used twice in one run.
    names = RunNames(work, takes_suffix=format != "argo")
    plan = plan_for(work, names, IN_ANY_QUOTES if format == "kfp-v1" else IN_BLOCK)
    _check_template_count(plan)
    findings = _large_steps(plan)
    if format == "kfp-v1":
        text = write_kfp_v1(work, plan, image, suffix_limit(names.suffix_length), schedule)
        findings += namespace_warnings(work)
    else:
        workflow = argo_workflow(work, plan, image, account, is_template=format != "argo")
        text = to_yaml(
            with_cron_workflow(workflow, work.name, schedule) if schedule else [workflow]
        )
    if (size := len(text.encode())) > _LARGEST_WORKFLOW_BYTES:
        fix = "Split the sweep, or run" if work.is_sweep else "Make the objects smaller, or run"
        raise TfgenError(
            f"the pipeline takes {size:,} bytes, and Kubernetes can store a workflow of "
            f"{_LARGEST_WORKFLOW_BYTES:,}\n  fix: {fix} the file with `tfgen submit`."
        )
    return text, findings


def _check_template_count(plan: Plan) -> None:
    stages = [each for each in plan.stages if isinstance(each, Loops)]
    loops = [loop for each in stages for loop in each.loops]
    # Besides these: the exit handler, and at most two templates that call the stages.
    if (count := len(plan.steps) + len(stages) + len(loops) + 3) > _MOST_TEMPLATES:
        raise TfgenError(
            f"the pipeline needs {count} templates, and Argo allows {_MOST_TEMPLATES}. Jobs share "
            "one only if they have the same fields, and the same quotes and brackets in their "
            "text\n  fix: Split the sweep, or use `--format kfp-v2` or `tfgen submit`."
        )


def _large_steps(plan: Plan) -> list[Finding]:
    return [
        LARGE_STEP.at(
            step.resource.document.locate(), f"the step {quoted(step.name)} takes over 100 KiB"
        )
        for step in plan.steps
        if isinstance(step, ApplyStep) and is_large(step)
    ]
