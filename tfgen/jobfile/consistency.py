"""What a schema cannot say: fields that need or exclude each other."""

from collections.abc import Iterator
from typing import Any

from tfgen.documents import Object, dig
from tfgen.documents.document import Locator
from tfgen.findings import Finding
from tfgen.jobfile.accelerators import gpu_faults, tpu_faults
from tfgen.jobfile.layers import ENV_SOURCES
from tfgen.jobfile.rules import (
    CONFLICTING_SETTINGS,
    GANG_MAY_STRAND_GPUS,
    INVALID_SETTING,
    SWEEP_SHARES_DISK,
)
from tfgen.jobfile.scope import Scope
from tfgen.jobfile.steps import step_faults
from tfgen.phrases import listed, quoted

MOUNT_FIELDS = ("mode", "mountPath", "readOnly", "subPath", "roles")
# By storage mode: the fields it requires, and those it may have.
MODE_FIELDS: dict[str, tuple[list[str], list[str]]] = {
    "shared": (["size"], ["storageClass", "claimName"]),
    "single-node": (["size"], ["storageClass", "claimName"]),
    "per-replica": (["size"], ["storageClass"]),
    "claim": (["claimName"], []),
    "nfs": (["server", "path"], []),
    "host-path": (["path"], ["type"]),
    "scratch": ([], ["size", "medium"]),
    "config-map": (["name"], []),
    "secret": (["name"], []),
    "bucket": (["url"], []),
}
_MODES_WITH_CLAIM = ("shared", "single-node", "bucket")
IDENTITIES = ("gcpServiceAccount", "awsRole", "azureClientId")
_ACCOUNT_PAIRS = (
    ("azureTenantId", "azureClientId"),
    ("gcpKeyFile", "gcpKeySecret"),
    ("create", "name"),
)


def consistency_faults(spec: Object, locate: Locator, *, is_sweep: bool = False) -> list[Finding]:
    """For a spec whose fields each passed the schema. Roles repeat the job's findings."""
    faults = list(_job_faults(Scope(spec, None, locate), is_sweep))
    for role in [None, *(spec.get("roles") or {})]:
        scope = Scope(spec, role, locate)
        for field, check in _POD_CHECKS.items():
            if scope.own.get(field) is not None or (field == "storage" and "security" in scope.own):
                faults += check(scope, scope.get(field) or {})
    return faults


def _job_faults(job: Scope, is_sweep: bool) -> Iterator[Finding]:
    yield from step_faults(job)
    yield from _shared_account_faults(job)
    for name, volume in (job.get("storage") or {}).items():
        if volume.get("mode") == "single-node":
            yield from _single_node_faults(job, name, is_sweep)


def _single_node_faults(job: Scope, name: str, is_sweep: bool) -> Iterator[Finding]:
    if is_sweep:
        message = f"every job of the sweep mounts the single-node volume {quoted(name)}"
        yield SWEEP_SHARES_DISK.at(job.at("storage", name, "mode"), message)
    scheduling, gpu = job.get("scheduling") or {}, job.get("gpu") or {}
    is_pinned = "type" in gpu or "nodeSelector" in scheduling
    has_cpu_roles = {"ps", "evaluator"} & (job.spec.get("roles") or {}).keys()
    if gpu and has_cpu_roles and not is_pinned and (scheduling.keys() & {"gang", "volcano"}):
        message = f"a pod without GPUs may choose the node for the volume {quoted(name)}"
        yield GANG_MAY_STRAND_GPUS.at(job.at("storage", name, "mode"), message)


def _env_faults(scope: Scope, env: Object) -> Iterator[Finding]:
    for name, value in env.items():
        if not isinstance(value, dict):
            continue
        if len(value.keys() & ENV_SOURCES) != 1:
            message = f"the variable {quoted(name)} needs one of {listed(ENV_SOURCES, 'and')}"
            fix = "Write `{secret: NAME, key: KEY}`, or put text with braces in quotes."
            yield INVALID_SETTING.at(scope.at("env", name), message, fix)
        elif "field" in value:
            for extra in sorted(value.keys() - {"field"}):
                message = f"{quoted(extra)} has no meaning beside `field`"
                place = scope.at("env", name, extra, key=True)
                yield CONFLICTING_SETTINGS.at(place, message, "Remove it.")
        elif "key" not in value:
            yield scope.require("env", name, "key", why="")


