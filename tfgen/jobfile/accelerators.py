"""GPU and TPU settings that no node could meet."""

from collections.abc import Iterator

from tfgen import tpu
from tfgen.documents import Object
from tfgen.findings import Finding
from tfgen.jobfile.frameworks import framework_of
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING, TPU_WITHOUT_TENSORFLOW
from tfgen.jobfile.scope import Scope
from tfgen.jobfile.validation import field_name
from tfgen.phrases import counted, listed, quoted

_SLICE_FIELDS, _NAMED_FIELDS = ("type", "topology", "hosts"), ("name", "zone", "project")


def gpu_faults(scope: Scope, options: Object) -> Iterator[Finding]:
    yield from scope.unitless("gpu", "shm")
    model, resource = options.get("type"), options.get("resource", "nvidia.com/")
    is_any_vendors = scope.spec.get("platform") == "eks" or str(model).startswith("Standard_")
    if model and not resource.startswith("nvidia.com/") and not is_any_vendors:
        message = f"`gpu.type` selects a label of NVIDIA's, which {quoted(resource)} nodes lack"
        fix = "Put the vendor's own label in `scheduling.nodeSelector` instead."
        yield CONFLICTING_SETTINGS.at(scope.at("gpu", "type"), message, fix)


def tpu_faults(scope: Scope, options: Object) -> Iterator[Finding]:
    named = [field for field in _NAMED_FIELDS if field in options]
    sliced = [field for field in _SLICE_FIELDS if field in options]
    if named and sliced:
        message = f"{quoted(sliced[0])} asks for a new slice, and {quoted(named[0])} reuses a TPU"
        yield CONFLICTING_SETTINGS.at(scope.at("tpu", named[0], key=True), message)
    elif absent := [f for f in (["name"] if named else ["type", "topology"]) if f not in options]:
        yield from (scope.require("tpu", field, why="") for field in absent)
    elif sliced:
        yield from _slice_faults(scope, options)


def _slice_faults(scope: Scope, options: Object) -> Iterator[Finding]:
    kind, topology = options["type"], options["topology"]
    generation = tpu.GENERATIONS.get(kind) or tpu.ACCELERATORS[kind]
    host_counts = [layout.hosts for layout in tpu.layouts(generation["accelerator"], topology)]
    if not host_counts:
        larger = ", or a larger AxBxC of multiples of 4" if generation["cubes"] else ""
        fix = f"Use {listed(generation['topologies'])}{larger}."
        message = f"TPU {kind} has no topology {quoted(topology)}"
        yield INVALID_SETTING.at(scope.at("tpu", "topology"), message, fix)
        return
    role = scope.of_role(scope.role or "worker")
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
    if role.get("tpu") == options and host_counts[0] > 1:
        yield from _spread_disk_faults(role, host_counts[0])
    if (gpu := role.get("gpu")) is not None and gpu.get("count", 1):
        yield CONFLICTING_SETTINGS.at(role.at("gpu", key=True), "no node has both GPUs and a TPU")
    if (platform := scope.spec.get("platform")) in ("eks", "aks"):
        message = f"TPU slices exist only on GKE, but `platform` is {quoted(platform)}"
        yield CONFLICTING_SETTINGS.at(scope.at("tpu", key=True), message)
    is_tensorflow = framework_of(scope.spec) == "tensorflow"
    if is_tensorflow and generation["accelerator"] in ("tpu-v6e-slice", "tpu7x"):
        message = f"TensorFlow may not run on TPU {kind}"
        yield TPU_WITHOUT_TENSORFLOW.at(scope.at("tpu", "type"), message)


def _spread_disk_faults(role: Scope, hosts: int) -> Iterator[Finding]:
    for name, volume in (role.get("storage") or {}).items():
        if volume.get("mode") == "single-node" and role.role in volume.get("roles", [role.role]):
            message = f"the volume {quoted(name)} is for one node, and the slice has {hosts} hosts"
            fix = "Use a `shared`, `bucket` or `per-replica` volume."
            yield CONFLICTING_SETTINGS.at(role.at("storage", name, "mode"), message, fix)
