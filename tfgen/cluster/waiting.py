"""Waiting for a condition on an object of any kind, which is never changed."""

import json
import math
import re
import time
from contextlib import closing, suppress

from tfgen.cluster.client import Cluster, Refused
from tfgen.cluster.diagnosis import failure
from tfgen.cluster.following import Follower
from tfgen.cluster.lookup import kind_named, served_version
from tfgen.workloads.kinds import KINDS, is_job
from tfgen.workloads.objects import (
    JobFailed,
    LaunchError,
    Notify,
    Object,
    condition,
    dig,
    explanation,
    title,
    to_stderr,
)

DELETION = ("delete", "deleted")
SUCCESS_WORDS = ("succeeded", "complete", "completed")


def parse_target(target: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w.-]+)/(\w[^/\s]*)", target)):
        raise LaunchError(f"`{target}` is not KIND/NAME, as in tfjob/mnist")
    return match[1].lower(), match[2]


def parse_condition(text: str) -> tuple[str, str]:
    """A condition's type and status, from `Ready`, `Ready=False` or kubectl's `condition=Ready`."""
    pattern = r"(?:condition=)?(?!condition=)([\w./-]+)(?:=(true|false|unknown))?"
    if not (match := re.fullmatch(pattern, text, re.IGNORECASE)):
        raise LaunchError(f"`{text}` is not a condition, as in Succeeded, Ready=False or delete")
    return match[1], match[2] or "True"


def wait_for(
    target: str,
    goal: str = "Succeeded",
    *,
    namespace: str | None = None,
    context: str | None = None,
    timeout: float | None = None,
    logs: bool = False,
    report: Notify = to_stderr,
) -> Object | None:
    """The object once it meets the goal; None if the goal was its deletion."""
    kind_name, name = parse_target(target)
    wanted = parse_condition(goal)
    cluster = Cluster(report, namespace, context)
    cluster.give_up_at = end = time.monotonic() + (math.inf if timeout is None else timeout)
    reference = _resolve_kind(cluster, kind_name) | {"metadata": {"name": name}}
    live = cluster.find(cluster.path(reference))
    awaits_deletion = goal.lower() in DELETION
    if live is None:
        if awaits_deletion:
            return None
        raise LaunchError(
            f"there is no {title(reference)} in the namespace `{cluster.namespace}`\n"
            "  fix: Check the name, which includes any run id, and the namespace."
        )
    with closing(Follower(cluster, [live], logs)) as follower:
        follower.add(live)
        while True:
            for change in follower.changes(end - time.monotonic()):
                live = change.live
                if not awaits_deletion and _is_met(cluster, live, *wanted):
                    return live
                if change.is_gone and awaits_deletion:
                    return None
                if change.is_gone:
                    raise JobFailed(f"{title(live)} was deleted before it reached `{goal}`")
            if time.monotonic() >= end:
                raise LaunchError(
                    f"timed out after {timeout:.10g} s waiting for {title(live)} to reach "
                    f"`{goal}`; it has {_summary(live)}, and was left as it is"
                )


def _is_met(cluster: Cluster, live: Object, name: str, status: str) -> bool:
    """Raises JobFailed if the object has ended in another way."""
    success = KINDS[live["kind"]].success if is_job(live) else None
    if success and name.lower() in SUCCESS_WORDS:
        name = success
    phase = str(dig(live, "status", "phase"))
    found = condition(live, name, status)
    is_in_phase = (name.lower(), status.lower()) == (phase.lower(), "true")
    is_met = _is_current(live, found) if found else is_in_phase
    failed = condition(live, "Failed") or (live["status"] if phase in ("Failed", "Error") else None)
    if failed and (name == success or not is_met):
        raise failure(cluster, live, f"failed: {explanation(failed) or 'no reason given'}")
    has_ended = condition(live, success) if success else phase == "Succeeded"
    if has_ended and not is_met:
        raise JobFailed(
            f"{title(live)} has finished, so it will not reach `{name}`; it has {_summary(live)}"
        )
    return is_met


def _is_current(live: Object, found: Object) -> bool:
    """False while the controller has not yet seen the latest change to the spec."""
    observed = found.get("observedGeneration") or dig(live, "status", "observedGeneration")
    return not isinstance(observed, int) or observed >= live["metadata"].get("generation", 0)


def _summary(live: Object) -> str:
    conditions = dig(live, "status", "conditions") or []
    parts = [f"{each.get('type')}={each.get('status')}" for each in conditions]
    if phase := dig(live, "status", "phase"):
        parts.append(f"the phase {phase}")
    return ", ".join(parts) or "no conditions"


def _resolve_kind(cluster: Cluster, typed: str) -> Object:
    """From a kind, its plural or its short name, with or without its group, as kubectl takes."""
    name, _, group = typed.partition(".")
    if kind := kind_named(typed):
        version = served_version(cluster, kind) or KINDS[kind].api_version
        return {"apiVersion": version, "kind": kind}
    groups = cluster.call("GET", "/apis")["groups"]
    versions = [version["groupVersion"] for each in groups for version in each["versions"]]
    for version in ["v1", *versions]:
        if version.startswith(group):
            for resource in _served(cluster, version):
                names = resource["name"], resource["kind"].lower(), *resource.get("shortNames", [])
                if name in names:
                    return {"apiVersion": version, "kind": resource["kind"]}
    raise LaunchError(
        f"the cluster has no kind `{typed}`\n  fix: Check the spelling against "
        "`kubectl api-resources`, or install the kind's CRD."
    )


def _served(cluster: Cluster, version: str) -> list[Object]:
    if version == "v1":
        return cluster.resources(version)
    # One attempt each: a broken extension, often the metrics server, must not hold up the rest.
    with suppress(Refused):
        resources = json.loads(cluster.text(f"/apis/{version}"))["resources"]
        return [each for each in resources if "/" not in each["name"]]
    return []
