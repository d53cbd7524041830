"""Host names of a job's own pods that are written into its commands and variables."""

import re
from collections.abc import Iterator

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.kinds.jobset import JobSet, ReplicatedJob
from tfgen.checks.rules.kinds.operator import OPERATOR_ROLES
from tfgen.checks.views import Role
from tfgen.phrases import quoted

_REPLICA_HOST = re.compile(
    r"(?i)(?:(?:addr\w*|endpoint|host)[= ]|tcp://)"
    r"(?P<host>(?P<job>[a-z][-a-z0-9]*)-(?P<role>master|worker)-(?P<index>\d+))(?![\w-])"
)


def _settings(role: Role) -> Iterator[tuple[Field, str]]:
    """Each word with the one before it, which may be its option; each variable as `NAME=value`."""
    for container in role.pod.all_containers if role.job.name else ():
        before = ""
        for word in (each for each in container.words if not each.is_unknown):
            yield word, f"{before} {word.text}"
            before = word.text if re.fullmatch(r"--[\w-]+", word.text) else ""
        for variable in container["env"]:
            if not variable["value"].is_unknown:
                yield variable["value"], f"{variable['name'].text}={variable['value'].text}"


@rule(
    "unknown-host",
    "warning",
    on="JobSet.role",
    reason="A replica's host name is `<job>-<role>-<index>`. In a JobSet it is "
    "`<jobset>-<role>-<job index>-<pod index>.<subdomain>`, by default with the JobSet's name as "
    "the subdomain.",
    fix="Correct the host name.",
)
def unknown_host(role: ReplicatedJob) -> Faults:
    job = role.job
    names = "|".join(re.escape(each.name) for each in job.roles)
    host = rf"(?<![\w$)}}.-])([a-z][-a-z0-9]*?)-({names})-(\d+)-(\d+)(?![\w$-])(\.[-\w$({{]*)?"
    for field, text in _settings(role):
        for match in re.finditer(host, text):
            if problem := _host_problem(job, match):
                yield field.fault(f"{quoted(match[0])} does not resolve: {problem}")


def _host_problem(job: JobSet, match: re.Match[str]) -> str | None:
    set_name, role_name, job_index, pod_index, domain = match.groups()
    network, role = job.set_spec["network"], job.role(role_name)
    subdomain = network["subdomain"].text or job.name
    if match[0].startswith(f"{job.name}-") and set_name != job.name:
        return None  # one role's name ends with another's
    if set_name != job.name or role is None:
        is_other_set = job.neighbours.by_namespace("JobSet", set_name)
        return None if is_other_set else f"the {job.kind} is named {quoted(job.name)}"
    if not role.is_indexed:
        return None  # `jobset-not-indexed` reports this
    if network["enableDNSHostnames"].value is False:
        return "the pods have no host names"
    if int(job_index) >= role.job_count or int(pod_index) >= role.pods_per_job:
        return f"{quoted(role_name)} has no such pod"
    is_literal = domain is None or "$" not in domain
    if is_literal and domain != f".{subdomain}" and not role.pod["dnsConfig"]["searches"]:
        return f"the subdomain is {quoted(subdomain)}"
    return None


@extends("unknown-host", on=OPERATOR_ROLES)
def unknown_replica(role: Role) -> Faults:
    job = role.job
    for field, text in _settings(role):
        for match in _REPLICA_HOST.finditer(text):
            target = job.role(match["role"].title())
            is_there = target is not None and int(match["index"]) < target.replicas
            start = f"{quoted(match['host'])} does not resolve"
            if match["job"] != job.name and not job.neighbours.by_namespace(job.kind, match["job"]):
                yield field.fault(f"{start}: the {job.kind} is named {quoted(job.name)}")
            elif match["job"] == job.name and not is_there:
                yield field.fault(f"{start}: the job has no such replica")
