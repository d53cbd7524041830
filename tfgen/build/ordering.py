"""Warnings for a host that creates every object, where tfgen would start each job in its turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfgen.checks.placement import QUEUE_LABEL
from tfgen.documents import Document, dig
from tfgen.findings import Finding, declare_rule
from tfgen.phrases import quoted
from tfgen.workloads.steps import is_after_step, step_name
from tfgen.workloads.sweeps import sweep_name, trials_of

_USE_TFGEN = "Run the job with `tfgen submit`, or as a pipeline."

NOT_CAPPED = declare_rule(
    "sweep-not-capped",
    "warning",
    reason="Only `tfgen run`, `submit` and pipelines keep to `trials.parallel`. kubectl, Helm, "
    "Flux and Argo CD create every job at once. `validate` does not report this.",
    fix=_USE_TFGEN,
)
TOO_EARLY = declare_rule(
    "after-step-too-early",
    "warning",
    reason="kubectl, Helm and Flux create an `after` step together with the training. Argo CD "
    "orders them by sync waves. `validate` does not report this.",
    fix=_USE_TFGEN,
)
NEVER_STARTS = declare_rule(
    "after-step-never-starts",
    "warning",
    reason="An `after` step with a `when`, or of a sweep, is suspended until tfgen has read the "
    "outputs. No other tool starts it. `validate` does not report this.",
    fix=_USE_TFGEN,
)


def order_warnings(documents: Sequence[Document], has_sync_waves: bool) -> Iterator[Finding]:
    capped = defaultdict(list)
    for each in documents:
        if is_after_step(each.data):
            place, step = each.locate(("metadata", "name")), quoted(step_name(each.data))
            if dig(each.data, "spec", "suspend"):
                # Kueue does start a step in its queue, which has a warning of its own.
                if not dig(each.data, "metadata", "labels", QUEUE_LABEL):
                    yield NEVER_STARTS.at(place, f"the step {step} stays suspended without tfgen")
            elif not has_sync_waves:
                message = f"unless Argo CD applies it, the step {step} starts with the training"
                yield TOO_EARLY.at(place, message)
        elif trials_of(each.data).parallel:
            capped[str(sweep_name(each.data))].append(each)
    for jobs in capped.values():
        if len(jobs) > (most := trials_of(jobs[0].data).parallel or 0):
            message = f"`trials.parallel` is {most}, but applying this starts all {len(jobs)} jobs"
            yield NOT_CAPPED.at(jobs[0].locate(("metadata", "name")), message)
