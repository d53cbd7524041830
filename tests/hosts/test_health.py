"""Argo CD's Lua check and Flux's expressions, on every status that the operator could write."""

import json

import celpy
import pytest

from tests.hosts.kit import loaded
from tests.support.programs import REPOSITORY, run
from tfgen.workloads.statuses import JobShape, possible_runs

LUA = (REPOSITORY / "integrations/argocd/health.lua").read_text()
[FLUX] = loaded((REPOSITORY / "integrations/flux/training.yaml").read_text())
SHAPE = JobShape(
    {"Chief": 1, "Worker": 2}, restarted_roles=("Chief",), has_limit=True, may_be_suspended=True
)
each_run = pytest.mark.parametrize("job", list(possible_runs(SHAPE)), ids=lambda job: job.story)


def holding(*types):
    return {"conditions": [{"type": each, "status": "True", "message": each} for each in types]}


def as_lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{as_lua(k)}]={as_lua(v)}" for k, v in value.items()) + "}"
    return (
        "{" + ",".join(map(as_lua, value)) + "}" if isinstance(value, list) else json.dumps(value)
    )


def argo_cd_health(job):
    program = f"obj = {as_lua(job)}\nlocal health = (function()\n{LUA}end)()\n"
    program += "print(health.status) print(health.message)"
    return run("lua", "-", stdin=program, check=True).stdout.splitlines()


def flux_health(status):
    [check] = FLUX["spec"]["healthCheckExprs"]
    environment = celpy.Environment()
    for verdict in ("failed", "current"):  # in Flux's order
        expression = environment.program(environment.compile(check[verdict]))
        if expression.evaluate({"status": celpy.json_to_cel(status)}):
            return verdict
    return "inProgress"


@each_run
def test_argo_cd_waits_until_the_job_ends(job):
    *before, last = (argo_cd_health({"status": status})[0] for status in job.statuses)
    assert set(before) <= {"Progressing", "Suspended"}
    assert last == ("Healthy" if job.succeeds else "Degraded")


@each_run
def test_flux_waits_until_the_job_ends(job):
    *before, last = map(flux_health, job.statuses)
    assert set(before) == {"inProgress"}
    assert last == ("current" if job.succeeds else "failed")


def test_a_job_that_both_succeeded_and_failed_has_failed():
    status = holding("Created", "Failed", "Succeeded")
    assert argo_cd_health({"status": status}) == ["Degraded", "Failed"]
    assert flux_health(status) == "failed"


def test_argo_cd_knows_a_new_job_from_a_suspended_one():
    assert argo_cd_health({})[0] == "Progressing"
    assert argo_cd_health({"status": holding("Created", "Suspended")})[0] == "Suspended"


def test_flux_is_free_to_apply_a_new_commit_while_a_job_trains():
    assert FLUX["spec"]["wait"] is False
    assert "healthChecks" not in FLUX["spec"]
