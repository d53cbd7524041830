"""Outputs: read from the deciding pod's termination message, and compared across a sweep."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tfgen.cluster.client import Cluster
from tfgen.cluster.pods import container_statuses, pods_of, training_container
from tfgen.workloads.objects import JobFailed, Object, annotation, dig, title

# The kubelet's limits on termination messages; a pod's share is split evenly by its containers.
MESSAGE_BYTES = 4096
POD_MESSAGE_BYTES = 12288


@dataclass(frozen=True)
class JobResult:
    """One job. `values` are those that a sweep gave it."""

    kind: str
    name: str
    namespace: str
    values: dict[str, Any]
    outputs: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """The jobs, less the prepare steps, and the best one if an output was named to choose by."""

    jobs: list[JobResult]
    best: JobResult | None = None

    @property
    def outputs(self) -> dict[str, Any]:
        """The outputs of the best or only job; otherwise each job's, by its name."""
        if self.best or len(self.jobs) == 1:
            return (self.best or self.jobs[0]).outputs
        return {job.name: job.outputs for job in self.jobs}


def output_names(job: Object) -> list[str]:
    return annotation(job, "tfgen.dev/outputs").replace(",", " ").split()


def result_of(job: Object, outputs: dict[str, Any]) -> JobResult:
    values = json.loads(annotation(job, "tfgen.dev/sweep-values") or "{}")
    metadata = job["metadata"]
    return JobResult(job["kind"], metadata["name"], metadata["namespace"], values, outputs)


def read_outputs(cluster: Cluster, job: Object, names: list[str]) -> dict[str, Any]:
    endings = [
        (pod, ending)
        for pod in pods_of(cluster, job, deciding=True)
        for status in container_statuses(pod)
        if status["name"] == training_container(pod)
        and (ending := dig(status, "state", "terminated"))
        and not ending.get("exitCode")
    ]
    if not endings:
        raise JobFailed(
            f"{title(job)} succeeded, but the finished pod that holds its outputs is gone\n"
            "  fix: Keep finished pods: do not use `cleanPods: All` or a very short `ttl`."
        )
    pod, ending = endings[-1]
    message = ending.get("message") or ""
    fix = f"Have the trainer write one JSON object with {', '.join(names)} to $TFGEN_OUTPUTS."
    found = None
    with suppress(ValueError):
        found = json.loads(message, parse_constant=str)  # JSON has no NaN, so it becomes text
    containers = len(pod["spec"]["containers"]) + len(pod["spec"].get("initContainers", []))
    limit = min(MESSAGE_BYTES, POD_MESSAGE_BYTES // containers)
    if isinstance(found, dict):
        if not (missing := [name for name in names if name not in found]):
            return {name: found[name] for name in names}
        fault = f"outputs without {', '.join(missing)}: {message.strip()[:200]}"
    elif len(message.encode()) >= limit:
        fault = f"outputs that Kubernetes cut at {limit:,} bytes"
        fix = "Write large results to storage, and give their path as the output."
    elif message.strip():
        fault = f"outputs that are not one JSON object: {message.strip()[:200]}"
    else:
        fault = "no outputs"
    pod_name = pod["metadata"]["name"]
    raise JobFailed(f"{title(job)} succeeded, but pod {pod_name} wrote {fault}\n  fix: {fix}")


def best_of(cluster: Cluster, jobs: list[JobResult], output: str, highest: bool) -> JobResult:
    """The first of the jobs with the highest or lowest number."""
    scores = []
    for job in jobs:
        score = math.nan
        with suppress(ValueError):
            score = float(str(job.outputs[output]))
        if math.isfinite(score):
            scores.append((score, job))
        else:
            value = json.dumps(job.outputs[output])
            cluster.report(f"{job.kind}/{job.name}: not ranked, as its {output} is {value}")
    if not scores:
        raise JobFailed(f"no job gave a finite number as its {output}, so none is the best")
    score, best = (max if highest else min)(scores, key=lambda pair: pair[0])
    settings = "".join(f", {key}={value}" for key, value in best.values.items())
    cluster.report(f"best: {best.kind}/{best.name} with {output} {score:g}{settings}")
    return best
