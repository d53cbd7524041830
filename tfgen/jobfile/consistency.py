"""What a schema cannot say: fields that need or exclude each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tfgen import tpu
from tfgen.documents import Object, dig
from tfgen.findings import FieldPath, Finding, Location
from tfgen.jobfile.rules import (
    CONFLICTING_SETTINGS,
    GANG_MAY_STRAND_GPUS,
    INVALID_SETTING,
    SWEEP_SHARES_DISK,
    TPU_WITHOUT_TENSORFLOW,
)
from tfgen.jobfile.validation import Locate, field_name, missing, without_nulls
from tfgen.phrases import counted, listed, quoted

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
_IDENTITIES = ("gcpServiceAccount", "awsRole", "azureClientId")
_ACCOUNT_PAIRS = (
    ("azureTenantId", "azureClientId"),
    ("gcpKeyFile", "gcpKeySecret"),
    ("create", "name"),
)
_SLICE_FIELDS, _NAMED_FIELDS = ("type", "topology", "hosts"), ("name", "zone", "project")


@dataclass(frozen=True)
class _Scope:
    """The settings that hold for one role, or for the job as a whole."""

    spec: Object
    role: str | None
    _locate: Locate

    @property
    def own(self) -> Object:
        return dig(self.spec, "roles", self.role) or {} if self.role else self.spec

    def get(self, field: str) -> Any:
        return without_nulls(_overridden(self.spec.get(field), self.own.get(field, {})))

    def path(self, *field: str | int) -> FieldPath:
        is_own = self.role and dig(self.own, *field[:2]) is not None
        return ("spec", "roles", str(self.role), *field) if is_own else ("spec", *field)

    def at(self, *field: str | int, key: bool = False) -> Location:
        return self._locate(self.path(*field), key)

    def require(self, *field: str | int, why: str) -> Finding:
        return missing((*self.path(*field[:-1]), field[-1]), self._locate, why)


def _overridden(shared: Any, own: Any) -> Any:
    if not isinstance(own, dict) or (own and not isinstance(shared, dict)):
        return own
    if not own:
        return shared
    return shared | {key: _overridden(shared.get(key), value) for key, value in own.items()}


def consistency_faults(spec: Object, locate: Locate, *, is_sweep: bool = False) -> list[Finding]:
    """For a spec whose fields each passed the schema. Roles repeat the job's findings."""
    faults = list(_job_faults(_Scope(spec, None, locate), is_sweep))
    for role in [None, *(spec.get("roles") or {})]:
        scope = _Scope(spec, role, locate)
        for field, check in _POD_CHECKS.items():
            if scope.own.get(field) is not None or (field == "storage" and "security" in scope.own):
                faults += check(scope, scope.get(field) or {})
    return faults


def _job_faults(job: _Scope, is_sweep: bool) -> Iterator[Finding]:
    names = [step["name"] for step in job.spec.get("prepare") or []]
    for index, name in enumerate(names):
        if name in names[:index]:
            message = f"two steps are named {quoted(name)}"
            yield CONFLICTING_SETTINGS.at(job.at("prepare", index, "name"), message, "Rename one.")
    for name, volume in (job.get("storage") or {}).items():
        if volume.get("mode") == "single-node":
            yield from _single_node_faults(job, name, is_sweep)


def _single_node_faults(job: _Scope, name: str, is_sweep: bool) -> Iterator[Finding]:
    if is_sweep:
        message = f"every job of the sweep mounts the single-node volume {quoted(name)}"
        yield SWEEP_SHARES_DISK.at(job.at("storage", name, "mode"), message)
    scheduling, gpu = job.get("scheduling") or {}, job.get("gpu") or {}
    is_pinned = "type" in gpu or "nodeSelector" in scheduling
    has_cpu_roles = {"ps", "evaluator"} & (job.spec.get("roles") or {}).keys()
    if gpu and has_cpu_roles and not is_pinned and (scheduling.keys() & {"gang", "volcano"}):
        message = f"a pod without GPUs may choose the node for the volume {quoted(name)}"
        yield GANG_MAY_STRAND_GPUS.at(job.at("storage", name, "mode"), message)


def _env_faults(scope: _Scope, env: Object) -> Iterator[Finding]:
    for name, value in env.items():
        if not isinstance(value, dict):
            continue
        if ("secret" in value) == ("configMap" in value):
            message = f"the variable {quoted(name)} needs one of `secret` and `configMap`"
            fix = "Write `{secret: NAME, key: KEY}`, or put text with braces in quotes."
            yield INVALID_SETTING.at(scope.at("env", name), message, fix)
        elif "key" not in value:
            yield scope.require("env", name, "key", why="")


def _account_faults(scope: _Scope, account: Object | str) -> Iterator[Finding]:
    if isinstance(account, str):
        return
    if len(identities := [field for field in _IDENTITIES if field in account]) > 1:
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


