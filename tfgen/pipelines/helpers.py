"""The steps that a resource template cannot be: short scripts for `sh`, `kubectl` and `jq`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfgen.pipelines.inputs import Text
from tfgen.pipelines.work import Work
from tfgen.workloads.conditions import Clause, parse_condition
from tfgen.workloads.kinds import KINDS

DEFAULT_IMAGE = "docker.io/alpine/k8s:1.34.1"
OUTPUT_FOLDER = "/tmp/outputs"


@dataclass(frozen=True)
class Script:
    """A step that runs `scripts/<script>.sh`. `outputs` maps names to the files that it writes."""

    name: str
    script: str
    arguments: list[str | Text]
    outputs: dict[str, str] = field(default_factory=dict)
    timeout: int | None = None

    @property
    def source(self) -> str:
        return (Path(__file__).parent / "scripts" / f"{self.script}.sh").read_text(encoding="utf-8")


def state_program(work: Work) -> str:
    """A jq program that gives `succeeded`, `failed` or `running` for an object of the work."""
    if work.success:
        failed = _joined(parse_condition(work.failure or ""), "or") or "false"
        succeeded = _joined(parse_condition(work.success), "and")
    else:
        types = sorted({KINDS[job.plain["kind"]].success for job in work.jobs + work.prepare_steps})
        failed, succeeded = _has_condition(["Failed"]), _has_condition(types)
    return f'if {failed} then "failed" elif {succeeded} then "succeeded" else "running" end'


def _has_condition(types: Sequence[str]) -> str:
    names = ", ".join(map(json.dumps, types))
    return f'any(.status.conditions[]?; .status == "True" and (.type | IN({names})))'


def _joined(clauses: Sequence[Clause], word: str) -> str:
    return f" {word} ".join(map(_as_jq, clauses))


def _as_jq(clause: Clause) -> str:
    path = [int(step) if step.isdigit() else step for step in clause.key.split(".")]
    is_among = f". != null and (tostring | IN({', '.join(map(json.dumps, clause.values))}))"
    tests = {"exists": ". != null", "absent": ". == null", "in": is_among}
    tests["notin"] = f"({is_among}) | not"
    test = (
        tests.get(clause.operator) or f"(tonumber? {clause.operator} {clause.values[0]}) // false"
    )
    return f"((try getpath({json.dumps(path)}) catch null) | {test})"
