"""Runs each job's pods to the job's end, with its retries and its time limit."""

import math
import queue
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle

from tfgen.local.containers import Command, local_command
from tfgen.local.controllers import (
    CONTROLLER_VARIABLES,
    PodPlan,
    Ports,
    deciding_pods,
    free_ports,
    most_restarts,
    planned_pods,
)
from tfgen.local.machine import Machine
from tfgen.local.preflight import requested_memory
from tfgen.local.processes import Process, stop
from tfgen.workloads.lifecycle import own_time_limit
from tfgen.workloads.objects import JobFailed, Notify, Object, title
from tfgen.workloads.results import output_names, parse_outputs
from tfgen.workloads.sequence import Ending
from tfgen.workloads.steps import is_step, is_training_job, step_name

# Cyan, yellow, green, magenta and blue. Red would look like an error.
_COLOURS = (36, 33, 32, 35, 34)
_LONGEST_RESTART_DELAY = 30
# Workers end moments apart, and the later ones should not be cut off.
_SECONDS_TO_FINISH = 2
# Under `ExitCode`, a container is restarted from this status on.
_FIRST_RETRYABLE = 128


@dataclass(eq=False)
class _Pod:
    plan: PodPlan
    prefix: str
    # The containers that have yet to succeed; the first is the current one.
    commands: deque[Command]
    process: Process | None = None
    restart_at: float = math.inf


@dataclass(eq=False)
class _JobRun:
    job: Object
    plans: list[PodPlan]
    pods: dict[str, _Pod] = field(default_factory=dict)
    ports: Ports = field(default_factory=dict)
    restarts: int = 0
    allowed: float = math.inf
    deadline: float = math.inf

    @property
    def processes(self) -> list[Process]:
        return [pod.process for pod in self.pods.values() if pod.process]


