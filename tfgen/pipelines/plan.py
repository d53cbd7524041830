"""The steps that run the work under an Argo controller, for Argo and Kubeflow Pipelines v1."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from tfgen.documents import Object, dig
from tfgen.findings import raise_on_errors
from tfgen.pipelines import refusals
from tfgen.pipelines.job_state import Conditions, conditions_for, state_program
from tfgen.pipelines.loops import fold, item_labels
from tfgen.pipelines.placeholders import Integer, StepOutput, Text
from tfgen.pipelines.rbac import api_resource
from tfgen.pipelines.run_names import RUN_LABEL, RunNames
from tfgen.pipelines.steps import ApplyStep, Loop, Loops, Plan, ScriptStep, When, WorkflowStep
from tfgen.pipelines.text_limits import Limit, default_faults, input_check, suffix_limit
from tfgen.pipelines.work import Resource, Work
from tfgen.workloads.kinds import KINDS, is_job
from tfgen.workloads.steps import RESULTS_VARIABLE, STEP_ID, WHEN, step_name

Stage = WorkflowStep | Loops
# Takes a step's name, a resource and its `_member`, either of which may stand for several.
StepMaker = Callable[[str, Resource, Object], list[WorkflowStep]]


def plan_for(work: Work, names: RunNames, text_limit: Limit) -> Plan:
    """Raises InputError for what a workflow cannot run."""
    faults = [*refusals.workflow_faults(work), *names.faults(), *default_faults(work, text_limit)]
    raise_on_errors(faults)
    suffix = suffix_limit(names.suffix_length) if names.takes_suffix else None
    check = input_check(work, text_limit, suffix)
    planner = _Planner(work, names)
    before = [*([check] if check.arguments else []), *planner.companions(), *planner.prepare()]
    *training, result = planner.training()
    assert not isinstance(result, Loops)
    return Plan([*before, *training, result, *planner.after(result)], result, planner.finish())


class _Planner:
    def __init__(self, work: Work, names: RunNames) -> None:
        self._work = work
        self._names = names
        # The names of the templates.
        self._taken = {"main", "run", "check-inputs", "results", "outputs", "finish"}
        self._kinds = {each.plain["kind"]: each.plain for each in work.per_run}
        labels = {name: KINDS[name].name_label for name, job in self._kinds.items() if is_job(job)}
        self._job_env = {"STATE": state_program(work), "NAME_LABELS": json.dumps(labels)}

    def companions(self) -> Iterator[Stage]:
        """One at a time, since an object may need the one before it; in a sweep, by kind."""
        groups = defaultdict(list)
        for each in self._work.companions:
            kind = each.plain["kind"].replace("PersistentVolumeClaim", "claim")
            groups[kind if self._work.is_sweep else f"{kind}-{each.name}"].append(each)
        for name, group in groups.items():
            yield from self._for_each(name, group, lambda *given: [self._apply(*given)])

    def prepare(self) -> Iterator[Stage]:
        for name, group in groupby(self._work.prepare_steps, lambda each: step_name(each.plain)):
            yield from self._for_each(f"prepare-{name}", list(group), self._run)

    def training(self) -> Iterator[Stage]:
        """The last stage has the outputs."""
        work = self._work
        if not work.is_sweep:
            yield from self._for_each("train", work.jobs, self._only_job)
            return
        # Each job's step leaves its result here, where it outlasts the job and a failed run.
        metadata = {"name": self._names.run, "labels": {RUN_LABEL: self._names.run}}
        record = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        yield ApplyStep(self._step_name("record"), record, work.jobs[0], is_owned=True)
        [loops] = self._for_each("train", work.jobs, self._job_of_sweep)
        assert isinstance(loops, Loops)
        yield loops._replace(may_fail=True)
        output, is_highest_best = work.ranking or ("", True)
        env = {"RANK_BY": output, "SIGN": "1" if is_highest_best else "-1"}
        env |= {"COUNT": str(len(work.jobs)), "OUTPUTS": json.dumps(work.trainer_outputs)}
        yield self._publishing(ScriptStep("results", "results", self._record_env() | env))

    def after(self, result: WorkflowStep) -> Iterator[Stage]:
        """Of a step's variants in a sweep, `result` names the one that belongs to the best job."""
        for number, group in enumerate(self._work.after_step_variants, 1):
            chosen = StepOutput(f"tfgen_after_{number}", result.name)
            name = f"after-{step_name(group[0].plain)}"
            yield from self._for_each(name, group, partial(self._after_step, chosen))

    def finish(self) -> ScriptStep:
        resources = ",".join(map(_kubectl_name, self._kinds.values()))
        env: dict[str, str | Text] = {**self._job_env, "RESOURCES": resources}
        env |= {"IS_SWEEP": "true"} if self._work.is_sweep else {}
        return ScriptStep("finish", "finish", env, [self._names.run])

    def _for_each(self, wanted: str, group: Sequence[Resource], make: StepMaker) -> list[Stage]:
        name = self._step_name(wanted)
        members = [self._member(each) for each in group]
        if len(group) == 1:
            return [*make(name, group[0], members[0])]
        is_training = group is self._work.jobs
        if is_training:
            members = [each | {"index": index} for index, each in enumerate(members)]
        labels = [item_labels(each.plain) | {"index": n} for n, each in enumerate(group)]
        loops: list[Loop] = []
        for template, items, positions in fold(members, labels):
            own = self._step_name(f"{name}-{len(loops) + 1}")
            steps = make(self._step_name(f"apply-{own}"), group[positions[0]], template)
            loops.append(Loop(own, steps, items))
        return [Loops(name, loops, self._work.trials.parallel)]

    def _member(self, resource: Resource) -> Object:
        """What a resource's steps need to know, and may differ from one item to the next."""
        job = resource.plain
        labels = KINDS[job["kind"]].deciding_labels(job) if is_job(job) else {}
        selector = "".join(f"{key}={value}," for key, value in labels.items())
        return {"manifest": self._names.renamed(resource), "deciding_pod": selector}

    def _apply(self, name: str, resource: Resource, member: Object) -> ApplyStep:
        return ApplyStep(name, member["manifest"], resource, self._names.is_per_run(resource))

    def _run(self, name: str, job: Resource, member: Object) -> list[WorkflowStep]:
        """One pod where Argo's own waiting will do, and otherwise a script after it."""
        apply = self._apply(name, job, member)
        if conditions := self._own_waiting(job, member):
            return [replace(apply, conditions=conditions)]
        return [apply, self._wait(name, job, member, [])]

    def _own_waiting(self, job: Resource, member: Object) -> Conditions | None:
        if self._work.timeout or _needs_script(member["manifest"]):
            return None
        return conditions_for(job.plain["kind"], self._work)

    def _only_job(self, name: str, job: Resource, member: Object) -> list[WorkflowStep]:
        work = self._work
        apply, conditions = self._apply(name, job, member), self._own_waiting(job, member)
        if conditions and not (work.trainer_outputs or work.after_steps):
            return [replace(apply, conditions=conditions, outputs=work.queries)]
        script = self._wait(name, job, member, work.trainer_outputs)
        queries: list[str | Text] = [word for pair in work.queries.items() for word in pair]
        script = replace(script, name="results" if work.outputs else script.name, arguments=queries)
        return [apply, self._publishing(script)]

    def _job_of_sweep(self, name: str, job: Resource, member: Object) -> list[WorkflowStep]:
        wait = self._wait(name, job, member, self._work.trainer_outputs)
        env = wait.env | {"RECORD": self._names.run, "INDEX": _text(member["index"])}
        steps: list[WorkflowStep] = [self._apply(name, job, member), replace(wait, env=env)]
        parallel, max_failed = self._work.trials
        if not parallel or parallel + max_failed >= len(self._work.jobs):
            return steps  # every job has started before too many can have failed
        name = f"may-start-{name.removeprefix('apply-')}"
        gate = ScriptStep(name, "may-start", self._record_env(), outputs=["tfgen_start"])
        when = When(StepOutput("tfgen_start", name), _text("start"))
        return [gate, *(replace(each, when=when) for each in steps)]

    def _after_step(
        self, chosen: StepOutput, name: str, step: Resource, member: Object
    ) -> list[WorkflowStep]:
        when = When(chosen, _text(member["manifest"]["metadata"]["annotations"][STEP_ID]))
        manifest = _with_results(member["manifest"], chosen.step)
        steps = self._run(name, step, member | {"manifest": manifest})
        return [replace(each, when=when) for each in steps]

    def _wait(self, name: str, job: Resource, member: Object, outputs: list[str]) -> ScriptStep:
        own_name = _text(member["manifest"]["metadata"]["name"])
        env: dict[str, str | Text] = {
            "JOB": Text((f"{_kubectl_name(job.plain)}/", *own_name.parts)),
            **self._job_env,
            "OUTPUTS": json.dumps(outputs),
        }
        if outputs:
            env |= {"DECIDING_POD": member["deciding_pod"], "TRAINERS": _trainer_names()}
        if self._work.timeout:
            env["TIMEOUT"] = str(self._work.timeout)
        return ScriptStep(f"wait-for-{name.removeprefix('apply-')}", "wait", env)

    def _record_env(self) -> dict[str, str | Text]:
        # A sweep in which no job succeeds has failed, whatever it allows.
        allowed = min(self._work.trials.max_failed, len(self._work.jobs) - 1)
        return {"RECORD": self._names.run, "MAX_FAILED": str(allowed)}

    def _publishing(self, step: ScriptStep) -> ScriptStep:
        """The step, giving the pipeline's outputs and what the after steps need."""
        conditions = {
            number: dig(first.manifest, "metadata", "annotations", WHEN) or ""
            for number, (first, *_) in enumerate(self._work.after_step_variants, 1)
        }
        own = ["tfgen_results", *(f"tfgen_after_{n}" for n in conditions)] if conditions else []
        env = step.env | {f"WHEN_{number}": text for number, text in conditions.items()}
        return replace(step, env=env, outputs=[*self._work.outputs, *own])

    def _step_name(self, wanted: str) -> str:
        name = re.sub("[^a-z0-9]+", "-", wanted.lower())[:50].rstrip("-")
        while name in self._taken:
            name = f"{name}-{len(self._taken)}"
        self._taken.add(name)
        return name