def _storage_faults(scope: _Scope, volumes: Object) -> Iterator[Finding]:
    for name, volume in volumes.items():
        mode = volume.get("mode")
        required, optional = MODE_FIELDS.get(mode, ([], []))
        for field in ("mode", "mountPath", *required):
            if field not in volume:
                why = f" for mode {quoted(mode)}" if field in required else ""
                yield scope.require("storage", name, field, why=why)
        for field in volume.keys() - {*MOUNT_FIELDS, *required, *optional} if mode else ():
            message = f"{quoted(field)} has no meaning for mode {quoted(mode)}"
            own_fields = listed(required + optional, "and")
            fix = f"Remove it (an overlay sets it to `null`); the mode takes {own_fields}."
            yield CONFLICTING_SETTINGS.at(scope.at("storage", name, field, key=True), message, fix)
        if mode in ("nfs", "host-path") and scope.get("security") == "restricted":
            message = f"`security: restricted` allows no {quoted(mode)} volume"
            fix = "Have an administrator make a PersistentVolume for it, and use `mode: claim`."
            yield CONFLICTING_SETTINGS.at(scope.at("storage", name, "mode"), message, fix)
        yield from _shared_claim_faults(scope, name)


def _shared_claim_faults(scope: _Scope, name: str) -> Iterator[Finding]:
    """Roles that name one volume share one claim, so they must agree on it."""
    own = dig(scope.own, "storage", name) or {}
    others = [scope.spec, *(scope.spec.get("roles") or {}).values()] if scope.role else []
    for other in others:
        theirs = dig(other, "storage", name) or {}
        if other is scope.own or theirs.get("mode") not in _MODES_WITH_CLAIM:
            continue
        for field in own.keys() - set(MOUNT_FIELDS[1:]):
            if own[field] != theirs.get(field):
                message = (
                    f"roles share the volume {quoted(name)}, but differ in its {quoted(field)}"
                )
                fix = "Give this role a volume of another name."
                yield CONFLICTING_SETTINGS.at(scope.at("storage", name, field), message, fix)


def _tpu_faults(scope: _Scope, options: Object) -> Iterator[Finding]:
    named = [field for field in _NAMED_FIELDS if field in options]
    sliced = [field for field in _SLICE_FIELDS if field in options]
    if named and sliced:
        message = f"{quoted(sliced[0])} asks for a new slice, and {quoted(named[0])} reuses a TPU"
        yield CONFLICTING_SETTINGS.at(scope.at("tpu", named[0], key=True), message)
    elif absent := [f for f in (["name"] if named else ["type", "topology"]) if f not in options]:
        yield from (scope.require("tpu", field, why="") for field in absent)
    elif sliced:
        yield from _slice_faults(scope, options)


def _slice_faults(scope: _Scope, options: Object) -> Iterator[Finding]:
    kind, topology = options["type"], options["topology"]
    generation = tpu.GENERATIONS.get(kind) or tpu.ACCELERATORS[kind]
    host_counts = [layout.hosts for layout in tpu.layouts(generation["accelerator"], topology)]
    if not host_counts:
        larger = ", or a larger AxBxC of multiples of 4" if generation["cubes"] else ""
        fix = f"Use {listed(generation['topologies'])}{larger}."
        message = f"TPU {kind} has no topology {quoted(topology)}"
        yield INVALID_SETTING.at(scope.at("tpu", "topology"), message, fix)
        return
    role = _Scope(scope.spec, scope.role or "worker", scope._locate)
    hosts = f"a {kind} {topology} slice has {' or '.join(counted(n, 'host') for n in host_counts)}"
    if role.get("tpu") == options:
        for field, count in (
            (("tpu", "hosts"), options.get("hosts")),
            (("replicas",), role.own.get("replicas")),
        ):
            if count is not None and count not in host_counts:
                message = (
                    f"{hosts}, one for each pod, but {field_name(role.path(*field))} is {count}"
                )
                fix = f"Set it to {host_counts[0]}, or leave it out."
                yield CONFLICTING_SETTINGS.at(role.at(*field), message, fix)
            elif count is not None:
                host_counts, hosts = [count], f"`tpu.hosts` is {count}"
    if (gpu := role.get("gpu")) is not None and gpu.get("count", 1):
        yield CONFLICTING_SETTINGS.at(role.at("gpu", key=True), "no node has both GPUs and a TPU")
    if (platform := scope.spec.get("platform")) in ("eks", "aks"):
        message = f"TPU slices exist only on GKE, but `platform` is {quoted(platform)}"
        yield CONFLICTING_SETTINGS.at(scope.at("tpu", key=True), message)
    if generation["accelerator"] in ("tpu-v6e-slice", "tpu7x"):
        message = f"TensorFlow may not run on TPU {kind}"
        yield TPU_WITHOUT_TENSORFLOW.at(scope.at("tpu", "type"), message)


_POD_CHECKS: dict[str, Any] = {
    "env": _env_faults,
    "serviceAccount": _account_faults,
    "storage": _storage_faults,
    "tpu": _tpu_faults,
}