class LocalRunner:
    """The `Runner` for this machine. A job waits until those before it leave room for it."""

    def __init__(
        self,
        objects: Sequence[Object],
        machine: Machine,
        timeout: float | None,
        report: Notify,
        colour: bool,
    ) -> None:
        self._machine, self._report = machine, report
        self._timeout = math.inf if timeout is None else timeout
        self._colours = cycle(_COLOURS) if colour else None
        self._has_several_jobs = sum(map(is_training_job, objects)) > 1
        self._waiting: deque[_JobRun] = deque()
        self._running: list[_JobRun] = []
        self._endings: deque[Ending] = deque()
        self._taken_ports: set[int] = set()
        # The processes' threads leave all reporting and deciding to the caller's.
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def exists(self, job: Object) -> bool:
        return False

    def start(self, job: Object) -> None:
        self._waiting.append(_JobRun(job, planned_pods(job)))

    def next_ending(self) -> Ending:
        while not self._endings:
            while self._waiting and self._has_room_for(self._waiting[0]):
                self._launch(self._waiting.popleft())
            self._handle_next_event()
            self._handle_timers()
        return self._endings.popleft()

    def close(self) -> None:
        """Stops whatever still runs."""
        running, self._running = self._running, []
        stop([process for run in running for process in run.processes])
        self._handle_past_events()

    def _has_room_for(self, run: _JobRun) -> bool:
        plans = [plan for each in (run, *self._running) for plan in each.plans]
        machine = self._machine
        return len(plans) <= machine.most_pods and requested_memory(plans) <= machine.memory

    def _launch(self, run: _JobRun) -> None:
        self._running.append(run)
        run.allowed = min(self._timeout, own_time_limit(run.job))
        run.deadline = time.monotonic() + run.allowed
        ports = free_ports(self._taken_ports)
        for plan in run.plans:
            run.ports.setdefault(plan.role, []).append(next(ports))
        names = [self._name_in_logs(run.job, plan) for plan in run.plans]
        for plan, name in zip(run.plans, names, strict=True):
            added = CONTROLLER_VARIABLES[run.job["kind"]](run.job, plan, run.ports)
            commands = deque(
                local_command(each, plan, added if each is plan.main else {}, self._machine)
                for each in plan.containers
            )
            prefix = f"{name.ljust(max(map(len, names)))} |"
            if self._colours:
                prefix = f"\x1b[{next(self._colours)}m{prefix}\x1b[0m"
            run.pods[plan.name] = _Pod(plan, prefix, commands)
        for pod in run.pods.values():
            self._start_container(run, pod)

    def _name_in_logs(self, job: Object, plan: PodPlan) -> str:
        if is_step(job):
            return step_name(job)
        is_clear = plan.role and not self._has_several_jobs
        return f"{plan.role}-{plan.number}" if is_clear else plan.name

    def _start_container(self, run: _JobRun, pod: _Pod) -> None:
        pod.restart_at = math.inf
        pod.process = Process(
            pod.commands[0],
            lambda line: self._events.put(partial(self._report, f"{pod.prefix} {line}")),
            lambda status: self._events.put(partial(self._on_exit, run, pod, status)),
        )
        pod.process.start()

    def _handle_next_event(self) -> None:
        times = [run.deadline for run in self._running]
        times += [pod.restart_at for run in self._running for pod in run.pods.values()]
        seconds = max(0, min(times) - time.monotonic())
        try:
            event = self._events.get(timeout=None if seconds == math.inf else seconds)
        except queue.Empty:
            return
        event()

    def _handle_past_events(self) -> None:
        for _ in range(self._events.qsize()):
            if not self._events.empty():  # an event that ends a job handles some itself
                self._events.get()()

    def _handle_timers(self) -> None:
        now = time.monotonic()
        for run in self._running:
            for pod in run.pods.values():
                if pod.restart_at <= now:
                    self._start_container(run, pod)
        for run in [run for run in self._running if run.deadline <= now]:
            error = f"{title(run.job)} timed out after {run.allowed:.10g} s and was stopped"
            self._end(run, Ending(run.job, error=error))

    def _on_exit(self, run: _JobRun, pod: _Pod, status: int) -> None:
        if run not in self._running:
            return
        policy = pod.plan.restart_policy
        if status or (policy == "Always" and len(pod.commands) == 1):
            self._restart_or_fail(run, pod, status)
            return
        pod.commands.popleft()
        deciding = [run.pods[each.name] for each in deciding_pods(run.job, run.plans)]
        if pod.commands:
            self._start_container(run, pod)
        elif not any(each.commands for each in deciding):
            self._end(run, _success(run.job, deciding[0]), _SECONDS_TO_FINISH)

    def _restart_or_fail(self, run: _JobRun, pod: _Pod, status: int) -> None:
        policy, ended = pod.plan.restart_policy, f"pod {pod.plan.name} exited with code {status}"
        if policy == "ExitCode":  # the operator makes a new pod, and counts no restart
            may_restart = status >= _FIRST_RETRYABLE
        else:
            may_restart = policy != "Never" and run.restarts < most_restarts(run.job)
        if may_restart:
            delay = min(2**run.restarts, _LONGEST_RESTART_DELAY)
            run.restarts += policy != "ExitCode"
            pod.restart_at = time.monotonic() + delay
            self._report(f"{title(run.job)}: {ended}; restarting it in {delay} s")
            return
        retries = " after all its retries" if run.restarts else ""
        lines = [f"    {line}" for line in pod.process.last_words] if pod.process else []
        error = "\n".join([f"{title(run.job)} failed{retries}", f"  {ended}", *lines])
        self._end(run, Ending(run.job, error=error))

    def _end(self, run: _JobRun, ending: Ending, patience: float = 0) -> None:
        if run not in self._running:
            return
        stop(run.processes, patience)
        self._running.remove(run)
        self._taken_ports.difference_update(*run.ports.values())
        self._endings.append(ending)
        self._handle_past_events()  # for its last lines
        if not ending.error:
            self._report(f"{title(run.job)}: succeeded")


def _success(job: Object, pod: _Pod) -> Ending:
    if not (output_names(job) and pod.process):
        return Ending(job, {})
    try:
        return Ending(job, parse_outputs(job, pod.process.message, pod.plan.name))
    except JobFailed as error:
        return Ending(job, error=str(error))