def _needs_script(job: Object) -> bool:
    """Whether the job has a TTL, a deadline or retries.

    A resource template that is retried would create again a job that its TTL has removed. It also
    cannot restart an evicted job, or leave time in a queue out of a deadline.
    """
    policy = dig(job, "spec", "runPolicy") or {}
    has_ttl = any("ttlSecondsAfterFinished" in each for each in (policy, job.get("spec") or {}))
    return has_ttl or any(policy.get(key) for key in ("activeDeadlineSeconds", "backoffLimit"))


def _with_results(step: Object, source: str) -> Object:
    """As `workloads.steps.with_results`, for outputs that an earlier step gives."""
    spec = {key: value for key, value in step["spec"].items() if key != "suspend"}
    pod = spec["template"]["spec"]
    first, *others = pod["containers"]
    results = {"name": RESULTS_VARIABLE, "value": Text((StepOutput("tfgen_results", source),))}
    pod = pod | {"containers": [first | {"env": [results, *first.get("env", [])]}, *others]}
    return step | {"spec": spec | {"template": spec["template"] | {"spec": pod}}}


def _trainer_names() -> str:
    """The containers that may hold the outputs. A JobSet has that of the kind it was made from."""
    layouts = (kind.replicas for kind in KINDS.values())
    return ",".join([*(each.container for each in layouts if each and each.container), "node"])


def _kubectl_name(manifest: Object) -> str:
    """For example `tfjobs.kubeflow.org`."""
    return ".".join(filter(None, reversed(api_resource(manifest))))


def _text(value: str | int | Text | Integer) -> Text:
    if isinstance(value, Integer):
        return Text((value.variable,))
    return value if isinstance(value, Text) else Text((str(value),))
