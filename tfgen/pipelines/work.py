"""What a pipeline has to run, whatever its format."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfgen.documents import Document, Object, dig, leaves
from tfgen.findings import Finding, Location, declare_rule
from tfgen.pipelines.inputs import Input, Integer
from tfgen.workloads.kinds import KINDS, is_claim, is_job, is_prepare_step
from tfgen.workloads.results import output_names

SWEEP_RESULTS = "sweep_results"
BEST_VALUES = "best_values"
# Lets the job's own deadline, and the reason that it gives, come first.
GRACE_SECONDS = 60

UNSUPPORTED = declare_rule(
    "pipeline-unsupported",
    "error",
    reason="The job asks for something that a step in this pipeline format cannot do.",
    fix="Change the setting, or use another format.",
)


class Item(NamedTuple):
    """One object: as `generate` gives it, with inputs in place, and with its largest counts."""

    document: Document
    manifest: Object
    largest: Object

    @property
    def plain(self) -> Object:
        plain: Object = self.document.data
        return plain

    @property
    def name(self) -> str:
        metadata = self.plain["metadata"]
        return str(metadata.get("name") or metadata["generateName"].rstrip("-"))

    def refusal(self, path: tuple[str | int, ...], message: str, fix: str) -> Finding:
        return UNSUPPORTED.at(self.document.locate(path), message, fix)


class Best(NamedTuple):
    output: str
    is_highest: bool


@dataclass(frozen=True)
class Work:
    """With `success`, the last item is the one to wait for, and may be of any kind."""

    name: str
    items: list[Item]
    inputs: dict[Input, Location] = field(default_factory=dict)
    success: str | None = None
    failure: str | None = None
    # Outputs that are JSONPath queries on the object, by name.
    queries: dict[str, str] = field(default_factory=dict)
    best: Best | None = None
    timeout: int | None = None

    @property
    def jobs(self) -> list[Item]:
        if self.success:
            return self.items[-1:]
        return [
            each for each in self.items if is_job(each.plain) and not is_prepare_step(each.plain)
        ]

    @property
    def prepare_steps(self) -> list[Item]:
        return [each for each in self.items if is_prepare_step(each.plain) and not self.success]

    @property
    def per_run(self) -> list[Item]:
        """What is named for the run, and ends with it. A claim never is, even if it is awaited."""
        return [each for each in self.prepare_steps + self.jobs if not is_claim(each.plain)]

    @property
    def companions(self) -> list[Item]:
        awaited = {each.document for each in self.jobs + self.prepare_steps}
        return [each for each in self.items if each.document not in awaited]

    @property
    def namespace(self) -> str | None:
        namespace: str | None = self.jobs[0].plain["metadata"].get("namespace")
        return namespace

    @property
    def integers(self) -> set[Input]:
        slots = (leaf for each in self.items for _, leaf in leaves(each.manifest))
        return {slot.input for slot in slots if isinstance(slot, Integer)}

    @property
    def is_sweep(self) -> bool:
        return len(self.jobs) > 1

    @property
    def trainer_outputs(self) -> list[str]:
        """What every job writes to $TFGEN_OUTPUTS."""
        first, *others = (output_names(job.plain) for job in self.jobs)
        return [name for name in first if all(name in names for names in others)]

    @property
    def outputs(self) -> list[str]:
        if not self.is_sweep:
            return [*self.queries, *self.trainer_outputs]
        return [*self.trainer_outputs, BEST_VALUES, SWEEP_RESULTS] if self.best else [SWEEP_RESULTS]

    def time_allowed(self, job: Item) -> int | None:
        """How long a step waits for the job."""
        deadline = deadline_of(job.plain)
        limits = [self.timeout, deadline and deadline + GRACE_SECONDS]
        return min(filter(None, limits), default=None)


def deadline_of(job: Object) -> Any:
    return dig(KINDS[job["kind"]].timed_part(job), "activeDeadlineSeconds") if is_job(job) else None
