"""Probes, hooks and resizing of one container."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container, Pod

_DEFAULT_GRACE_SECONDS = 30


@rule(
    "invalid-probe",
    "error",
    on="Probe",
    reason="Only a readiness probe may need several successes, and only the others stop a "
    "container.",
    fix="Remove the field.",
)
def invalid_probe(probe: Field) -> Faults:
    threshold, grace = probe["successThreshold"], probe["terminationGracePeriodSeconds"]
    if probe.key != "readinessProbe" and (threshold.value or 1) != 1:
        yield threshold.fault(f"a `{probe.key}` must have a `successThreshold` of 1")
    if probe.key == "readinessProbe" and grace.value is not None:
        yield grace.fault(f"a `readinessProbe` cannot have `{grace.key}`", at_key=True)


@rule(
    "init-container-probe",
    "error",
    on="Container",
    needs=("lifecycle", "livenessProbe", "readinessProbe", "startupProbe"),
    reason="An init container runs to its end, so it has no probes or hooks unless it is a "
    "sidecar.",
    fix="Remove the field, or make the container a sidecar with `restartPolicy: Always`.",
)
def init_container_probe(container: Container) -> Faults:
    if container.is_init and not container["restartPolicy"].is_set:
        for key in container.present(
            "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"
        ):
            yield container[key].fault(f"an init container cannot have `{key}`", at_key=True)


@rule(
    "resize-needs-restart",
    "error",
    on="ContainerResizePolicy",
    reason="A pod that never restarts cannot restart a container to resize it.",
    fix="Use `NotRequired`, or the restart policy `OnFailure`.",
)
def resize_needs_restart(entry: Field) -> Faults:
    pod, policy = entry.enclosing(Pod), entry["restartPolicy"]
    if pod is not None and policy.value == "RestartContainer" and pod.restart_policy == "Never":
        yield policy.fault("`RestartContainer` is set in a pod that never restarts")


@rule(
    "sleep-too-long",
    "error",
    on="SleepAction",
    reason="A hook may sleep no longer than the pod's grace period.",
    fix="Sleep less, or raise `terminationGracePeriodSeconds`.",
)
def sleep_too_long(sleep: Field) -> Faults:
    pod, seconds = sleep.enclosing(Pod), sleep["seconds"]
    grace = None if pod is None else pod["terminationGracePeriodSeconds"].value
    grace = _DEFAULT_GRACE_SECONDS if grace is None else grace
    if seconds.value > grace:
        yield seconds.fault(f"the hook sleeps {seconds.value} s, and the grace period is {grace} s")