def _account_faults(scope: Scope, account: Object | str) -> Iterator[Finding]:
    if isinstance(account, str):
        return
    if len(identities := [field for field in IDENTITIES if field in account]) > 1:
        message = f"an account has one cloud identity, but this has {listed(identities, 'and')}"
        yield CONFLICTING_SETTINGS.at(scope.at("serviceAccount", identities[1], key=True), message)
    if identities and account.get("create") is False:
        message = f"{quoted(identities[0])} is written on an account, and this one is not created"
        fix = "Set `create: true`, or annotate the existing account yourself."
        place = scope.at("serviceAccount", identities[0], key=True)
        yield CONFLICTING_SETTINGS.at(place, message, fix)
    for field, needed in _ACCOUNT_PAIRS:
        if field in account and needed not in account:
            yield scope.require("serviceAccount", needed, why=f" beside {quoted(field)}")


def _shared_account_faults(job: Scope) -> Iterator[Finding]:
    """Roles that name one account share it, so they must agree on its identity."""
    seen: dict[str | None, Object] = {}
    inherited = name if isinstance(name := job.spec.get("serviceAccount"), str) else None
    # A role that says nothing comes first, so that the fault lies with one that does.
    for role in sorted(job.roles(), key=lambda each: "serviceAccount" in each.own):
        account = role.get("serviceAccount")
        if not isinstance(account, dict) or account.get("create") is False:
            continue
        identity = {key: account.get(key) for key in (*IDENTITIES, "azureTenantId")}
        is_made = not account or any(not key.startswith("gcpKey") for key in account)
        if is_made and seen.setdefault(account.get("name", inherited), identity) != identity:
            message = "roles share one service account, but differ in its cloud identity"
            fix = "Give this role's account a `name` of its own."
            yield CONFLICTING_SETTINGS.at(role.at("serviceAccount"), message, fix)


def _storage_faults(scope: Scope, volumes: Object) -> Iterator[Finding]:
    for name, volume in volumes.items():
        mode = volume.get("mode")
        required, optional = MODE_FIELDS.get(mode, ([], []))
        for field in ("mode", "mountPath", *required):
            if field not in volume:
                why = f" for mode {quoted(mode)}" if field in required else ""
                yield scope.require("storage", name, field, why=why)
        for field in sorted(volume.keys() - {*MOUNT_FIELDS, *required, *optional}) if mode else ():
            message = f"{quoted(field)} has no meaning for mode {quoted(mode)}"
            own_fields = listed(required + optional, "and")
            fix = f"Remove it (an overlay sets it to `null`); the mode takes {own_fields}."
            yield CONFLICTING_SETTINGS.at(scope.at("storage", name, field, key=True), message, fix)
        if mode in ("nfs", "host-path") and scope.get("security") == "restricted":
            message = f"`security: restricted` allows no {quoted(mode)} volume"
            fix = "Have an administrator make a PersistentVolume for it, and use `mode: claim`."
            yield CONFLICTING_SETTINGS.at(scope.at("storage", name, "mode"), message, fix)
        yield from _shared_claim_faults(scope, name)
        yield from scope.unitless("storage", name, "size")


def _shared_claim_faults(scope: Scope, name: str) -> Iterator[Finding]:
    """Roles that name one volume share one claim, so they must agree on it."""
    own = dig(scope.own, "storage", name) or {}
    others = [scope.spec, *(scope.spec.get("roles") or {}).values()] if scope.role else []
    for other in others:
        theirs = dig(other, "storage", name) or {}
        if other is scope.own or theirs.get("mode") not in _MODES_WITH_CLAIM:
            continue
        for field in sorted(own.keys() - set(MOUNT_FIELDS[1:])):
            if own[field] != theirs.get(field):
                message = (
                    f"roles share the volume {quoted(name)}, but differ in its {quoted(field)}"
                )
                fix = "Give this role a volume of another name."
                yield CONFLICTING_SETTINGS.at(scope.at("storage", name, field), message, fix)


_POD_CHECKS: dict[str, Any] = {
    "env": _env_faults,
    "gpu": gpu_faults,
    "serviceAccount": _account_faults,
    "storage": _storage_faults,
    "tpu": tpu_faults,
}
