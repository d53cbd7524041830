"""What a pipeline has to run, whatever its format."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from tfgen.documents import Document, Object, leaves
from tfgen.findings import Finding, Location, declare_rule
from tfgen.pipelines.placeholders import Input, Integer, Variable
from tfgen.workloads.kinds import is_claim, is_prepare_step
from tfgen.workloads.objects import annotation
from tfgen.workloads.results import output_names
from tfgen.workloads.steps import STEP_ID, is_after_step, is_training_job, step_ids
from tfgen.workloads.sweeps import Trials, sweep_name, trials_of

SWEEP_RESULTS = "sweep_results"
BEST_VALUES = "best_values"

UNSUPPORTED = declare_rule(
    "pipeline-unsupported",
    "error",
    reason="The job asks for something that a step in this pipeline format cannot do.",
    fix="Change the setting, or use another format.",
)


@dataclass(frozen=True, eq=False)
class Resource:
    """One object of the job file."""

    document: Document
    # The object with placeholders where the pipeline's inputs go.
    manifest: Object
    # The object with a four-digit number for each input, to see how long its pods' names get.
    largest: Object

    @property
    def plain(self) -> Object:
        """The object as `generate` gives it."""
        plain: Object = self.document.data
        return plain

    @property
    def name(self) -> str:
        metadata = self.plain["metadata"]
        return str(metadata.get("name") or metadata["generateName"].rstrip("-"))

    def refusal(self, path: tuple[str | int, ...], message: str, fix: str) -> Finding:
        return UNSUPPORTED.at(self.document.locate(path), message, fix)


class Ranking(NamedTuple):
    """How to choose the best job of a sweep."""

    output: str
    is_highest_best: bool


@dataclass(frozen=True)
class Work:
    """With `success`, the last resource is the one to wait for, and may be of any kind."""

    resources: list[Resource]
    inputs: dict[Input, Location] = field(default_factory=dict)
    success: str | None = None
    failure: str | None = None
    # Outputs that are JSONPath queries on the object, by name.
    queries: dict[str, str] = field(default_factory=dict)
    ranking: Ranking | None = None
    timeout: int | None = None

    @property
    def name(self) -> str:
        return sweep_name(self.jobs[-1].plain) or self.jobs[-1].name

    @cached_property
    def jobs(self) -> list[Resource]:
        if self.success:
            return self.resources[-1:]
        return [each for each in self.resources if is_training_job(each.plain)]

    @cached_property
    def prepare_steps(self) -> list[Resource]:
        return [each for each in self.resources if is_prepare_step(each.plain) and not self.success]

    @cached_property
    def after_steps(self) -> list[Resource]:
        return [each for each in self.resources if is_after_step(each.plain) and not self.success]

    @cached_property
    def after_step_variants(self) -> list[list[Resource]]:
        """For the first after step, the second and so on, the Jobs that the sweep makes of it."""
        by_id = {annotation(each.plain, STEP_ID): each for each in self.after_steps}
        rows = [step_ids(job.plain, "after") for job in self.jobs]
        columns = (dict.fromkeys(column) for column in zip_longest(*rows))
        found = ([by_id[each] for each in column if each in by_id] for column in columns)
        return list(filter(None, found))

    @cached_property
    def per_run(self) -> list[Resource]:
        """What is named for the run, and ends with it. A claim never is, even if it is awaited."""
        awaited = self.prepare_steps + self.jobs + self.after_steps
        return [each for each in awaited if not is_claim(each.plain)]

    @cached_property
    def companions(self) -> list[Resource]:
        awaited = {*self.prepare_steps, *self.jobs, *self.after_steps}
        return [each for each in self.resources if each not in awaited]

    @property
    def namespace(self) -> str | None:
        namespace: str | None = self.jobs[0].plain["metadata"].get("namespace")
        return namespace

    @cached_property
    def integers(self) -> set[Variable]:
        """The inputs that fill number fields."""
        manifests = [each.manifest for each in self.resources] if self.inputs else []
        return {leaf.variable for _, leaf in leaves(manifests) if isinstance(leaf, Integer)}

    @property
    def is_sweep(self) -> bool:
        return len(self.jobs) > 1

    @property
    def trials(self) -> Trials:
        return trials_of(self.jobs[0].plain)

    @cached_property
    def trainer_outputs(self) -> list[str]:
        """What every job writes to $TFGEN_OUTPUTS."""
        first, *others = (output_names(job.plain) for job in self.jobs)
        return [name for name in first if all(name in names for names in others)]

    @property
    def outputs(self) -> list[str]:
        if not self.is_sweep:
            return [*self.queries, *self.trainer_outputs]
        best = [*self.trainer_outputs, BEST_VALUES] if self.ranking else []
        return [*best, SWEEP_RESULTS]
