"""The `prepare` and `after` steps among generated objects, and which job each belongs to."""

import copy
import json
from collections.abc import Sequence

from tfgen.workloads.kinds import is_job, is_prepare_step
from tfgen.workloads.objects import Object, annotation, dig

# By the job file's field: the label that holds a step's name, and the annotation in which a job
# lists its steps' ids. Ids link them because prefixes, hashes and run ids change names.
STEP_LABELS = {"prepare": "tfgen.dev/prepare-step", "after": "tfgen.dev/after-step"}
STEP_LISTS = {"prepare": "tfgen.dev/prepare-steps", "after": "tfgen.dev/after-steps"}
STEP_ID = "tfgen.dev/step-id"
WHEN = "tfgen.dev/when"
RESULTS_VARIABLE = "TFGEN_RESULTS"


def step_field(manifest: Object) -> str | None:
    """`prepare` or `after` for a step's Job, and None for any other object."""
    if dig(manifest, "kind") == "Job":
        for field, label in STEP_LABELS.items():
            if isinstance(dig(manifest, "metadata", "labels", label), str):
                return field
    return None


def is_step(manifest: Object) -> bool:
    return step_field(manifest) is not None


def is_after_step(manifest: Object) -> bool:
    return step_field(manifest) == "after"


def is_training_job(manifest: Object) -> bool:
    return is_job(manifest) and not is_step(manifest)


def step_name(step: Object) -> str:
    """The name in the job file, such as `export`."""
    return str(step["metadata"]["labels"][STEP_LABELS[str(step_field(step))]])


def step_ids(job: Object, field: str) -> list[str]:
    return str(annotation(job, STEP_LISTS[field])).replace(",", " ").split()


def prepare_steps_of(job: Object, objects: Sequence[Object]) -> list[Object]:
    """In the order to run them. A step without an id is the same for every job."""
    own = ["", *step_ids(job, "prepare")]
    return [each for each in objects if is_prepare_step(each) and annotation(each, STEP_ID) in own]


def after_steps_of(job: Object, objects: Sequence[Object]) -> list[Object]:
    """In the order to run them."""
    own = step_ids(job, "after")
    return [each for each in objects if is_after_step(each) and annotation(each, STEP_ID) in own]


def when_of(step: Object) -> str:
    """The condition on the job's outputs; empty if the step always runs."""
    return annotation(step, WHEN)


def with_results(step: Object, outputs: Object) -> Object:
    """A copy of an `after` step that is ready to create: not suspended, and given the outputs."""
    step = copy.deepcopy(step)
    step["spec"].pop("suspend", None)
    # Kubernetes expands $(NAME) in a variable, and turns $$ into $, even in this embedded line.
    value = json.dumps(outputs, ensure_ascii=False).replace("$", "$" * 2)
    container = step["spec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": RESULTS_VARIABLE, "value": value}, *container.get("env", [])]
    return step
