"""The parts of a workflow, which the Argo and KFP v1 writers both take."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tfgen.documents import Object
from tfgen.pipelines.job_state import Conditions
from tfgen.pipelines.placeholders import StepOutput, Text, Variable, variables_in
from tfgen.pipelines.work import Resource

DEFAULT_IMAGE = "docker.io/alpine/k8s:1.34.1"
OUTPUT_FOLDER = "/tmp/outputs"
RETRIES = 5
RETRY_SECONDS = 10
_SCRIPTS = Path(__file__).parent / "scripts"


class When(NamedTuple):
    """The step runs only if the output has this value."""

    output: StepOutput
    value: Text


@dataclass(frozen=True)
class ApplyStep:
    """A resource template. It waits if it has `conditions`; `outputs` are JSONPaths by name."""

    # Argo's executor exits with the same code whether the job failed or its own pod was stopped.
    retry_if = '!(string(lastRetry.message) matches "failure condition|has been deleted")'

    name: str
    manifest: Object
    # Where the manifest came from, for findings.
    resource: Resource
    is_owned: bool
    conditions: Conditions | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    when: When | None = None

    @property
    def variables(self) -> list[Variable]:
        return variables_in(self.manifest)


@dataclass(frozen=True)
class ScriptStep:
    """A container that runs `scripts/<script>.sh`. `outputs` are the files that it writes."""

    # A script exits with 3 when trying again would change nothing.
    retry_if = 'lastRetry.exitCode != "3"'

    name: str
    script: str
    env: dict[str, str | Text] = field(default_factory=dict)
    arguments: list[str | Text] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    when: When | None = None

    @property
    def variables(self) -> list[Variable]:
        return variables_in([self.env, self.arguments])

    @property
    def source(self) -> str:
        """The script, with the files that it includes written in."""
        pattern = re.compile(r"^\. \./(.*)\.sh\n", re.MULTILINE)
        return pattern.sub(lambda match: _read(match[1]), _read(self.script))


WorkflowStep = ApplyStep | ScriptStep


class Loop(NamedTuple):
    """For each item, the steps in order."""

    name: str
    steps: list[WorkflowStep]
    items: list[Object]


class Loops(NamedTuple):
    """Loops that run side by side, with at most `parallel` items under way among them."""

    name: str
    loops: list[Loop]
    parallel: int | None = None
    # Whether the next stage runs even if a step here fails.
    may_fail: bool = False


@dataclass(frozen=True)
class Plan:
    """The stages run in order, and `finish` follows however they end."""

    stages: list[WorkflowStep | Loops]
    # The stage that has the pipeline's outputs.
    result: WorkflowStep
    finish: ScriptStep

    @property
    def steps(self) -> list[WorkflowStep]:
        found: list[WorkflowStep] = []
        for stage in self.stages:
            if isinstance(stage, Loops):
                found += [step for loop in stage.loops for step in loop.steps]
            else:
                found.append(stage)
        return found


def _read(script: str) -> str:
    return (_SCRIPTS / f"{script}.sh").read_text(encoding="utf-8")
